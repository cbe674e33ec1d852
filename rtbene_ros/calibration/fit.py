"""One person's gaze correction, fitted to looks at known points."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import aimed_at, degrees_between, from_angles, to_angles, unit
from rtbene_ros.geometry.head import HeadPose

# How far people differ in offset (radians), gain and lean on the head, and one look's own error.
_SPREADS = np.array([math.radians(1.0), 0.1, 0.15])
_LOOK_ERROR = math.radians(1.5)
_LONE_LOOK_ERROR = math.radians(3.0)  # a lone look may be this far off, and its person not at all
_SURE = 0.25  # standard errors by which a correction must gain on the looks that are held out
_TERMS = 0, 1, 3  # of the corrections to choose from: none, the offset, and all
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
    error_left: float = 1.0  # the share of the error that stayed on looks that were held out
    stale: bool = False  # it was fitted to another gaze network, and corrects nothing now

    def correct(self, measured: Array, head: HeadPose) -> Array:
        """The true direction for a measured one. Both are unit vectors in the optical frame."""
        rotation = aimed_at(head.position, head.left)
        gaze, facing = to_angles(np.array([measured, head.forward]) @ rotation.T)
        return from_angles((gaze - self.offset - facing * self.lean) / self.gain) @ rotation


def fit_profile(samples: Iterable[Sample], eye_distance: float | None = None) -> Profile:
    """The simplest correction that helps on looks that it was not fitted to, which may be none.

    Each target counts alike. A lone look corrects only an offset too large to be its own.

    Example:
        profile = fit_profile(Sample(it.gaze.measured, it.head, lens) for it in subjects)
    """
    by_target: dict[tuple[float, ...], list[Sample]] = {}
    for sample in samples:
        by_target.setdefault(tuple(np.round(sample.target, 2)), []).append(sample)
    if not by_target:
        raise RtbeneError("no frame of the calibration has a gaze; the eyes must be open and seen")
    kept = [steady_frames(look) for look in by_target.values()]
    looks = [np.array([_angles(sample) for sample in look]) for look in kept]

    terms, error_left = _from_several(looks) if len(looks) > 1 else (_from_one(looks[0]), 1.0)
    offset, gain, lean = terms.T
    fitted = offset, np.clip(1 + gain, *GAINS), lean
    profile = Profile(*((float(pitch), float(yaw)) for pitch, yaw in fitted))  # type: ignore[arg-type]

    used = [sample for look in kept for sample in look]
    truth = np.array([sample.target - sample.head.position for sample in used])
    measured = np.array([sample.measured for sample in used])
    corrected = np.array([profile.correct(sample.measured, sample.head) for sample in used])
    return replace(
        profile,
        eye_distance=eye_distance,
        error_before=math.radians(degrees_between(measured, truth).mean()),
        error_after=math.radians(degrees_between(corrected, truth).mean()),
        error_left=error_left,
    )


def _from_one(look: Array) -> Array:
    """The 2 x 3 terms from one look, which is frames x 3 x 2 as `_angles` gives them."""
    misses = look[:, 0] - look[:, 1]
    offset, scatter = misses.mean(axis=0), math.hypot(*misses.std(axis=0))
    doubt = math.hypot(_LONE_LOOK_ERROR, scatter)
    share = 1 - (doubt / max(math.hypot(*offset), doubt)) ** 4
    return np.c_[share * offset, np.zeros((2, 2))]


def _from_several(looks: list[Array]) -> tuple[Array, float]:
    """The 2 x 3 terms, and the share of the error that they leave on looks that are held out."""
    terms, before, after = [], [], []
    for axis in (0, 1):
        along = [look[..., axis] for look in looks]
        errors = {count: _held_out_errors(along, count) for count in _TERMS}
        chosen = 0
        for count in _TERMS[1:]:
            gains = errors[chosen] - errors[count]
            chance = gains.std(ddof=1) / math.sqrt(len(gains))
            if gains.mean() > _SURE * chance:
                chosen = count
        terms.append(_solve(along, chosen))
        before.append(errors[0])
        after.append(errors[chosen])
    total = float(np.hypot(*before).sum())
    return np.array(terms), min(float(np.hypot(*after).sum()) / total, 1.0) if total else 1.0


def _held_out_errors(looks: list[Array], count: int) -> Array:
    """Each look's mean error along one axis, with that many terms fitted to the other looks."""
    errors = []
    for spared in looks:
        offset, gain, lean = _solve([look for look in looks if look is not spared], count)
        measured, true, head = spared.T
        corrected = (measured - offset - lean * head) / np.clip(1 + gain, *GAINS)
        errors.append(np.abs(corrected - true).mean())
    return np.array(errors)


def _solve(looks: list[Array], count: int) -> Array:
    """Offset, gain less one, and lean along one axis. Only the first `count` are fitted."""
    measured, true, head = np.concatenate(looks).T
    weights = np.concatenate([np.full(len(look), 1 / len(look)) for look in looks]) / _LOOK_ERROR**2
    design = np.c_[np.ones(len(true)), true, head][:, :count]
    # A small miss may be the looks' own error, and is let be; a large one is the person's.
    spreads = np.maximum(_SPREADS, (abs(np.average(measured - true, weights=weights)), 0, 0))
    normal = design.T * weights @ design + np.diag(spreads[:count] ** -2)
    return np.pad(np.linalg.solve(normal, design.T * weights @ (measured - true)), (0, 3 - count))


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
