"""One subject's blink rate, mean blink duration and PERCLOS."""

from collections import deque

from rtbene_ros.results import BlinkEvent, BlinkStatistics, EventKind, Eyes

WINDOW = 60.0  # seconds
_MAX_FRAME_TIME = 0.5  # seconds that one frame can speak for


class StatisticsWindow:
    def __init__(self, time: float) -> None:
        self.seen_at = self._time = time
        # Running totals of seconds seen and seconds closed, so that a summary is one subtraction.
        self._totals = deque([(time, 0.0, 0.0)])
        self._blinks: deque[BlinkEvent] = deque()

    def update(self, time: float, eyes: Eyes | None, events: list[BlinkEvent]) -> None:
        """Take one frame, with None if the subject is not in it."""
        elapsed, self._time = min(time - self._time, _MAX_FRAME_TIME), time
        if eyes is not None:
            self.seen_at = time
            if eyes.closed is not None and elapsed > 0:
                _, seen, closed = self._totals[-1]
                self._totals.append((time, seen + elapsed, closed + elapsed * eyes.closed))
        self._blinks.extend(event for event in events if event.kind is EventKind.BLINK)
        while len(self._totals) > 1 and self._totals[1][0] <= time - WINDOW:
            self._totals.popleft()
        while self._blinks and self._blinks[0].end <= time - WINDOW:
            self._blinks.popleft()

    @property
    def summary(self) -> BlinkStatistics:
        (_, seen_then, closed_then), (_, seen_now, closed_now) = self._totals[0], self._totals[-1]
        seen, count = seen_now - seen_then, len(self._blinks)
        return BlinkStatistics(
            rate=60 * count / seen if seen else 0.0,
            mean_duration=sum(blink.duration for blink in self._blinks) / count if count else 0.0,
            perclos=min((closed_now - closed_then) / seen, 1.0) if seen else 0.0,
        )
