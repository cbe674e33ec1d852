"""Rendered eyes blended into a real face, which gives a whole frame with known gaze."""

from dataclasses import replace

import cv2
import numpy as np

from rtbene_lab.datasets.tiles import TILE
from rtbene_lab.rendering import EyeRenderer, other_eye, random_gaze, random_scene
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.patches import LEFT, Aim
from rtbene_ros.results import Face

_REACH = np.array([0.021, 0.012])  # metres from the eye's middle to the seam: across, and up
_FEATHER = 0.3  # share of that over which the two are mixed
_MAX_EYEBALL_GAIN = 1.3
_LIGHT_BLUR = 7.0  # tile pixels over which the real skin's brightness is carried into the render


def look_at_random(face: Face, rng: np.random.Generator) -> Array:
    """A direction in the optical frame that this face's eyes can reach."""
    rotation = Aim.at(face.head.position.tolist(), face.head, LEFT).rotation
    return random_gaze(rng, rotation @ face.head.forward) @ rotation


def implant_eyes(
    image: Image,
    camera: Camera,
    face: Face,
    gaze: Array,
    renderer: EyeRenderer,
    rng: np.random.Generator,
    closure: float = 0.0,
) -> tuple[Image, list[tuple[Image, Array]]]:
    """The image with both eyes replaced by ones that look along `gaze`.

    Also each eye's mask, with the matrix from its pixels to the image's.
    """
    # Light skin, since brightening a dark render to match would bleach its iris.
    left = max((random_scene(rng) for _ in range(5)), key=lambda it: it.appearance.skin_colour[1])
    left = replace(left, closure=closure, spectacles=None)
    blended, masks = image.astype(np.float32), []
    for aim, scene in zip(face.aims, (left, other_eye(left, rng)), strict=True):
        rotation, to_rays = aim.rotation, aim.to_rays(TILE)
        posed = replace(scene, gaze=rotation @ gaze, head=rotation @ face.head.forward)
        eye, to_image = renderer.render(posed), camera.matrix @ to_rays
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        real = cv2.warpPerspective(image, to_image, (TILE.width, TILE.height), flags=flags)

        share = _share(posed.head, eye.mask)
        skin = 4 * share * (1 - share) + 1e-4  # the seam
        gain = _smooth(skin * (real + 4.0)) / _smooth(skin * (eye.image + 4.0))
        lit = eye.image * np.where(eye.mask[..., None], np.minimum(gain, _MAX_EYEBALL_GAIN), gain)
        layer: Array = np.dstack([lit * share, share]).astype(np.float32)
        layer = cv2.warpPerspective(layer, to_image, image.shape[1::-1])
        blended = layer[..., :3] + blended * (1 - layer[..., 3:])
        masks.append((eye.mask, to_image))
    return cv2.convertScaleAbs(blended), masks


def _share(forward: Array, mask: Image) -> Array:
    """How much of each tile pixel is the render's: the lids, and all of the opening."""
    reach = _REACH * TILE.scale * (np.sqrt(1 - 0.6 * forward[0] ** 2), 1)
    offsets = (np.indices(mask.shape[::-1]).T - TILE.centre) / reach
    lids = np.clip((1 - np.linalg.norm(offsets, axis=2)) / _FEATHER + 0.4, 0, 1)
    opening = cv2.blur(cv2.dilate((mask > 0).astype(np.float32), np.ones((9, 9))), (5, 5))
    return np.maximum(lids, opening)[..., None]


def _smooth(values: Array) -> Array:
    return cv2.GaussianBlur(values, (0, 0), _LIGHT_BLUR)
