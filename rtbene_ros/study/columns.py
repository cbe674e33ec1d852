"""The tables' columns and rows. docs/study.md explains each."""

import math
from collections.abc import Iterable

from rtbene_ros.io.records import Record, events_of
from rtbene_ros.io.summaries import Cell, WriteRow, as_text
from rtbene_ros.results import TargetKind
from rtbene_ros.study.episodes import Episode, EpisodeKind
from rtbene_ros.study.observer import LOOK_KINDS, yaw_and_pitch
from rtbene_ros.study.recording import Output, Seen
from rtbene_ros.study.summary import Summary

_SIDES = "left", "right"
_LANDMARKS = 70


class FrameTable(Output):
    """A row for each face and frame."""

    COLUMNS = (
        *("source", "person", "track", "frame", "time", "stamp_sec", "stamp_nanosec"),
        *("gaze_yaw", "gaze_pitch", "gaze_uncertainty"),
        *("head_yaw", "head_pitch", "head_roll", "head_x", "head_y", "head_z"),
        *("closed", "closed_probability", "openness"),
        *("left_closed", "left_probability", "left_openness"),
        *("right_closed", "right_probability", "right_openness"),
        *("attention", "target", "attention_probability", "mutual", "screen_x", "screen_y"),
        *("box_left", "box_top", "box_right", "box_bottom"),
        "attention_by_head",
    )
    PUPILS = tuple(f"{side}_pupil_{axis}" for side in _SIDES for axis in "xy")
    LANDMARKS = tuple(f"{axis}_{index}" for index in range(_LANDMARKS) for axis in "xy")

    def __init__(self, write: WriteRow, pupils: bool, landmarks: bool) -> None:
        self._write, self._pupils, self._landmarks = write, pupils, landmarks

    def add_frame(self, record: Record, people: list[Seen]) -> None:
        when = record["frame"], record["time"], *record.get("stamp", (None, None))
        for seen in people:
            subject, eyes = seen.subject, seen.subject["eyes"]
            row = [as_text(record["source"]), _name(seen.sighting.person), _name(seen.track), *when]
            row += _gaze_cells(seen)
            row += [_degrees(angle) for angle in head_angles(*subject["head"]["orientation"])]
            row += subject["head"]["position"]
            row += _eye_cells(eyes["closed"], eyes["probability"], eyes["openness"])
            for side in _SIDES:
                row += _eye_cells(eyes[f"{side}_closed"], eyes[side], eyes[f"{side}_openness"])
            row += _look_cells(seen)
            row += subject["screen"]["pixels"] if subject.get("screen") else (None, None)
            row += subject["box"]
            row.append(int(look.by_head) if (look := seen.sighting.attention) else None)
            for side in _SIDES if self._pupils else ():
                row += eyes.get("pupils", {}).get(side) or (None, None)
            if self._landmarks:
                points = subject.get("landmarks") or [(None, None)] * _LANDMARKS
                row += [value for point in points for value in point]
            self._write(row)


class EpisodeTable(Output):
    """A row for each episode."""

    COLUMNS = (
        "source",
        "person",
        "kind",
        "target",
        "start",
        "end",
        "duration",
        "cut",
        "yaw",
        "pitch",
    )

    def __init__(self, write: WriteRow) -> None:
        self._write = write

    def add_episodes(self, source: str, episodes: list[Episode]) -> None:
        for it in episodes:
            names = as_text(source), _name(it.person), it.kind.value, _name(it.target)
            times = (round(time, 6) for time in (it.start, it.end, it.duration))
            direction = map(_degrees, it.direction) if it.direction else (None, None)
            self._write((*names, *times, int(it.cut), *direction))


class SummaryTable(Output):
    """A row for each person and recording."""

    COLUMNS = (
        *("source", "person", "first_seen", "last_seen"),
        *("time_seen", "time_readable", "time_with_gaze"),
        *("blinks", "blink_rate", "blink_mean_duration", "perclos", "long_closures", "winks"),
    )
    _KINDS = (
        EpisodeKind.FIXATION,
        EpisodeKind.EYE_CONTACT,
        EpisodeKind.LOOK_AT_PERSON,
        EpisodeKind.MUTUAL_GAZE,
        EpisodeKind.LOOK_AWAY,
    )

    def __init__(self, write: WriteRow, targets: Iterable[str]) -> None:
        self._write, self._targets = write, list(targets)

    @classmethod
    def columns(cls, targets: Iterable[str]) -> list[str]:
        """`COLUMNS`, then three for each kind of look and each target."""
        names = [*(kind.value for kind in cls._KINDS), *(f"target_{name}" for name in targets)]
        figures = "share", "count", "mean_duration"
        return [*cls.COLUMNS, *(f"{name}_{figure}" for name in names for figure in figures)]

    def end_recording(self, source: str, summaries: list[Summary]) -> None:
        for it in summaries:
            blinks = it.of(EpisodeKind.BLINK)
            values: list[float | None] = [it.first_seen, it.last_seen]
            values += it.time_seen, it.time_readable, it.time_with_gaze
            values += blinks.count, it.blink_rate, blinks.mean_duration, it.perclos
            values += it.of(EpisodeKind.LONG_CLOSURE).count, it.of(EpisodeKind.WINK).count
            at_targets = (it.of(EpisodeKind.LOOK_AT_TARGET, name) for name in self._targets)
            for figures in (*map(it.of, self._KINDS), *at_targets):
                values += figures.share, figures.count, figures.mean_duration
            cells = (None if value is None else round(value, 4) for value in values)
            self._write((as_text(source), _name(it.person), *cells))


class BlinkTable(Output):
    """A row for each blink, wink and long closure, by the result file's ids."""

    COLUMNS = "source", "id", "kind", "start", "end", "duration", "last_seen"

    def __init__(self, write: WriteRow) -> None:
        self._write = write

    def add_frame(self, record: Record, people: list[Seen]) -> None:
        for event in events_of(record):
            start, end, length = (f"{it:.3f}" for it in (event.start, event.end, event.duration))
            times = (start, None, None, end) if event.lost else (start, end, length, None)
            self._write((as_text(record["source"]), event.id, event.kind.value, *times))


def head_angles(x: float, y: float, z: float, w: float) -> tuple[float, float, float]:
    """Yaw, pitch and roll in degrees, from the face frame's quaternion.

    The first two are those of the way that it faces. Roll is positive clockwise in the image.
    """
    forward = 1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)
    left_down, crown_down = 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)
    return *yaw_and_pitch(*forward), math.degrees(math.atan2(left_down, -crown_down))


def _gaze_cells(seen: Seen) -> Iterable[Cell]:
    if not seen.sighting.gaze:
        return None, None, None
    return map(_degrees, (*seen.sighting.gaze, math.degrees(seen.subject["gaze"]["uncertainty"])))


def _eye_cells(closed: bool | None, probability: float, openness: float) -> Iterable[Cell]:
    return (None, None, None) if closed is None else (int(closed), probability, openness)


def _look_cells(seen: Seen) -> Iterable[Cell]:
    look = seen.sighting.attention
    if not look or look.kind is TargetKind.UNKNOWN:
        return None, None, None, None
    probability = round(look.probability, 4)
    kind = LOOK_KINDS.get(look.kind, look.kind)
    return kind.value, _name(look.target), probability, int(look.mutual)


def _degrees(angle: float) -> float:
    return round(angle, 2) + 0.0  # not -0.0


def _name(text: str) -> str:
    return as_text(text, "'")
