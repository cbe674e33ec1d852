"""The result file: one JSON object for each frame."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.gaze.targets import Target, fields_of
from rtbene_ros.io.reading import Frame
from rtbene_ros.results import (
    BlinkEvent,
    EventKind,
    EyePart,
    EyeRegion,
    EyeRegions,
    Result,
    Subject,
)

Record = dict[str, Any]  # docs/python.md lists its fields
RECORD_MARK = '"subjects": ['


def to_record(
    source: str,
    frame: Frame,
    result: Result,
    targets: Mapping[str, Target] | None = None,
    landmarks: bool = False,
) -> Record:
    """One frame's record. A source's first also lists the `targets`."""
    scale = np.divide(frame.stored_size, frame.image.shape[1::-1]) if frame.stored_size else None
    record: Record = {"source": source, "frame": frame.index, "time": round(result.time, 6)}
    if frame.stamp:
        record["stamp"] = list(frame.stamp)
    record["subjects"] = [_subject(subject, scale, landmarks) for subject in result.subjects]
    for kind in EventKind:
        record[f"{kind.value}s"] = [_event(event) for event in result.events if event.kind is kind]
    if targets and not frame.index:
        record["targets"] = {name: fields_of(target) for name, target in targets.items()}
    return record


def to_line(record: Record) -> str:
    """The record as the file has it, in ASCII, with its line break."""
    return json.dumps(record, allow_nan=False) + "\n"


def events_of(record: Record) -> list[BlinkEvent]:
    """Those that a record lists as over, whether or not their end was seen."""
    return [
        BlinkEvent(it["id"], kind, it["start"], end, lost=it["end"] is None)
        for kind in EventKind
        for it in record.get(f"{kind.value}s", ())
        if (end := it.get("last_seen", it["end"])) is not None
    ]


def _event(event: BlinkEvent) -> Record:
    fields = {"id": event.id, "start": round(event.start, 6)}
    if event.lost:
        return fields | {"end": None, "last_seen": round(event.end, 6)}
    return fields | {"end": None if event.ongoing else round(event.end, 6)}


def _subject(subject: Subject, scale: Array | None, landmarks: bool) -> Record:
    head, gaze, attention, screen = subject.head, subject.gaze, subject.attention, subject.screen
    fields: Record = {
        "id": subject.id,
        "person": subject.person,
        "box": _rounded(_stored(subject.box.reshape(2, 2), scale).ravel(), 1),
        "head": {
            "position": _rounded(head.position),
            "orientation": _rounded(head.orientation),
            "uncertainty": head.uncertainty and round(head.uncertainty, 4),
            "eyes_seen": head.eyes_seen and [round(chance, 3) for chance in head.eyes_seen],
        },
        "eyes": _rounded_fields(subject.eyes) | _regions(subject.regions, scale),
        "statistics": _rounded_fields(subject.statistics),
        "gaze": gaze
        and {
            "origin": _rounded(gaze.origin),
            "direction": _rounded(gaze.direction),
            "uncertainty": round(gaze.uncertainty, 4),
        },
        "attention": attention and _rounded_fields(attention) | {"kind": attention.kind.value},
        "screen": screen
        and {
            "metres": [round(value, 4) for value in screen.metres],
            "pixels": [round(value, 1) for value in screen.pixels],
            "on_screen": screen.on_screen,
        },
    }
    if subject.name:
        fields["name"] = subject.name
    if subject.picture:
        fields["picture"] = True
    if landmarks:
        fields["landmarks"] = _points(subject.landmarks, scale)
    return fields


def _regions(regions: EyeRegions | None, scale: Array | None) -> Record:
    if not regions:
        return {}
    eyes = vars(regions).items()
    return {
        "pupils": {
            side: None if not eye or eye.pupil is None else _rounded(_stored(eye.pupil, scale), 2)
            for side, eye in eyes
        },
        "openings": {side: eye and round(eye.opening, 2) for side, eye in eyes},
        "outlines": {side: eye and _outlines(eye, scale) for side, eye in eyes},
    }


def _outlines(eye: EyeRegion, scale: Array | None) -> Record:
    return {
        part.name.lower(): [_points(polygon, scale) for polygon in eye.outlines(part)]
        for part in EyePart
        if part != EyePart.SKIN
    }


def _stored(points: Array, scale: Array | None) -> Array:
    """From the square pixels that were analysed to those of the file."""
    return points if scale is None else (points + 0.5) * scale - 0.5


def _points(points: Array, scale: Array | None) -> list[list[float]]:
    return _stored(points, scale).astype(float).round(1).tolist()


def _rounded(values: Array, digits: int = 5) -> list[float]:
    return [round(value, digits) for value in values.tolist()]


def _rounded_fields(item: object) -> dict[str, Any]:
    pairs = vars(item).items()
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in pairs}
