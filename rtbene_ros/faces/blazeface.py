"""MediaPipe's full-range BlazeFace, on square views of an image."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.boxes import overlap
from rtbene_ros.results import Detection
from rtbene_ros.runtime.downloads import FACE_DETECTOR, fetch
from rtbene_ros.runtime.network import load_network
from rtbene_ros.settings import RuntimeSettings

_SIDE = 192  # of the network's input, in pixels
_CELLS = 48  # anchors along each side
_REACH = 15.0  # a square view shows faces down to its side divided by this
_SAME_FACE = 0.3  # overlap above which two boxes are merged
_ANCHORS = (np.mgrid[:_CELLS, :_CELLS][::-1].reshape(2, -1).T + 0.5) * (_SIDE / _CELLS)
_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], quarters) for quarters in range(4)]
# A view is as it was if no cell of its thumbnail has changed by this share of its contrast,
# or by this many grey levels: a dark newcomer must show beside a bright window.
_THUMBNAIL, _UNCHANGED, _UNCHANGED_LEVELS = 48, 0.3, 14
_LONGEST_UNCHANGED = 8  # searches


@dataclass(frozen=True)
class View:
    """A square of the image, in pixels. It may reach beyond the edges."""

    left: float
    top: float
    side: float
    quarters: int = 0  # turns

    def widened(self, factor: float) -> "View":
        """A larger one about the same middle."""
        margin = self.side * (factor - 1) / 2
        return View(self.left - margin, self.top - margin, self.side * factor, self.quarters)


class BlazeFace:
    """A view that has not changed gets its last answer, so that an empty room costs little."""

    def __init__(self, runtime: RuntimeSettings) -> None:
        self._network = load_network(fetch(FACE_DETECTOR, runtime.model_folder), runtime)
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
        turn = _TURNS[view.quarters] * view.side / _SIDE
        corner = np.array([view.left, view.top]) + view.side / 2 - turn.sum(axis=1) * _SIDE / 2
        thumbnail = _sampled(
            image, turn * _SIDE / _THUMBNAIL, corner, _THUMBNAIL, cv2.INTER_NEAREST
        )
        before, answer, repeats = self._answers.get(view, (None, [], _LONGEST_UNCHANGED))
        watched = np.ones(thumbnail.shape[:2], np.uint8)
        for box in ignored:
            cells = (box - (view.left, view.top) * 2) * _THUMBNAIL / view.side
            left, top, right, bottom = np.maximum(cells.round(), 0).astype(int).tolist()
            watched[top:bottom, left:right] = 0
        if (
            before is not None
            and repeats < _LONGEST_UNCHANGED
            and _alike(before, thumbnail, watched)
        ):
            self._answers[view] = before, answer, repeats + 1
        else:
            rgb = cv2.cvtColor(_sampled(image, turn, corner, _SIDE), cv2.COLOR_BGR2RGB)
            answer = self._network(rgb[None].astype(np.float32) / 127.5 - 1)
            self._answers[view] = thumbnail, answer, 0

        scores = expit(answer[1].ravel())
        found = scores >= min_score
        offsets, anchors = answer[0][0, found], _ANCHORS[found]
        middle, half = offsets[:, :2], offsets[:, 2:4] / 2
        points = np.stack([middle - half, middle + half, offsets[:, 4:6], offsets[:, 6:8]], axis=1)
        points = (points + anchors[:, None]) @ turn.T + corner
        points[:, :2].sort(axis=1)
        return np.column_stack([scores[found], points.reshape(-1, 8)])


def _sampled(
    image: Image, turn: Array, corner: Array, side: int, method: int = cv2.INTER_LINEAR
) -> Image:
    """At twice the size and averaged, against aliasing."""
    warp = np.column_stack([turn / 2, corner + turn.sum(axis=1) / 4 - 0.5])
    flags = method | cv2.WARP_INVERSE_MAP
    square = cv2.warpAffine(image, warp, (2 * side, 2 * side), flags=flags)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


def _alike(before: Image, now: Image, watched: Image) -> bool:
    limit = min(_UNCHANGED * float(cv2.meanStdDev(now)[1].max()), _UNCHANGED_LEVELS)
    return cv2.norm(before, now, cv2.NORM_INF, watched) <= limit


def plan_views(width: int, height: int, min_face_width: int) -> list[View]:
    """The whole image, then ever smaller overlapping tiles until the narrowest face shows."""
    side = float(max(width, height))
    views = [View((width - side) / 2, (height - side) / 2, side)]
    finest = min_face_width * _REACH
    while side > finest:
        shared = side / _REACH  # holds any face too small for the views so far
        side = max(side / 3, finest)
        lefts, tops = (_tile_starts(length, side, shared) for length in (width, height))
        views += [View(left, top, side) for top in tops for left in lefts]
    return views


def _tile_starts(length: int, side: float, shared: float) -> list[float]:
    if length <= side:
        return [(length - side) / 2]
    return np.linspace(0, length - side, math.ceil((length - shared) / (side - shared))).tolist()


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
