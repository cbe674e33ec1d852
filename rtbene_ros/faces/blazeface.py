"""MediaPipe's full-range BlazeFace, on views of an image."""

import math
from collections.abc import Iterable
from functools import lru_cache, partial

import cv2
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from scipy.special import expit, logit

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.sampling import cut_view
from rtbene_ros.faces.views import View
from rtbene_ros.geometry.boxes import overlap
from rtbene_ros.results import Detection
from rtbene_ros.runtime.downloads import FACE_DETECTOR, fetch
from rtbene_ros.runtime.network import Network, load_network
from rtbene_ros.runtime.terms import OPEN, admit
from rtbene_ros.settings import RuntimeSettings

_SIDE = 192  # of the input in its file, in pixels
_CELL = 4  # pixels from one anchor to the next
_KEPT_SIZES = 6  # each takes some megabytes
_SAME_FACE = 0.3  # overlap above which two boxes are merged
# A view is as it was if no cell of its thumbnail has changed by this share of its contrast,
# or by this many grey levels: a dark newcomer must show beside a bright window.
_UNCHANGED, _UNCHANGED_LEVELS = 0.3, 14
_LONGEST_UNCHANGED = 8  # searches


class BlazeFace:
    """A view that has not changed gets its last answer, so that an empty room costs little."""

    def __init__(self, runtime: RuntimeSettings) -> None:
        admit("MediaPipe's face detector", OPEN, runtime)
        content = fetch(FACE_DETECTOR, runtime.model_folder).read_bytes()
        self._networks = lru_cache(_KEPT_SIZES)(partial(_load, content, runtime))
        self.forget()

    def forget(self) -> None:
        """Drop the kept answers, so that every view is searched anew."""
        self._answers: dict[View, tuple[Image, list[Array], int]] = {}

    def search(
        self, image: Image, view: View, ignored: Iterable[Array] = (), *, min_score: float
    ) -> Array:
        """Rows of score, box, right eye and left eye, in the image's pixels.

        A change inside one of the `ignored` boxes is no reason to search an upright view again.
        """
        turn, corner = view.to_image()
        thumbnail = _thumbnail(image, view)
        before, answer, repeats = self._answers.get(view, (None, [], _LONGEST_UNCHANGED))
        watched = np.ones(thumbnail.shape[:2], np.uint8)
        for box in ignored:
            cells = (box - np.tile(corner, 2)) / (view.step * _CELL)
            left, top, right, bottom = np.maximum(cells.round(), 0).astype(int).tolist()
            watched[top:bottom, left:right] = 0
        if (
            before is not None
            and repeats < _LONGEST_UNCHANGED
            and _alike(before, thumbnail, watched)
        ):
            self._answers[view] = before, answer, repeats + 1
        else:
            answer = self._run(cut_view(image, _warp(view, 1), view.size, cv2.BORDER_CONSTANT))
            self._answers[view] = thumbnail, answer, 0

        logits = answer[1].ravel()
        found = np.flatnonzero(logits >= logit(min_score))
        anchors = (np.column_stack(np.divmod(found, view.size[0] // _CELL)[::-1]) + 0.5) * _CELL
        offsets = answer[0][0, found]
        middle, half = offsets[:, :2], offsets[:, 2:4] / 2
        points = np.stack([middle - half, middle + half, offsets[:, 4:6], offsets[:, 6:8]], axis=1)
        points = (points + anchors[:, None]) @ turn.T + corner
        points[:, :2].sort(axis=1)
        return np.column_stack([expit(logits[found]), points.reshape(-1, 8)])

    def _run(self, bgr: Image) -> list[Array]:
        rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        values = cv2.addWeighted(rgb, 1 / 127.5, rgb, 0, -1, dtype=cv2.CV_32F)
        return self._networks(*bgr.shape[:2])(values[None])


def _load(content: bytes, runtime: RuntimeSettings, height: int, width: int) -> Network:
    """The file is made for a square, but convolutions take any size: its shapes are rewritten."""
    edited = bytearray(content)
    model = schema.Model.GetRootAs(edited)
    graph = model.Subgraphs(0)
    codes = schema.BuiltinOperator

    def scale(sizes: Array) -> None:
        sizes[:] = sizes * (height, width) // _SIDE

    scale(graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()[1:3])
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex()).DeprecatedBuiltinCode()
        if code in (codes.DEQUANTIZE, codes.DENSIFY):
            continue
        shape = graph.Tensors(operator.Outputs(0)).ShapeAsNumpy()
        if code == codes.RESHAPE:
            shape[1] = height * width // _CELL**2
        else:
            scale(shape[1:3])
        if code in (codes.RESHAPE, codes.RESIZE_BILINEAR):
            stated = model.Buffers(graph.Tensors(operator.Inputs(1)).Buffer()).DataAsNumpy()
            stated.view(np.int32)[:] = shape if code == codes.RESHAPE else shape[1:3]
    return load_network(bytes(edited), runtime)


def _warp(view: View, shrink: float) -> Array:
    """From the pixels of a view that is so many times smaller to the image's."""
    turn, corner = view.to_image()
    shift = corner + turn.sum(axis=1) * shrink / 2 - 0.5
    return np.vstack([np.column_stack([turn * shrink, shift]), (0, 0, 1)])


def _thumbnail(image: Image, view: View) -> Image:
    """Each cell is the mean of four pixels."""
    width, height = view.size
    flags, size = (
        cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
        (2 * width // _CELL, 2 * height // _CELL),
    )
    pixels = cv2.warpAffine(image, _warp(view, _CELL / 2)[:2], size, flags=flags)
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _alike(before: Image, now: Image, watched: Image) -> bool:
    limit = min(_UNCHANGED * float(cv2.meanStdDev(now)[1].max()), _UNCHANGED_LEVELS)
    return cv2.norm(before, now, cv2.NORM_INF, watched) <= limit


def merge(rows: Array) -> list[Detection]:
    """Average overlapping rows by score, the best first."""
    detections = []
    rows = rows[np.argsort(-rows[:, 0])]
    while len(rows):
        same = overlap(rows[0, 1:5], rows[:, 1:5]) > _SAME_FACE
        same[0] = True
        mean = rows[same, 0] @ rows[same, 1:] / rows[same, 0].sum()
        across, down = mean[6:8] - mean[4:6]
        detections.append(Detection(mean[:4], math.atan2(down, across), float(rows[0, 0])))
        rows = rows[~same]
    return detections
