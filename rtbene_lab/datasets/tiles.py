"""Labelled eye tiles: normalised left-eye patches with a margin for augmentation to move in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.geometry.patches import EYE_WIDTH, MIRROR, RIGHT, EyePatch, PatchSpec, aspect_ratio
from rtbene_ros.results import EYE_OUTLINES, Face

TILE = PatchSpec(width=96, height=64, scale=1600.0)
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
    width: float = EYE_WIDTH  # between the corners as the tile shows them, in its metres
    aspect: float = np.nan  # the eye aspect ratio of its landmarks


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
    width: Array
    aspect: Array

    @classmethod
    def of(cls, eyes: Iterable[Eye]) -> "EyeSet":
        """These eyes, in their order."""
        eyes = list(eyes)
        return cls(*(np.array([getattr(eye, item.name) for eye in eyes]) for item in fields(cls)))

    @classmethod
    def joined(cls, sets: "list[EyeSet]") -> "EyeSet":
        """One set after another."""
        columns = ([getattr(eyes, item.name) for eyes in sets] for item in fields(cls))
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.tile)

    def __getitem__(self, rows: Array) -> "EyeSet":
        return EyeSet(*(getattr(self, item.name)[rows] for item in fields(self)))

    @property
    def partners(self) -> Array:
        """The row of each eye's other one, or its own if it is alone."""
        return partners_of(self.paired)

    def in_pairs(self) -> "EyeSet":
        """With each lone eye twice."""
        doubled = self[np.repeat(np.arange(len(self)), np.where(self.paired, 1, 2))]
        return replace(doubled, paired=np.full(len(doubled), True))

    def patches(self, spec: PatchSpec) -> list[EyePatch]:
        """Every eye as a network wants it."""
        return [
            EyePatch(reframe(tile, spec, np.eye(2) * spec.zoom(width)), np.eye(3), head)
            for tile, head, width in zip(self.tile, self.head, self.width, strict=True)
        ]


def partners_of(paired: Array) -> Array:
    """From whether each eye is one of a pair, to the row of its partner or else its own."""
    rows = np.arange(len(paired))
    return np.where(rows % 2, rows - paired, rows + paired)


def other_row(row: int) -> int:
    """The row of a paired eye's partner."""
    return row - 1 if row % 2 else row + 1


def eyes_of_face(face: Face, person: str, closed: float, gaze: Array | None = None) -> list[Eye]:
    """Both eyes, cut as the product cuts them. `gaze` is a direction in the optical frame."""
    direction = np.full(3, np.nan) if gaze is None else gaze
    outlines = [face.landmarks[rows] for rows in EYE_OUTLINES]
    crop, head = face.crop, face.head
    zoom = crop.image.shape[1] / (crop.box[2] - crop.box[0])
    scale = crop.projection[0, 0] / crop.projection[2, 2] / zoom * head.size / head.position[2]
    return [
        Eye(
            patch.image,
            person,
            patch.head_angles,
            to_angles(patch.rotation @ direction),
            closed,
            paired=True,
            width=math.dist(outline[0], outline[3]) / scale,
            aspect=aspect_ratio(outline),
        )
        for patch, outline in zip(face.patches(TILE), outlines, strict=True)
    ]


def apparent_width(head_yaw: Array) -> Array:
    """Metres between a left eye's corners, as a camera sees them."""
    return EYE_WIDTH * np.cos(head_yaw - _EYE_SLANT) / np.cos(_EYE_SLANT)


def patch_of_crop(
    crop: Image, centre: tuple[float, float], eye_width: float, side: int, forward: Array
) -> EyePatch:
    """A tile from somebody else's eye crop, given where the eye is and its width in pixels.

    `forward` is the direction of the face, which says how foreshortened that width is.
    """
    rotation = MIRROR if side == RIGHT else np.eye(3)
    head_angles = to_angles(rotation @ forward)
    step = eye_width / float(apparent_width(head_angles[1])) / TILE.scale
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    if step > 1.3:
        grey = cv2.GaussianBlur(grey, (0, 0), 0.4 * step)
    turn = rotation[:2, :2] * step
    matrix = np.column_stack([turn, centre - turn @ TILE.centre])
    return EyePatch(_warp(grey, matrix, TILE), rotation, head_angles)


def framing(spec: PatchSpec, distort: Array | None = None, shift: Array | None = None) -> Array:
    """From a patch's pixels to a tile's, distorted by a 2 x 2 matrix and shifted in metres."""
    turn = (np.eye(2) if distort is None else distort) * (TILE.scale / spec.scale)
    centre = np.array(TILE.centre) + (0 if shift is None else shift * TILE.scale)
    return np.column_stack([turn, centre - turn @ spec.centre])


def reframe(
    tile: Image, spec: PatchSpec, distort: Array | None = None, shift: Array | None = None
) -> Image:
    """A network's patch from a tile."""
    return _warp(tile, framing(spec, distort, shift), spec)


def _warp(image: Image, matrix: Array, spec: PatchSpec) -> Image:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = spec.width, spec.height
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
