"""Face detection with BlazeFace (full range): a few searches a second propose new faces."""

import math

import cv2
import numpy as np
from scipy.special import expit

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.boxes import overlap
from rtbene_ros.results import Detection
from rtbene_ros.runtime.downloads import FACE_DETECTOR, fetch
from rtbene_ros.runtime.network import load_network
from rtbene_ros.settings import DetectorSettings, RuntimeSettings

_SIDE = 192  # of the network's input, in pixels
_CELLS = 48  # anchors along each side
_REACH = 15.0  # a square view shows faces down to its side divided by this
_STEP_BACK = 2.0  # a face that fills the frame shows only in a view this much larger
_TILE_TURNS = 3  # searches after which every tile has been seen
_LONG_GAP = 0.9  # seconds between searches, after which all tiles are searched at once
_PLAIN_SCORE = 0.75  # a face on its side or its head seldom scores this
_TURNED_SCORE = 0.6  # asked of a turned view, where most finds are false
_SAME_FACE = 0.3  # overlap above which two boxes are merged
_ANCHORS = (np.mgrid[:_CELLS, :_CELLS][::-1].reshape(2, -1).T + 0.5) * (_SIDE / _CELLS)

View = tuple[float, float, float]  # a square of the image: left, top, side


class FaceDetector:
    def __init__(self, settings: DetectorSettings, runtime: RuntimeSettings) -> None:
        self.settings = settings
        self._network = load_network(fetch(FACE_DETECTOR, runtime.model_folder), runtime)
        self.reset()

    def reset(self) -> None:
        self._searched_at = -math.inf
        self._turn = 0
        self._tried = self._helpful = 0  # quarter turns of the view

    def take_turn(self, time: float) -> bool:
        """Whether a search is due at this image time. If so, the next is counted from it."""
        if 0 < time - self._searched_at < 1 / self.settings.detection_rate - 1e-3:
            return False
        in_a_video = 0 < time - self._searched_at < _LONG_GAP
        self._searched_at, self._turn = time, self._turn + 1 if in_a_video else 0
        return True

    def process(self, image: Image, time: float) -> list[Detection]:
        """The faces in the image when a search is due, and none otherwise."""
        return self.detect(image) if self.take_turn(time) else []

    def detect(self, image: Image) -> list[Detection]:
        """Search the whole image and its tiles. In a video, the tiles take turns."""
        height, width = image.shape[:2]
        whole, *tiles = plan_views(width, height, self.settings.min_face_width)
        turns = min(len(tiles), _TILE_TURNS)
        views = [whole, *(tiles[self._turn % turns :: turns] if self._turn and tiles else tiles)]
        found = _merge(self._search(image, views, 0))
        if found and found[0].score >= _PLAIN_SCORE:
            return found

        # Nobody is plainly there: the face may fill the frame, or the camera lie on its side. A
        # video tries one of these each time, and every second time the one that last helped.
        in_turn = self._helpful if self._turn % 2 and self._helpful else self._next_quarters()
        for quarters in [in_turn] if self._turn else range(4):
            if not quarters and not found:
                found = _merge(
                    self._search(image, [_centred(width, height, whole[2] * _STEP_BACK)], 0)
                )
            elif quarters and not (found and found[0].score >= _PLAIN_SCORE):
                turned = _merge(self._search(image, views, quarters))
                turned = [face for face in turned if face.score >= _TURNED_SCORE]
                found += turned
                self._helpful = quarters if turned else self._helpful
        return found

    def _next_quarters(self) -> int:
        self._tried = (self._tried + 1) % 4
        return self._tried

    def _search(self, image: Image, views: list[View], quarters: int) -> Array:
        return np.concatenate([self._search_view(image, view, quarters) for view in views])

    def _search_view(self, image: Image, view: View, quarters: int) -> Array:
        """Rows of score, box, right eye and left eye, in the image's pixels."""
        left, top, side = view
        turn = np.linalg.matrix_power([[0, -1], [1, 0]], quarters) * side / _SIDE
        corner = np.array([left, top]) + side / 2 - turn.sum(axis=1) * _SIDE / 2
        # Sampled at twice the size and averaged, against aliasing.
        warp = np.column_stack([turn / 2, corner + turn.sum(axis=1) / 4 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        square = cv2.warpAffine(image, warp, (2 * _SIDE, 2 * _SIDE), flags=flags)
        square = cv2.resize(square, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        rgb = cv2.cvtColor(square, cv2.COLOR_BGR2RGB).astype(np.float32) / 127.5 - 1
        offsets, logits = self._network(rgb[None])

        scores = expit(logits.ravel())
        found = scores >= self.settings.min_score
        offsets, anchors = offsets[0, found], _ANCHORS[found]
        middle, half = offsets[:, :2], offsets[:, 2:4] / 2
        points = np.stack([middle - half, middle + half, offsets[:, 4:6], offsets[:, 6:8]], axis=1)
        points = (points + anchors[:, None]) @ turn.T + corner
        points[:, :2].sort(axis=1)
        return np.c_[scores[found], points.reshape(-1, 8)]


def plan_views(width: int, height: int, min_face_width: int) -> list[View]:
    """The whole image, then ever smaller overlapping tiles until the narrowest face shows."""
    side = float(max(width, height))
    views = [_centred(width, height, side)]
    finest = min_face_width * _REACH
    while side > finest:
        shared = side / _REACH  # holds any face too small for the views so far
        side = max(side / 3, finest)
        lefts, tops = (_tile_starts(length, side, shared) for length in (width, height))
        views += [(left, top, side) for top in tops for left in lefts]
    return views


def _centred(width: int, height: int, side: float) -> View:
    return (width - side) / 2, (height - side) / 2, side


def _tile_starts(length: int, side: float, shared: float) -> list[float]:
    if length <= side:
        return [(length - side) / 2]
    return np.linspace(0, length - side, math.ceil((length - shared) / (side - shared))).tolist()


def _merge(rows: Array) -> list[Detection]:
    """Average overlapping rows by score, the best first."""
    detections = []
    rows = rows[np.argsort(-rows[:, 0])]
    while len(rows):
        same = overlap(rows[0, 1:5], rows[:, 1:5]) > _SAME_FACE
        same[0] = True
        mean = np.average(rows[same, 1:], axis=0, weights=rows[same, 0])
        across, down = mean[6:8] - mean[4:6]
        detections.append(Detection(mean[:4], math.atan2(down, across), float(rows[0, 0])))
        rows = rows[~same]
    return detections
