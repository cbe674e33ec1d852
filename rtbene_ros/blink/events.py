"""Blinks, winks and long closures of one subject, from timestamps and not from frame counts."""

import math
from collections import deque
from dataclasses import dataclass, field
from statistics import median

from rtbene_ros.results import BlinkEvent, EventKind, Eyes
from rtbene_ros.settings import BlinkSettings

_HYSTERESIS = 0.5  # a closed eye stays so until its probability is this share of the threshold

# Shares of the openness before the closure.
_STILL_OPEN = 0.85  # above this, the lids have not begun to close
_DIP = 0.68  # about half of all blinks are partial: the lids dip below this, but do not meet...
_RECOVERED = 0.78  # ...and come straight back, which they do not after a look down
_PARTED = 0.25  # lids that did meet have parted

# Absolute openness.
_MIN_DIP = 0.25  # less is noise, or narrow eyes...
_MIN_FALL = 0.15  # ...unless the lids seem to meet, as in a blink during a look down
_NO_NOISE = 0.55  # a deeper dip is real, even before the usual change is known
_MIN_WINK_FALL = 0.3
_WELL_OPEN = 0.45  # a steep look down can pass for one shut eye and one narrow
_ABOVE_NOISE = 6.0  # a dip is also this many times the usual change from frame to frame

# Seconds.
_CLOSING_TIME = 0.2  # the most that lids take to close
_PARTING_TIME = 0.15  # the longest wait for them to part, once no eye counts as closed
_MAX_PARTIAL = 0.45
_BRIEF = 0.25  # shut for no longer, a closure is a blink even if a video cuts it off
_MIN_WINK = 0.15
_MAX_GAP = 0.5  # unseen for longer, a closure's end cannot be known


@dataclass
class _Period:
    first: float | None = None
    last: float = 0.0

    def include(self, time: float) -> None:
        self.first, self.last = time if self.first is None else self.first, time

    def __bool__(self) -> bool:
        return self.first is not None

    @property
    def length(self) -> float:
        return 0.0 if self.first is None else self.last - self.first


class _Recent:
    """The openness just before now."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque()

    def add(self, time: float, openness: float) -> None:
        self.level(time)
        self._samples.append((time, openness))

    def level(self, time: float) -> float:
        """The highest; older samples are forgotten."""
        samples = self._samples
        while samples and time - samples[0][0] > (_CLOSING_TIME if len(samples) > 1 else _MAX_GAP):
            samples.popleft()
        return max((value for _, value in samples), default=0.0)

    def take_start(self, time: float) -> float:
        """When the lids began to move."""
        least = _STILL_OPEN * self.level(time)
        start = max((when for when, value in self._samples if value >= least), default=time)
        self._samples.clear()
        return start


@dataclass
class _Closure:
    start: float
    before: float  # the openness until then
    shut: _Period = field(default_factory=_Period)
    fell: bool = False  # whether the lids were seen to come down
    both_dipped: bool = False
    announced: bool = False

    @property
    def is_brief(self) -> bool:
        return self.shut.length <= _BRIEF


@dataclass
class _Wink:
    start: float
    before: float  # that eye's openness until then
    held: _Period = field(default_factory=_Period)  # with the other eye well open
    spoilt: bool = False  # by a blink: the eye was only early or late, or is always that narrow

    @property
    def counts(self) -> bool:
        return not self.spoilt and self.held.length >= _MIN_WINK


class EventDetector:
    """Both eyes and single ones are followed apart, so that one that stays shut hides no blink."""

    def __init__(self, subject: str, settings: BlinkSettings) -> None:
        self._subject = subject
        self.settings = settings
        self._both, self._narrower = _Recent(), _Recent()
        self._closure: _Closure | None = None
        self._wink: _Wink | None = None
        self._changes: deque[float] = deque(maxlen=31)
        self._openness = 0.0
        self._shut = False
        self._seen_at = self._ended_at = -math.inf

    def update(self, time: float, eyes: Eyes | None) -> list[BlinkEvent]:
        """Take one frame, with None if the subject is not in it. Unknown eyes start nothing."""
        events = []
        if time - self._seen_at > _MAX_GAP:
            events = self._lose()
        if eyes is None or eyes.closed is None:
            return events
        self._changes.append(abs(eyes.openness - self._openness))
        self._seen_at, self._openness = time, eyes.openness
        sides = [
            (eyes.left_closed, eyes.left, eyes.left_openness),
            (eyes.right_closed, eyes.right, eyes.right_openness),
        ]
        seen = [(chance, openness) for state, chance, openness in sides if state is not None]
        events += self._follow_both(time, eyes, max(openness for _, openness in seen))
        return events + self._follow_one(time, seen)

    def finish(self) -> list[BlinkEvent]:
        """End what the end of the frames cuts off. Lids that have only just met are a blink's."""
        closure = self._closure
        if closure and closure.shut and closure.fell and closure.is_brief and not closure.announced:
            return self._end(EventKind.BLINK, closure, self._seen_at) + self._lose()
        return self._lose()

    def _lose(self) -> list[BlinkEvent]:
        """An announced closure must get its end; what a shorter one was is not known."""
        closure = self._closure
        self._closure, self._wink, self._shut = None, None, False
        if not (closure and closure.announced):
            return []
        kind, end = EventKind.LONG_CLOSURE, closure.shut.last
        return [BlinkEvent(self._subject, kind, closure.start, end, lost=True)]

    def _is_shut(self, chance: float, was: bool) -> bool:
        return chance > self.settings.closed_threshold * (_HYSTERESIS if was else 1)

    def _follow_both(self, time: float, eyes: Eyes, wider: float) -> list[BlinkEvent]:
        self._shut, openness = self._is_shut(eyes.probability, self._shut), eyes.openness
        least = _MIN_FALL if self._is_shut(eyes.probability, was=True) else _MIN_DIP
        if not (closure := self._closure):
            before = self._both.level(time)
            if not (self._shut or self._dipped(openness, before, least)):
                self._both.add(time, openness)
                return []
            self._closure = closure = _Closure(self._both.take_start(time), before)
        if self._dipped(openness, closure.before, least):
            closure.fell = True
            closure.both_dipped |= wider < _STILL_OPEN * closure.before
        if self._shut:
            return self._hold(closure, time)
        if closure.shut:
            return self._after_meeting(closure, time, openness)
        if time - closure.start > _MAX_PARTIAL:
            return self._end(None, closure, time)
        if openness >= _RECOVERED * closure.before:
            partial = closure.both_dipped and not (self._wink and self._wink.counts)
            return self._end(EventKind.BLINK if partial else None, closure, time)
        return []

    def _after_meeting(self, closure: _Closure, time: float, openness: float) -> list[BlinkEvent]:
        """The lids no longer count as shut."""
        parted = openness >= _PARTED * closure.before
        if not parted and time - closure.shut.last < _PARTING_TIME:
            return []
        if closure.announced:
            return self._end(EventKind.LONG_CLOSURE, closure, time)
        return self._end(EventKind.BLINK if closure.fell else None, closure, time)

    def _hold(self, closure: _Closure, time: float) -> list[BlinkEvent]:
        closure.shut.include(time)
        if closure.announced or closure.shut.length <= self.settings.max_blink_duration:
            return []
        closure.announced = True
        return [BlinkEvent(self._subject, EventKind.LONG_CLOSURE, closure.start, time, True)]

    def _end(self, kind: EventKind | None, closure: _Closure, end: float) -> list[BlinkEvent]:
        self._closure = None
        if not kind:
            return []
        self._ended_at = end
        return [BlinkEvent(self._subject, kind, closure.start, end)]

    def _dipped(self, openness: float, before: float, least: float) -> bool:
        depth = before - openness
        clear = openness < _DIP * before and depth > least
        return clear and depth > min(_ABOVE_NOISE * median(self._changes), _NO_NOISE)

    def _follow_one(self, time: float, seen: list[tuple[float, float]]) -> list[BlinkEvent]:
        """`seen` has each visible eye's chance of being closed, and its openness."""
        narrower, wider = min(it for _, it in seen), max(it for _, it in seen)
        if not self._is_shut(max(seen)[0], self._wink is not None):
            self._narrower.add(time, narrower)
            return self._end_wink(time)
        if not (wink := self._wink):
            before = self._narrower.level(time)
            self._wink = wink = _Wink(self._narrower.take_start(time), before)
        wink.spoilt |= self._shut
        if wider > _WELL_OPEN and wink.before - narrower > _MIN_WINK_FALL:
            wink.held.include(time)
        return []

    def _end_wink(self, end: float) -> list[BlinkEvent]:
        wink, self._wink = self._wink, None
        if not (wink and wink.counts) or wink.start < self._ended_at:
            return []
        self._closure, self._both = None, _Recent()  # it was no partial blink, nor starts one
        return [BlinkEvent(self._subject, EventKind.WINK, wink.start, end)]
