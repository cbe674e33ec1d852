"""One subject's blink rate, mean blink duration and PERCLOS."""

from collections import deque

from rtbene_ros.results import BlinkEvent, BlinkStatistics, EventKind, Eyes

MIN_TIME = 10.0  # seconds that a rate or a share must rest on; people blink about three times
MAX_FRAME_TIME = 0.5  # seconds that one frame can speak for
_STEP = 0.25  # seconds between the totals that are kept, so that an hour's window stays small


class StatisticsWindow:
    """Counts only the time in which the eyes could be read. `length` is in seconds."""

    def __init__(self, time: float, length: float) -> None:
        self.length = length
        self.seen_at = self._time = time
        # Running totals of seconds, and their past values, so that a summary is one subtraction.
        self._covered = self._closed = 0.0
        self._past = deque([(time, 0.0, 0.0)])
        self._blinks: deque[BlinkEvent] = deque()

    def update(self, time: float, eyes: Eyes | None, events: list[BlinkEvent]) -> None:
        """Take one frame, with None if the subject is not in it."""
        elapsed, self._time = min(time - self._time, MAX_FRAME_TIME), time
        if eyes is not None:
            self.seen_at = time
            if eyes.closed is not None:
                self._covered += elapsed
                self._closed += elapsed * eyes.closed
        if time - self._past[-1][0] >= _STEP:
            self._past.append((time, self._covered, self._closed))
        self._blinks.extend(event for event in events if event.kind is EventKind.BLINK)
        while self._past[0][0] < time - self.length:
            self._past.popleft()
        while self._blinks and self._blinks[0].end < self._past[0][0]:
            self._blinks.popleft()

    def go_on_from(self, earlier: "StatisticsWindow") -> None:
        """Count in the same person's window from before this one began."""
        start, covered, closed = self._past[0]
        covered, closed = covered - earlier._covered, closed - earlier._closed
        for time, covered_then, closed_then in reversed(earlier._past):
            if self._time - self.length <= time < start:
                self._past.appendleft((time, covered + covered_then, closed + closed_then))
        blinks = [it for it in earlier._blinks if self._past[0][0] <= it.end < start]
        self._blinks.extendleft(reversed(blinks))

    @property
    def summary(self) -> BlinkStatistics:
        """The figures up to the last frame."""
        _, covered_then, closed_then = self._past[0]
        covered, count = self._covered - covered_then, len(self._blinks)
        return BlinkStatistics(
            rate=60 * count / covered if covered >= MIN_TIME else None,
            mean_duration=sum(blink.duration for blink in self._blinks) / count if count else 0.0,
            perclos=min((self._closed - closed_then) / covered, 1.0) if covered else 0.0,
            covered=covered,
        )
