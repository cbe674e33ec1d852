"""Blinks, winks and long closures of one subject, from timestamps and not from frame counts."""

from collections import deque
from dataclasses import dataclass, field
from statistics import median

from rtbene_ros.results import BlinkEvent, EventKind, Eyes
from rtbene_ros.settings import BlinkSettings

_HYSTERESIS = 0.5  # a closed eye stays so until its probability is this share of the threshold

# Shares of the openness before the closure.
_STILL_OPEN = 0.85  # above this, the lids have not begun to close
_DIP = 0.55  # about half of all blinks are partial: the lids dip below this, but do not meet...
_RECOVERED = 0.75  # ...and come straight back, which they do not after a look down
_PARTED = 0.25  # lids that did meet have parted
_MIN_DIP = 0.25  # in absolute openness; less is noise, or narrow eyes
_WELL_OPEN = 0.45  # absolute too; a steep look down can pass for one shut eye and one narrow
_ABOVE_NOISE = 6.0  # a dip is also this many times the usual change from frame to frame

# Seconds.
_CLOSING_TIME = 0.2  # the most that lids take to close
_PARTING_TIME = 0.15  # the longest wait for them to part, once no eye counts as closed
_MAX_PARTIAL = 0.45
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


@dataclass
class _Closure:
    start: float  # when the lids began to move
    before: float  # the openness until then
    shut_at: float = 0.0  # the last time that either eye was
    both_shut: _Period = field(default_factory=_Period)
    winking: _Period = field(default_factory=_Period)  # one shut, and the other well open
    both_dipped: bool = False
    announced: bool = False

    @property
    def kind(self) -> EventKind | None:
        """What it is if it ends now; None for what can at most be a partial blink."""
        if self.announced:
            return EventKind.LONG_CLOSURE
        if self.both_shut:
            return EventKind.BLINK
        return EventKind.WINK if self.winking.length >= _MIN_WINK else None


class EventDetector:
    def __init__(self, subject: str, settings: BlinkSettings) -> None:
        self._subject = subject
        self.settings = settings
        self._recent: deque[tuple[float, float]] = deque()  # time and openness of open eyes
        self._closure: _Closure | None = None
        self._changes: deque[float] = deque(maxlen=31)
        self._openness = 0.0
        self._shut = False
        self._seen_at = 0.0

    def update(self, time: float, eyes: Eyes | None) -> list[BlinkEvent]:
        """Take one frame, with None if the subject is not in it."""
        events = []
        if self._closure and time - self._seen_at > _MAX_GAP:
            # An announced closure must get its end; what a shorter one was is not known.
            events = self.finish() if self._closure.announced else []
            self._closure, self._shut = None, False
        if eyes is None or eyes.closed is None:
            return events
        self._changes.append(abs(eyes.openness - self._openness))
        self._seen_at, self._openness = time, eyes.openness

        sides = [
            (eyes.left_closed, eyes.left, eyes.left_openness),
            (eyes.right_closed, eyes.right, eyes.right_openness),
        ]
        seen = [(chance, openness) for state, chance, openness in sides if state is not None]
        threshold = self.settings.closed_threshold * (_HYSTERESIS if self._shut else 1)
        self._shut = any(chance > threshold for chance, _ in seen)

        self._closure = closure = self._closure or self._begin(time, eyes.openness)
        if closure is None:
            self._recent.append((time, eyes.openness))
            return events
        closure.both_dipped |= self._dipped(eyes.openness, closure.before) and all(
            openness < _RECOVERED * closure.before for _, openness in seen
        )
        if self._shut:
            return events + self._hold(closure, time, eyes)
        return events + self._release(closure, time, eyes.openness)

    def finish(self) -> list[BlinkEvent]:
        """End a closure that the end of a video cuts off. Nearly all short ones are blinks."""
        closure = self._closure
        return self._event(closure.kind, closure, self._seen_at) if closure else []

    def _begin(self, time: float, openness: float) -> _Closure | None:
        while len(self._recent) > 1 and time - self._recent[0][0] > _CLOSING_TIME:
            self._recent.popleft()
        recent = [sample for sample in self._recent if time - sample[0] <= _MAX_GAP]
        before = max((value for _, value in recent), default=0.0)
        if not (self._shut or self._dipped(openness, before)):
            return None
        self._recent.clear()
        start = max((when for when, value in recent if value >= _STILL_OPEN * before), default=time)
        return _Closure(start, before)

    def _hold(self, closure: _Closure, time: float, eyes: Eyes) -> list[BlinkEvent]:
        closure.shut_at = time
        if eyes.closed:
            closure.both_shut.include(time)
        elif max(eyes.left_openness, eyes.right_openness) > _WELL_OPEN:
            closure.winking.include(time)
        if closure.announced or closure.both_shut.length <= self.settings.max_blink_duration:
            return []
        closure.announced = True
        return [BlinkEvent(self._subject, EventKind.LONG_CLOSURE, closure.start, time, True)]

    def _release(self, closure: _Closure, time: float, openness: float) -> list[BlinkEvent]:
        """No eye is shut on this frame, so the closure may be over."""
        if closure.kind:
            parted = openness >= _PARTED * closure.before
            waited = time - closure.shut_at >= _PARTING_TIME
            return self._event(closure.kind, closure, time) if parted or waited else []
        if time - closure.start > _MAX_PARTIAL:
            return self._event(None, closure, time)
        if openness >= _RECOVERED * closure.before:
            return self._event(EventKind.BLINK if closure.both_dipped else None, closure, time)
        return []

    def _event(self, kind: EventKind | None, closure: _Closure, end: float) -> list[BlinkEvent]:
        self._closure = None
        return [BlinkEvent(self._subject, kind, closure.start, end)] if kind else []

    def _dipped(self, openness: float, before: float) -> bool:
        depth = before - openness
        clear = openness < _DIP * before and depth > _MIN_DIP
        return clear and depth > _ABOVE_NOISE * median(self._changes)
