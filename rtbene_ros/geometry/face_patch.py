"""The level, grey picture of a face that the descriptor network sees."""

from dataclasses import dataclass

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image

# Where the eyes, the nose and the mouth's corners lie, as shares of a square round the face.
KEY_POINTS = np.array([[0.316, 0.462], [0.683, 0.462], [0.5, 0.641], [0.35, 0.825], [0.653, 0.825]])
_NOSE_AND_MOUTH = [30, 48, 54]  # of the 70 landmarks


def key_points(landmarks: Array) -> Array:
    """5 x 2 pixels in the order of `KEY_POINTS`, from 70 x 2 landmarks."""
    eyes = landmarks[36:48].reshape(2, 6, 2).mean(axis=1)
    return np.concatenate([eyes, landmarks[_NOSE_AND_MOUTH]])


def similarity(source: Array, target: Array) -> Array:
    """The 2 x 3 turn, scale and shift that best takes N x 2 points to others."""
    before, after = source @ (1, 1j), target @ (1, 1j)
    centred = before - before.mean()
    factor = np.vdot(centred, after) / np.vdot(centred, centred)
    shift = after.mean() - factor * before.mean()
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )


def cut_square(image: Image, points: Array, places: Array, side: int) -> Image:
    """A square of `side` pixels, in which the 5 x 2 `points` lie at `places`, shares of its side.

    A large face is sampled finely and then averaged down, so that it does not alias.
    """
    scale = np.hypot(*similarity(points, places * side)[0, :2])
    fine = side * min(max(round(1 / scale), 1), 4)
    matrix = similarity(points, places * fine - 0.5)
    square = cv2.warpAffine(image, matrix, (fine, fine), borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class FacePatch:
    """`side` pixels that show a part of the square of `KEY_POINTS`, given in shares of its side."""

    side: int
    left: float
    top: float
    extent: float

    def cut(self, image: Image, landmarks: Array) -> Image:
        """The grey patch of the face with these 70 x 2 landmarks, in a BGR image."""
        places = (KEY_POINTS - (self.left, self.top)) / self.extent
        square = cut_square(image, key_points(landmarks), places, self.side)
        return cv2.cvtColor(square, cv2.COLOR_BGR2GRAY)


def standardised(patches: Image) -> Array:
    """N x H x W grey patches as a network's N x H x W x 1 input, whatever their exposure."""
    values = patches.astype(np.float32)[..., None]
    middle = values[:, :, values.shape[2] // 6 : -(values.shape[2] // 6)]  # without the background
    axes = (1, 2, 3)
    return (values - middle.mean(axes, keepdims=True)) / (middle.std(axes, keepdims=True) + 1)
