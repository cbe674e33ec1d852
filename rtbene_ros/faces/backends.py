"""The networks that can find a face's points. Each reads square, level views of one image.

Those that find fewer points than the mesh has fill in the rest from the mean face.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.appearance import SHRINK
from rtbene_ros.faces.face_alignment import load_fan
from rtbene_ros.faces.localiser import EYE_SPAN, EyeLocaliser
from rtbene_ros.faces.mesh import DLIB_68
from rtbene_ros.geometry.directions import aimed_at
from rtbene_ros.geometry.head import FRONTAL, fit_weak_perspective, mean_face
from rtbene_ros.runtime.downloads import FACE_MESH, fetch
from rtbene_ros.runtime.network import LiteRtNetwork, load
from rtbene_ros.settings import RuntimeSettings

SIDE = 192  # of a view, in pixels
MARGIN = 1.5  # a view is this much larger than the face

_CORNER_AND_MIDDLE, _CACHE_LINE = np.array([[0, 0, 1], [SIDE / 2, SIDE / 2, 1]]), 64
_EYES = np.array([95.5, 71.0]), 70.0  # where a view has the eyes, and their outer corners' distance
# A confidence becomes a presence on the mesh's scale: zero at the limit, and 20 when it is sure.
_FAN_LOST, _FAN_SURE, _LOCALISER_LOST, _LOCALISER_SURE = 0.35, 0.8, 0.5, 0.95
_STEADY = np.r_[0:3, 14:48]  # landmarks that the jaw does not move
_FAN_MISFIT = 0.08  # of the face's size: the most by which its points may miss the mean face's


@dataclass(frozen=True)
class Reading:
    """What a network finds in one view."""

    points: Array  # 468 x 3 in the view's pixels, whose centres are at halves
    presence: float  # logit that a face is there
    thumbnail: Image  # BGR


# Takes the matrices from each view's pixels to the image's, and the image.
Backend = Callable[[Sequence[Array], Image], list[Reading]]


def load_backend(name: str, runtime: RuntimeSettings) -> Backend:
    """By a name that the setting `landmarks` allows."""
    if name == "fan":
        return partial(_on_host, partial(_by_fan, load_fan(runtime)))
    if name == "eye-localiser":
        return partial(_on_host, partial(_by_localiser, EyeLocaliser(runtime)))
    path = fetch(FACE_MESH, runtime.model_folder)
    return load(
        runtime,
        lambda: partial(_on_host, partial(_by_mesh, LiteRtNetwork(path, runtime.threads))),
        partial(_in_torch, path, runtime.threads),
        _sample,
        _numbers,
    )


def _sample(count: int) -> tuple[list[Array], Image]:
    """Views of a blotchy picture, each from another place."""
    blotches = np.random.default_rng(0).integers(256, size=(45, 80, 3), dtype=np.uint8)
    matrices = [np.array([[1.2, 0.1, 9 * at], [-0.1, 1.2, 50], [0, 0, 1]]) for at in range(count)]
    return matrices, cv2.resize(blotches, (1280, 720))


def _numbers(readings: list[Reading]) -> list[Array]:
    return [
        np.array([reading.points for reading in readings]),
        np.array([reading.presence for reading in readings]),
        np.array([reading.thumbnail for reading in readings], float),
    ]


def _on_host(
    read: Callable[[Image], tuple[Array, float]], matrices: Sequence[Array], image: Image
) -> list[Reading]:
    readings, flags = [], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for matrix in matrices:
        _fetch_into_cache(image, matrix)
        view = cv2.warpPerspective(image, matrix, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE)
        half = cv2.resize(view, (SIDE // 2,) * 2, interpolation=cv2.INTER_AREA)  # twice is faster
        small = cv2.resize(half, (SIDE // SHRINK,) * 2, interpolation=cv2.INTER_AREA)
        readings.append(Reading(*read(cv2.cvtColor(view, cv2.COLOR_BGR2RGB)), small))
    return readings


def _fetch_into_cache(image: Image, matrix: Array) -> None:
    """Read row by row, memory comes three times as fast as when a warp jumps about in it."""
    (x0, y0, w0), (x, y, w) = (_CORNER_AND_MIDDLE @ matrix.T).tolist()
    if w0 > 0 and (reach := math.hypot(x / w - x0 / w0, y / w - y0 / w0) * 0.75) < 3 * SIDE:
        left, right = max(int(x / w - reach), 0), max(int(x / w + reach), 0)
        top, bottom = max(int(y / w - reach), 0), max(int(y / w + reach), 0)
        image.reshape(len(image), -1)[top:bottom, 3 * left : 3 * right : _CACHE_LINE].max(initial=0)


def _in_torch(path: Path, threads: int, device: str) -> Backend:
    """One upload of the image, all views cut on the device, and one batch."""
    from rtbene_ros.runtime.torch_engine import TorchNetwork
    from rtbene_ros.runtime.views import DeviceViews

    network, views = TorchNetwork(path, device, threads), DeviceViews(SIDE, SHRINK, device)

    def read(matrices: Sequence[Array], image: Image) -> list[Reading]:
        batch, thumbnails = views(matrices, image)
        rows = zip(*network(batch), thumbnails, strict=True)
        return [
            Reading(points.reshape(-1, 3), logit.item(), small) for points, logit, small in rows
        ]

    return read


def _by_mesh(network: LiteRtNetwork, rgb: Image) -> tuple[Array, float]:
    points, presence = network.run_scaled(rgb, 1 / 255)
    return points.reshape(-1, 3), presence.item()


def _by_fan(fan: Callable[[Image], tuple[Array, Array]], rgb: Image) -> tuple[Array, float]:
    """FAN always answers. A lost face has weak peaks, or a shape that is no face's."""
    points, peaks = fan(rgb)
    scale, rotation, shift = fit_weak_perspective(mean_face()[DLIB_68[_STEADY]], points[_STEADY])
    posed = scale * mean_face() @ rotation.T + shift
    misfit = np.linalg.norm(posed[DLIB_68[17:], :2] - points[17:], axis=1).mean() * MARGIN / SIDE
    posed[DLIB_68, :2] = points
    sure = (peaks[17:].mean() - _FAN_LOST) / (_FAN_SURE - _FAN_LOST)
    return posed + 0.5, float(20 * sure) if misfit < _FAN_MISFIT else -1.0


def _by_localiser(localiser: EyeLocaliser, rgb: Image) -> tuple[Array, float]:
    eyes = localiser.look(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), _EYES[0], _EYES[1] / EYE_SPAN)
    x, y = np.clip(eyes.forward, -0.9, 0.9).tolist()
    back = np.array([-x, -y, math.sqrt(max(1 - x * x - y * y, 0.1))])
    turned = mean_face() @ (aimed_at(back, (1.0, 0.0, 0.0)).T @ FRONTAL).T
    # What is left is a turn and a zoom in the picture, which the four corners give.
    flat, corners = turned[:, :2] @ (1, 1j), DLIB_68[36:48:3]
    zoom, shift = np.polyfit(flat[corners], eyes.points[::3] @ (1, 1j), 1)
    flat = zoom * flat + shift
    posed = np.column_stack([flat.real, flat.imag, turned[:, 2] * abs(zoom)])
    posed[DLIB_68[36:48], :2] = eyes.points
    return posed + 0.5, 20 * (eyes.chance - _LOCALISER_LOST) / (_LOCALISER_SURE - _LOCALISER_LOST)
