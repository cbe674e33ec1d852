"""The blink stage: the state of each eye, and the events that follow from it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from rtbene_ros.blink.context import Context
from rtbene_ros.blink.events import EventDetector
from rtbene_ros.blink.eyes import EyeReader, head_pitch
from rtbene_ros.blink.statistics import StatisticsWindow
from rtbene_ros.results import BlinkEvent, BlinkReading, Face, Identity
from rtbene_ros.settings import BlinkSettings, RuntimeSettings

_FORGET_TIME = 31.0  # seconds unseen; no id comes back after so long


@dataclass(frozen=True)
class _History:
    context: Context
    events: EventDetector
    window: StatisticsWindow


class BlinkEstimator:
    """Follows the eyes of everybody in one stream of frames.

    >>> readings, events = estimator.process(faces, time)
    >>> asleep = [reading.statistics.perclos > 0.15 for reading in readings]
    """

    def __init__(self, settings: BlinkSettings, runtime: RuntimeSettings) -> None:
        self._reader = EyeReader(settings.blink_model, runtime)
        self.reset()
        self.configure(settings)

    def configure(self, settings: BlinkSettings) -> None:
        """Use these settings from the next frame on."""
        self.settings = settings
        for history in self._histories.values():
            history.events.settings = settings
            history.window.length = settings.statistics_window

    def reset(self) -> None:
        """Forget everybody."""
        self._histories: dict[str, _History] = {}
        self._windows: dict[str, StatisticsWindow] = {}  # each person's latest
        self._time = -math.inf

    def process(
        self, faces: list[Face], time: float, people: Mapping[str, Identity] | None = None
    ) -> tuple[list[BlinkReading], list[BlinkEvent]]:
        """A reading for each face, and the events that became known at this time, in seconds.

        `people` says who the ids are, so that the statistics of whoever comes back go on.
        """
        events = []
        if time < self._time:
            events = self.finish()
            self.reset()
        self._time = time
        threshold, eyes = self.settings.closed_threshold, {}
        for face, seen in zip(faces, self._reader.read(faces, threshold), strict=True):
            context = self._history_of(face.id, time).context
            eyes[face.id] = context.judge(time, seen, head_pitch(face), threshold)

        for name, history in list(self._histories.items()):
            new = history.events.update(time, eyes.get(name))
            history.window.update(time, eyes.get(name), new)
            events += new
            if time - history.window.seen_at > _FORGET_TIME:
                del self._histories[name]
        for name, identity in (people or {}).items():
            if identity.person and name in eyes:
                self._hand_over(identity.person, self._histories[name].window)
        readings = [BlinkReading(eyes[name], self._histories[name].window.summary) for name in eyes]
        return readings, events

    def _hand_over(self, person: str, window: StatisticsWindow) -> None:
        if (earlier := self._windows.get(person)) is not window:
            if earlier:
                window.go_on_from(earlier)
            oldest = self._time - self.settings.statistics_window
            self._windows = {who: it for who, it in self._windows.items() if it.seen_at >= oldest}
            self._windows[person] = window

    def _history_of(self, name: str, time: float) -> _History:
        if name not in self._histories:
            window = StatisticsWindow(time, self.settings.statistics_window)
            self._histories[name] = _History(Context(), EventDetector(name, self.settings), window)
        return self._histories[name]

    def finish(self) -> list[BlinkEvent]:
        """End the closures that are under way when the frames stop. One picture shows none."""
        return [event for history in self._histories.values() for event in history.events.finish()]
