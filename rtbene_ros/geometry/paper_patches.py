"""The patches that the papers' networks want, where they differ from our own."""

import math
from dataclasses import dataclass

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import unit
from rtbene_ros.geometry.patches import EYE_WIDTH, LEFT, RIGHT, Aim, EyeCrop, PatchSpec


class LevelledPatch(PatchSpec):
    """RT-BENE's. It is not warped: only levelled, and zoomed by the eye's own corners."""

    def to_crop(self, crop: EyeCrop, aim: Aim, side: int, outline: Array) -> Array:
        """3 x 3: a turn, a zoom and, for a right eye, a mirror."""
        seen = crop.eyes @ crop.projection.T
        eyes = seen[:, :2] / seen[:, 2:]
        shrink = crop.image.shape[1] / (crop.box[2] - crop.box[0])
        width = math.dist(outline[0], outline[3]) * shrink
        x, y = unit(eyes[LEFT] - eyes[RIGHT]) * width / (EYE_WIDTH * self.scale)
        turn = np.array([[x, -y], [y, x]])
        if side == RIGHT:
            turn[:, 0] *= -1
        shift = eyes[side] - turn @ self.centre
        return np.vstack([np.column_stack([turn, shift]), (0, 0, 1)])

    def zoom(self, eye_width: float) -> float:
        """Such that the corners always lie at the same pixels."""
        return eye_width / EYE_WIDTH


class TwoEyePatch(PatchSpec):
    """RT-GENE's. A second channel holds the other eye, mirrored into this one's frame."""

    def channels(self, patches: Array, partners: Array) -> Array:
        """From N x H x W patches to N x H x W x 2."""
        alone = partners == np.arange(len(patches))  # such an eye stands in for both
        others = np.where(alone[:, None, None], patches, patches[partners, :, ::-1])
        return np.stack([patches, others], axis=-1)


@dataclass(frozen=True)
class GridPatch:
    """GazeEstimator's: a colour square round the eye, and a grid that tells where that lies."""

    side: int  # pixels
    grid: int  # cells along a side
