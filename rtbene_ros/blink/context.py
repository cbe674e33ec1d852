"""What the last moments add to one frame's reading of the eyes.

Lowered lids and shut ones can look the same. Time tells them apart: a sleeper's eyes were plainly
shut before the head sank, and lids that stay in doubt are no closure.
"""

import math
from dataclasses import replace

from rtbene_ros.results import Eyes

# Odds of being closed, as multiples of those at the threshold.
_PLAINLY_SHUT, _PLAINLY_OPEN, _REOPENED = 3.0, 0.4, 0.05
_WIDE = 0.4  # openness of an eye that is not taken for shut at any pose
_SUNK = math.radians(8)  # below the pitch at which the eyes shut

# Seconds.
_DOUBT_TIME = 0.29  # lids pass through the doubt in less
_SETTLING_TIME = 0.39  # plainly shut for longer, the eyes stay so until they are seen to open
_MEMORY = 5.0  # unseen for longer, a sleeper is judged afresh


class Context:
    """Follows one subject."""

    def __init__(self) -> None:
        self._plain_at = self._read_at = -math.inf
        self._shut_since: float | None = None
        self._shut_pitch = 0.0
        self._asleep = False

    def judge(self, time: float, eyes: Eyes, pitch: float, threshold: float) -> Eyes:
        """`pitch` is the head's toward the camera, in radians; down is negative."""
        if eyes.closed is None:
            return eyes
        if time - self._read_at > _MEMORY:
            self._asleep, self._shut_since = False, None
        self._read_at = time
        odds = _odds(eyes.probability) / _odds(threshold)

        if self._asleep and not self._has_woken(eyes, odds, pitch):
            self._plain_at = time
            return _held_shut(eyes, _PLAINLY_SHUT * _odds(threshold))
        if odds <= 1:
            self._shut_since = None
        elif self._shut_since is None and odds > _PLAINLY_SHUT:
            self._shut_since, self._shut_pitch = time, pitch
        shut_for = 0.0 if self._shut_since is None else time - self._shut_since
        self._asleep = odds > _PLAINLY_SHUT and shut_for > _SETTLING_TIME

        if not _PLAINLY_OPEN < odds < _PLAINLY_SHUT:
            self._plain_at = time
        if time - self._plain_at > _DOUBT_TIME:
            return replace(eyes, closed=None, left_closed=None, right_closed=None)
        return eyes

    def _has_woken(self, eyes: Eyes, odds: float, pitch: float) -> bool:
        if pitch < self._shut_pitch - _SUNK:
            return eyes.openness > _WIDE
        return odds < _REOPENED


def _odds(chance: float) -> float:
    return chance / (1 - chance)


def _held_shut(eyes: Eyes, least_odds: float) -> Eyes:
    least = least_odds / (1 + least_odds)
    return replace(
        eyes,
        closed=True,
        probability=max(eyes.probability, least),
        left_closed=None if eyes.left_closed is None else True,
        left=max(eyes.left, least),
        right_closed=None if eyes.right_closed is None else True,
        right=max(eyes.right, least),
    )
