"""One person's gaze correction, fitted to looks at known points."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import aimed_at, degrees_between, from_angles, to_angles, unit
from rtbene_ros.geometry.head import HeadPose

# How far people differ in offset (radians), gain and lean on the head, and one look's own error.
_SPREADS = np.array([math.radians(1.0), 0.06, 0.15])
_LOOK_ERROR = math.radians(1.5)
_STRAY = math.radians(10.0)  # a frame this far from the rest of its look is left out
_ELSEWHERE = math.radians(20.0)  # no person's bias is this large
_MIN_FRAMES = 3
GAINS = 0.5, 2.0


@dataclass(frozen=True)
class Sample:
    """One frame of a look, in the optical frame."""

    measured: Array  # `Gaze.measured`
    head: HeadPose
    target: Array  # metres; the lens is at zero


@dataclass(frozen=True)
class Profile:
    """For pitch and for yaw: measured = offset + gain * true + lean * head, in radians.

    The angles are those seen by a virtual camera that is aimed at the face and rolled with it, so
    the correction holds when the person moves.
    """

    offset: tuple[float, float]
    gain: tuple[float, float]
    lean: tuple[float, float]
    eye_distance: float | None = None  # metres between the pupils, if they were measured
    error_before: float = 0.0  # mean radians on the frames that it was fitted to
    error_after: float = 0.0

    def correct(self, measured: Array, head: HeadPose) -> Array:
        """The true direction for a measured one. Both are unit vectors in the optical frame."""
        rotation = aimed_at(head.position, head.left)
        gaze, facing = to_angles(np.array([measured, head.forward]) @ rotation.T)
        return from_angles((gaze - self.offset - facing * self.lean) / self.gain) @ rotation


def fit_profile(samples: Iterable[Sample], eye_distance: float | None = None) -> Profile:
    """Each target counts alike. One fixes the offset; gain and lean follow as far as more show."""
    looks: dict[tuple[float, ...], list[Sample]] = {}
    for sample in samples:
        looks.setdefault(tuple(np.round(sample.target, 2)), []).append(sample)
    if not looks:
        raise RtbeneError("no frame of the calibration has a gaze; the eyes must be open and seen")
    kept = [steady_frames(look) for look in looks.values()]
    used = [sample for look in kept for sample in look]
    weights = np.concatenate([np.full(len(look), 1 / len(look)) for look in kept]) / _LOOK_ERROR**2

    terms = []
    for measured, true, head in np.array([_angles(sample) for sample in used]).transpose(2, 1, 0):
        design = np.c_[np.ones(len(true)), true, head]
        # A small miss may be the look's own error, and is let be; a large one is the person's.
        spreads = np.maximum(_SPREADS, (abs(np.average(measured - true, weights=weights)), 0, 0))
        normal = design.T * weights @ design + np.diag(spreads**-2)
        terms.append(np.linalg.solve(normal, design.T * weights @ (measured - true)))
    offset, gain, lean = np.transpose(terms)
    fitted = offset, np.clip(1 + gain, *GAINS), lean
    profile = Profile(*((float(pitch), float(yaw)) for pitch, yaw in fitted))  # type: ignore[arg-type]

    truth = np.array([sample.target - sample.head.position for sample in used])
    before = np.array([sample.measured for sample in used])
    after = np.array([profile.correct(sample.measured, sample.head) for sample in used])
    errors = (math.radians(degrees_between(rows, truth).mean()) for rows in (before, after))
    return Profile(profile.offset, profile.gain, profile.lean, eye_distance, *errors)


def _angles(sample: Sample) -> Array:
    """Rows of measured gaze, true gaze and head; columns of pitch and yaw."""
    head = sample.head
    directions = np.array([sample.measured, unit(sample.target - head.position), head.forward])
    return to_angles(directions @ aimed_at(head.position, head.left).T)


def steady_frames(look: list[Sample]) -> list[Sample]:
    """One look without its stray glances. Raises if little is left, or it went elsewhere."""
    if not look:
        raise RtbeneError("the look has no frames")
    misses = np.array([measured - true for measured, true, _ in map(_angles, look)])
    usual = np.median(misses, axis=0)
    near = np.linalg.norm(misses - usual, axis=1) < _STRAY
    where = "the lens" if not look[0].target.any() else str(np.round(look[0].target, 2).tolist())
    if near.sum() < max(_MIN_FRAMES, len(look) / 2):
        raise RtbeneError(f"the look at {where} was too short or unsteady; hold it for a second")
    if not np.linalg.norm(usual) < _ELSEWHERE:
        degrees = math.degrees(np.linalg.norm(usual))
        raise RtbeneError(f"the person looked {degrees:.0f} degrees away from {where}")
    return [sample for sample, keep in zip(look, near, strict=True) if keep]
