"""Eye tiles with a label for each pixel.

A label is a set of `EyePart`s, one bit each. A pixel that allows several is partly known.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from rtbene_lab.datasets.tiles import TILE, EyeSet
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.results import EyePart

SKIN, SCLERA, IRIS, EYELID = (1 << part for part in EyePart)
ANYTHING = SKIN | SCLERA | IRIS | EYELID
NOWHERE = np.full(2, np.nan)
# Half axes in tile pixels of an average opening's surest part, and of its limit; and its middle.
_CORE, _LIMIT, _ABOVE_CORNERS = {True: (0.7, 4.5), False: (0.4, 1.5)}, (1.3, 15.0), 2.0


@dataclass(frozen=True)
class MaskSet:
    """N tiles, and for each of their pixels the bits of the parts that it may be."""

    tile: Array
    allowed: Array
    pupil: Array  # x, y in the tile; NaN if unknown or hidden
    person: Array

    @classmethod
    def of(cls, eyes: Iterable[tuple[Image, Image, Array, str]]) -> "MaskSet":
        """From each eye's four fields."""
        return cls(*map(np.array, zip(*eyes, strict=True)))

    def __len__(self) -> int:
        return len(self.tile)

    @property
    def closed(self) -> Array:
        """Whether each eye has a pixel that must be eyelid."""
        return (self.allowed == EYELID).any(axis=(1, 2))

    def __getitem__(self, rows: Array) -> "MaskSet":
        return MaskSet(self.tile[rows], self.allowed[rows], self.pupil[rows], self.person[rows])


def from_state(eyes: EyeSet) -> MaskSet:
    """Rough labels for eyes that are known to be open or closed, placed by their corners."""
    eyes = eyes[~np.isnan(eyes.closed)]
    rows, columns = np.indices(eyes.tile.shape[1:])
    down, across = rows - TILE.centre[1] + _ABOVE_CORNERS, columns - TILE.centre[0]
    labels = []
    for closed, half in zip(eyes.closed == 1, eyes.width * TILE.scale / 2, strict=True):
        core, near = (
            np.hypot(across / (x * half), down / y) < 1 for x, y in (_CORE[closed], _LIMIT)
        )
        inside = EYELID if closed else SCLERA | IRIS
        labels.append(np.select([core, near], [inside, inside | SKIN], SKIN).astype(np.uint8))
    return MaskSet(eyes.tile, np.array(labels), np.full((len(eyes), 2), np.nan), eyes.person)


def labels_in(allowed: Image, spec: PatchSpec, to_tile: Array) -> Image:
    """A tile's labels, for a patch that is cut from it."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        allowed, to_tile, (spec.width, spec.height), flags=flags, borderValue=(SKIN,)
    )


def tile_of(image: Image, allowed: Image, to_image: Array) -> tuple[Image, Image]:
    """Somebody else's picture and labels, given the 2 x 3 matrix from a tile's pixels to theirs."""
    size, inverse = (TILE.width, TILE.height), cv2.WARP_INVERSE_MAP
    grey, step = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.linalg.norm(to_image[:, 0])
    if step > 1.3:
        grey = cv2.GaussianBlur(grey, (0, 0), 0.4 * step)
    flags, edge = cv2.INTER_LINEAR | inverse, cv2.BORDER_REPLICATE
    return (
        cv2.warpAffine(grey, to_image, size, flags=flags, borderMode=edge),
        cv2.warpAffine(
            allowed, to_image, size, flags=cv2.INTER_NEAREST | inverse, borderValue=(ANYTHING,)
        ),
    )
