"""Pictures of nothing: heaps of shapes of all sizes, which have a real scene's statistics."""

from collections.abc import Sequence

import cv2
import numpy as np

from rtbene_ros.arrays import Image

_SIDE = 256


def sceneries(photographs: Sequence[Image], seed: int) -> list[Image]:
    """As many pictures of clutter as there are photographs."""
    rng = np.random.default_rng(seed)
    return [clutter(photographs, _SIDE, rng) for _ in photographs]


def piece_of(pictures: Sequence[Image], side: int, rng: np.random.Generator) -> Image:
    """A square from one of some `sceneries`."""
    picture, top, left = rng.integers(0, (len(pictures), _SIDE - side, _SIDE - side))
    return pictures[picture][top : top + side, left : left + side].copy()


def clutter(photographs: Sequence[Image], side: int, rng: np.random.Generator) -> Image:
    """The shapes are flat, or filled with scraps of the photographs too small to show a face."""
    picture = _scrap(photographs, side, rng)
    upright = rng.random() < 0.5  # as in a room
    smallest = rng.uniform(0.02, 0.2)
    for size in sorted(smallest / rng.uniform(smallest, 1, rng.integers(2, 40)), reverse=True):
        mask = np.zeros((side, side), np.uint8)
        sides = side * size * np.exp(rng.normal(0, 0.8, 2))
        angle = rng.normal(0, 2) if upright else rng.uniform(0, 180)
        shape = rng.uniform(0, side, 2).tolist(), sides.tolist(), angle
        if rng.random() < (0.2 if upright else 0.7):
            cv2.ellipse(mask, shape, (255,), -1)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(shape).astype(np.int32), (255,))
        filling = _scrap(photographs, side, rng)
        if rng.random() < 0.5:
            colour = filling[0, 0, rng.permutation(3)] * rng.uniform(0.5, 1.6)
            filling = cv2.add(filling // 8, (*colour.tolist(), 0))
        cv2.copyTo(filling, mask, picture)
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 2))


def _scrap(photographs: Sequence[Image], side: int, rng: np.random.Generator) -> Image:
    photograph = photographs[int(rng.integers(len(photographs)))]
    size = rng.integers(12, 36)
    top, left = (rng.integers(max(length - size, 1)) for length in photograph.shape[:2])
    if rng.random() < 0.6:  # the corners show what is behind the face
        top, left = (rng.integers(2) * max(length - size, 0) for length in photograph.shape[:2])
    scrap = np.rot90(photograph[top : top + size, left : left + size], int(rng.integers(4)))
    zoom = rng.uniform(1, side / size)
    matrix = np.array([[zoom, 0, rng.uniform(0, side)], [0, zoom, rng.uniform(0, side)]])
    return cv2.warpAffine(scrap.copy(), matrix, (side, side), borderMode=cv2.BORDER_REFLECT)
