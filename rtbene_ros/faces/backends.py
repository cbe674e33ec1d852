"""The networks that can measure a face. Each reads square, level views, and answers as ours does.

The borrowed ones give the mesh's points, or fill in those that they lack from the mean face.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.special import logit

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces import head_outputs as outputs
from rtbene_ros.faces.face_alignment import load_fan
from rtbene_ros.faces.fit import SURE
from rtbene_ros.faces.localiser import EYE_SPAN, EyeLocaliser
from rtbene_ros.faces.mesh import DLIB_68
from rtbene_ros.geometry.directions import aimed_at, to_quaternion
from rtbene_ros.geometry.head import (
    FACE_SIZE,
    FRONTAL,
    RIGID_POINTS,
    fit_similarity,
    fit_weak_perspective,
    head_template,
    mean_face,
)
from rtbene_ros.geometry.patches import standardised
from rtbene_ros.runtime.downloads import FACE_MESH, fetch
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.runtime.network import Network, load_network
from rtbene_ros.runtime.terms import OPEN, admit
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

_SIDE, _MARGIN = 192, 1.5  # of a borrowed network's view, in pixels and in face sizes
_EYES = np.array([95.5, 71.0]), 70.0  # where a view has the eyes, and their outer corners' distance
# A confidence is put on the mesh's scale: zero at the limit, and `_PLAIN` for a whole, clear face.
_PLAIN, _MESH_SURE = 20.0, 8.0
_FAN_LOST, _FAN_SURE, _LOCALISER_LOST, _LOCALISER_SURE = 0.35, 0.8, 0.5, 0.95
_STEADY = np.r_[0:3, 14:48]  # landmarks that the jaw does not move
_FAN_MISFIT = 0.08  # of the face's size: the most by which its points may miss the mean face's

_Shape = tuple[Array, float]  # 468 x 3 in a view's pixels, and a confidence


@dataclass(frozen=True)
class Backend:
    """A network, and the views that it wants."""

    side: int  # pixels
    span: float  # metres of an average head
    read: Callable[[Sequence[Image]], Array]  # for each BGR view, the columns of `head_outputs`


def load_backend(settings: LandmarkSettings, runtime: RuntimeSettings) -> Backend:
    """The one that the setting `landmarks` names."""
    if settings.landmarks == "head-net":
        ((patch, network),) = EyeModel("head", settings.head_model, runtime, ensemble=False).members
        span = patch.width / patch.scale
        return Backend(patch.width, span, lambda views: network(standardised(views))[0])
    shapes: Callable[[Sequence[Image]], Iterable[_Shape]]
    if settings.landmarks == "fan":
        shapes = partial(map, partial(_by_fan, load_fan(runtime)))
    elif settings.landmarks == "eye-localiser":
        shapes = partial(map, partial(_by_localiser, EyeLocaliser(runtime)))
    else:
        admit("MediaPipe's face mesh", OPEN, runtime)
        shapes = partial(_by_mesh, load_network(fetch(FACE_MESH, runtime.model_folder), runtime))

    def read(views: Sequence[Image]) -> Array:
        return np.array([_as_answer(*shape) for shape in shapes(views)])

    return Backend(_SIDE, _MARGIN * FACE_SIZE, read)


def _as_answer(points: Array, confidence: float) -> Array:
    """What such a network cannot tell is NaN."""
    answer = np.full(outputs.COLUMNS, np.nan)
    scale, rotation, _ = fit_similarity(head_template(), points[RIGID_POINTS])
    answer[outputs.POINTS] = (points[DLIB_68, :2].ravel() - (_SIDE - 1) / 2) / _SIDE
    answer[outputs.TURN] = to_quaternion(rotation @ FRONTAL.T)
    answer[outputs.LOG_ZOOM] = math.log(max(scale * _MARGIN * FACE_SIZE / _SIDE, 1e-3))
    clear = min(max(confidence / _PLAIN + 0.1, 0.01), 0.99)
    answer[outputs.LOGITS][:2] = confidence * SURE / _MESH_SURE, logit(clear)
    return answer


def _by_mesh(network: Network, views: Sequence[Image]) -> Iterable[_Shape]:
    rgb = np.array([cv2.cvtColor(view, cv2.COLOR_BGR2RGB) for view in views], np.float32)
    points, presences = network(rgb / 255)
    shapes = points.reshape(len(views), -1, 3) - 0.5  # its pixels' centres are at halves
    return zip(shapes, presences.ravel().tolist(), strict=True)


def _by_fan(fan: Callable[[Image], tuple[Array, Array]], view: Image) -> _Shape:
    """FAN always answers. A lost face has weak peaks, or a shape that is no face's."""
    points, peaks = fan(cv2.cvtColor(view, cv2.COLOR_BGR2RGB))
    scale, rotation, shift = fit_weak_perspective(mean_face()[DLIB_68[_STEADY]], points[_STEADY])
    posed = scale * mean_face() @ rotation.T + shift
    misfit = np.linalg.norm(posed[DLIB_68[17:], :2] - points[17:], axis=1).mean() * _MARGIN / _SIDE
    posed[DLIB_68, :2] = points
    sure = (peaks[17:].mean() - _FAN_LOST) / (_FAN_SURE - _FAN_LOST)
    return posed, float(_PLAIN * sure) if misfit < _FAN_MISFIT else -1.0


def _by_localiser(localiser: EyeLocaliser, view: Image) -> _Shape:
    eyes = localiser.look(cv2.cvtColor(view, cv2.COLOR_BGR2GRAY), _EYES[0], _EYES[1] / EYE_SPAN)
    x, y = np.clip(eyes.forward, -0.9, 0.9).tolist()
    back = np.array([-x, -y, math.sqrt(max(1 - x * x - y * y, 0.1))])
    turned = mean_face() @ (aimed_at(back, (1.0, 0.0, 0.0)).T @ FRONTAL).T
    # What is left is a turn and a zoom in the picture, which the four corners give.
    flat, corners = turned[:, :2] @ (1, 1j), DLIB_68[36:48:3]
    zoom, shift = np.polyfit(flat[corners], eyes.points[::3] @ (1, 1j), 1)
    flat = zoom * flat + shift
    posed = np.column_stack([flat.real, flat.imag, turned[:, 2] * abs(zoom)])
    posed[DLIB_68[36:48], :2] = eyes.points
    return posed, _PLAIN * (eyes.chance - _LOCALISER_LOST) / (_LOCALISER_SURE - _LOCALISER_LOST)
