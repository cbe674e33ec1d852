"""What gets between a camera and a face: covers, the frame's edge, poor light and few pixels."""

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.head_outputs import SIDE

_FINE = 4  # bits after the point, in what OpenCV draws
_MASK = np.r_[2:15, 28:36, 48]  # the landmarks that a face mask covers


def cover(view: Image, points: Array, texture: Image, rng: np.random.Generator) -> Image:
    """Put something over a face's view, in place. Returns where it lies."""
    where, kind = np.zeros((SIDE, SIDE), np.uint8), rng.random()
    down = points[8] - points[27]
    colour = rng.uniform(0, 255) + rng.normal(0, 20, 3)
    if kind < 0.3:
        outline = (
            points[_MASK] + rng.normal(0, 0.8, (len(_MASK), 2)) + down * rng.uniform(-0.06, 0.1)
        )
        _fill(where, outline + 0.06 * (outline - outline.mean(axis=0)))
        colour = colour if rng.random() < 0.5 else np.array([225, 205, 160]) + rng.normal(0, 25)
        if rng.random() < 0.3:
            _cap(where, points, down, rng)
    elif kind < 0.42:
        _cap(where, points, down, rng)
    elif kind < 0.52:  # dark glasses
        for eye in (points[36:42], points[42:48]):
            width = np.ptp(eye[:, 0]) * rng.uniform(1.5, 2.1) + 2
            size = float(width), float(np.hypot(*down) * rng.uniform(0.25, 0.4))
            cv2.ellipse(where, (eye.mean(axis=0).tolist(), size, 0.0), (255,), -1)
        colour = np.full(3, rng.uniform(0, 60))
    elif kind < 0.75:
        _hand(where, points[rng.choice([3, 6, 8, 8, 10, 13, 30, 57, 39, 42])], rng)
        x, y = np.clip(points[29], 0, SIDE - 1).astype(int)
        colour = view[y, x] * rng.uniform(0.7, 1.2)
    else:  # something that passes in front
        shape = rng.uniform(0, SIDE, 2).tolist(), rng.uniform(10, (60, 130)).tolist()
        _fill(where, cv2.boxPoints((*shape, rng.uniform(-30, 120))))
    grain = rng.uniform(0.05, 0.35) if kind < 0.75 else rng.uniform(0, 1)
    filling = cv2.add(cv2.convertScaleAbs(texture, alpha=grain), (*colour * (1 - grain), 0))
    cv2.copyTo(filling, where, view)
    return where


def hide(view: Image, points: Array, texture: Image, rng: np.random.Generator) -> None:
    """Cover all of a face, in place, and leave its hair: by a thing, or as if it faced away."""
    where, inner = np.zeros((SIDE, SIDE), np.uint8), points[17:60]
    if rng.random() < 0.5:
        middle, radius = cv2.minEnclosingCircle(inner.astype(np.float32))
        cv2.circle(
            where, [round(it) for it in middle], round(radius * rng.uniform(1, 1.5)), (255,), -1
        )
    else:
        _fill(where, inner + (inner - inner.mean(axis=0)) * rng.uniform(0.2, 0.7))
    if rng.random() < 0.5:  # strands in the colours above the forehead
        texture = cv2.resize(view[:3], (SIDE, SIDE))
    if rng.random() < 0.4:
        texture = cv2.add(texture // 16, cv2.mean(view if rng.random() < 0.5 else texture))
    share = cv2.blur(where, (int(rng.choice([1, 1, 7])),) * 2).astype(np.float32) / 255
    view[:] = cv2.blendLinear(texture, view, share, 1 - share)


def _fill(where: Image, points: Array) -> None:
    hull = cv2.convexHull((points * 2**_FINE).astype(np.int32))
    cv2.fillConvexPoly(where, hull, (255,), shift=_FINE)


def _cap(where: Image, points: Array, down: Array, rng: np.random.Generator) -> None:
    peak = np.vstack([points[17:27], points[[0, 16]] - 0.2 * down]) + down * rng.uniform(
        -0.15, 0.08
    )
    peak += (peak - peak.mean(axis=0)) * rng.uniform(0.1, 0.5)
    _fill(where, np.vstack([peak, peak - down]))


def _hand(where: Image, tip: Array, rng: np.random.Generator) -> None:
    """Four fingers that come up from below, and their palm."""
    angle, width = rng.normal(0, 0.6), int(rng.integers(6, 10))
    along = np.array([np.sin(angle), np.cos(angle)])
    across = np.array([along[1], -along[0]]) * (width + rng.uniform(0, 2))
    for finger in (-1.5, -0.5, 0.5, 1.5):
        start = tip + finger * across + along * rng.normal(0, 4)
        end = tip + 0.7 * finger * across + along * SIDE
        cv2.line(where, start.astype(int).tolist(), end.astype(int).tolist(), (255,), width)


def cut_off(view: Image, rng: np.random.Generator) -> Image:
    """As at the frame's edge, in place. Returns where nothing is seen."""
    where, quarters = np.zeros((SIDE, SIDE), np.uint8), rng.choice([0, 0, 1, 2, 3])
    edge = int(SIDE * rng.uniform(0.48 if quarters != 2 else 0.68, 0.9))
    turned = np.rot90(view, quarters)
    turned[edge:] = turned[edge]
    np.rot90(where, quarters)[edge:] = 255
    return where


def through_camera(view: Image, rng: np.random.Generator) -> Image:
    """Motion, few pixels and compression."""
    chances = rng.random(4)
    if chances[0] < 0.15:
        length = 2 * int(rng.integers(1, 5)) + 1
        view = cv2.blur(view, (length, 1) if chances[1] < 0.65 else (1, length))
    if chances[2] < 0.3:
        side = int(20 + 55 * rng.random())
        view = cv2.resize(cv2.blur(view, (3, 3)) if side < 40 else view, (side, side))
    if chances[3] < 0.12:
        encoded = cv2.imencode(".jpg", view, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 80))))
        view = np.asarray(cv2.imdecode(encoded[1], cv2.IMREAD_COLOR))
    return cv2.resize(view, (SIDE, SIDE))


class Lighting:
    """Exposure, shadows, tints and noise. Shadows and noise are made once, and drawn from."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self._noise = rng.integers(0, 256, (SIDE * 4, SIDE * 4, 3), np.uint8)
        self._shadows = [self._shadow(rng) for _ in range(512)]
        gammas, gains = np.exp(rng.normal(0, (0.3, 0.25), (512, 2))).T[..., None]
        self._curves = (255 * gains * np.linspace(0, 1, 256) ** gammas).clip(0, 255).astype("uint8")

    @staticmethod
    def _shadow(rng: np.random.Generator) -> Image:
        cells = int(rng.integers(2, 5))
        field = cv2.resize(
            rng.normal(0, 1, (cells, cells)), (SIDE, SIDE), None, 0, 0, cv2.INTER_CUBIC
        )
        field = np.tanh(field * 6) if rng.random() < 0.25 else field
        light = np.exp(field * rng.uniform(0, 0.5))
        return cv2.cvtColor((128 * light).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)

    def relit(self, view: Image, rng: np.random.Generator) -> Image:
        """One time in six it is grey, as from an infrared camera."""
        shadow, curve, top, left = rng.integers(0, (512, 512, 3 * SIDE, 3 * SIDE))
        grey, dim, grain, colourful = rng.random(4)
        view = cv2.multiply(
            cv2.LUT(view, self._curves[curve]), self._shadows[shadow], scale=1 / 128
        )
        gain = 1.0 if dim > 0.2 else 0.08 + 4 * dim
        noise = self._noise[top : top + SIDE, left : left + SIDE]
        weight = 0.1 * grain**3
        view = cv2.addWeighted(view, gain, noise, weight, -128 * weight)
        saturation = 0.0 if grey < 1 / 6 else 0.5 + colourful
        tints = np.exp(rng.normal(0, 0.12 * (saturation > 0), (3, 1)))
        return cv2.transform(view, tints * (saturation * np.eye(3) + (1 - saturation) / 3))
