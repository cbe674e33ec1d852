"""Gaze through the whole pipeline where it is hard: steep looks, blur, distance, glare and turn.

The faces are held-out people's, and all but the real looks down have rendered eyes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.photographs import Photograph
from rtbene_lab.datasets.tables import HEAD_POSES
from rtbene_lab.evaluation.predictions import subject_of_portrait
from rtbene_lab.evaluation.scores import GazeScore, count
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import INTO_LENS, degrees_between, from_angles, to_angles
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Face, Subject, TargetKind

_LOWEST, _HIGHEST = np.radians([[-40, -30], [20, 30]])  # pitch and yaw
_TURNED, _DOWN, _AWAY = 25.0, 15.0, (20.0, 30.0)  # degrees
_FACE_WIDTH = 0.33  # of a London portrait's


def _shrunk(image: Image, face_pixels: float) -> Image:
    zoom = face_pixels / (_FACE_WIDTH * image.shape[1])
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _with_reflections(image: Image) -> Image:
    """A green screen, mirrored across the upper half of the eyes."""
    light = np.zeros_like(image)
    height, width = image.shape[:2]
    corners = (round(0.3 * width), round(0.4 * height)), (round(0.7 * width), round(0.46 * height))
    cv2.rectangle(light, *corners, (70, 120, 60), -1)
    return cv2.add(image, cv2.GaussianBlur(light, (0, 0), 4))


CONDITIONS: dict[str, Callable[[Image], Image]] = {
    "sharp": lambda image: image,
    "a face of 100 px, blurred by 2 px": lambda it: cv2.GaussianBlur(_shrunk(it, 100), (0, 0), 2),
    "a face of 64 px, with 7 px of motion": lambda it: cv2.blur(_shrunk(it, 64), (7, 1)),
    "a face of 40 px": lambda image: _shrunk(image, 40),
    "reflections": _with_reflections,
}


def _anywhere(_: Face, rng: np.random.Generator) -> Array:
    return from_angles(rng.uniform(_LOWEST, _HIGHEST))


def wide_looks(data: Path) -> list[Photograph]:
    """Upright heads that look from 40 degrees down to 20 up, and 30 to each side."""
    return list(photographs.implanted(photographs.london, 4, _anywhere)(data, "val"))


def turned_heads(data: Path) -> list[Photograph]:
    """Every second of Pointing'04's poses that show the eyes."""
    return list(islice(photographs.implanted(photographs.pointing04, 1)(data, "val"), 0, None, 2))


def in_conditions(data: Path, pipeline: Pipeline) -> Iterator[str]:
    """Lines on the error, the slopes, the uncertainty and false eye contact in each condition."""
    portraits = wide_looks(data)
    for name, change in CONDITIONS.items():
        changed = (replace(it, image=change(it.image)) for it in portraits)
        yield from _lines(f"Wide looks, {name}", _seen(pipeline, changed))
    turned = [
        (photograph, subject)
        for photograph, subject in _seen(pipeline, turned_heads(data))
        if degrees_between(subject.head.forward, INTO_LENS) > _TURNED
    ]
    yield from _lines(f"Heads turned by over {_TURNED:g} degrees", turned)


def looks_down(data: Path, pipeline: Pipeline) -> Iterator[str]:
    """Real faces that look down, and as a check narrow eyes that do not. All are model-labelled."""
    for label in ("down", "open"):
        seen = _seen(pipeline, photographs.labelled(photographs.hard_eyes, label)(data, "val"))
        pitches = np.degrees([to_angles(it.gaze.direction)[0] for _, it in seen if it.gaze])
        yield f"Hard eyes, {label}: over {_DOWN:g} degrees down, {count(pitches < -_DOWN)}"


def face_to_face(data: Path, pipeline: Pipeline) -> Iterator[str]:
    """Pointing'04's people in full profile, side by side: facing each other, and back to back."""
    archive = Archive.named(data, "gaze/pointing04")
    level = [row for row in archive.table("labels.csv", HEAD_POSES) if row["tilt_deg"] == 0]
    to_right, to_left = (
        [archive.image(row["file"]) for row in level if row["pan_deg"] == pan] for pan in (-90, 90)
    )
    pairs = list(zip(to_right, [*to_left[2:], *to_left[:2]], strict=True))  # two different people
    pipeline.camera = None
    for title, shown in (("face to face", pairs), ("back to back", [it[::-1] for it in pairs])):
        mutual, with_gaze = [], []
        for pair in shown:
            pipeline.reset()
            subjects = pipeline.process(np.hstack(pair), 0.0).subjects
            mutual.append(any(it.attention and it.attention.mutual for it in subjects))
            with_gaze += [bool(it.gaze) for it in subjects]
        yield f"In profile, {title}: mutual, {count(mutual)}; a gaze, {count(with_gaze)}"


def _seen(pipeline: Pipeline, shown: Iterable[Photograph]) -> list[tuple[Photograph, Subject]]:
    found = ((it, subject_of_portrait(pipeline, it.image)) for it in shown)
    return [(photograph, subject) for photograph, subject in found if subject]


def _lines(title: str, seen: list[tuple[Photograph, Subject]]) -> Iterator[str]:
    rows = [
        (it.gaze.direction, photograph.gaze, photograph.person, it.gaze.uncertainty)
        for photograph, it in seen
        if it.gaze
    ]
    yield f"{title}: a gaze for {len(rows)} of {len(seen)} faces"
    if rows:
        directions, truth, people, radii = map(np.array, zip(*rows, strict=True))
        score = GazeScore(directions, truth, people.tolist(), radii)
        yield f"  {score}, and is {np.degrees(radii).mean():.1f} degrees"
    contact = [
        bool(it.attention and it.attention.kind is TargetKind.CAMERA)
        for photograph, it in seen
        if _AWAY[0] <= degrees_between(np.asarray(photograph.gaze), INTO_LENS) <= _AWAY[1]
    ]
    yield f"  eye contact for looks {_AWAY[0]:g} to {_AWAY[1]:g} degrees away: {count(contact)}"
