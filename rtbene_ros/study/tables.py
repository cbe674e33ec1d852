"""A study's tables and report, from a result file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

from rtbene_ros.errors import RtbeneError
from rtbene_ros.gaze.targets import Target
from rtbene_ros.io.records import Record
from rtbene_ros.io.summaries import csv_rows
from rtbene_ros.runtime.files import MARK, check_suffix, refuse_foreign
from rtbene_ros.settings import AttentionSettings, EpisodeSettings
from rtbene_ros.study.columns import BlinkTable, EpisodeTable, FrameTable, SummaryTable
from rtbene_ros.study.observer import Observer
from rtbene_ros.study.people import Cast, Correction
from rtbene_ros.study.recording import Output, Recording, Retargeting
from rtbene_ros.study.report import report_page
from rtbene_ros.study.result_file import ResultFile

# Each output's ending, and the text by which an earlier one is known as ours.
FORMATS = {
    "table": (".csv", ",".join(FrameTable.COLUMNS[:6])),
    "episodes": (".csv", ",".join(EpisodeTable.COLUMNS[:6])),
    "summary": (".csv", ",".join(SummaryTable.COLUMNS[:6])),
    "blinks": (".csv", ",".join(BlinkTable.COLUMNS[:6])),
    "report": (".html", MARK),
}


def make_tables(
    results: str | Path,
    *,
    targets: Mapping[str, Target] | None = None,
    corrections: Sequence[Correction] = (),
    settings: EpisodeSettings | None = None,
    with_landmarks: bool = False,
    topic: str = "",
    notes: Sequence[str] = (),
    overwrite: bool = False,
    **files: str | Path | None,
) -> None:
    """Write the `table`, `episodes`, `summary`, `blinks` and `report` that are named.

    `targets` replace those of the run. Only the report's pictures come from the recordings, if
    they are still there; `topic` chooses among a bag's cameras, and `notes` head the report.

        make_tables("results.jsonl", summary="summary.csv", corrections=[Correction("p2", None)])
    """
    if unknown := files.keys() - FORMATS:
        raise RtbeneError(f"no output {min(unknown)!r}; there are {', '.join(FORMATS)}")
    paths = {name: Path(path) for name, path in files.items() if path}
    for name, path in paths.items():
        suffix, mark = FORMATS[name]
        check_suffix(path, suffix)
        if not overwrite:
            refuse_foreign(path, mark)
    file = ResultFile(Path(results))
    if with_landmarks and file.has_faces and not file.has_landmarks:
        raise RtbeneError(f"{results} has no landmarks; run `rtbene analyze --with-landmarks`")
    listed = file.targets if targets is None else targets

    with ExitStack() as stack:
        outputs = list(_tables(stack, paths, listed, file.has_pupils, with_landmarks))
        if "report" in paths:
            outputs.append(stack.enter_context(report_page(paths["report"], listed, notes, topic)))
        used: set[Correction] = set()
        with file.blamed():
            for (source, _), records in groupby(file, _RecordingKey()):
                cast = Cast(source, file.rolls[source], corrections)
                again = None if targets is None else Retargeting(targets, AttentionSettings())
                recording = Recording(source, cast, Observer(settings), again, outputs)
                for record in records:
                    recording.add(record)
                recording.finish()
                used |= cast.used
        for correction in corrections:
            if correction not in used:
                place = f"{correction.source} of {results}" if correction.source else results
                raise RtbeneError(
                    f"cannot find {' and '.join(sorted(correction.people))} in {place}"
                )


def _tables(
    stack: ExitStack, paths: dict[str, Path], targets: Iterable[str], pupils: bool, landmarks: bool
) -> Iterator[Output]:
    def rows(name: str, columns: Iterable[str]) -> Any:
        return stack.enter_context(csv_rows(paths[name], columns))

    if "table" in paths:
        columns = [*FrameTable.COLUMNS]
        columns += FrameTable.PUPILS if pupils else ()
        columns += FrameTable.LANDMARKS if landmarks else ()
        yield FrameTable(rows("table", columns), pupils, landmarks)
    if "episodes" in paths:
        yield EpisodeTable(rows("episodes", EpisodeTable.COLUMNS))
    if "summary" in paths:
        yield SummaryTable(rows("summary", SummaryTable.columns(targets)), targets)
    if "blinks" in paths:
        yield BlinkTable(rows("blinks", BlinkTable.COLUMNS))


class _RecordingKey:
    """The source, and a count that tells apart a file that was given twice in a row."""

    def __init__(self) -> None:
        self._frame, self._count = -1, 0

    def __call__(self, record: Record) -> tuple[str, int]:
        self._count += record["frame"] <= self._frame
        self._frame = record["frame"]
        return record["source"], self._count
