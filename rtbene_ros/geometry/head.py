"""A head's pose, and the mean head that gives it a scale."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import to_quaternion
from rtbene_ros.weights import WEIGHTS

TEMPLATE_EYE_DISTANCE = 0.063  # metres between an adult's pupils

# Mesh points on bone, which neither a blink nor speech moves. Pairs are (right, left).
MIDLINE_POINTS = (10, 151, 168, 6, 197, 195, 5, 4)
PAIRED_POINTS = (
    (33, 263), (133, 362), (109, 338), (67, 297), (103, 332), (54, 284), (21, 251), (162, 389),
    (127, 356), (234, 454), (143, 372), (116, 345), (117, 346), (122, 351), (196, 419),
)  # fmt: skip
RIGID_POINTS = np.array([*MIDLINE_POINTS, *(point for pair in PAIRED_POINTS for point in pair)])

# The rotation of a face that squarely faces the camera.
FRONTAL = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])
FACE_MIDDLE = np.array([-0.012, 0, -0.025])  # in the face frame; it stays amid a face that turns
FACE_SIZE = 0.168  # metres from an average forehead to the chin


@dataclass(frozen=True)
class HeadPose:
    """REP-155's face frame: between the eyes, x out of the face, y to its left, z to the crown."""

    position: Array
    rotation: Array  # 3 x 3; the columns are those axes in the optical frame
    size: float = 1.0  # as a multiple of the template's
    # These two are None where they are not known, as in `subjects`, or with a borrowed network.
    uncertainty: float | None = None  # radians that hold the whole rotation's error 68% of the time
    eyes_seen: tuple[float, float] | None = None  # chances that the left eye shows, and the right

    def scaled(self, factor: float) -> "HeadPose":
        """The larger head, further away, that looks the same."""
        told = self.uncertainty, self.eyes_seen
        return HeadPose(self.position * factor, self.rotation, self.size * factor, *told)

    @property
    def orientation(self) -> Array:
        """The rotation as an x, y, z, w quaternion."""
        return to_quaternion(self.rotation)

    @property
    def forward(self) -> Array:
        """The unit vector out of the face."""
        return self.rotation[:, 0]

    @property
    def left(self) -> Array:
        """The unit vector to the person's own left."""
        return self.rotation[:, 1]


@cache
def mean_face() -> Array:
    """The mesh's points of the mean head in the face frame, from `rtbene train head-template`."""
    return np.loadtxt(WEIGHTS / "head_template.csv", delimiter=",", usecols=(1, 2, 3))


@cache
def head_template() -> Array:
    """The mean head's `RIGID_POINTS`, as 38 x 3 metres."""
    return mean_face()[RIGID_POINTS]


def roll_of(rotation: Array) -> float:
    """Radians by which a head leans clockwise in a camera that is aimed at it.

    It is the turn about the line of sight, which a profile or a bow leaves well defined.
    """
    (_, left_x, up_x), (_, left_y, up_y), _ = rotation.tolist()
    return math.atan2(left_y + up_x, left_x - up_y)


def _centred(points: Array) -> tuple[Array, Array]:
    mean = np.add.reduce(points) / len(points)
    return points - mean, mean


def fit_similarity(source: Array, target: Array) -> tuple[float, Array, Array]:
    """The least-squares scale, rotation and shift that take N x 3 `source` to `target`."""
    (source, source_mean), (target, target_mean) = _centred(source), _centred(target)
    spread, u, vt = cv2.SVDecomp(target.T @ source)
    if cv2.determinant(u @ vt) < 0:
        u[:, 2], spread[2] = -u[:, 2], -spread[2]
    rotation, scale = u @ vt, float(spread.sum() / np.vdot(source, source))
    return scale, rotation, target_mean - scale * rotation @ source_mean


def fit_weak_perspective(source: Array, pixels: Array) -> tuple[float, Array, Array]:
    """The same, to N x 2 pixels that show `source` from afar. The shift's depth is zero."""
    (source, source_mean), (pixels, middle) = _centred(source), _centred(pixels)
    u, scales, vt = np.linalg.svd(np.linalg.lstsq(source, pixels, rcond=None)[0].T, False)
    rotation, scale = np.vstack([u @ vt, np.cross(*u @ vt)]), float(scales.mean())
    return scale, rotation, np.append(middle - scale * rotation[:2] @ source_mean, 0)
