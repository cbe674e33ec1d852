"""A studio clip as a poor camera, poor light or a bowed head would show it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image


@dataclass(frozen=True)
class Shot:
    """A frame, and where its sitter is."""

    image: Image
    eyes: Array  # pixels: the left one's centre, and the right one's
    width: float  # of the face over the whole clip, in pixels
    index: int = 0


Condition = Callable[[Shot, np.random.Generator], Image]


def round_eyes(shot: Shot, sides: list[int], across: float, down: float) -> Image:
    """A mask of ellipses, whose half axes are shares of the distance between the eyes."""
    eyes = shot.eyes @ (1, 1j)
    rows, columns = np.indices(shot.image.shape[:2])
    offsets = [(columns + 1j * rows - eyes[side]) / (eyes[0] - eyes[1]) for side in sides]
    return np.any([np.hypot(it.real / across, it.imag / down) < 1 for it in offsets], axis=0)


def blend(back: Image, front: Image | float, share: Image) -> Image:
    """`share` is H x W x 1, and 1 where only the front shows."""
    return cv2.convertScaleAbs(back * (1 - share) + front * share)


def with_noise(image: Image, rng: np.random.Generator, deviation: float = 2.0) -> Image:
    """A sensor's, in grey levels."""
    noisy = image + deviation * rng.standard_normal(image.shape, np.float32)
    return cv2.convertScaleAbs(np.maximum(noisy, 0))


def nodded(shot: Shot, degrees: float) -> Image:
    """The head, taken for an ellipsoid, tipped forward about its middle."""
    x, y = shot.eyes.mean(axis=0)
    places: Array = np.indices(shot.image.shape[:2], np.float32)
    rows, columns = places
    angle, source = math.radians(degrees), rows
    for _ in range(4):  # the depth is that of where a pixel comes from
        away = ((columns - x) / shot.width / 0.55) ** 2 + ((source - y) / shot.width / 0.9) ** 2
        depth = 0.5 * shot.width * np.exp(-away)
        source = y + (rows - y - depth * math.sin(angle)) / math.cos(angle)
    return cv2.remap(
        shot.image, columns, source.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


def _bursts_of_blur(shot: Shot, _: np.random.Generator) -> Image:
    """11 pixels of vertical movement on three frames in 24, as from a robot's steps."""
    return cv2.blur(shot.image, (1, 11)) if shot.index % 24 in (10, 11, 12) else shot.image


def _hunting_focus(shot: Shot, _: np.random.Generator) -> Image:
    return cv2.GaussianBlur(shot.image, (0, 0), 0.1 + 3.5 * math.sin(shot.index / 10) ** 4)


def _glare(shot: Shot, _: np.random.Generator) -> Image:
    patches = round_eyes(shot, [0, 1], 0.27, 0.15).astype(np.float32)
    return blend(shot.image, 250.0, cv2.blur(patches, (3, 3))[..., None])


def _dim(shot: Shot, rng: np.random.Generator) -> Image:
    return with_noise(shot.image * np.float32(0.15), rng, 4.0)


def _compressed(shot: Shot, _: np.random.Generator) -> Image:
    encoded = cv2.imencode(".jpg", shot.image, (cv2.IMWRITE_JPEG_QUALITY, 5))[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _far(face_width: int) -> Condition:
    def shrunk(shot: Shot, _: np.random.Generator) -> Image:
        factor = face_width / shot.width
        return cv2.resize(shot.image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)

    return shrunk


CONDITIONS: dict[str, Condition] = {
    "clean": lambda shot, _: shot.image,
    "bursts of blur": _bursts_of_blur,
    "hunting focus": _hunting_focus,
    "glare over both eyes": _glare,
    "dim and noisy": _dim,
    "JPEG quality 5": _compressed,
    "face of 45 px": _far(45),
    "face of 30 px": _far(30),
    "head bowed by 25 degrees": lambda shot, _: nodded(shot, 25),
}
