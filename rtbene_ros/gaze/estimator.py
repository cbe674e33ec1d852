"""The gaze stage: a direction from each open eye, joined, corrected for the person and steadied."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.calibration.profiles import Profiles
from rtbene_ros.gaze.attention import MAX_GAP
from rtbene_ros.gaze.heading import HEAD_UNCERTAINTY, head_gaze, is_turned_away
from rtbene_ros.gaze.lids import LidGate
from rtbene_ros.gaze.smoothing import FixationFilter
from rtbene_ros.geometry.directions import from_angles
from rtbene_ros.geometry.patches import SIDES, EyePatch, PatchSpec
from rtbene_ros.results import Eyes, Face, Gaze
from rtbene_ros.runtime.eye_model import Cutter, EyeModel
from rtbene_ros.settings import GazeSettings, RuntimeSettings

# From the error that the network expects to the radius that holds 68% of the errors on strangers.
# In a poor picture it underrates its error.
_ERRORS, _GAINS = np.radians([7.0, 11.0]), np.array([1.05, 1.3])
_ONE_EYE = 1.22  # times the radius from two
_NEAR_PROFILE = math.radians(52.0)  # of the head; the network has seen few eyes beyond
_FORGET_TIME = 1.0  # seconds unseen, after which a person's filters start afresh


class EyeGaze(NamedTuple):
    """The network's answer for one eye."""

    direction: list[float]  # a unit vector in the optical frame
    error: float  # radians that it expects to be off by
    in_view: float  # as in `EyePatch`


@dataclass
class _History:
    seen_at: float
    read_at: float = -math.inf  # when the eyes last showed, open or closed
    lids: LidGate = field(default_factory=LidGate)
    fixation: FixationFilter = field(default_factory=FixationFilter)


class GazeEstimator:
    """Gives each face of one stream a gaze, in the camera's optical frame.

    Example:
        estimator = GazeEstimator(GazeSettings(), RuntimeSettings())
        (gaze,) = estimator.process([face], [None], time=0.0)
    """

    def __init__(self, settings: GazeSettings, runtime: RuntimeSettings) -> None:
        self._model = EyeModel("gaze", settings.gaze_model, runtime)
        self.profiles = Profiles(settings.profile_folder, self._model.fingerprint)
        self.configure(settings)
        self.reset()

    def configure(self, settings: GazeSettings) -> None:
        """Use these settings from the next frame on."""
        self.profiles.bind("", settings.profile)
        self.settings = settings

    def reset(self) -> None:
        """Forget everybody's last looks. Their profiles stay bound."""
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
        seen = {
            row: sides
            for row, (face, state) in enumerate(zip(faces, eyes, strict=True))
            if (sides := self._readable(face, state, time))
        }
        gazes: list[Gaze | None] = [None] * len(faces)
        if seen:
            readings = self._measure([(faces[row], sides) for row, sides in seen.items()])
            for row, (measured, radius) in zip(seen, readings, strict=True):
                gazes[row] = self._finish(faces[row], measured, radius, time, camera_rotation)
        return gazes

    def or_heads(self, faces: Sequence[Face], gazes: Sequence[Gaze | None]) -> list[Gaze | None]:
        """The gazes that `process` just gave, with the head's direction where eyes stay unread.

        Closed eyes look nowhere, and those unread for no longer than a blink are waited for.
        """
        directions = list(gazes)
        for row, face in enumerate(faces):
            history = self._histories[face.id]
            if history.seen_at - history.read_at > MAX_GAP:
                directions[row] = head_gaze(face.head.position, face.head.forward)
        return directions

    def _readable(self, face: Face, eyes: Eyes | None, time: float) -> list[int]:
        """The sides whose gaze can be read."""
        if face.id not in self._histories:
            self._histories[face.id] = _History(time)
        history = self._histories[face.id]
        history.seen_at = time
        shown = not is_turned_away(face.head) and (not eyes or eyes.closed is not None)
        if shown or (eyes and eyes.closed):
            history.read_at = time
        if (eyes and not history.lids.admits(time, eyes)) or not shown:
            history.fixation.interrupt()
            return []
        states = (eyes.left_closed, eyes.right_closed) if eyes else (False, False)
        return [side for side in SIDES if states[side] is False]

    def _measure(self, wanted: list[tuple[Face, list[int]]]) -> Iterator[tuple[Array, float]]:
        """Each face's direction and uncertainty, from the eyes on those sides."""
        partners: list[int] = []
        for _, sides in wanted:
            partners += reversed(range(len(partners), len(partners) + len(sides)))

        def cut(spec: PatchSpec) -> list[EyePatch]:
            return [patch for face, sides in wanted for patch in face.patches(spec, sides)]

        readings = iter(self.read(cut, np.array(partners)))
        for face, sides in wanted:
            eyes = face.crop.eyes.tolist()
            seen = [(eyes[side], next(readings)) for side in sides]
            yield join_eyes(face.head.position.tolist(), seen)

    def _finish(
        self, face: Face, measured: Array, radius: float, time: float, turn: Array | None
    ) -> Gaze:
        profile = self.profiles.of(face.id)
        direction = measured
        if profile and not profile.stale:
            direction = profile.correct(measured, face.head)
            radius *= (1 + profile.error_left) / 2  # on another day it will help less
        if is_turned_away(face.head, _NEAR_PROFILE):
            radius = max(radius, HEAD_UNCERTAINTY)
        if memory := self.settings.smoothing:
            steady = partial(self._histories[face.id].fixation.update, time, memory=memory)
            direction = steady(direction) if turn is None else steady(turn @ direction) @ turn
        return Gaze(face.head.position, direction, radius, measured)

    def read(self, cut: Cutter, partners: Array) -> list[EyeGaze]:
        """What the network makes of each eye that `cut` gives. See `EyeModel.read_each`."""
        outputs, patches = self._model.read(cut, partners)
        rotations = np.array([patch.rotation for patch in patches])
        directions = (from_angles(outputs[:, :2])[:, None] @ rotations)[:, 0]
        in_view = [patch.in_view for patch in patches]
        return list(map(EyeGaze, directions.tolist(), np.exp(outputs[:, 2]).tolist(), in_view))


def join_eyes(origin: list[float], eyes: list[tuple[list[float], EyeGaze]]) -> tuple[Array, float]:
    """One direction from `origin` and its uncertainty, from each eye's place and gaze.

    Places are metres in the optical frame, and the uncertainty is the radians that hold 68% of the
    errors. The eyes converge, on something that is taken to be as far away as the camera. Their
    errors are mostly shared, so a second eye takes away little.
    """
    reach, toward, total, expected = math.hypot(*origin), [0.0] * 3, 0.0, 0.0
    for place, (direction, error, in_view) in eyes:
        weight = (in_view + 1e-3) / error**2
        for axis in range(3):
            toward[axis] += weight * (place[axis] + direction[axis] * reach - origin[axis])
        total += weight
        expected += weight * error
    expected /= total
    gain = float(np.interp(expected, _ERRORS, _GAINS))
    radius = gain * expected * (1 if len(eyes) > 1 else _ONE_EYE)
    return np.array(toward) / math.hypot(*toward), radius
