"""What makes an eye hard or impossible to read, and a measure of how much of it is left."""

import cv2
import numpy as np

from rtbene_lab.datasets.tiles import TILE
from rtbene_ros.arrays import Image

_DOWN, _ACROSS = np.indices((TILE.height, TILE.width), np.float32)
_BELOW, _BESIDE = (_DOWN - TILE.centre[1]) / 1.6, (_ACROSS - TILE.centre[0]) / 1.6  # millimetres
# How far the lids stand out before the corners, and the brow before the lids, in tile pixels.
_LID_DEPTH = (8 * np.exp(-((_BESIDE / 10) ** 2) - (_BELOW / 10) ** 2)).astype(np.float32)
_BROW_DEPTH = np.interp(_BELOW, [-16, -3], [10, 0]).astype(np.float32)
_OPENING, _LIDS = (3, 9), (7, 15)  # millimetres from the eye's middle: down, across
_LOST, _KEPT = 0.7, 0.86  # correlations with the undamaged eye
_SEEN_THROUGH, _BLINDING = 0.45, 0.8  # mean opacities of glare over the opening


def bowed(tile: Image, angle: float) -> Image:
    """The eye as if the head had sunk by `angle` radians: the lids' line sags, the brow drops."""
    source = (_DOWN - TILE.centre[1]) / np.float32(np.cos(angle)) + TILE.centre[1]
    source -= np.float32(np.tan(angle)) * (_LID_DEPTH + _BROW_DEPTH)
    return cv2.remap(tile, _ACROSS, source, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def covered(tile: Image, donor: Image, rng: np.random.Generator) -> Image:
    """The eye hidden by something like a hand, a dark lens or an object. `donor` lends skin."""
    size = TILE.width, TILE.height
    kind = rng.random()
    front: Image
    if kind < 0.4:
        brightness = tile.mean() * rng.uniform(0.05, 0.5)
        sheen = cv2.resize(rng.random((2, 3)) ** 3, size, interpolation=cv2.INTER_CUBIC)
        front = brightness * (1 + sheen * rng.uniform(0, 2)) + tile * rng.uniform(0, 0.04)
    elif kind < 0.85:
        left, width = rng.integers(0, 40), rng.integers(30, 56)
        cheek = np.rot90(donor[-rng.integers(8, 15) :, left : left + width], int(rng.integers(4)))
        front = cv2.resize(np.ascontiguousarray(cheek), size) * _fingers(rng)
        front = front * (tile.mean() * rng.uniform(0.7, 1.4) / (front.mean() + 1))
    else:
        blotches = rng.normal(rng.uniform(0, 255), rng.uniform(0, 40), rng.integers(1, 12, 2))
        front = cv2.resize(blotches, size)

    mask: Image = np.zeros(tile.shape, np.float32)
    middle = np.round(np.array(TILE.centre) + rng.normal(0, 3, 2)).astype(int).tolist()
    axes = int(rng.integers(30, 70)), int(rng.integers(18, 45))
    cv2.ellipse(mask, middle, axes, rng.normal(0, 10), 0, 360, (1,), -1)
    mask = cv2.blur(mask, (3, 3))
    return np.clip(front * mask + tile * (1 - mask), 0, 255).astype(np.uint8)


def _fingers(rng: np.random.Generator) -> Image:
    """Shading with dark parallel gaps, about a finger's width apart."""
    angle, phase = rng.uniform(0, np.pi, 2)
    wave = np.sin(
        (_ACROSS * np.cos(angle) + _DOWN * np.sin(angle)) * np.pi / rng.uniform(20, 36) + phase
    )
    return 1 - max(rng.uniform(-0.3, 0.6), 0) * (1 - np.abs(wave)) ** rng.uniform(1, 5)


def with_glare(patch: Image, rng: np.random.Generator) -> tuple[Image, float]:
    """A lamp, a window or a screen, mirrored in a lens; and how far it hides the eye, 0 to 1."""
    middle = np.array(patch.shape[::-1]) / 2 + rng.normal(0, 8 * rng.random(), 2)
    size, slant = rng.uniform((8, 6), (48, 30)), rng.normal(0, 15)
    shape = np.zeros(patch.shape, np.float32)
    outline = (middle.tolist(), size.tolist(), slant)
    if rng.random() < 0.65:
        cv2.ellipse(shape, outline, (1,), -1)
    else:
        cv2.fillConvexPoly(shape, cv2.boxPoints(outline).astype(np.int32), (1,))
    share: Image = cv2.GaussianBlur(shape, (0, 0), 0.4 + 3 * rng.random() ** 2)
    share *= min(rng.uniform(0.4, 1.5), 1)
    glaring = cv2.convertScaleAbs(patch + share * (min(rng.uniform(150, 330), 255.0) - patch))
    return glaring, _between(_middle(share, *_OPENING).mean(), _SEEN_THROUGH, _BLINDING)


def through_poor_camera(patch: Image, rng: np.random.Generator) -> Image:
    """Motion, lost focus, distance, darkness and compression: each sometimes, up to the extreme.

    The patch has about a pixel to a millimetre.
    """
    size = patch.shape[::-1]
    if rng.random() < 0.2:
        patch = cv2.filter2D(patch, -1, _streak(rng), borderType=cv2.BORDER_REPLICATE)
    if rng.random() < 0.25:
        patch = cv2.GaussianBlur(patch, (0, 0), 0.5 + 4 * rng.random() ** 2)
    shrink = min(np.exp(rng.uniform(np.log(0.2), np.log(1.6))), 1.0)
    small = cv2.resize(patch, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    exposure = rng.uniform(0.08, 0.5) if rng.random() < 0.2 else 1.0
    grain = np.float32(12 * shrink * rng.random() ** 2)
    noisy = small * np.float32(exposure) + grain * rng.standard_normal(small.shape, np.float32)
    small = cv2.convertScaleAbs(np.maximum(noisy, 0))
    if rng.random() < 0.3:
        small = _compressed(small, int(4 * 22 ** rng.random()), *rng.integers(8, size=2))
    return cv2.resize(small, size)


def _streak(rng: np.random.Generator) -> Image:
    """A kernel for a straight movement of up to 18 pixels."""
    angle, reach = rng.uniform(0, np.pi), rng.integers(1, 10)
    x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
    kernel = np.zeros((2 * abs(y) + 1, 2 * abs(x) + 1), np.float32)
    cv2.line(kernel, (abs(x) - x, abs(y) - y), (abs(x) + x, abs(y) + y), (1,))
    return kernel / kernel.sum()


def _compressed(image: Image, quality: int, top: int, left: int) -> Image:
    """`top` and `left` move JPEG's blocks, which lie anywhere on a real eye."""
    moved = cv2.copyMakeBorder(image, top, 0, left, 0, cv2.BORDER_REPLICATE)
    encoded = cv2.imencode(".jpg", moved, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))[top:, left:]


def unreadability(clean: Image, damaged: Image) -> float:
    """From 0 where the lids' edges have come through the damage, to 1 where they have not."""
    kept = cv2.matchTemplate(_edges(clean), _edges(damaged), cv2.TM_CCOEFF_NORMED).item()
    return _between(kept, _KEPT, _LOST)


def _edges(patch: Image) -> Image:
    """The horizontal ones, in and near the opening."""
    return _middle(cv2.Sobel(patch, cv2.CV_32F, 0, 1, ksize=5), *_LIDS)


def _middle(patch: Image, rows: int, columns: int) -> Image:
    row, column = patch.shape[0] // 2, patch.shape[1] // 2
    return patch[row - rows : row + rows, column - columns : column + columns]


def _between(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0.0), 1.0)
