"""The gaze stage: a direction from each open eye, joined, corrected for the person and steadied."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.gaze.lids import LidGate
from rtbene_ros.gaze.profiles import Profiles
from rtbene_ros.gaze.smoothing import FixationFilter
from rtbene_ros.geometry.directions import from_angles, unit
from rtbene_ros.geometry.patches import SIDES, EyePatch
from rtbene_ros.results import Eyes, Face, Gaze
from rtbene_ros.runtime.eye_model import Cutter, EyeModel
from rtbene_ros.settings import GazeSettings, RuntimeSettings

# The network knows its error on people like its training data. These turn that into the radius
# that holds 68% of the errors on strangers, without and with a profile.
_ERROR_GAIN = 1.4
_STRANGER_ERROR, _CALIBRATED_ERROR = math.radians(2.0), math.radians(1.0)
_FORGET_TIME = 1.0  # seconds unseen, after which a person's filters start afresh


@dataclass
class _History:
    seen_at: float
    lids: LidGate = field(default_factory=LidGate)
    fixation: FixationFilter = field(default_factory=FixationFilter)


class GazeEstimator:
    def __init__(self, settings: GazeSettings, runtime: RuntimeSettings) -> None:
        self._model = EyeModel("gaze", settings.gaze_model, runtime)
        self.profiles = Profiles(settings.profile_folder, self._model.fingerprint)
        self.configure(settings)
        self.reset()

    def configure(self, settings: GazeSettings) -> None:
        self.profiles.bind("", settings.profile)
        self.settings = settings

    def reset(self) -> None:
        self._histories: dict[str, _History] = {}

    def process(
        self,
        faces: Sequence[Face],
        eyes: Sequence[Eyes | None],
        time: float,
        camera_rotation: Array | None = None,
    ) -> list[Gaze | None]:
        """None for eyes that are closed, closing or unseen. Unchecked eyes are taken to be open.

        `camera_rotation` takes directions from the optical frame to one that stands still.
        """
        self._histories = {
            name: history
            for name, history in self._histories.items()
            if 0 <= time - history.seen_at < _FORGET_TIME
        }
        pairs = zip(faces, eyes, strict=True)
        return [self._follow(face, state, time, camera_rotation) for face, state in pairs]

    def _follow(
        self, face: Face, eyes: Eyes | None, time: float, turn: Array | None
    ) -> Gaze | None:
        history = self._histories.get(face.id) or self._histories.setdefault(
            face.id, _History(time)
        )
        history.seen_at = time
        if eyes and not history.lids.admits(time, eyes):
            history.fixation.interrupt()
            return None
        states = (eyes.left_closed, eyes.right_closed) if eyes else (False, False)
        measured, error = self._measure(face, [side for side in SIDES if states[side] is False])

        profile = self.profiles.of(face.id)
        direction = profile.correct(measured, face.head) if profile else measured
        if self.settings.smoothing:
            steady = partial(history.fixation.update, time, memory=self.settings.smoothing)
            direction = steady(direction) if turn is None else steady(turn @ direction) @ turn
        personal = _CALIBRATED_ERROR if profile else _STRANGER_ERROR
        return Gaze(face.head.position, direction, uncertainty(error, personal), measured)

    def _measure(self, face: Face, sides: list[int]) -> tuple[Array, float]:
        partners = np.arange(len(sides))[::-1]
        directions, errors, patches = self.read(partial(face.patches, sides=sides), partners)
        weights = np.array([patch.in_view + 1e-3 for patch in patches]) / errors**2
        weights /= weights.sum()
        # The eyes converge, on something that is taken to be as far away as the camera.
        origin = face.head.position
        fixated = face.crop.eyes[sides] + directions * math.sqrt(origin @ origin)
        # Their errors are mostly shared, so a second eye does not shrink the expected one.
        return unit(weights @ fixated - origin), float(weights @ errors)

    def read(self, cut: Cutter, partners: Array) -> tuple[Array, Array, list[EyePatch]]:
        """Each eye's direction in the optical frame, its expected error in radians, its patch."""
        outputs, patches = self._model.read(cut, partners)
        in_patch = zip(from_angles(outputs[:, :2]), patches, strict=True)
        directions = np.array([direction @ patch.rotation for direction, patch in in_patch])
        return directions, np.exp(outputs[:, 2]), patches


def uncertainty(expected_error: float, personal: float = _STRANGER_ERROR) -> float:
    return math.hypot(_ERROR_GAIN * expected_error, personal)
