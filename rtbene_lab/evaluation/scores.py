"""Scores with counts and intervals. The product and its peers are scored by the same functions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest, linregress, t

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import degrees_between, to_angles

Span = tuple[int, int]  # first and last frame
_MIN_OVERLAP = 0.2


def count(flags: Sequence[bool] | Array) -> str:
    """How many are true, with the 95% interval."""
    true, total = int(np.sum(flags)), max(len(flags), 1)
    low, high = binomtest(true, total).proportion_ci()
    return f"{true} of {len(flags)} ({true / total:.1%}; {low:.1%} to {high:.1%})"


def mean_over_people(errors: Array, people: list[str], unit: str) -> str:
    """The mean, with its 95% interval over people."""
    names = np.array(people)
    means = np.array([errors[names == name].mean() for name in set(people)])
    text = f"{errors.mean():.2f} {unit}, {len(errors)} samples of {len(means)} people"
    if len(means) > 1:
        margin = t.ppf(0.975, len(means) - 1) * means.std(ddof=1) / math.sqrt(len(means))
        text += f" (95%: +-{margin:.2f})"
    return text


@dataclass(frozen=True)
class BlinkScore:
    """Counts of the true blinks, of those that were missed, and of false ones."""

    blinks: int
    missed: int
    false: int

    @property
    def errors(self) -> int:
        """Missed and false together."""
        return self.missed + self.false

    def __str__(self) -> str:
        low, high = binomtest(self.missed, max(self.blinks, 1)).proportion_ci()
        return (
            f"{self.errors} errors: {self.missed} of {self.blinks} blinks missed "
            f"(95%: {low:.1%} to {high:.1%}), {self.false} false"
        )


def score_blinks(clips: Iterable[tuple[Sequence[Span], Sequence[Span]]]) -> BlinkScore:
    """Each clip's true and found blinks, matched one to one by Fogelton and Benesova's rule."""
    blinks = missed = false = 0
    for truths, found in clips:
        unmatched = list(found)
        for truth in truths:
            best = max(unmatched, key=lambda span: _overlap(span, truth), default=None)
            if best and _overlap(best, truth) > _MIN_OVERLAP:
                unmatched.remove(best)
            else:
                missed += 1
        blinks, false = blinks + len(truths), false + len(unmatched)
    return BlinkScore(blinks, missed, false)


def _overlap(first: Span, second: Span) -> float:
    shared = min(first[1], second[1]) - max(first[0], second[0]) + 1
    return max(shared, 0) / (max(first[1], second[1]) - min(first[0], second[0]) + 1)


@dataclass(frozen=True)
class GazeScore:
    """Rows of unit directions, and of the stated uncertainty in radians if there is one."""

    predicted: Array
    true: Array
    people: list[str]
    radii: Array | None = None

    def __getitem__(self, rows: Array) -> "GazeScore":
        people = np.array(self.people)[rows].tolist()
        radii = None if self.radii is None else self.radii[rows]
        return GazeScore(self.predicted[rows], self.true[rows], people, radii)

    @property
    def errors(self) -> Array:
        """Of each row, in degrees."""
        return degrees_between(self.predicted, self.true)

    def __str__(self) -> str:
        """Mean error, with its interval over people, and how well each angle is followed."""
        errors = self.errors
        text = mean_over_people(errors, self.people, "degrees")
        angles = to_angles(self.predicted).T, to_angles(self.true).T
        for axis, guess, truth in zip(("pitch", "yaw"), *angles, strict=True):
            text += f"; {axis} bias {np.degrees(guess - truth).mean():+.1f}"
            if np.ptp(truth) > 0:
                line = linregress(truth, guess)
                text += f", slope {line.slope:.2f}, r {line.rvalue:.2f}"
        if self.radii is not None:
            text += f"; uncertainty covers {(errors < np.degrees(self.radii)).mean():.0%}"
        return text
