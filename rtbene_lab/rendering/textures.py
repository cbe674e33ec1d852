"""Load the model's images as detail that multiplies a freely chosen colour."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]

SIZE_PX = 256  # about one texel per drawn sample
LASH_SIZE_PX = (96, 16)
NOISE_SIZE_PX = 128
NEUTRAL_LEVEL = 128  # stands for a factor of one
IRIS_RADIUS_UV = 0.139
PUPIL_RADIUS_UV = 0.07


def load_skins(folder: Path) -> list[tuple[Pixels, Pixels]]:
    """Return each scanned person's skin with the lid raised and lowered."""
    skins = []
    for lowered_file in _files(folder / "skin", "*_look_down.jpg"):
        raised = _read(lowered_file.with_name(lowered_file.name.replace("_look_down", "")))
        middle = raised[SIZE_PX // 4 : -SIZE_PX // 4, SIZE_PX // 8 : -SIZE_PX // 8]
        tone = np.median(middle, axis=(0, 1))
        skins.append((_skin_detail(raised, tone), _skin_detail(_read(lowered_file), tone)))
    return skins


def load_eyeballs(folder: Path) -> list[Pixels]:
    """Return eyeballs with the sclera in colour and, as alpha, the iris's pattern."""
    radius = np.hypot(*(np.indices((SIZE_PX, SIZE_PX)) + 0.5) / SIZE_PX - 0.5)
    iris = (radius > PUPIL_RADIUS_UV) & (radius < IRIS_RADIUS_UV)
    eyeballs = []
    for file in _files(folder / "iris", "*.jpg"):
        image = _read(file)
        grey = image.mean(axis=2)
        pattern = _pixels(NEUTRAL_LEVEL * grey / grey[iris].mean())
        image[radius < 1.1 * IRIS_RADIUS_UV] = 235
        eyeballs.append(np.dstack([image, pattern]))
    return eyeballs


def load_lashes(folder: Path) -> list[Pixels]:
    """Return the coverage of upper lashes in red and of lower ones in green."""
    upper, lower = (
        [_read_coverage(file) for file in _files(folder / "lashes", pattern)]
        for pattern in ("top_*.png", "bottom_*.png")
    )
    return [np.dstack([top, bottom, top]) for top in upper for bottom in lower]


def tiling_noise() -> Pixels:
    """Return four channels of smooth noise around mid grey that repeat without a seam."""
    white = np.random.default_rng(0).normal(size=(4, NOISE_SIZE_PX, NOISE_SIZE_PX))
    frequency = np.fft.fftfreq(NOISE_SIZE_PX)
    low_pass = np.exp(-((np.hypot(frequency, frequency[:, None]) / 0.12) ** 2))
    noise = np.fft.ifft2(np.fft.fft2(white) * low_pass).real
    return _pixels(NEUTRAL_LEVEL + 45 * np.moveaxis(noise / noise.std(), 0, -1))


def _files(folder: Path, pattern: str) -> list[Path]:
    files = sorted(folder.glob(pattern))
    if not files:
        raise FileNotFoundError(f"The eye model has no {pattern} in {folder}")
    return files


def _decode(file: Path, flags: int) -> Pixels:
    image = cv2.imread(str(file), flags)
    if image is None:
        raise OSError(f"Cannot read the eye model's texture {file}")
    return np.asarray(image, np.uint8)


def _read(file: Path) -> Pixels:
    rgb = _decode(file, cv2.IMREAD_COLOR)[..., ::-1]
    return _pixels(cv2.resize(rgb, (SIZE_PX, SIZE_PX), interpolation=cv2.INTER_AREA))


def _read_coverage(file: Path) -> Pixels:
    alpha = _decode(file, cv2.IMREAD_UNCHANGED)[..., 3]
    return _pixels(cv2.resize(alpha, LASH_SIZE_PX, interpolation=cv2.INTER_AREA))


def _skin_detail(image: Pixels, tone: NDArray[np.float64]) -> Pixels:
    """Fill the black hole, which would bleed into the lids, and divide by the person's tone."""
    hole = cv2.dilate(_pixels(image.max(axis=2) < 8), np.ones((3, 3), np.uint8))
    return _pixels(cv2.inpaint(image, hole, 2, cv2.INPAINT_TELEA) / tone * NEUTRAL_LEVEL)


def _pixels(values: ArrayLike) -> Pixels:
    return np.ascontiguousarray(np.clip(np.asarray(values, float), 0, 255), np.uint8)
