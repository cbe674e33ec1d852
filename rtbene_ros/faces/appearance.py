"""A cheap description of how a face looks: its colours at fixed points of the mesh.

It tells apart the few people in front of one camera for a few seconds. It is not face recognition.
"""

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image

CERTAIN = 0.12  # a difference that two people never come under
_SHRINK = 4  # the face is averaged down by this before it is sampled
_HAIRLINE = np.array([127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356])
_HAIR_RINGS = np.array([1.05, 1.12, 1.2, 1.3])[:, None, None]  # multiples of the face's outline
_BLACK_LEVEL = 0.15  # of the mean brightness; keeps noise in the shadows from counting
_COMPARED = 0.6  # share of points that must agree; the rest may be behind something
# Log BGR to brightness and, at half weight, each channel's difference from it.
_TO_FEATURES = np.c_[np.full(3, 1 / 3), (np.eye(3) - 1 / 3) / 2].astype(np.float32).T


def describe_face(square: Image, points: Array) -> Array:
    """4 x N features of a face, from its aligned picture and the mesh's points in it."""
    small = cv2.resize(square, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # twice is faster
    middle = points.mean(axis=0)
    hair = (middle + (points[_HAIRLINE] - middle) * _HAIR_RINGS).reshape(-1, 2)
    places = ((np.concatenate([points[::3], hair]) + 0.5) / _SHRINK - 0.5).astype(np.float32)
    across, down = places.T[:, None]
    sampled = cv2.remap(small, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    colours = sampled[0].T.astype(np.float32)
    return _TO_FEATURES @ np.log(colours + (_BLACK_LEVEL * colours.mean() + 1))


def differences(known: Array, face: Array) -> Array:
    """How unlike a face is to each of several, whatever the picture's contrast.

    About 0.1 for one person a second apart, and seldom under 0.2 for two people.
    """
    count = face.shape[1]
    gaps = known - face
    gaps -= np.sort(gaps)[..., count // 2, None]  # a change of exposure or white balance
    agreeing = np.sort(np.abs(gaps).sum(axis=1))[:, : int(count * _COMPARED)]
    return agreeing.mean(axis=1) / (np.minimum(_contrast(known), _contrast(face)) + 0.02)


def _contrast(features: Array) -> Array:
    deviations = np.abs(features - features.mean(axis=-1, keepdims=True))
    return deviations.sum(axis=(-1, -2)) / features.shape[-1]
