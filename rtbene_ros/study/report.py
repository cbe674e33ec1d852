"""A run's report: one HTML file, with no script and nothing to fetch."""

import shutil
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from rtbene_ros.blink.statistics import MIN_TIME
from rtbene_ros.gaze.targets import Target
from rtbene_ros.io.records import Record
from rtbene_ros.runtime.files import MARK, written_whole
from rtbene_ros.study.charts import CELL, Spans, clock_time, gaze_map, timeline
from rtbene_ros.study.episodes import Episode, EpisodeKind
from rtbene_ros.study.portraits import Portraits
from rtbene_ros.study.recording import Output, Seen
from rtbene_ros.study.summary import Summary

_LEAST_LISTED, _MOST_LISTED = 0.5, 30  # the seconds and the number of stretches that are spelt out
_LANES = {  # the name and the style of each
    EpisodeKind.UNREADABLE: ("unreadable", "unreadable"),
    EpisodeKind.BLINK: ("blinks", "closure"),
    EpisodeKind.WINK: ("winks", "closure"),
    EpisodeKind.LONG_CLOSURE: ("long closures", "closure"),
    EpisodeKind.EYE_CONTACT: ("eye contact", "look"),
    EpisodeKind.LOOK_AT_TARGET: ("at", "look"),
    EpisodeKind.LOOK_AT_PERSON: ("at people", "look"),
    EpisodeKind.MUTUAL_GAZE: ("mutual gaze", "look"),
    EpisodeKind.LOOK_AWAY: ("away", "away"),
}
_HEADINGS = "Seen", "Eyes readable", "Blinks", "A minute", "PERCLOS", "Eye contact"
_HEAD = f"""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="generator" content="{MARK}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,"><title>Blinks and gaze</title>
"""


class _Person:
    """What is drawn of one person."""

    def __init__(self) -> None:
        self.seen = Spans()
        self.tracks: dict[str, None] = {}
        self.lanes: dict[tuple[EpisodeKind, str], Spans] = defaultdict(Spans)
        self.cells: Counter[tuple[int, int]] = Counter()


class Report(Output):
    """Writes an `index` of table rows and the `sections`. It holds one recording at a time."""

    def __init__(
        self, index: IO[str], sections: IO[str], targets: Mapping[str, Target], topic: str
    ) -> None:
        self._index, self._sections, self._targets, self._topic = index, sections, targets, topic
        self.recordings = self.people = 0
        self._start_recording()

    def _start_recording(self) -> None:
        self._people: dict[str, _Person] = defaultdict(_Person)
        self._portraits, self._nobody = Portraits(), Spans()
        self._first = self._last = self._time = 0.0
        self._frames = 0

    def add_frame(self, record: Record, people: list[Seen]) -> None:
        time = record["time"]
        before = min(self._time, time) if self._frames else time
        self._first, self._last = min(self._first, time), max(self._last, time)
        self._time, self._frames = time, self._frames + 1
        if not people:
            self._nobody.add(before, time, join=True)
        for seen in people:
            person = self._people[seen.sighting.person]
            person.seen.add(before, time, join=True)
            person.tracks[seen.track] = None
            self._portraits.consider(seen.sighting.person, record, seen.subject)
            if gaze := seen.sighting.gaze:
                person.cells[round(gaze[0] / CELL), round(gaze[1] / CELL)] += 1

    def add_episodes(self, source: str, episodes: list[Episode]) -> None:
        for episode in episodes:
            if episode.kind in _LANES:
                self._people[episode.person].lanes[episode.group].add(episode.start, episode.end)

    def end_recording(self, source: str, summaries: list[Summary]) -> None:
        self.recordings += 1
        self.people += len(summaries)
        link = f'<a href="#r{self.recordings}">{escape(source)}</a>'
        for summary in summaries:
            self._index.write(_row([link, escape(summary.person), *_headline(summary)]))
        if not summaries:
            self._index.write(f'<tr><td>{link}<td colspan="7" class="warn">Nobody was seen\n')
        length = f"{self._frames} frames, {clock_time(self._last)}" if self._last else "A picture"
        self._sections.write(
            f'<section id="r{self.recordings}"><h2>{escape(source)}</h2>'
            f"<p>{length}. {_stretches('Nobody was seen', self._nobody)}</p>\n"
        )
        pictures = self._portraits.cut(source, self._topic)
        for summary in summaries:
            self._sections.write(self._card(summary, pictures.get(summary.person)))
        self._sections.write("</section>\n")
        self._start_recording()

    def _card(self, summary: Summary, picture: bytes | None) -> str:
        person, name = self._people[summary.person], escape(summary.person)
        face = '<p class="face">No picture: the recording was not found</p>'
        if picture:
            content = b64encode(picture).decode()
            face = f'<img class="face" alt="{name}" src="data:image/jpeg;base64,{content}">'
        tracks = escape(", ".join(person.tracks))
        renamed = f"<p>from {tracks}</p>" if tracks != name else ""
        groups = self._groups(person)
        lanes = [("seen", "seen", person.seen)]
        lanes += [(_title(*it), _LANES[it[0]][1], person.lanes[it]) for it in groups]
        chart = timeline(lanes, self._first, self._last) if self._last > self._first else ""
        unreadable = _stretches("Eyes unreadable", person.lanes[EpisodeKind.UNREADABLE, ""])
        facts = "".join(
            f"<div><dt>{heading}<dd>{value}</div>"
            for heading, value in zip(_HEADINGS, _headline(summary), strict=True)
        )
        return (
            f"<article><header>{face}<h3>{name}</h3>{renamed}</header>"
            f"<div><dl>{facts}</dl>{chart}<p>{unreadable}</p></div>"
            f"<aside>{gaze_map(person.cells, self._targets) if person.cells else ''}"
            f"{_episode_table(summary, groups[1:])}</aside></article>\n"
        )

    def _groups(self, person: _Person) -> list[tuple[EpisodeKind, str]]:
        """The usual lanes, every target's, and the others that have something."""
        usual = EpisodeKind.UNREADABLE, EpisodeKind.BLINK, EpisodeKind.EYE_CONTACT
        groups: list[tuple[EpisodeKind, str]] = []
        for kind in _LANES:
            if kind is EpisodeKind.LOOK_AT_TARGET:
                groups += [(kind, name) for name in self._targets]
            elif kind in usual or (kind, "") in person.lanes:
                groups.append((kind, ""))
        return groups


@contextmanager
def report_page(
    path: Path, targets: Mapping[str, Target], notes: Sequence[str], topic: str
) -> Iterator[Report]:
    """The page appears when the block succeeds. `notes` say which inputs could not be read."""
    with (
        written_whole(path) as part,
        part.open("w", encoding="utf-8", errors="replace") as page,
        TemporaryFile("w+", encoding="utf-8", errors="replace", dir=part.parent) as index,
        TemporaryFile("w+", encoding="utf-8", errors="replace", dir=part.parent) as sections,
    ):
        yield (report := Report(index, sections, targets, topic))
        style = Path(__file__).with_suffix(".css").read_text()
        page.write(
            f"{_HEAD}<style>\n{style}</style>\n<h1>Blinks and gaze</h1>\n"
            f"<p>Recordings: {report.recordings}. People: {report.people}. Somebody who leaves and "
            "comes back gets a new number; <code>rtbene tables --merge</code> joins the two. "
            f"A dash stands for a figure that would rest on under {MIN_TIME:g} s.</p>\n"
        )
        page.writelines(f'<p class="warn">{escape(note)}</p>\n' for note in notes)
        page.write(f'<table class="index">{_row(["Recording", "Person", *_HEADINGS], "th")}')
        for file, after in ((index, "</table>\n"), (sections, "</html>\n")):
            file.seek(0)
            shutil.copyfileobj(file, page)
            page.write(after)


def _headline(summary: Summary) -> list[str]:
    readable = summary.time_readable / summary.time_seen if summary.time_seen else None
    return [
        clock_time(summary.time_seen),
        _figure(readable, ".0%"),
        str(summary.of(EpisodeKind.BLINK).count),
        _figure(summary.blink_rate, ".1f"),
        _figure(summary.perclos, ".1%"),
        _figure(summary.of(EpisodeKind.EYE_CONTACT).share, ".0%"),
    ]


def _episode_table(summary: Summary, groups: Iterable[tuple[EpisodeKind, str]]) -> str:
    rows = [_row(["", "Count", "Share", "Mean s"], "th")]
    for group in groups:
        it = summary.of(*group)
        share = "" if _LANES[group[0]][1] == "closure" else _figure(it.share, ".0%")
        figures = str(it.count), share, _figure(it.mean_duration, ".2f")
        rows.append(_row([escape(_title(*group)), *figures]))
    return f"<table>{''.join(rows)}</table>"


def _stretches(title: str, spans: Spans) -> str:
    """The longest, in the order of time."""
    long = [span for span in spans if span[1] - span[0] >= _LEAST_LISTED]
    listed = sorted(sorted(long, key=lambda span: span[0] - span[1])[:_MOST_LISTED])
    texts = [f"{clock_time(start)} to {clock_time(end)}" for start, end in listed]
    if len(long) > len(listed):
        texts.append(f"and {len(long) - len(listed)} shorter stretches")
    return f'<span class="warn">{title}:</span> {", ".join(texts)}.' if texts else ""


def _title(kind: EpisodeKind, target: str) -> str:
    return f"{_LANES[kind][0]} {target}".strip()


def _figure(value: float | None, form: str) -> str:
    return "&ndash;" if value is None else format(value, form)


def _row(cells: Iterable[str], tag: str = "td") -> str:
    return f"<tr>{''.join(f'<{tag}>{cell}' for cell in cells)}\n"
