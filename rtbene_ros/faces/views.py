"""The parts of an image that the detector searches, and how finely."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rtbene_ros.arrays import Array

_BLOCK = 32  # of the detector's pixels; its input is a whole number of these
_COARSEST = 192  # its pixels along the whole image, for the near faces
_LARGEST = 320, 192  # its pixels in one view, along the image's longer side and its shorter
_NARROWEST = 12.5  # its pixels across a face that it finds
_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], quarters) for quarters in range(4)]


@dataclass(frozen=True)
class View:
    """A rectangle of the image. It may reach beyond the edges."""

    middle: tuple[float, float]  # pixels from the image's corner
    size: tuple[int, int]  # width and height, in the detector's pixels
    step: float  # of the image's pixels for each of those
    is_whole: bool = False  # whether it takes in all of the image
    quarters: int = 0  # turns

    def turned(self, quarters: int) -> "View":
        """The same rectangle of an upright view, for faces that lie on their sides or heads."""
        width, height = self.size
        return replace(self, size=(height, width) if quarters % 2 else self.size, quarters=quarters)

    def widened(self, factor: float) -> "View":
        """A larger one about the same middle."""
        return replace(self, step=self.step * factor)

    def to_image(self) -> tuple[Array, Array]:
        """The 2 x 2 matrix and the shift that lead from its places to the image's."""
        turn = _TURNS[self.quarters] * self.step
        return turn, self.middle - turn @ self.size / 2


def plan_views(width: int, height: int, min_face_width: int) -> list[View]:
    """The whole image, then ever finer views of it, until the narrowest face shows."""
    finest, step = min_face_width / _NARROWEST, max(width, height) / _COARSEST
    views = _tiles(width, height, step, 0)
    while step > finest:
        shared = step * _NARROWEST  # holds any face too small for the views so far
        step = max(step / 3, finest)
        views += _tiles(width, height, step, shared)
    return views


def _tiles(width: int, height: int, step: float, shared: float) -> list[View]:
    most_across, most_down = _LARGEST if width >= height else _LARGEST[::-1]
    xs, across = _cuts(width, most_across, step, shared)
    ys, down = _cuts(height, most_down, step, shared)
    return [View((x, y), (across, down), step, len(xs) == len(ys) == 1) for y in ys for x in xs]


def _cuts(length: int, most: int, step: float, shared: float) -> tuple[list[float], int]:
    """The middles of as few overlapping tiles as span a length, and their size."""
    count = max(math.ceil(round((length - shared) / (most * step - shared), 6)), 1)
    each = (length + (count - 1) * shared) / count
    size = _BLOCK * math.ceil(round(each / step / _BLOCK, 6))
    if count == 1:
        return [length / 2], size
    return np.linspace(size * step / 2, length - size * step / 2, count).tolist(), size
