"""The blink stage: the state of each eye, and the events that follow from it."""

import math

import numpy as np
from scipy.special import expit

from rtbene_ros.arrays import Array
from rtbene_ros.blink.events import EventDetector
from rtbene_ros.blink.statistics import WINDOW, StatisticsWindow
from rtbene_ros.geometry.patches import EyePatch
from rtbene_ros.results import BlinkEvent, BlinkReading, Eyes, Face
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.settings import BlinkSettings, RuntimeSettings

# Head yaw in an eye's own patch is negative as that eye turns away behind the nose.
_TURNING_AWAY = np.radians([-55.0, -30.0])  # hidden at the first, fully seen at the second
_MIN_VISIBILITY = 0.3


class BlinkEstimator:
    def __init__(self, settings: BlinkSettings, runtime: RuntimeSettings) -> None:
        self._settings = settings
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
            self._histories[name] = EventDetector(name, self._settings), StatisticsWindow(time)

        events = []
        for name, (detector, window) in list(self._histories.items()):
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
        patches = self._model.cut(face)
        closed, hidden, openness = expit(self._model(patches).T)
        visibility = (1 - hidden) * [_in_view(face, side, patches[side]) for side in (0, 1)]
        return fuse(closed, openness, visibility, self._settings.closed_threshold)


def _in_view(face: Face, side: int, patch: EyePatch) -> float:
    return face.crop.shows(side) * float(np.interp(patch.head_angles[1], _TURNING_AWAY, (0, 1)))


def fuse(closed: Array, openness: Array, visibility: Array, threshold: float) -> Eyes:
    """Join the two eyes' values, left first. An eye counts by how well it is seen."""
    seen = visibility > _MIN_VISIBILITY
    weights = visibility * seen if seen.any() else np.ones(2)
    weights = weights / weights.sum()
    # The geometric mean is low if either eye is open, so a wink does not pass for closed eyes.
    probability = float(np.prod(closed**weights))
    left, right = (bool(closed[side] > threshold) if seen[side] else None for side in (0, 1))
    return Eyes(
        closed=probability > threshold if seen.any() else None,
        probability=probability,
        openness=float(openness @ weights),
        left_closed=left,
        left=float(closed[0]),
        left_openness=float(openness[0]),
        right_closed=right,
        right=float(closed[1]),
        right_openness=float(openness[1]),
    )
