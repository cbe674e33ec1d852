"""Blinks, winks and long closures of one subject, from timestamps and not from frame counts."""

from collections import deque
from dataclasses import dataclass

from rtbene_ros.results import BlinkEvent, EventKind, Eyes
from rtbene_ros.settings import BlinkSettings

_HYSTERESIS = 0.5  # closed eyes stay so until their probability is this share of the threshold
_CLOSING_TIME = 0.2  # seconds: the most that lids take to close...
_REOPENING_TIME = 0.15  # ...and the longest wait for them to open fully
_OPEN = 0.85  # share of the earlier openness at which an eye counts as fully open
_MIN_WINK = 0.15  # seconds; one eye shut for less is noise
_MAX_GAP = 0.5  # seconds unseen after which a closure's end cannot be known


@dataclass
class _Closure:
    start: float  # when the lids began to move
    openness: float  # before that
    shut_from: float  # at least one eye
    shut_until: float
    both_from: float | None = None
    both_until: float = 0.0
    announced: bool = False


class EventDetector:
    def __init__(self, subject: str, settings: BlinkSettings) -> None:
        self._subject = subject
        self._settings = settings
        self._recent: deque[tuple[float, float]] = deque()  # time and openness of open eyes
        self._closure: _Closure | None = None
        self._seen_at = 0.0

    def update(self, time: float, eyes: Eyes | None) -> list[BlinkEvent]:
        """Take one frame, with None if the subject is not in it."""
        events = []
        if self._closure and time - self._seen_at > _MAX_GAP:
            # An announced closure must get its end; what a shorter one was is not known.
            events = self._finish(self._closure, self._seen_at) if self._closure.announced else []
            self._closure = None
        if eyes is None or eyes.closed is None:
            return events
        previous, self._seen_at = self._seen_at, time
        while self._recent and time - self._recent[0][0] > _CLOSING_TIME:
            self._recent.popleft()

        closure = self._closure
        still_shut = closure is not None and closure.shut_until == previous
        threshold = self._settings.closed_threshold * (_HYSTERESIS if still_shut else 1)
        sides = (eyes.left_closed, eyes.left), (eyes.right_closed, eyes.right)
        if any(state is not None and chance > threshold for state, chance in sides):
            if closure and not still_shut:  # the next blink, before the eyes were fully open
                events += self._finish(closure, previous)
            return events + self._hold(time, eyes)

        self._recent.append((time, eyes.openness))
        if closure and (
            eyes.openness >= _OPEN * closure.openness
            or time - closure.shut_until >= _REOPENING_TIME
        ):
            events += self._finish(closure, time)
        return events

    def _hold(self, time: float, eyes: Eyes) -> list[BlinkEvent]:
        if not self._closure:
            widest = max((openness for _, openness in self._recent), default=0.0)
            still_open = [when for when, openness in self._recent if openness >= _OPEN * widest]
            self._closure = _Closure(max(still_open, default=time), widest, time, time)
        closure = self._closure
        closure.shut_until = time
        if eyes.closed:
            closure.both_from = time if closure.both_from is None else closure.both_from
            closure.both_until = time
        if closure.announced or self._kind(closure) is not EventKind.LONG_CLOSURE:
            return []
        closure.announced = True
        return [BlinkEvent(self._subject, EventKind.LONG_CLOSURE, closure.start, time, True)]

    def _finish(self, closure: _Closure, end: float) -> list[BlinkEvent]:
        self._closure = None
        self._recent = deque(sample for sample in self._recent if sample[0] >= end)
        kind = self._kind(closure)
        return [BlinkEvent(self._subject, kind, closure.start, end)] if kind else []

    def _kind(self, closure: _Closure) -> EventKind | None:
        if closure.both_from is None:
            return EventKind.WINK if closure.shut_until - closure.shut_from >= _MIN_WINK else None
        long = closure.both_until - closure.both_from > self._settings.max_blink_duration
        return EventKind.LONG_CLOSURE if long else EventKind.BLINK
