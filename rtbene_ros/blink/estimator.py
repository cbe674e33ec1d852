"""The blink stage: the state of each eye, and the events that follow from it."""

import math

from rtbene_ros.blink.events import EventDetector
from rtbene_ros.blink.eyes import EyeReader
from rtbene_ros.blink.statistics import WINDOW, StatisticsWindow
from rtbene_ros.results import BlinkEvent, BlinkReading, Face
from rtbene_ros.settings import BlinkSettings, RuntimeSettings


class BlinkEstimator:
    def __init__(self, settings: BlinkSettings, runtime: RuntimeSettings) -> None:
        self.settings = settings
        self._reader = EyeReader(settings.blink_model, runtime)
        self.reset()

    def reset(self) -> None:
        self._histories: dict[str, tuple[EventDetector, StatisticsWindow]] = {}
        self._time = -math.inf

    def process(
        self, faces: list[Face], time: float
    ) -> tuple[list[BlinkReading], list[BlinkEvent]]:
        """A reading for each face, and the events that became known at this time."""
        if time < self._time:
            self.reset()
        self._time = time
        states = self._reader.read(faces, self.settings.closed_threshold)
        eyes = {face.id: state for face, state in zip(faces, states, strict=True)}
        for name in eyes.keys() - self._histories.keys():
            self._histories[name] = EventDetector(name, self.settings), StatisticsWindow(time)

        events = []
        for name, (detector, window) in list(self._histories.items()):
            detector.settings = self.settings
            new = detector.update(time, eyes.get(name))
            window.update(time, eyes.get(name), new)
            events += new
            if time - window.seen_at > WINDOW:
                del self._histories[name]
        readings = [BlinkReading(eyes[name], self._histories[name][1].summary) for name in eyes]
        return readings, events

    def finish(self) -> list[BlinkEvent]:
        """The closures that are still under way when a video ends."""
        return [event for detector, _ in self._histories.values() for event in detector.finish()]
