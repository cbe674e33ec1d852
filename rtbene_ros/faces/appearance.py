"""A cheap description of how a face looks: its colours at fixed points of the mesh.

It tells apart the few people in front of one camera for a few seconds. It is not face recognition.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image

SHRINK = 4  # a face's view is averaged down by this before it is sampled
CERTAIN = 0.12  # a difference that two people never come under
_HAIRLINE = np.array([127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356])
_HAIR_RINGS = np.array([1.05, 1.12, 1.2, 1.3])[:, None, None]  # multiples of the face's outline
_BLACK_LEVEL = 0.15  # of the mean brightness; keeps noise in the shadows from counting
_COMPARED = 0.6  # share of points that must agree; the rest may be behind something
# Log BGR to brightness and, at half weight, each channel's difference from it.
_TO_FEATURES = np.c_[np.full(3, 1 / 3), (np.eye(3) - 1 / 3) / 2].astype(np.float32).T


@dataclass(frozen=True, eq=False)
class Appearance:
    """Log brightness and colour, at N places of a face and its hair."""

    features: Array  # 4 x N
    contrast: float  # their summed mean deviation


@cache
def _to_hair(count: int) -> Array:
    """The matrix from a mesh's points to rings of places in the hair."""
    points = np.eye(count, dtype=np.float32)
    middle = points.mean(axis=0)
    hair = (middle + (points[_HAIRLINE] - middle) * _HAIR_RINGS).reshape(-1, count)
    return hair.T.astype(np.float32)


def describe_face(thumbnail: Image, points: Array) -> Appearance:
    """From a face's small picture and rows of x and y in the full one."""
    points = points.astype(np.float32)
    places = np.concatenate([points[:, ::3], points @ _to_hair(points.shape[1])], axis=1)
    places = places / SHRINK + (0.5 / SHRINK - 0.5)
    sampled = cv2.remap(
        thumbnail, places[:1], places[1:], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    black = _BLACK_LEVEL * sum(cv2.mean(sampled)) / 3 + 1
    features = _TO_FEATURES @ np.log(np.add(sampled[0].T, black, dtype=np.float32))
    count = features.shape[1]
    deviations = features - np.add.reduce(features, axis=1, keepdims=True) / count
    return Appearance(features, cv2.norm(deviations, cv2.NORM_L1) / count)


def differences(known: Sequence[Appearance], face: Appearance) -> list[float]:
    """How unlike a face is to each of several, whatever the picture's contrast.

    About 0.1 for one person a second apart, and seldom under 0.2 for two people.
    """
    count = face.features.shape[1]
    compared = int(count * _COMPARED)
    gaps = np.array([other.features for other in known]) - face.features
    gaps -= np.sort(gaps)[..., count // 2, None]  # a change of exposure or white balance
    sizes = np.add.reduce(np.abs(gaps, out=gaps), axis=1)
    sizes.sort()
    totals = np.add.reduce(sizes[:, :compared], axis=1).tolist()
    pairs = zip(totals, known, strict=True)
    return [total / compared / (min(it.contrast, face.contrast) + 0.02) for total, it in pairs]
