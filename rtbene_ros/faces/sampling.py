"""Cutting a small view out of a large image, quickly and without aliasing."""

import math

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image

_MOST_STEP = 2.0  # of the image's pixels for each of the view's, before it is halved


def cut_view(
    image: Image, matrix: Array, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> Image:
    """`matrix` leads from the view's pixels to the image's. `size` is its width and height."""
    (a, b, c), (d, e, f), (g, h, i) = matrix.tolist()
    width, height = size
    corners = [(x, y, g * x + h * y + i) for x in (-2, width + 1) for y in (-2, height + 1)]
    if min(w for _, _, w in corners) > 0:
        xs = [(a * x + b * y + c) / w for x, y, w in corners]
        ys = [(d * x + e * y + f) / w for x, y, w in corners]
        step = math.hypot(xs[3] - xs[0], ys[3] - ys[0]) / math.hypot(width + 3, height + 3)
        shrink = 2 ** math.ceil(math.log2(max(step / _MOST_STEP, 1)))
        (left, right), (top, bottom) = (
            _span(xs, shrink, image.shape[1]),
            _span(ys, shrink, len(image)),
        )
        if shrink > 1 and left < right and top < bottom:
            image = image[top:bottom, left:right]
            for _ in range(shrink.bit_length() - 1):  # OpenCV is fast only at a half
                image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            x, y = left + (shrink - 1) / 2, top + (shrink - 1) / 2
            matrix = np.array([[1, 0, -x], [0, 1, -y], [0, 0, shrink]]) @ matrix
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, matrix, size, None, flags, border)


def _span(places: list[float], block: int, length: int) -> tuple[int, int]:
    """The whole blocks of pixels that hold the places."""
    low, high = int(min(places) // block), int(max(places) // block) + 1
    return max(low, 0) * block, min(high, length // block) * block
