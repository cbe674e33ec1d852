"""The descriptor network, and the views of a face that it can be trusted with."""

import math

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.gaze.heading import is_turned_away
from rtbene_ros.geometry.directions import unit
from rtbene_ros.geometry.face_patch import key_points, standardised
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.settings import RuntimeSettings

_MOST_TURNED = math.radians(42)  # from the line to the camera
_LEAST_HEIGHT = 15.0  # pixels from the eyes to the mouth: a face of about 34 across


def can_be_described(image: Image, landmarks: Array, head: HeadPose) -> bool:
    """Whether a face is large enough, turned to the camera, and inside the image."""
    if is_turned_away(head, _MOST_TURNED):
        return False
    points = key_points(landmarks)
    height = math.dist(points[0] + points[1], points[3] + points[4]) / 2
    is_inside = points.min() >= 0 and (points.max(axis=0) < image.shape[1::-1]).all()
    return bool(is_inside and height >= _LEAST_HEIGHT)


class Describer:
    """Turns a face into a unit vector. The product of two is their likeness, at most 1.

    Example:
        describer = Describer(RuntimeSettings())
        likeness = describer.describe(image, face.landmarks) @ known
    """

    def __init__(self, runtime: RuntimeSettings) -> None:
        model = EyeModel("descriptor", "", runtime)
        ((self._patch, self._network),) = model.members
        self.fingerprint = model.fingerprint  # another network's descriptors do not compare

    def describe(self, image: Image, landmarks: Array) -> Array | None:
        """From a BGR image and 70 x 2 pixels. None for a face that is masked, covered or a blur."""
        patch = standardised(self._patch.cut(image, landmarks)[None])
        outputs = self._network(np.concatenate([patch, patch[:, :, ::-1]]))[0].sum(axis=0)
        return None if outputs[-1] > 0 else unit(outputs[:-1])
