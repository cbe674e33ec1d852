"""The result file: one JSON object for each frame."""

import json
from typing import Any

from rtbene_ros.arrays import Array
from rtbene_ros.results import EventKind, EyePart, EyeRegion, EyeRegions, Result, Subject


def to_json(source: str, frame: int, result: Result) -> str:
    record = {
        "source": source,
        "frame": frame,
        "time": round(result.time, 6),
        "subjects": [_subject(subject) for subject in result.subjects],
    }
    for kind in EventKind:
        record[f"{kind.value}s"] = [
            {
                "id": event.id,
                "start": round(event.start, 6),
                "end": None if event.ongoing else round(event.end, 6),
            }
            for event in result.events
            if event.kind is kind
        ]
    return json.dumps(record, allow_nan=False)


def _subject(subject: Subject) -> dict[str, Any]:
    head, gaze, attention, screen = subject.head, subject.gaze, subject.attention, subject.screen
    return {
        "id": subject.id,
        "box": _rounded(subject.box, 1),
        "head": {"position": _rounded(head.position), "orientation": _rounded(head.orientation)},
        "eyes": _rounded_fields(subject.eyes) | _regions(subject.regions),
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


def _regions(regions: EyeRegions | None) -> dict[str, Any]:
    if not regions:
        return {}
    eyes = vars(regions).items()
    return {
        "pupils": {
            side: None if not eye or eye.pupil is None else _rounded(eye.pupil, 2)
            for side, eye in eyes
        },
        "openings": {side: eye and round(eye.opening, 2) for side, eye in eyes},
        "outlines": {side: eye and _outlines(eye) for side, eye in eyes},
    }


def _outlines(eye: EyeRegion) -> dict[str, Any]:
    return {
        part.name.lower(): [polygon.round(1).tolist() for polygon in eye.outlines(part)]
        for part in EyePart
        if part != EyePart.SKIN
    }


def _rounded(values: Array, digits: int = 5) -> list[float]:
    return [round(value, digits) for value in values.tolist()]


def _rounded_fields(item: object) -> dict[str, Any]:
    pairs = vars(item).items()
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in pairs}
