"""What the last moments add to one frame's reading of the eyes.

Lowered lids and shut ones can look the same. Time tells them apart: a sleeper's eyes were plainly
shut before the head sank, and lids that stay in doubt are no closure.
"""

import math
from dataclasses import replace

from rtbene_ros.results import Eyes

# Odds of being closed, as multiples of those at the threshold.
_PLAINLY_OPEN = 1 / 16  # of either eye alone, so that a wink raises no doubt
_PLAINLY_SHUT = 3.0
_PLAINLY_SHUT_WHEN_BOWED = 100.0  # for lids that were not seen to come down
_REOPENED = 0.05

_WIDE = 0.45  # openness of an eye that is not taken for shut at any pose
_AJAR = 0.3
_BOWED = math.radians(-20)
_SUNK = math.radians(8)  # below the pitch at which the eyes shut

# Seconds.
_DOUBT_TIME = 0.29  # lids pass through the doubt in less
_SETTLING_TIME = 0.39  # plainly shut for longer, the eyes stay so until they are seen to open
_RUBBING_TIME = 0.11  # for which lids that seem ajar wake nobody
_DROOPING_TIME = 3.0  # the slowest that lids come down
_MEMORY = 6.0  # unseen for longer, a sleeper is judged afresh


class Context:
    """Follows one subject."""

    def __init__(self) -> None:
        self._read_at = self._wide_at = self._slept_at = -math.inf
        self._doubt_since: float | None = None
        self._shut_since: float | None = None
        self._shut_pitch = 0.0
        self._asleep = False

    def judge(self, time: float, eyes: Eyes, pitch: float, threshold: float) -> Eyes:
        """One frame's eyes, held shut for a sleeper, or made unknown by a doubt that lasts.

        `pitch` is the head's toward the camera, in radians; down is negative.
        """
        if time - self._read_at > _MEMORY:
            # Nothing says that these lids are on their way, so a doubt counts at once.
            self._doubt_since = None if eyes.closed else -math.inf
            self._asleep, self._shut_since = False, None
        odds = _odds(eyes.probability) / _odds(threshold)
        if sleeps_on := self._asleep and self._sleeps_on(eyes, odds, pitch):
            self._slept_at = time
        if sleeps_on or (self._asleep and self._only_rubs(time, eyes)):
            self._read_at = time
            return _held_shut(eyes, _PLAINLY_SHUT * _odds(threshold))
        if eyes.closed is None:
            return eyes

        self._read_at = time
        if eyes.openness > _WIDE:
            self._wide_at = time
        suspect = pitch < _BOWED and time - self._wide_at > _DROOPING_TIME
        plainly_shut = odds > (_PLAINLY_SHUT_WHEN_BOWED if suspect else _PLAINLY_SHUT)
        if not eyes.closed:
            self._shut_since = None
        elif plainly_shut and self._shut_since is None:
            self._shut_since, self._shut_pitch = time, pitch
        self._asleep = plainly_shut and _lasts(self._shut_since, time, _SETTLING_TIME)

        if plainly_shut or _odds(_more_open(eyes)) < _PLAINLY_OPEN * _odds(threshold):
            self._doubt_since = None
        elif self._doubt_since is None:
            self._doubt_since = time
        if _lasts(self._doubt_since, time, _DOUBT_TIME):
            return replace(eyes, closed=None, left_closed=None, right_closed=None)
        return eyes

    def _only_rubs(self, time: float, eyes: Eyes) -> bool:
        """A passing finger can make a sleeper's eye look a little open."""
        is_brief = time - self._slept_at < _RUBBING_TIME
        return is_brief and eyes.closed is False and eyes.openness < _AJAR

    def _sleeps_on(self, eyes: Eyes, odds: float, pitch: float) -> bool:
        """A sunken head hides its eyes, or shows lids that seem only lowered."""
        if pitch < self._shut_pitch - _SUNK:
            return eyes.closed is None or eyes.openness <= _WIDE
        return eyes.closed is not None and odds >= _REOPENED


def _lasts(since: float | None, time: float, seconds: float) -> bool:
    return since is not None and time - since > seconds


def _more_open(eyes: Eyes) -> float:
    """The lower of the seen eyes' chances of being closed."""
    sides = (eyes.left_closed, eyes.left), (eyes.right_closed, eyes.right)
    return min(chance for state, chance in sides if state is not None)


def _odds(chance: float) -> float:
    return chance / (1 - chance) if chance < 1 else math.inf


def _held_shut(eyes: Eyes, least_odds: float) -> Eyes:
    least = least_odds / (1 + least_odds)
    unseen = eyes.closed is None
    return Eyes(
        closed=True,
        probability=max(eyes.probability, least),
        openness=0.0,
        left_closed=True if unseen or eyes.left_closed is not None else None,
        left=max(eyes.left, least),
        left_openness=0.0,
        right_closed=True if unseen or eyes.right_closed is not None else None,
        right=max(eyes.right, least),
        right_openness=0.0,
    )
