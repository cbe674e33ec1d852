"""A face as the 468 points of MediaPipe's mesh, and the region in which to look for them."""

import math
from dataclasses import dataclass

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.faces.appearance import Appearance
from rtbene_ros.geometry.boxes import centre, longer_side
from rtbene_ros.geometry.directions import unit

WHOLE_FACE = 15.0  # presence logit that a half-covered face seldom reaches
EYE_CORNERS = np.array([[362, 263], [133, 33]])  # left and right eye; inner and outer corner
DLIB_68 = np.array([
    34, 227, 137, 177, 215, 135, 170, 171, 175, 396, 395, 364, 435, 401, 366, 447, 264,  # jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    6, 197, 4, 1, 242, 141, 94, 370, 462,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91,  # outer lips
    62, 41, 12, 271, 292, 403, 15, 179,  # inner lips
])  # fmt: skip
# The 70 landmarks and then the two eyes' centres, each as a mean of mesh points.
_GROUPS = [*DLIB_68[:, None], DLIB_68[36:42], DLIB_68[42:48], *EYE_CORNERS]
_USED = np.unique(np.concatenate(_GROUPS))
_MEANS = np.array([np.isin(_USED, group) / len(group) for group in _GROUPS])


@dataclass(frozen=True)
class Region:
    """Where a face is expected, in pixels."""

    centre: Array
    size: float  # the face's longer side
    roll: float

    @classmethod
    def around(cls, box: Array, roll: float) -> "Region":
        """Of a box. `roll` is in radians, clockwise in the image."""
        return cls(centre(box), longer_side(box), roll)

    def rounded(self) -> "Region":
        """On a grid of under 1% of its size.

        Each frame's fit places the next, so without this a rounding error grows until two runs over
        the same video, such as the ROS graph's and `Pipeline`'s, differ by a degree of gaze.
        """
        grid = 2.0 ** math.floor(math.log2(self.size / 128))
        x, y, size = (round(value / grid) * grid for value in (*self.centre.tolist(), self.size))
        return Region(np.array([x, y]), size, round(self.roll * 128) / 128)

    def is_near(self, other: "Region", limit: float) -> bool:
        """Whether they differ by less than `limit`, both in face sizes and in radians."""
        shift = math.dist(self.centre, other.centre) + abs(self.size - other.size)
        turn = abs(math.remainder(self.roll - other.roll, math.tau))
        return shift < limit * self.size and turn < limit


@dataclass(frozen=True, eq=False)
class Mesh:
    """One fit of one face."""

    points: Array  # 468 x 2 pixels
    shape: Array  # 468 x 3: the same in the optical frame, were the face at a distance of 1
    presence: float  # logit that a face is there
    box: Array
    region: Region  # the one that fits these points
    appearance: Appearance

    @property
    def facing(self) -> Array:
        """Roughly where the face points: from between the ears to the nose, as a unit vector."""
        return unit(self.shape[4] - (self.shape[234] + self.shape[454]) / 2)

    def landmarks(self) -> tuple[Array, Array]:
        """REP-155's 70 points, and those midway between the left and the right eye's corners.

        The mesh has no iris, so the pupils are the openings' centres.
        """
        means = _MEANS @ self.points.take(_USED, axis=0)
        return means[:70], means[70:]
