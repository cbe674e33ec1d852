"""Calibrating one person on dots that a screen shows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.calibration.dot_window import Dot, Show
from rtbene_ros.calibration.fit import Sample, fit_profile, steady_frames
from rtbene_ros.errors import RtbeneError
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Subject
from rtbene_ros.screen.plane import Screen

_LOW, _HIGH = 0.07, 0.93
DOTS: list[Dot] = [
    *((0.5, 0.5), (_LOW, _LOW), (_HIGH, _LOW), (_HIGH, _HIGH), (_LOW, _HIGH)),
    *((0.5, _LOW), (_HIGH, 0.5), (0.5, _HIGH), (_LOW, 0.5)),
]
# Seconds.
_READING, _SETTLING, _LOOK, _PATIENCE = 3.0, 0.8, 1.2, 12.0
_HINT = "Look at each dot until it has shrunk. Sit as you usually do. Escape cancels."


@dataclass(frozen=True)
class Outcome:
    """Mean metres on the screen. `after` is on each dot, with a profile fitted to the others."""

    before: float
    after: float
    frames: int
    rejected: int


def calibrate_on_dots(
    pipeline: Pipeline,
    frames: Iterator[tuple[Image, float]],
    show: Show,
    name: str,
    dots: int,
    eye_distance: float | None,
) -> Outcome:
    """Saves the profile, unless it fails."""
    subjects = (_nearest(pipeline, *frame) for frame in frames)
    looks, seen = [], 0
    for number, dot in enumerate(DOTS[:dots]):
        look, count = _look_at(dot, subjects, pipeline.screen, show, first=not number)
        looks.append(look)
        seen += count
    samples = [[sample for _, sample in look] for look in looks]
    before, after = [], []
    for spared in samples:
        profile = fit_profile(it for other in samples if other is not spared for it in other)
        for sample in spared:
            before.append(_miss(pipeline.screen, sample, sample.measured))
            after.append(
                _miss(pipeline.screen, sample, profile.correct(sample.measured, sample.head))
            )
    pairs = [(subject, sample.target) for look in looks for subject, sample in look]
    pipeline.calibrate(name, pairs, eye_distance)
    return Outcome(
        float(np.nanmean(before)), float(np.nanmean(after)), len(pairs), seen - len(pairs)
    )


def _nearest(pipeline: Pipeline, image: Image, time: float) -> tuple[Subject | None, float]:
    subjects = pipeline.process(image, time).subjects
    return min(subjects, key=lambda subject: subject.head.position[2], default=None), time


def _look_at(
    dot: Dot,
    subjects: Iterator[tuple[Subject | None, float]],
    screen: Screen,
    show: Show,
    first: bool,
) -> tuple[list[tuple[Subject, Sample]], int]:
    """The dot stays until a whole look at it is steady. Also returns the frames that it took."""
    look: list[tuple[Subject, Sample]] = []
    hint, count, start, began = _HINT * first, 0, math.inf, math.inf
    show(dot, 0.0, hint)
    for subject, time in subjects:
        start = min(start, time + (_READING if first else _SETTLING))
        if time >= start:
            count, began = count + 1, min(began, time)
            if subject and subject.gaze:  # which leaves out blinks
                look.append(
                    (subject, Sample(subject.gaze.measured, subject.head, screen.place_of(*dot)))
                )
        if time - began >= _LOOK:
            with suppress(RtbeneError):
                kept = set(map(id, steady_frames([sample for _, sample in look])))
                return [pair for pair in look if id(pair[1]) in kept], count
            hint = "Keep looking at the dot." if look else "Your eyes cannot be seen."
            if time - start > _PATIENCE:
                cause = "no steady look at a dot" if look else "the camera sees no open eyes"
                raise RtbeneError(
                    f"{cause}; check the light and the screen's size. Nothing was saved"
                )
            look, began = [], math.inf
        show(dot, max(time - began, 0) / _LOOK, hint)
    raise RtbeneError("the camera stopped. Nothing was saved")


def _miss(screen: Screen, sample: Sample, direction: Array) -> float:
    point = screen.meet(sample.head.position, direction)
    return math.dist(point.position, sample.target) if point else math.nan
