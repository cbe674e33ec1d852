"""What landmarks, light and a webcam do to an eye patch."""

import cv2
import numpy as np

from rtbene_lab.datasets.tiles import TILE, reframe
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import EYE_WIDTH, PatchSpec

_LEVELS = np.arange(256) / 255
_DOWN, _ACROSS = np.indices((TILE.height, TILE.width), np.float32)
# Millimetres that the picture moves for each radian of a vertical look: the upper lid and the iris
# go with the eyeball, the lower lid less, and the corners, brow and cheek hardly at all.
_FLOW: Array = (
    np.interp((_DOWN - TILE.centre[1]) / 1.6, [-15, -6, -2, 4, 13], [0, 12.5, 11.5, 5.5, 0])
    * np.interp(abs(_ACROSS - TILE.centre[0]) / 1.6, [0, 5, 10, 15, 21], [1, 0.95, 0.65, 0.15, 0])
).astype(np.float32)


def augment(
    tile: Image,
    spec: PatchSpec,
    rng: np.random.Generator,
    jitter: float,
    shift: Array | float = 0.0,
) -> Image:
    """A network's patch, cut `shift` metres off the eye, with a spread of `jitter`."""
    distort, error = random_framing(rng, jitter)
    return damage(tile, spec, rng, distort, shift + error)


def random_framing(rng: np.random.Generator, jitter: float) -> tuple[Array, Array]:
    """A 2 x 2 zoom, stretch and roll, and a shift in metres with a spread of `jitter`."""
    zoom, stretch, roll = rng.normal(0, (0.08, 0.03, 0.04))
    distort = np.exp(zoom) * np.array([[1 + stretch, -roll], [roll, 1 - stretch]])
    return distort, rng.normal(0, jitter, 2)


def damage(
    tile: Image, spec: PatchSpec, rng: np.random.Generator, distort: Array, shift: Array
) -> Image:
    """A network's patch in that framing, with clutter, blur, other light and a webcam's faults."""
    if rng.random() < 0.2:
        tile = cluttered(tile, rng)
    if rng.random() < 0.12:
        tile = _cropped_tightly(tile, rng)
    if rng.random() < 0.5:
        tile = cv2.GaussianBlur(tile, (0, 0), rng.uniform(0.4, 1.3), sigmaY=rng.uniform(0.4, 1.3))
    patch = relight(reframe(tile, spec, distort, shift), rng)
    return _through_webcam(patch, spec, rng) if rng.random() < 0.7 else patch


def redirect(tile: Image, lift: float) -> Image:
    """A real eye, warped as if it looked `lift` radians higher."""
    step = np.float32(lift * TILE.scale / 1000)
    source = _DOWN + step * cv2.remap(_FLOW, _ACROSS, _DOWN + step * _FLOW, cv2.INTER_LINEAR)
    return cv2.remap(tile, _ACROSS, source, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def cluttered(tile: Image, rng: np.random.Generator) -> Image:
    """Strands of hair, thin frames, or glare on a lens."""
    drawn, size = tile.copy(), (TILE.width, TILE.height)
    level = float(
        rng.uniform(0, 0.4) * tile.mean() if rng.random() < 0.6 else rng.uniform(150, 255)
    )
    for _ in range(rng.integers(1, 4)):
        middle, axes = rng.integers(0, size).tolist(), rng.integers(2, 50, 2).tolist()
        thickness = -1 if max(axes) < 14 else int(rng.integers(1, 3))
        cv2.ellipse(
            drawn, middle, axes, rng.uniform(0, 360), 0, 200, (level,), thickness, cv2.LINE_AA
        )
    opacity = rng.uniform(0.3, 1)
    return cv2.addWeighted(drawn, opacity, tile, 1 - opacity, 0)


def with_reflection(tile: Image, rng: np.random.Generator) -> Image:
    """A screen or a window mirrored in a lens. It adds its light, and the eye shows through."""
    middle = np.array(TILE.centre) + rng.normal(0, (14, 8))
    outline = middle.tolist(), rng.uniform((8, 5), (55, 32)).tolist(), rng.normal(0, 10)
    shape = np.zeros(tile.shape, np.uint8)
    cv2.fillConvexPoly(shape, cv2.boxPoints(outline).astype(np.int32), (255,))
    softness = 2 * int(rng.integers(5)) + 1
    content = cv2.resize(rng.uniform(0.4, 1, (3, 4)).astype(np.float32), tile.shape[::-1])
    light = cv2.blur(shape, (softness, softness)) * content * np.float32(rng.uniform(0.1, 1.1))
    light *= np.float32(tile.mean() / 255)
    return cv2.convertScaleAbs(cv2.magnitude(tile.astype(np.float32), light))


def side_lit(tile: Image, rng: np.random.Generator) -> Image:
    """As beside a window: on the dark side, the white of the eye is nearly as dark as the iris."""
    angle, edge = rng.normal(0, 0.4), rng.normal(0, 12)
    along = (_ACROSS - TILE.centre[0]) * np.float32(np.cos(angle))
    along += (_DOWN - TILE.centre[1]) * np.float32(np.sin(angle))
    lit = np.tanh((along - np.float32(edge)) / np.float32(rng.choice((-1, 1)) * rng.uniform(4, 30)))
    depth = rng.uniform(0.2, 0.75)
    shaded = cv2.convertScaleAbs(tile * (1 - np.float32(depth / 2) * (1 + lit)), alpha=1.15)
    return cv2.equalizeHist(shaded) if rng.random() < 0.3 else shaded


def _cropped_tightly(tile: Image, rng: np.random.Generator) -> Image:
    """As from a crop, or a frame's edge, that ends close to the eye."""
    rows, columns = int(rng.integers(10, 19)), int(rng.integers(12, 24))
    inner = tile[rows:-rows, columns:-columns]
    if rng.random() < 0.5:
        inner = cv2.equalizeHist(inner)
    return cv2.copyMakeBorder(inner, rows, rows, columns, columns, cv2.BORDER_REPLICATE)


def relight(patch: Image, rng: np.random.Generator) -> Image:
    """With another exposure, haze and uneven shading."""
    curve = _LEVELS ** np.exp(rng.normal(0, 0.3)) * np.exp(rng.normal(0, 0.3)) * 255
    if rng.random() < 0.2:  # haze, or glare on a lens
        curve = curve * rng.uniform(0.3, 1) + rng.uniform(0, 60)
    shading = np.exp(rng.normal(0, rng.uniform(0, 0.25), (2, 3))).astype(np.float32)
    lit = cv2.LUT(patch, curve.astype(np.float32)) * cv2.resize(shading, patch.shape[::-1])
    return cv2.convertScaleAbs(lit)


def _through_webcam(patch: Image, spec: PatchSpec, rng: np.random.Generator) -> Image:
    """Few pixels, sensor noise and compression."""
    shrink = min(rng.uniform(12, 60) / (EYE_WIDTH * spec.scale), 1.0)
    small = cv2.resize(patch, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    grain = min(float(small.std()) * 0.25, 7.0) * rng.random() ** 2
    noisy = small + rng.standard_normal(small.shape, np.float32) * np.float32(grain)
    small = cv2.convertScaleAbs(np.maximum(noisy, 0))
    if rng.random() < 0.3:
        encoded = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))))
        small = np.asarray(cv2.imdecode(encoded[1], cv2.IMREAD_GRAYSCALE))
    return cv2.resize(small, (spec.width, spec.height))
