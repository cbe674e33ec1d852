"""The files that `rtbene analyze` is asked to write, checked before any work."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from rtbene_ros.cli.options import refuse_overwriting
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.batch import progress_path
from rtbene_ros.io.reading import media_type
from rtbene_ros.io.records import RECORD_MARK
from rtbene_ros.io.sources import is_bag
from rtbene_ros.io.writing import VIDEO_FORMATS
from rtbene_ros.runtime.files import (
    MARK,
    check_suffix,
    check_writable,
    is_ours,
    partial_path,
    refuse_foreign,
)
from rtbene_ros.study.tables import FORMATS

_DRAWN = {"video": VIDEO_FORMATS, "timeline": (".png", ".svg", ".pdf"), "heat_map": (".png",)}
_JSON_LINES = "", "text/plain", "application/json", "application/jsonl", "application/x-ndjson"


class Outputs:
    """`results` is the result file, `tables` are those for `make_tables`, by keyword."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.tables = {name: path for name in FORMATS if (path := getattr(arguments, name))}
        drawn = {name: path for name in _DRAWN if (path := getattr(arguments, name))}
        self._folder, self._overwrite = arguments.videos, arguments.overwrite
        for name, path in self.tables.items():
            check_suffix(path, FORMATS[name][0])
        for name, path in drawn.items():
            check_suffix(path, *_DRAWN[name])
        others = [*self.tables.values(), *drawn.values()]
        if self._folder:
            others.append(self._folder / "results")
        self.results = _result_file(arguments.output, others)

        # With the text by which an earlier one is known as ours.
        self._files = [(path, FORMATS[name][1]) for name, path in self.tables.items()]
        self._files += [(path, MARK) for path in drawn.values()]
        self._files += [
            (self.results, RECORD_MARK),
            (partial_path(self.results.resolve()), RECORD_MARK),
        ]
        self._files.append((progress_path(self.results.resolve()), MARK))
        if arguments.video:
            self._files.append((partial_path(arguments.video.resolve()), MARK))
        self._marks = {path.resolve(): mark for path, mark in self._files}

    def has_written(self, path: Path) -> bool:
        """Whether an earlier run of the same command wrote this file."""
        in_folder = self._folder and path.resolve().is_relative_to(self._folder.resolve())
        is_copy = in_folder and ".annotated." in path.name
        mark = MARK if is_copy else self._marks.get(path.resolve(), "")
        return bool(mark) and path.is_file() and is_ours(path, mark)

    def check(self, inputs: Iterable[Path], copies: Iterable[Path]) -> None:
        """Raise if one of them, or of the annotated `copies`, cannot or must not be written."""
        files = [*self._files, *((path, MARK) for path in dict.fromkeys(copies))]
        refuse_overwriting(inputs, [path for path, _ in files])
        if self._folder and self._folder.exists() and not self._folder.is_dir():
            raise RtbeneError(f"--videos needs a folder, and {self._folder} is none")
        for path, mark in files:
            if not self._overwrite:
                refuse_foreign(path, mark)
        for path, _ in self._files:
            check_writable(path)


def _result_file(given: Path | None, others: list[Path]) -> Path:
    if not given:
        if not others:
            raise RtbeneError("name what to write, such as --output FILE.jsonl or --table FILE.csv")
        return others[0].with_suffix(".jsonl")
    # Python knows these only where the system lists them.
    is_table = given.suffix.lower() in (".xlsx", ".ods", ".parquet")
    if is_table or is_bag(given) or media_type(given) not in _JSON_LINES:
        raise RtbeneError(
            f"--output is JSON Lines, not {given}; --table writes a table, and --video draws"
        )
    return given
