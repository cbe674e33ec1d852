"""The screen stage: the gaze ray, or GazeEstimator's answer, on a screen."""

from collections.abc import Sequence

import cv2
import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import unit
from rtbene_ros.results import EYE_OUTLINES, Face, Gaze, ScreenPoint
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.screen.inputs import cut_box, grid_inputs, picture_input, square_around
from rtbene_ros.screen.plane import Pose, Screen
from rtbene_ros.settings import RuntimeSettings, ScreenSettings

# The network learns one lens from its grids, so those are drawn as this camera would see the eyes.
TRAINING_CAMERA = Camera.from_field_of_view(640, 480, 70.0)
TO_OPTICAL = np.array([[-0.01, 0, 0], [0, -0.01, 0]])  # from centimetres right of the lens, and up


class ScreenEstimator:
    """Tells where on `screen` each gaze falls.

    Example:
        (point,) = ScreenEstimator(ScreenSettings(), RuntimeSettings()).process([gaze], [face])
    """

    def __init__(self, settings: ScreenSettings, runtime: RuntimeSettings) -> None:
        self.needs_faces = settings.screen_method == "gaze-estimator"
        if self.needs_faces:
            model = EyeModel("screen", settings.screen_model, runtime, ensemble=False)
            ((self._spec, self._network),) = model.members
        self.configure(settings)

    def configure(self, settings: ScreenSettings) -> None:
        """Use these settings from the next frame on. The method stays as it was."""
        self._settings, self.screen = settings, Screen.of(settings)

    def process(
        self, gazes: Sequence[Gaze | None], faces: Sequence[Face], pose: Pose | None = None
    ) -> list[ScreenPoint | None]:
        """A point for each subject who has a gaze. `faces` may be empty unless it `needs_faces`."""
        screen = Screen.of(self._settings, pose) if pose else self.screen
        if not self.needs_faces:
            return [screen.meet(it.origin, it.direction) if it else None for it in gazes]
        return [
            screen.meet(gaze.origin, unit(self._predict(face) - gaze.origin)) if gaze else None
            for gaze, face in zip(gazes, faces, strict=True)
        ]

    def _predict(self, face: Face) -> Array:
        """The point looked at, in the plane of the lens."""
        crop, camera = face.crop, TRAINING_CAMERA
        points = cv2.perspectiveTransform(face.landmarks[None], np.linalg.inv(crop.to_image))
        seen = cv2.perspectiveTransform(points, camera.matrix @ np.linalg.inv(crop.projection))
        patches, grids = [], []
        for rows in EYE_OUTLINES:
            patch = cut_box(crop.image, square_around(points[0, rows]), self._spec.side)
            patches.append(picture_input(patch[None]))
            box = square_around(seen[0, rows])
            grids.append(grid_inputs(box[None], [(camera.width, camera.height)], self._spec))
        return self._network(*patches, *grids)[0][0] @ TO_OPTICAL
