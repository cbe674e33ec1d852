"""The gaze stage: one direction from each open eye, joined by how sure the network is of it."""

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import from_angles, unit
from rtbene_ros.geometry.patches import EyePatch
from rtbene_ros.results import Eyes, Face, Gaze
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.settings import GazeSettings, RuntimeSettings


class GazeEstimator:
    def __init__(self, settings: GazeSettings, runtime: RuntimeSettings) -> None:
        self.model = EyeModel("gaze", settings.gaze_model, runtime)

    def process(self, face: Face, eyes: Eyes | None) -> Gaze | None:
        """None while the eyes are closed or unseen. Without `eyes`, both are taken to be open."""
        if eyes and eyes.closed is not False:
            return None
        states = (eyes.left_closed, eyes.right_closed) if eyes else (False, False)
        pairs = zip(self.model.cut(face), states, strict=True)
        usable = [patch for patch, closed in pairs if closed is False]
        directions, errors = self.read_patches(usable)
        weights = errors**-2 / (errors**-2).sum()
        # The two eyes' errors are mostly shared, so a second eye does not shrink the uncertainty.
        return Gaze(face.head.position, unit(weights @ directions), float(weights @ errors))

    def read_patches(self, patches: list[EyePatch]) -> tuple[Array, Array]:
        """Each eye's direction in the optical frame, and its expected error in radians."""
        outputs = self.model(patches)
        in_patch = zip(from_angles(outputs[:, :2]), patches, strict=True)
        directions = np.array([direction @ patch.rotation for direction, patch in in_patch])
        return directions, np.exp(outputs[:, 2])
