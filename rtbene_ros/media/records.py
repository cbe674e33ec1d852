"""The result file: one JSON object for each frame."""

import json
from typing import Any

from rtbene_ros.arrays import Array
from rtbene_ros.results import EventKind, Result, Subject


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
    head, gaze, attention = subject.head, subject.gaze, subject.attention
    return {
        "id": subject.id,
        "box": _rounded(subject.box, 1),
        "head": {"position": _rounded(head.position), "orientation": _rounded(head.orientation)},
        "eyes": _rounded_fields(subject.eyes),
        "statistics": _rounded_fields(subject.statistics),
        "gaze": gaze
        and {
            "origin": _rounded(gaze.origin),
            "direction": _rounded(gaze.direction),
            "uncertainty": round(gaze.uncertainty, 4),
        },
        "attention": attention and _rounded_fields(attention) | {"kind": attention.kind.value},
    }


def _rounded(values: Array, digits: int = 5) -> list[float]:
    return [round(value, digits) for value in values.tolist()]


def _rounded_fields(item: object) -> dict[str, Any]:
    pairs = vars(item).items()
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in pairs}
