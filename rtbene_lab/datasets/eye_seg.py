"""Close-ups of eyes with masks, real and from UnityEyes, shrunk to tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.masks import ANYTHING, IRIS, NOWHERE, SCLERA, SKIN, MaskSet, tile_of
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tables import MANIFEST, Columns, one_of
from rtbene_lab.datasets.tiles import TILE
from rtbene_ros.arrays import Array, Image

_COLUMNS: Columns = {**MANIFEST, "label": one_of("real", "synthetic"), "mask": str}
_LABELS = np.array([SKIN, SCLERA, IRIS, IRIS, ANYTHING], np.uint8)
_PUPIL = 3
_OPENING = 0.025  # metres between the ends of a mask, which stops short of the corners
_BRIGHTNESS = 110  # many are so dark that shrinking would leave few grey levels


@dataclass(frozen=True)
class CloseUp:
    """A BGR picture, and its mask: 0 skin, 1 sclera, 2 iris, 3 pupil, 4 unknown."""

    image: Image
    mask: Image
    to_image: Array  # from a tile's pixels
    group: str


def close_ups(data: Path, split: Split, kind: str) -> Iterator[CloseUp]:
    """Those of a `kind`, real or synthetic, that show an open eye."""
    archive = Archive.named(data, "blink/eye_seg")
    for row in archive.table("manifest.csv", _COLUMNS):
        if row["label"] == kind and split_of("eye_seg", row["group"], row["split"]) == split:
            image, mask = archive.image(row["file"]), archive.image(row["mask"])[..., 0]
            if (opening := (mask > 0) & (mask <= _PUPIL)).any():
                brightest = np.percentile(image[opening], 99) + 1
                gain = max(min(_BRIGHTNESS / (image.mean() + 1), 255 / brightest), 1)
                image = cv2.convertScaleAbs(image, alpha=gain)
                yield CloseUp(image, mask, _framing(opening), row["group"])


def load(data: Path, split: Split, kind: str) -> MaskSet:
    """The same, as tiles."""
    return MaskSet.of(map(_as_tile, close_ups(data, split, kind)))


def _as_tile(eye: CloseUp) -> tuple[Image, Image, Array, str]:
    pupil = NOWHERE
    if (eye.mask == _PUPIL).any():  # the circle round it keeps its centre under a lid
        centre = cv2.minEnclosingCircle(_outline(eye.mask == _PUPIL))[0]
        pupil = cv2.invertAffineTransform(eye.to_image) @ (*centre, 1)
    return *tile_of(eye.image, _LABELS.take(eye.mask, mode="clip"), eye.to_image), pupil, eye.group


def _outline(mask: Array) -> Array:
    return cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))).reshape(-1, 2)


def _framing(opening: Array) -> Array:
    """The opening's two furthest points level it and set its scale."""
    points = _outline(opening)
    distances = cdist(points, points)
    ends = points[list(np.unravel_index(distances.argmax(), distances.shape))]
    first, second = sorted(ends.tolist())
    x, y = np.subtract(second, first) / (_OPENING * TILE.scale)
    turn = np.array([[x, -y], [y, x]])
    return np.column_stack([turn, ends.mean(axis=0) - turn @ TILE.centre])
