"""Turning a photographed face in 3D, which gives exact landmarks for a profile or a bow.

The mesh is continued backward into a rough head, and the photograph is projected on it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import moderngl
import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets.heads import Head
from rtbene_lab.rendering.clutter import piece_of, sceneries
from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.mesh import DLIB_68, EYE_CORNERS
from rtbene_ros.geometry.head import FACE_MIDDLE, FRONTAL, mean_face, roll_of

SIDE, _SCALE = 144, 480.0  # of a picture, in pixels and in pixels per metre
_OUTLINE = np.array([
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
])  # fmt: skip
_MOST_YAW, _MOST_PITCH, _MOST_TURN, _MOST_NOD = np.radians([102, 70, 62, 42])
_VERTEX = """#version 330
in vec3 place; in vec2 source; out vec2 pixel;
void main() { gl_Position = vec4(place, 1); pixel = source; }"""
_FRAGMENT = """#version 330
in vec2 pixel; out vec4 colour;
void main() { colour = vec4(pixel, 1, 1); }"""


def _rings(outline: Array) -> Array:
    """From the face's outline, in the face frame, round the skull and down the neck."""
    across, up = outline[:, 1] / np.abs(outline[:, 1]).max(), outline[:, 2]
    neck = np.clip((-0.04 - up) / 0.06, 0, 1)
    widest = np.column_stack(
        [
            -0.09 + 0.04 * neck,
            across * (0.078 - 0.01 * neck),
            np.where(up > 0, 1.9 * up, up * 1.05),
        ]
    )
    between = (outline + widest) / 2 * (1, 1.02, 1) + np.outer(up.clip(0), (0, 0, 0.2))
    back = widest * (0, 0.65, 0.6) + (-0.175, 0, 0)
    throat = widest + np.array([-0.01, 0, -0.09])
    return np.vstack([between, widest, back + (throat - back) * neck[:, None]])


def _triangles() -> Array:
    count, points = len(_OUTLINE), len(mean_face())
    face = Delaunay(mean_face()[:, 1:]).simplices
    rings = np.vstack([_OUTLINE, points + np.arange(3 * count).reshape(3, count)])
    inner, outer, beside = rings[:-1], rings[1:], np.roll(rings, 1, axis=1)
    strips = np.stack([inner, outer, beside[1:], inner, beside[1:], beside[:-1]], axis=-1)
    return np.vstack([face, strips.reshape(-1, 3)])


class HeadTurner:
    """Needs `moderngl` and EGL. Use it from the thread that made it."""

    def __init__(self) -> None:
        settings: dict[str, Any] = {"backend": "egl"}
        self._gl = gl = moderngl.create_standalone_context(**settings)
        triangles = _triangles()
        self._vertices = gl.buffer(reserve=(int(triangles.max()) + 1) * 20, dynamic=True)
        self._surface = gl.vertex_array(
            gl.program(_VERTEX, _FRAGMENT),
            [(self._vertices, "3f 2f", "place", "source")],
            gl.buffer(triangles.astype(np.uint32)),
        )
        size = SIDE, SIDE
        self._picture = gl.framebuffer(gl.texture(size, 4, dtype="f4"), gl.depth_renderbuffer(size))

    def turned(self, head: Head, rotation: Array, background: Image) -> Head:
        """The head at another rotation, before a picture of `SIDE` x `SIDE` pixels."""
        assert head.shape is not None
        origin = head.shape[EYE_CORNERS.ravel()].mean(axis=0)
        face = (head.shape - origin) @ head.rotation / head.scale
        whole = np.vstack([face, _rings(face[_OUTLINE])])
        sources = (whole @ head.rotation.T * head.scale + origin)[:, :2]
        places = (whole - FACE_MIDDLE) @ rotation.T * _SCALE
        with self._gl:
            self._vertices.write(
                np.c_[places / (SIDE / 2, SIDE / 2, 2 * SIDE), sources].astype("f4")
            )
            self._picture.use()
            self._picture.clear()
            self._gl.enable(moderngl.DEPTH_TEST)
            self._surface.render()
            drawn = self._picture.read(components=4, dtype="f4")
        x, y, shown, _ = cv2.split(np.frombuffer(drawn, np.float32).reshape(SIDE, SIDE, 4))
        skin = cv2.remap(head.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        soft = cv2.blur(shown, (2, 2), anchor=(0, 0)) + cv2.blur(shown, (2, 2), anchor=(1, 1))
        shown = shown * soft / 2
        image = cv2.blendLinear(skin, background, shown, 1 - shown)
        points = places[DLIB_68, :2] + (SIDE - 1) / 2
        return replace(
            head, image=image, points=points, rotation=rotation, scale=_SCALE, shape=None
        )


_turner = cache(HeadTurner)


def turned_further(heads: list[Head], seed: int) -> Iterator[Head]:
    """Each head at a `further_turn`, before clutter."""
    rng, behind = (
        np.random.default_rng([seed, 1]),
        sceneries([it.image for it in heads[::24]], seed),
    )
    for head in heads:
        yield _turner().turned(head, further_turn(head.rotation, rng), piece_of(behind, SIDE, rng))


def further_turn(rotation: Array, rng: np.random.Generator) -> Array:
    """A level rotation further to the same side, so that nothing hidden comes into view."""
    lean = Rotation.from_euler("z", -roll_of(rotation)).as_matrix()
    yaw, pitch, roll = Rotation.from_matrix(lean @ rotation @ FRONTAL.T).as_euler("YXZ")
    room = min(_MOST_TURN, _MOST_YAW - abs(yaw))
    yaw += math.copysign(room * rng.random() ** 0.6, yaw) if rng.random() < 0.8 else 0
    pitch = np.clip(pitch + _MOST_NOD * rng.uniform(-0.9, 1), -_MOST_PITCH, _MOST_PITCH)
    turned = (
        Rotation.from_euler("YXZ", (yaw, pitch, roll + rng.normal(0, 0.1))).as_matrix() @ FRONTAL
    )
    return Rotation.from_euler("z", -roll_of(turned)).as_matrix() @ turned
