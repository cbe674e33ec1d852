"""Eye patches, normalised for head pose and distance (Zhang, Sugano and Bulling, 2018).

A virtual camera is aimed at the eye, rolled with the head and zoomed to a fixed scale, in the
metres of an average head. Right eyes are mirrored, so that a network only ever sees left eyes.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import aimed_axes, angles_of, pixels_to_rays
from rtbene_ros.geometry.head import HeadPose

SIDES = LEFT, RIGHT = 0, 1
MIRROR = np.diag([-1.0, 1, 1])
EYE_WIDTH = 0.028  # metres between the eye corners of the head template
CROP_MARGIN = 0.037  # metres round each eye: holds a 60 x 40 mm patch at any roll
CROP_MAX_SCALE = 1600.0  # pixels per metre; more detail than this is averaged away
# Head yaw in an eye's own patch is negative as that eye turns away.
_HIDDEN_YAW, _SEEN_YAW = math.radians(-55), math.radians(-30)
_NOISE_FLOOR = 3.0  # grey levels; keeps the noise of a flat patch from being stretched


@dataclass(frozen=True)
class PatchSpec:
    """The grey patch that a network wants. The papers' own kinds are in `paper_patches`."""

    width: int  # pixels
    height: int
    scale: float  # pixels per metre at the eye

    @property
    def centre(self) -> tuple[float, float]:
        """The x and y at which the eye lies."""
        return (self.width - 1) / 2, (self.height - 1) / 2

    def to_crop(self, crop: "EyeCrop", aim: "Aim", side: int, outline: Array) -> Array:
        """3 x 3, from this patch's pixels to the crop's. `outline` is the eye's six landmarks."""
        return crop.projection @ aim.to_rays(self)

    def zoom(self, eye_width: float) -> float:
        """How much more than `scale` says it takes in, of an eye that looks so many metres wide."""
        return 1.0

    def channels(self, patches: Array, partners: Array) -> Array:
        """From N x H x W patches to the network's N x H x W x C."""
        return patches[..., None]


@dataclass(frozen=True)
class EyeCrop:
    """A small picture of both eyes, with the geometry needed to cut patches from it."""

    image: Image
    box: Array  # the part of the frame that it shows: left, top, right, bottom in pixels
    projection: Array  # 3 x 3, from points in the optical frame to this picture's pixels
    eyes: Array  # 2 x 3: midway between the corners of the left eye, and of the right

    @cached_property
    def grey(self) -> Image:
        """The picture, H x W."""
        return cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY)

    @property
    def to_image(self) -> Array:
        """3 x 3, from this picture's pixels to the frame's."""
        left, top, right, bottom = self.box.tolist()
        x, y = (right - left) / self.image.shape[1], (bottom - top) / self.image.shape[0]
        return np.array([[x, 0, left + (x - 1) / 2], [0, y, top + (y - 1) / 2], [0, 0, 1]])

    def shown(self) -> list[bool]:
        """Whether the left eye lies inside the frame, and the right."""
        (height, width, _), seen = self.image.shape, (self.eyes @ self.projection.T).tolist()
        return [0 <= x / z < width and 0 <= y / z < height for x, y, z in seen]


@dataclass(frozen=True)
class EyePatch:
    """One eye as a network sees it, and the way back from its frame."""

    image: Image  # grey
    rotation: Array  # takes directions from the optical frame to the patch's, mirror included
    head_angles: Array  # pitch and yaw of the head in the patch's frame
    to_crop: Array = field(default_factory=lambda: np.eye(3))  # from its pixels to the eye crop's

    @property
    def in_view(self) -> float:
        """From 1 for an eye that faces the camera to 0 for one behind the nose."""
        facing = (float(self.head_angles[1]) - _HIDDEN_YAW) / (_SEEN_YAW - _HIDDEN_YAW)
        return min(max(facing, 0.0), 1.0)


def crop_eyes(image: Image, camera: Camera, head: HeadPose, eye_pixels: Array) -> EyeCrop:
    """Cut the region round the two eyes (2 x 2 pixels, left first) out of a frame."""
    rays, distance = camera.rays(eye_pixels), float(head.position[2])
    # Metres by which the right eye is nearer than the head, and the left one further.
    nearer = float(head.left[2]) * math.dist(*rays.tolist()) * distance / 2
    eyes = rays * [[distance + nearer], [distance - nearer]]
    scale = camera.fx * head.size / distance

    columns, rows = eye_pixels.T.tolist()
    left, right = _span(columns, CROP_MARGIN * scale, image.shape[1])
    top, bottom = _span(rows, CROP_MARGIN * scale, image.shape[0])
    region = image[top:bottom, left:right]
    if scale > CROP_MAX_SCALE:
        height, width = (math.ceil(side * CROP_MAX_SCALE / scale) for side in region.shape[:2])
        region = _shrink(region, width, height)

    x, y = region.shape[1] / (right - left), region.shape[0] / (bottom - top)
    to_crop = np.array([[x, 0, (0.5 - left) * x - 0.5], [0, y, (0.5 - top) * y - 0.5], [0, 0, 1]])
    _, pinhole = camera.around((eye_pixels[0] + eye_pixels[1]) / 2, CROP_MARGIN / 2 * scale)
    box = np.array([left, top, right, bottom])
    return EyeCrop(np.ascontiguousarray(region), box, to_crop @ pinhole, eyes)


def _span(places: list[float], margin: float, length: int) -> tuple[int, int]:
    """At least one pixel of `length`, round the places."""
    low = min(max(int(min(places) - margin), 0), length - 1)
    return low, min(max(int(max(places) + margin), low + 1), length)


def _shrink(image: Image, width: int, height: int) -> Image:
    """Bilinear steps of at most two are free of aliasing, and much faster than INTER_AREA."""
    if image.shape[1] > 2 * width:
        image = _shrink(image, 2 * width, 2 * height)
    return cv2.resize(image, (width, height))


@dataclass(frozen=True)
class Aim:
    """The virtual camera that looks at one eye."""

    rotation: Array  # as in `EyePatch`
    head_angles: Array
    unit_step: float  # radians that a metre of an average head spans

    @classmethod
    def at(cls, eye: list[float], head: HeadPose, side: int) -> "Aim":
        """`eye` is its place, in metres in the optical frame."""
        forward, left, _ = head.rotation.T.tolist()
        axes = aimed_axes(eye, left)
        if side == RIGHT:
            axes[0] = [-value for value in axes[0]]
        x, y, z = (sum(map(operator.mul, axis, forward)) for axis in axes)
        return cls(np.array(axes), np.array(angles_of(x, y, z)), head.size / math.hypot(*eye))

    def to_rays(self, spec: PatchSpec) -> Array:
        """The matrix from a patch's pixels to rays in the optical frame."""
        return pixels_to_rays(self.rotation, self.unit_step / spec.scale, spec.centre)


def cut_patch(crop: EyeCrop, aim: Aim, side: int, spec: PatchSpec, outline: Array) -> EyePatch:
    """One eye as a network wants it. `outline` is its 6 x 2 landmarks, in the frame's pixels."""
    to_crop = spec.to_crop(crop, aim, side, outline)
    size, flags = (spec.width, spec.height), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpPerspective(crop.grey, to_crop, size, None, flags, cv2.BORDER_REPLICATE)
    return EyePatch(patch, aim.rotation, aim.head_angles, to_crop)


@cache
def pixel_places(height: int, width: int) -> Array:
    """The x and y of each pixel, row by row."""
    return np.indices((height, width), np.float32)[::-1].reshape(2, -1).T.copy()


def aspect_ratio(outline: Array) -> float:
    """An eye's height over its width, from its six landmarks (Soukupova and Cech, 2016)."""
    p1, p2, p3, p4, p5, p6 = outline.tolist()
    return (math.dist(p2, p6) + math.dist(p3, p5)) / (2 * math.dist(p1, p4) or math.inf)


def network_input(patches: Array | list[Image], spec: PatchSpec, partners: Array) -> Array:
    """N grey patches as N x H x W x C values, free of brightness and contrast.

    `partners` has the row of each face's other eye, or an eye's own if it is alone.
    """
    return spec.channels(standardised(patches), partners)


def standardised(images: Array | Sequence[Image]) -> Array:
    """N images of one shape as float32, each with a mean of 0 and a deviation of nearly 1."""
    values = np.empty((len(images), *images[0].shape), np.float32)
    for image, result in zip(images, values, strict=True):
        flat = image.reshape(len(image), -1)  # the colours count together
        mean, deviation = cv2.meanStdDev(flat)
        gain = 1 / (deviation.item() + _NOISE_FLOOR)
        cv2.addWeighted(
            flat, gain, flat, 0, -mean.item() * gain, result.reshape(flat.shape), cv2.CV_32F
        )
    return values
