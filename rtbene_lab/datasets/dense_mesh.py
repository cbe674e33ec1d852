"""All 468 points of MediaPipe's mesh in a photograph, as exactly as it can give them."""

import math
from functools import cache

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.head import mean_face
from rtbene_ros.runtime.downloads import FACE_MESH, fetch
from rtbene_ros.runtime.network import LiteRtNetwork

_SIDE, _MARGIN = 192, 1.5  # of the mesh's view, in pixels and in face sizes


@cache
def mirror_twins() -> Array:
    """The point that each becomes in a mirror image."""
    return linear_sum_assignment(cdist(mean_face(), mean_face() * (1, -1, 1), "sqeuclidean"))[1]


class DenseMesh:
    """The photograph is taken to be from afar, so depths are in pixels too."""

    def __init__(self) -> None:
        self._network = LiteRtNetwork(fetch(FACE_MESH), 1)

    def fit(
        self, image: Image, box: Array, roll: float, mirror: bool = True
    ) -> tuple[Array, float]:
        """468 x 3 pixels, the mean over a few views, and the least logit that a face is there.

        Views in a `mirror` need the mean face.
        """
        rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        middle = complex(*(box[:2] + box[2:]) / 2)
        across = max(box[2:] - box[:2]) * complex(math.cos(roll), math.sin(roll))
        for _ in range(2):
            middle, across = _region(self._read(rgb, middle, across, False)[0])
        views = (0.97, False), (0.97, mirror), (1.04, False), (1.04, mirror)
        fits = [self._read(rgb, middle, across * zoom, flip) for zoom, flip in views]
        return np.mean([it for it, _ in fits], axis=0), min(presence for _, presence in fits)

    def _read(
        self, rgb: Image, middle: complex, across: complex, flip: bool
    ) -> tuple[Array, float]:
        step = across * _MARGIN / _SIDE
        turn = np.array([[step.real, -step.imag], [step.imag, step.real]]) * (-1 if flip else 1, 1)
        corner = (middle.real, middle.imag) - turn.sum(axis=1) * (_SIDE - 1) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(rgb, np.c_[turn, corner], (_SIDE, _SIDE), None, flags)
        points, presence = self._network(view[None] / 255)
        points = points.reshape(-1, 3)[mirror_twins() if flip else slice(None)]
        flat = (points[:, :2] - 0.5) @ turn.T + corner  # its pixels' centres are at halves
        return np.c_[flat, points[:, 2] * abs(step)], presence.item()


def _region(points: Array) -> tuple[complex, complex]:
    """The middle of the level box round the points, and its longer side along the eyes."""
    flat = points[:, :2] @ (1, 1j)
    along = (flat[263] - flat[33]) / abs(flat[263] - flat[33])
    level = flat / along
    low, high = (complex(end(level.real), end(level.imag)) for end in (np.min, np.max))
    return (low + high) / 2 * along, max((high - low).real, (high - low).imag) * along
