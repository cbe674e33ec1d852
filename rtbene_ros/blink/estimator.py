"""The blink stage: the state of each eye, and the events that follow from it."""

import math

import numpy as np
from scipy.special import expit

from rtbene_ros.blink.events import EventDetector
from rtbene_ros.blink.statistics import WINDOW, StatisticsWindow
from rtbene_ros.geometry.patches import LEFT, RIGHT, SIDES
from rtbene_ros.results import BlinkEvent, BlinkReading, Eyes, Face
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.settings import BlinkSettings, RuntimeSettings

_MIN_VISIBILITY = 0.3
_PARTNERS = np.array([RIGHT, LEFT])


class BlinkEstimator:
    def __init__(self, settings: BlinkSettings, runtime: RuntimeSettings) -> None:
        self.settings = settings
        self._model = EyeModel("blink", settings.blink_model, runtime)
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
        eyes = {face.id: self.read_eyes(face) for face in faces}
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

    def read_eyes(self, face: Face) -> Eyes:
        """What this one frame shows."""
        logits, patches = self._model.read(face.patches, _PARTNERS)
        closed, hidden, openness = expit(logits.T).tolist()
        visibility = [
            (1 - hidden[side]) * patches[side].in_view * face.crop.shows(side) for side in SIDES
        ]
        return fuse(closed, openness, visibility, self.settings.closed_threshold)


def fuse(
    closed: list[float], openness: list[float], visibility: list[float], threshold: float
) -> Eyes:
    """Join the two eyes' values, left first. An eye counts by how well it is seen."""
    weights = [value if value > _MIN_VISIBILITY else 0.0 for value in visibility]
    share = weights[LEFT] / sum(weights) if any(weights) else 0.5
    # The geometric mean is low if either eye is open, so a wink does not pass for closed eyes.
    probability = closed[LEFT] ** share * closed[RIGHT] ** (1 - share)
    left, right = (closed[side] > threshold if weights[side] else None for side in SIDES)
    return Eyes(
        closed=probability > threshold if any(weights) else None,
        probability=probability,
        openness=openness[LEFT] * share + openness[RIGHT] * (1 - share),
        left_closed=left,
        left=closed[LEFT],
        left_openness=openness[LEFT],
        right_closed=right,
        right=closed[RIGHT],
        right_openness=openness[RIGHT],
    )
