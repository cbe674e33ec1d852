"""What changes a face's picture and not who it is: pose, glasses, light, and a poor camera.

All works on a batch at once. Places are shares of the square of `KEY_POINTS`.
"""

from functools import cache

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from rtbene_lab.datasets.identities import TILE
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.face_patch import KEY_POINTS, FacePatch

_GLASSES = 400  # different pairs
_GROUPS = 8  # parts of a batch, each with its own resolution


def damaged(tiles: Image, patch: FacePatch, rng: np.random.Generator) -> Image:
    """N grey patches from N tiles. torch's generator must be seeded too."""
    faces = torch.from_numpy(tiles).float()[:, None] / 255
    faces = _with_glasses(faces, rng)
    faces = _turned(faces, patch)
    faces = _relit(faces)
    faces = _partly_hidden(faces)
    faces = torch.cat([_through_camera(group, rng) for group in faces.chunk(_GROUPS)])
    return (faces[:, 0].clamp(0, 1) * 255).byte().numpy()


def hidden(tile: Image, rng: np.random.Generator) -> Image:
    """A tile that no longer shows who it is: masked, half covered, in dark glasses, or a blur."""
    kind, cover = rng.random(), np.zeros(tile.shape, np.float32)
    shade = rng.uniform(10, 250)
    if kind < 0.15:
        small = cv2.resize(tile, (int(rng.integers(6, 15)),) * 2, interpolation=cv2.INTER_AREA)
        return cv2.resize(small, tile.shape, interpolation=cv2.INTER_CUBIC)
    if kind < 0.65:
        top, height = rng.uniform(0.52, 0.7), rng.uniform(0.25, 0.6)
        middle = rng.normal(0.5, 0.03), top + height
        _fill(cover, middle, (rng.uniform(0.3, 0.9), height))
    elif kind < 0.85:
        _fill(
            cover,
            (int(rng.choice((0, 1))), rng.uniform(0.4, 0.8)),
            rng.uniform((0.42, 0.6), (0.7, 2)),
        )
    else:
        radii, shade = rng.uniform((0.13, 0.08), (0.18, 0.13)), rng.uniform(5, 40)
        for eye in KEY_POINTS[:2]:
            _fill(cover, np.add(eye, (0, 0.015)), radii)
    folds = rng.normal(1, rng.uniform(0, 0.2), rng.integers(2, (14, 6)))
    front = shade * cv2.resize(folds, tile.shape)
    return cv2.convertScaleAbs(tile + cv2.blur(cover, (2, 2)) * (front - tile))


def _fill(cover: Array, middle: ArrayLike, radii: ArrayLike) -> None:
    centre, axes = np.round(np.array([middle, radii]) * TILE).astype(int).tolist()
    cv2.ellipse(cover, centre, axes, 0, 0, 360, (1,), -1)


def _each(count: int, spread: float, share: float = 1.0) -> Tensor:
    """A normal value for `share` of the faces, and 0 for the rest: N x 1 x 1 x 1."""
    return torch.randn(count, 1, 1, 1) * spread * (torch.rand(count, 1, 1, 1) < share)


def _smooth(count: int, cells: int, side: int, channels: int = 1) -> Tensor:
    noise = torch.randn(count, channels, cells, cells)
    return functional.interpolate(noise, (side, side), mode="bilinear", align_corners=True)


def _with_glasses(faces: Tensor, rng: np.random.Generator) -> Tensor:
    count = len(faces)
    frames = _frames()[rng.integers(_GLASSES, size=count)]
    opacity = (torch.rand(count, 1, 1, 1) + 0.5).clamp(max=1) * (torch.rand(count, 1, 1, 1) < 0.3)
    shade = faces.mean((2, 3), keepdim=True) * torch.rand(count, 1, 1, 1) ** 3 * 1.2
    return torch.lerp(faces, shade, frames * opacity)


@cache
def _frames() -> Tensor:
    """How far each pair of glasses covers each pixel of a tile."""
    pairs = [_pair(np.random.default_rng(seed)) for seed in range(_GLASSES)]
    return torch.from_numpy(np.array(pairs)).float()[:, None] / 255


def _pair(rng: np.random.Generator) -> Image:
    side = 4 * TILE
    half = np.zeros((side, side), np.uint8)
    middle = KEY_POINTS[0] + (rng.normal(-0.005, 0.006), rng.normal(0.015, 0.018))
    radii = rng.uniform((0.125, 0.06), (0.16, 0.115))
    angles = np.linspace(0, 2 * np.pi, 48)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    rim = middle + radii * np.sign(circle) * np.abs(circle) ** rng.uniform(0.35, 1)
    hinge = middle - radii * (1, 0.5)
    bridge = np.array([middle + radii * (1, -0.4), (0.5, middle[1] - radii[1] * 0.5)])
    temple = np.array([hinge, hinge - (0.07, rng.normal(0, 0.02))])
    lines = [np.round(line * side).astype(np.int32) for line in (rim, bridge, temple)]
    cv2.fillPoly(half, lines[:1], (int(70 * rng.random() ** 3),))
    cv2.polylines(half, lines, False, (255,), int(rng.integers(2, 11)))
    return cv2.resize(np.maximum(half, half[:, ::-1]), (TILE, TILE), interpolation=cv2.INTER_AREA)


def _depth(x: Tensor, y: Tensor) -> Tensor:
    """How far a mean face stands out before its eyes: an egg with a nose."""
    egg = -1.5 * (x - 0.5) ** 2 - 0.45 * (y - 0.62) ** 2 + 0.04
    nose = 0.13 * torch.exp(-(((x - 0.5) / 0.08) ** 2) - ((y - 0.63) / 0.12) ** 2)
    return egg + nose


def _turned(faces: Tensor, patch: FacePatch) -> Tensor:
    """Mirrored or not, a little turned and tilted, and framed as imperfect landmarks would."""
    count = len(faces)
    steps = (torch.arange(patch.side) + 0.5) / patch.side * patch.extent
    x, y = (steps + patch.left)[None, :], (steps + patch.top)[:, None]
    depth = _depth(x, y)
    x, y = x - 0.5, y - 0.62
    zoom, roll, stretch = 1 + _each(count, 0.03), _each(count, 0.025), _each(count, 0.025)
    across = (zoom + stretch) * x - roll * y + _each(count, 0.012) + depth * _each(count, 0.2, 0.7)
    down = (zoom - stretch) * y + roll * x + _each(count, 0.012) + depth * _each(count, 0.3, 0.7)
    across = across * torch.randn(count, 1, 1, 1).sign()
    grid = torch.stack([2 * across[:, 0], 2 * (down[:, 0] + 0.62) - 1], dim=-1)
    return functional.grid_sample(faces, grid, padding_mode="border", align_corners=False)


def _relit(faces: Tensor) -> Tensor:
    """Another gamma and exposure, uneven light, and a shadow with an edge."""
    count, side = len(faces), faces.shape[-1]
    shading = _smooth(count, 3, side) * _each(count, 0.2)
    shadow = torch.sigmoid(_smooth(count, 2, side) * 12) * _each(count, 0.7, 0.25).abs()
    gamma, exposure = _each(count, 0.22).exp(), _each(count, 0.2) - 0.1
    logs = (faces + 0.01).log() * gamma + exposure + shading - shadow
    return logs.exp().clamp(max=1)


def _partly_hidden(faces: Tensor) -> Tensor:
    """A fringe or a cap, and other things round the face."""
    count, side = len(faces), faces.shape[-1]
    places = (torch.arange(side) + 0.5) / side
    wave = _smooth(count, 5, side)
    fringe = places[:, None] < _each(count, 0.08, 0.25).abs() * (1 + 0.4 * wave)
    egg = ((places - 0.5) / 0.56) ** 2 + ((places[:, None] - 0.3) / 0.8) ** 2
    outside = (egg > 1 + 0.1 * wave) & (torch.rand(count, 1, 1, 1) < 0.3)
    return torch.where(fringe | outside, torch.rand(count, 1, 1, 1) ** 2 + 0.05 * wave, faces)


def _through_camera(faces: Tensor, rng: np.random.Generator) -> Tensor:
    """Fewer pixels, and noise."""
    side = faces.shape[-1]
    rows, columns = np.minimum(side * rng.uniform(0.5, 1.7) * rng.uniform(0.9, 1.1, 2), side)
    small = functional.interpolate(
        faces, (int(rows), int(columns)), mode="bilinear", antialias=True
    )
    small = small + torch.randn_like(small) * _each(len(faces), 0.01, 0.4)
    return functional.interpolate(small, (side, side), mode="bilinear")
