"""One measurement of one face, and the region in which to look for it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.faces.appearance import Appearance, Picture
from rtbene_ros.geometry.boxes import centre, longer_side
from rtbene_ros.geometry.head import HeadPose

SURE = 4.0  # presence logit of a face of a face that is surely there; above zero, a track goes on
UNCOVERED = 0.85  # `Fit.clear` of a face with nothing in front of it...
PLAINLY_CLEAR = 0.95  # ...and beyond doubt: a little that is covered can make a stranger of it


@dataclass(frozen=True)
class Region:
    """Where a face is expected, in pixels."""

    centre: Array
    size: float  # from the forehead to the chin
    roll: float  # radians, clockwise in the image

    @classmethod
    def around(cls, box: Array, roll: float) -> "Region":
        """Of a box."""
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
        shift = math.dist(self.centre.tolist(), other.centre.tolist()) + abs(self.size - other.size)
        turn = abs(math.remainder(self.roll - other.roll, math.tau))
        return shift < limit * self.size and turn < limit


@dataclass(frozen=True, eq=False)
class Fit:
    """What one view shows of a face."""

    landmarks: Array  # REP-155's 70 points; the pupils are the centres of the eyes' openings
    eyes: Array  # 2 x 2 pixels: midway between the left eye's corners, and the right's
    head: HeadPose  # were it of average size
    presence: float  # logit that a face is there
    clear: float  # the share of it that nothing covers
    box: Array
    region: Region  # the one that fits it
    picture: Picture

    @cached_property
    def appearance(self) -> Appearance:
        """Made only when it is asked for."""
        return self.picture.appearance()
