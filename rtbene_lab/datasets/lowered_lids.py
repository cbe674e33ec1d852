"""Real open eyes whose upper lids are warped down, part of the way or shut.

Open sets hold few closed eyes. These have real skin, lashes, glasses and light.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.dense_mesh import DenseMesh
from rtbene_lab.datasets.finder import FaceFinder
from rtbene_lab.datasets.photographs import Photograph
from rtbene_lab.datasets.splits import Split
from rtbene_lab.datasets.tiles import TILE, Eye, eyes_of_face
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.head import roll_of
from rtbene_ros.results import FULLY_OPEN

# The mesh's points along the upper and the lower lid, from the inner corner: left eye, right eye.
_LIDS = np.reshape(
    [
        [362, 398, 384, 385, 386, 387, 388, 466, 263],
        [362, 382, 381, 380, 374, 373, 390, 249, 263],
        [133, 173, 157, 158, 159, 160, 161, 246, 33],
        [133, 155, 154, 153, 145, 144, 163, 7, 33],
    ],
    (2, 2, -1),
)
_COLUMNS, _ROWS = np.arange(TILE.width), np.arange(TILE.height)
_MARGIN = 1.3  # pixels beyond the mesh's lids, lest a sliver of the eyeball stay in a shut eye
_LEAST_OPEN = 0.35  # openness, below which a lid on its way is called neither open nor closed


def fairface(data: Path, split: Split) -> Iterator[Eye]:
    """Each of its open faces twice: with the lids shut, and on their way."""
    return shared_out(partial(_eyes, on_their_way=True), photographs.fairface(data, split))


def others(data: Path, split: Split) -> Iterator[Eye]:
    """Narrow, lowered and turned eyes, shut. Without these, only wide ones would ever close."""
    hard = (it for it in photographs.hard_eyes(data, split) if it.closed == 0)
    faces = chain(hard, photographs.pointing04(data, split))
    return shared_out(partial(_eyes, on_their_way=False), faces)


def _eyes(faces: list[Photograph], lot: int, on_their_way: bool) -> Iterator[Eye]:
    finder, mesh, rng = FaceFinder(), DenseMesh(), np.random.default_rng(lot)
    for photograph in faces:
        if face := finder.in_portrait(photograph.image):
            points, _ = mesh.fit(photograph.image, face.box, roll_of(face.head.rotation))
            to_tiles = (np.linalg.inv(face.crop.to_image @ it.to_crop) for it in face.patches(TILE))
            lids = list(map(cv2.perspectiveTransform, points[_LIDS, :2], to_tiles))
            eyes = eyes_of_face(face, photograph.person, 0.0)
            for closure in (1.0, rng.uniform(0.1, 0.75))[: 1 + on_their_way]:
                for eye, outline in zip(eyes, lids, strict=True):
                    yield lowered(eye, outline, closure, rng)


def lowered(eye: Eye, lids: Array, closure: float, rng: np.random.Generator) -> Eye:
    """`lids` are 2 x N x 2 pixels of the tile, along the upper lid and the lower one."""
    upper, lower = (np.interp(_COLUMNS, *lid[lid[:, 0].argsort()].T) for lid in lids)
    gap = np.maximum(lower - upper, 0)
    openness = min((1 - closure) * gap.max() / TILE.scale / FULLY_OPEN, 1.0)
    margin = _smooth(np.minimum(gap / 2, _MARGIN))
    upper, lower = _smooth(upper) - margin, _smooth(lower) + margin * closure**2
    tile = _warped(eye.tile, upper, np.maximum(lower, upper), closure, rng)
    closed = 1.0 if closure == 1 else 0.0 if openness > _LEAST_OPEN else np.nan
    return replace(eye, tile=tile, closed=closed, openness=openness)


def _warped(
    tile: Image, upper: Array, lower: Array, closure: float, rng: np.random.Generator
) -> Image:
    """The lashes slide over the eyeball, which stays, and the skin above them stretches."""
    travel, rise = closure * (lower - upper), rng.uniform(0.05, 0.35)
    top, bottom = upper + (1 - rise) * travel, lower - rise * travel
    lashes, fold = rng.uniform(1.5, 3.5), rng.uniform(7, 13)  # pixels above the lid's edge
    rows = _ROWS[:, None]
    sliding = np.clip((rows - upper + fold) / (top - lashes - upper + fold), 0, 1)
    rising = np.clip(1 - (rows - bottom) / (lower - bottom + 8), 0, 1)
    above, below = (
        cv2.remap(
            tile,
            np.broadcast_to(_COLUMNS, tile.shape).astype(np.float32),
            source.astype(np.float32),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for source in (rows - sliding * (top - upper), rows + rising * (lower - bottom))
    )
    # A lid that comes out of the brow's shadow catches the light, as the cheek does.
    bulge = np.sin(np.pi * sliding) ** 2 * travel / (travel.max() + 2)
    cheek = np.median(tile[-16:, 30:66])
    lid = above + np.maximum(cheek - cv2.blur(above, (7, 5)), 0) * bulge * rng.uniform(0, 1)
    shown: Array = below + (tile - below.astype(float)) * np.clip(bottom - rows, 0, 1)
    softness = rng.uniform(2, 5.5)  # pixels; a seam sharper than the picture would give it away
    shown += (lid - shown) * np.clip((top - rows) / softness * 1.5 + 0.5, 0, 1)
    # Its lashes now point down, and darken the line where the lids meet.
    fringe = np.exp(-(((rows - top) / softness) ** 2)) * travel / (travel + 2.5)
    shown *= 1 - fringe * closure**2 * rng.uniform(0.1, 0.65)
    shown = cv2.GaussianBlur(shown, (0, 0), softness * rng.uniform(0.1, 0.3))
    # The landmarks follow the lids down, part of the way.
    follow = np.array([[1, 0, 0], [0, 1, -rng.uniform(0, 0.35) * travel.max()]])
    moved = cv2.warpAffine(shown, follow, tile.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return cv2.convertScaleAbs(moved)


def _smooth(values: Array) -> Array:
    return cv2.GaussianBlur(values[None], (0, 0), 2.0)[0]
