"""Labelled eye tiles: normalised left-eye patches with a margin for augmentation to move in."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.geometry.patches import MIRROR, RIGHT, EyePatch, PatchSpec
from rtbene_ros.results import Face

TILE = PatchSpec(width=96, height=64, scale=1600.0)
EYE_WIDTH = 0.028  # metres between the eye corners of the head template
_EYE_SLANT = np.radians(10.0)  # the outer corner lies further back than the inner


@dataclass(frozen=True)
class Eye:
    """One tile and what is known of it. NaN is an unknown label; angles are in the tile's frame."""

    tile: Image
    person: str
    head: Array  # pitch, yaw
    gaze: Array = field(default_factory=lambda: np.full(2, np.nan))
    closed: float = np.nan
    openness: float = np.nan
    paired: bool = False  # pairs stand together in a set, the first on an even row


@dataclass(frozen=True)
class EyeSet:
    """The fields of many `Eye`s, stacked."""

    tile: Array
    person: Array
    head: Array
    gaze: Array
    closed: Array
    openness: Array
    paired: Array

    @classmethod
    def of(cls, eyes: Iterable[Eye]) -> "EyeSet":
        eyes = list(eyes)
        return cls(*(np.array([getattr(eye, item.name) for eye in eyes]) for item in fields(cls)))

    def __len__(self) -> int:
        return len(self.tile)

    def __getitem__(self, rows: Array) -> "EyeSet":
        return EyeSet(*(getattr(self, item.name)[rows] for item in fields(self)))

    @property
    def partners(self) -> Array:
        """The row of each eye's other one, or its own if it is alone."""
        return np.arange(len(self)) ^ self.paired

    def patches(self, spec: PatchSpec) -> list[EyePatch]:
        pairs = zip(self.tile, self.head, strict=True)
        return [EyePatch(reframe(tile, spec), np.eye(3), head) for tile, head in pairs]


def eyes_of_face(face: Face, person: str, closed: float, gaze: Array | None = None) -> list[Eye]:
    """Both eyes, cut as the product cuts them. `gaze` is a direction in the optical frame."""
    direction = np.full(3, np.nan) if gaze is None else gaze
    return [
        Eye(
            patch.image,
            person,
            patch.head_angles,
            to_angles(patch.rotation @ direction),
            closed,
            paired=True,
        )
        for patch in face.patches(TILE)
    ]


def patch_of_crop(
    crop: Image, centre: tuple[float, float], eye_width: float, side: int, forward: Array
) -> EyePatch:
    """A tile from somebody else's eye crop, given where the eye is and its width in pixels.

    `forward` is the direction of the face, which says how foreshortened that width is.
    """
    rotation = MIRROR if side == RIGHT else np.eye(3)
    head_angles = to_angles(rotation @ forward)
    apparent = EYE_WIDTH * np.cos(head_angles[1] - _EYE_SLANT) / np.cos(_EYE_SLANT)
    step = eye_width / apparent / TILE.scale
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    if step > 1.3:
        grey = cv2.GaussianBlur(grey, (0, 0), 0.4 * step)
    turn = rotation[:2, :2] * step
    return EyePatch(_warp(grey, turn, np.array(centre), TILE), rotation, head_angles)


def reframe(
    tile: Image, spec: PatchSpec, distort: Array | None = None, shift: Array | None = None
) -> Image:
    """A network's patch from a tile, distorted by a 2 x 2 matrix and shifted in metres."""
    turn = (np.eye(2) if distort is None else distort) * (TILE.scale / spec.scale)
    centre = np.array(TILE.centre) + (0 if shift is None else shift * TILE.scale)
    return _warp(tile, turn, centre, spec)


def _warp(image: Image, turn: Array, centre: Array, spec: PatchSpec) -> Image:
    matrix = np.column_stack([turn, centre - turn @ spec.centre])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = spec.width, spec.height
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
