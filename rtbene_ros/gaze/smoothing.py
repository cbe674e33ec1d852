"""Averaging within a fixation, and starting anew at a saccade."""

import math
from collections import deque
from statistics import median

from rtbene_ros.arrays import Array

_ABOVE_NOISE = 2.5  # a saccade is this many times the usual change from frame to frame...
_SACCADE = math.radians(1.5), math.radians(5.0)  # ...within these limits
_MAX_HOLD = 0.12  # seconds between frames, above which an old answer is worse than a doubtful one


class FixationFilter:
    """A jump is believed on its second frame: the first may be noise, or the start of a blink."""

    def __init__(self) -> None:
        self._changes: deque[float] = deque([0.0], maxlen=31)
        self.interrupt()

    def interrupt(self) -> None:
        """The eyes were not seen, and may now look anywhere."""
        self._state: tuple[float, Array, Array] | None = None  # time, last input, answer
        self._weight = 0.0  # frames in the answer
        self._moving = True  # one frame is no fixation to hold on to

    def update(self, time: float, direction: Array, memory: float) -> Array:
        """`memory` is the seconds in which a frame's weight falls to 1/e."""
        answer, weight = direction, 1.0
        if self._state:
            then, last, previous = self._state
            limit = min(max(_ABOVE_NOISE * median(self._changes), _SACCADE[0]), _SACCADE[1])
            now = direction.tolist()
            self._changes.append(math.dist(now, last.tolist()))
            jumped = math.dist(now, previous.tolist()) > limit
            if not jumped:
                weight += self._weight * math.exp((then - time) / memory)
                answer = previous * (weight - 1) + direction
                answer /= math.hypot(*answer.tolist())
            elif not self._moving and time - then < _MAX_HOLD:
                answer, weight = previous, self._weight
            self._moving = jumped
        self._state, self._weight = (time, direction, answer), weight
        return answer
