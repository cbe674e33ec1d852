"""The time of each frame of a video, a bag or a topic, whatever its stamps do."""

import logging
import math
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum
from statistics import median

_log = logging.getLogger(__name__)

# Seconds.
_SLIP = 0.5  # a stamp that is off by less is jitter, or came out of turn
_LEAP = 1.5  # one that is off by less may come back; by more, the clock was really set
_INSTANT = 1e-3  # the step that a frame gets when its stamp leaves no room for it
_MAX_LATE = 3  # frames in a row; after more, their clock was set back a little


class StampFault(Enum):
    """What was wrong with a stamp. The value completes "the stamps ..."."""

    MISSING = "are zero or missing"
    REPEATED = "repeat, or have whole seconds only"
    LATE = "come out of order"
    LEAPT = "leap back and forth"
    WENT_BACK = "jump back in time"


class FrameClock:
    """Turns one stream's stamps into times that rise from each frame to the next.

    A sound stamp is its frame's time, exactly. Time goes back only when the stamps do so by more
    than 1.5 s, as in a bag that loops, and the stages then start afresh. `period` is the seconds
    between frames to assume until the stamps show them.

    >>> clock = FrameClock()
    >>> [clock.time(7.0, arrival) for arrival in (100.0, 100.25, 100.5)], clock.fault.name
    ([7.0, 7.25, 7.5], 'REPEATED')
    """

    def __init__(self, period: float = 1 / 30) -> None:
        self.fault: StampFault | None = None  # of the latest frame
        self._assumed_period = period
        self._periods: deque[float] = deque(maxlen=5)
        self._time: float | None = None
        self._arrival: float | None = None
        self._stamp = 0.0  # the last one that was new
        self._shared_by = 1  # frames since then
        self._first_stamp = True
        self._offset = 0.0  # from stamps to times
        self._late = 0

    def time(self, stamp: float | None, arrival: float | None = None) -> float:
        """The next frame's time in seconds. Call this once for each frame.

        `arrival` is when the frame came, in seconds by any steady clock. It stands in for stamps
        that say nothing, and tells a leap from a real gap; without it, every gap is real.
        """
        waited = None if arrival is None or self._arrival is None else arrival - self._arrival
        self._arrival, self.fault = arrival, None
        if self._time is None:
            self._time = self._stamp = stamp or 0.0
        elif not stamp or stamp == self._stamp:
            self.fault = StampFault.REPEATED if stamp else StampFault.MISSING
            self._time += waited if waited and waited > 0 else self._period
            self._shared_by += 1
        else:
            self._time = self._follow(stamp, self._time, waited)
            self._learn_period(stamp)
        return self._time

    @property
    def _period(self) -> float:
        return median(self._periods) if self._periods else self._assumed_period

    def _follow(self, stamp: float, last: float, waited: float | None) -> float:
        """The time for a new stamp, after a frame at the time `last`."""
        if stamp < self._stamp - _LEAP:
            self.fault, self._offset, self._late = StampFault.WENT_BACK, 0.0, 0
            return stamp
        step = stamp + self._offset - last
        if -_SLIP < step <= 0 and self._late < _MAX_LATE:
            self._late += 1
            self.fault = StampFault.REPEATED if self._shared_by > 1 else StampFault.LATE
            return last + _INSTANT
        self._late = 0
        if step <= 0 or self._leaps_ahead(step, waited):
            self.fault = StampFault.REPEATED if self._shared_by > 1 else StampFault.LEAPT
            came_back = self._shared_by == 1 and 0 < stamp - last < _SLIP
            self._offset = 0.0 if came_back else last + self._period - stamp
        return stamp + self._offset

    def _leaps_ahead(self, step: float, waited: float | None) -> bool:
        """Whether the stamps claim a gap that neither the arrivals nor the frame rate show."""
        slack = self._period if self._shared_by > 1 else _SLIP  # coarse stamps tick at any time
        if waited is None or step < max(waited, self._period) + slack:
            return False
        if self._stamp == 0:  # the camera has only now learnt the time
            return step > _LEAP
        rate_is_known = bool(self._periods) or self._shared_by > 1
        return rate_is_known and step < _LEAP

    def _learn_period(self, stamp: float) -> None:
        # The stream may have begun in the middle of the frames that share its first stamp.
        if stamp > self._stamp and not (self._first_stamp and self._shared_by > 1):
            self._periods.append((stamp - self._stamp) / self._shared_by)
        self._stamp, self._shared_by, self._first_stamp = stamp, 1, False


class FileClock:
    """The same for a file: times count from its first frame, and each fault is logged once."""

    def __init__(self, source: object, period: float = 1 / 30) -> None:
        self._source, self._clock = source, FrameClock(period)
        self._first: float | None = None
        self._said: set[StampFault] = set()

    def time(self, stamp: float | None, arrival: float | None) -> float:
        """`stamp` is None in a format that has none, which is no fault."""
        time, fault = self._clock.time(stamp, arrival), self._clock.fault
        if fault and stamp is not None and fault not in self._said:
            self._said.add(fault)
            _log.warning("the stamps in %s %s", self._source, fault.value)
        if self._first is None:
            self._first = time
        return time - self._first


def in_turn[Item](
    frames: Iterable[tuple[Item, float | None]], look_ahead: int
) -> Iterator[tuple[Item, float | None, float | None]]:
    """A decoder's frames and stamps, as each frame with a stamp and an arrival for the clock.

    The frames come in order, but an AVI gives them each other's stamps, which this swaps back.
    The arrival is the earliest stamp still to come, so a leap shows where it comes back.
    """
    items: deque[Item] = deque()
    stamps: list[float | None] = []

    def take() -> tuple[Item, float | None, float | None]:
        if (own := stamps.pop(0)) is None:
            return items.popleft(), None, None
        later = [stamp for stamp in stamps if stamp is not None]
        stamp = min((it for it in later if own - _SLIP < it < own), default=own)
        if stamp != own:
            stamps[stamps.index(stamp)] = own
        return items.popleft(), stamp or math.ulp(0), min([stamp, *later])  # a video may start at 0

    for item, stamp in frames:
        items.append(item)
        stamps.append(stamp)
        if len(items) > look_ahead:
            yield take()
    while items:
        yield take()
