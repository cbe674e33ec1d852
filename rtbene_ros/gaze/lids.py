"""When the lids let a gaze be read. A lid on its way down or up looks like a look down."""

import math
from collections import deque
from statistics import median

from rtbene_ros.results import Eyes

_DROP = 0.22  # share of the openness whose loss within `_DROP_TIME` starts a pause...
_ABOVE_NOISE = 4.0  # ...if it is also this many times the usual change from frame to frame
_RECOVERED = 0.85  # share of the openness from before the pause
_STILL = 0.06  # share of it by which resting lids may differ

# Seconds; none is a whole number of frames at a usual rate, where rounding would decide.
_DROP_TIME = 0.155
_CONFIRM_TIME = 0.03  # for which the lids must have been open again
_REST_TIME = 0.062  # lids that rest this long have followed a look down
_REST_TIME_AFTER_CLOSING = 0.195  # they open the last part of the way slowly
_MAX_PAUSE = 0.41  # from when the eyes were last closed, or began to close


class LidGate:
    """Follows one person's lids from frame to frame."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque()  # time and openness
        self._changes: deque[float] = deque([0.0], maxlen=31)
        self._before: float | None = None  # the openness before the pause, during one
        self._paused_at = 0.0
        self._closed = False  # whether the lids have met in this pause

    def admits(self, time: float, eyes: Eyes) -> bool:
        """Whether a gaze can be read now. Give it every frame, with its time in seconds."""
        if eyes.closed is None:
            return False
        closed = eyes.closed or False not in (eyes.left_closed, eyes.right_closed)
        openness = 0.0 if closed else eyes.openness
        if self._recent:
            self._changes.append(abs(openness - self._recent[-1][1]))
        self._recent.append((time, openness))
        while len(self._recent) > 1 and self._recent[1][0] <= time - _REST_TIME_AFTER_CLOSING:
            self._recent.popleft()

        if self._before is None:
            level = max(value for when, value in self._recent if time - when <= _DROP_TIME)
            if not closed and level - openness <= self._margin(_DROP * level):
                return True
            self._before, self._paused_at, self._closed = level, time, False
        if closed:
            self._paused_at, self._closed = time, True
        elif self._is_over(time, self._before):
            self._before, self._recent = None, deque([(time, openness)])
        return self._before is None

    def _is_over(self, time: float, before: float) -> bool:
        if time - self._paused_at > _MAX_PAUSE:
            return True
        if 0 < _RECOVERED * before <= min(self._since(time - _CONFIRM_TIME), default=0):
            return True
        values = self._since(time - (_REST_TIME_AFTER_CLOSING if self._closed else _REST_TIME))
        # Two frames alike may be the two sides of a blink.
        values = values if len(values) != 2 else [value for _, value in self._recent][-3:]
        return len(values) > 2 and max(values) - min(values) < self._margin(_STILL * before, 0.5)

    def _since(self, start: float) -> list[float]:
        """The openness on the frames that span the time from then, if they reach that far back."""
        first = max((when for when, _ in self._recent if when <= start), default=math.inf)
        return [value for when, value in self._recent if when >= first]

    def _margin(self, least: float, share: float = 1.0) -> float:
        return max(least, share * _ABOVE_NOISE * median(self._changes))
