"""A cheap description of how a face looks: its colours at fixed points of the head.

It tells apart the few people in front of one camera for a few seconds. It is not face recognition.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.mesh import HAIRLINE
from rtbene_ros.geometry.head import mean_face

PICTURE_SIDE = 40  # pixels
UNCHANGED = 0.2  # of a picture since the last frame: no other face comes so close
CERTAIN = 0.12  # a difference that two people never come under
_INNER, _NOISE_FLOOR = np.s_[9:33, 10:30], 2.0  # of a picture; grey levels
_HAIR_RINGS = np.array([1.05, 1.12, 1.2, 1.3])[:, None, None]  # multiples of the face's outline
_GREY = 0.005  # spread of the colour features
_BLACK_LEVEL = 0.15  # of the mean brightness; keeps noise in the shadows from counting
_COMPARED = 0.6  # share of points that must agree; the rest may be behind something
# Log BGR to brightness and, at half weight, each channel's difference from it.
_TO_FEATURES = np.c_[np.full(3, 1 / 3), (np.eye(3) - 1 / 3) / 2].astype(np.float32).T


@dataclass(frozen=True, eq=False)
class Appearance:
    """Log brightness and colour, at N places of a face and its hair."""

    features: Array  # 4 x N
    contrast: float  # their summed mean deviation

    @property
    def is_grey(self) -> bool:
        """Whether it has no colour but a tint, as under infrared light."""
        return bool(self.features[1:].std(axis=1).max() < _GREY)


@cache
def _places() -> Array:
    """Points of the mean face and rings in its hair, as rows of x, y, z and 1."""
    face = mean_face()
    middle = face.mean(axis=0)
    hair = middle + (face[HAIRLINE] - middle) * _HAIR_RINGS
    places = np.vstack([face[::3], *hair])
    return np.vstack([places.T, np.ones(len(places))]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Picture:
    """A small, level view of a face."""

    image: Image  # BGR, `PICTURE_SIDE` square
    size: float  # of the camera's pixels, along a side
    pose: Array  # 2 x 4, from the face frame to places in it, in sides from its middle

    @classmethod
    def of(cls, view: Image, size: float, pose: Array) -> "Picture":
        """From a square view of any size."""
        return cls(cv2.resize(view, (PICTURE_SIDE,) * 2, interpolation=cv2.INTER_AREA), size, pose)

    def change_since(self, earlier: "Picture") -> float:
        """The mean difference within the face, as a share of its contrast."""
        now, before = self.image[_INNER], earlier.image[_INNER]
        contrast = min(cv2.meanStdDev(now)[1].ravel().tolist())
        return cv2.norm(now, before, cv2.NORM_L1) / now.size / (contrast + _NOISE_FLOOR)

    def appearance(self) -> Appearance:
        """Its colours at fixed places of the head."""
        x, y = (self.pose.astype(np.float32)[:, None] @ _places() + 0.5) * PICTURE_SIDE - 0.5
        return _described(cv2.remap(self.image, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def _described(sampled: Image) -> Appearance:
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
