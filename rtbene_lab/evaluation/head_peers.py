"""YuNet and OpNet, called as their makers document. They teach the head network, and judge it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rtbene_lab.evaluation.peers import compiled
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.boxes import centre, longer_side
from rtbene_ros.geometry.head import FRONTAL
from rtbene_ros.geometry.patches import MIRROR


def square_of(image: Image, middle: Array, size: float, side: int) -> Image:
    """The `size` pixels round a point, as `side` pixels."""
    if size > 1.5 * side:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 * size / side)
    step = size / side
    matrix = np.column_stack([np.eye(2) * step, middle - step * (side - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (side, side), None, flags, cv2.BORDER_REPLICATE)


class YuNet:
    """A detector of small and turned faces."""

    SIDE = 192

    def __init__(self, peers: Path) -> None:
        self._network = compiled(peers / "yunet_n_dynamic.onnx")

    def best_face(self, image: Image) -> tuple[Array, Array] | None:
        """The box and the five points of a portrait's face: eyes, nose and the mouth's corners."""
        size, middle = max(image.shape[:2]), (np.array(image.shape[1::-1]) - 1) / 2
        square = square_of(image, middle, size, self.SIDE)
        outputs = list(self._network(cv2.dnn.blobFromImage(square)).values())
        rows = []
        for level, stride in enumerate((8, 16, 32)):
            kinds, objects, boxes, points = (it[0] for it in outputs[level::3])
            cells = np.indices((self.SIDE // stride,) * 2)[::-1].reshape(2, -1).T
            middles, halves = cells + boxes[:, :2], np.exp(boxes[:, 2:]) / 2
            places = np.hstack([middles - halves, middles + halves, np.tile(cells, 5) + points])
            rows.append(np.hstack([np.sqrt(kinds * objects), places * stride - self.SIDE / 2]))
        found = np.vstack(rows)
        found = found[found[:, 0] > 0.5]
        if not len(found):
            return None
        off_middle = np.hypot(*(found[:, 1:3] + found[:, 3:5]).T) / 2 / self.SIDE
        best = found[np.argmax(found[:, 0] - off_middle), 1:].reshape(-1, 2)
        best = best * size / self.SIDE + middle
        return best[:2].ravel(), best[2:]


@dataclass(frozen=True)
class PeerHead:
    """What OpNet finds."""

    rotation: Array  # of the face frame, for a camera that is aimed at it
    place: Array  # pixels; a point between the eyes
    size: float  # pixels; about the head's radius
    box: Array


class OpNet:
    """A head's rotation at any angle."""

    SIDE = 129

    def __init__(self, peers: Path) -> None:
        self._network = compiled(peers / "head-pose-0.4-small-int8.onnx")

    def head(self, image: Image, box: Array) -> PeerHead:
        """Run twice: the second time on the box that the first gives."""
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        return self._run(grey, self._run(grey, box).box)

    def steadied(self, image: Image, box: Array) -> tuple[PeerHead, float]:
        """The mean over two zooms and their mirror images, and their spread in radians."""
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        box = self._run(grey, box).box
        heads = [self._run(grey, box, zoom, flip) for zoom in (1, 1.15) for flip in (False, True)]
        rotations = Rotation.from_matrix([head.rotation for head in heads])
        mean = rotations.mean()
        place = np.mean([head.place for head in heads], axis=0)
        size = float(np.mean([head.size for head in heads]))
        spread = (rotations * mean.inv()).magnitude().mean()
        return PeerHead(mean.as_matrix(), place, size, box), float(spread)

    def _run(self, grey: Image, box: Array, zoom: float = 1.0, flip: bool = False) -> PeerHead:
        half, middle = longer_side(box) * zoom / 2, centre(box)
        square = square_of(grey, middle, 2 * half, self.SIDE).astype(np.float32)
        square *= max(115 / max(float(np.quantile(square, 0.9)), 5), 1)  # brightens a dark face
        square = square[:, ::-1] if flip else square
        found = self._network(np.minimum(square, 255)[None, None] / 255 - 0.5)
        mirror = MIRROR if flip else np.eye(3)
        turn = mirror @ Rotation.from_quat(found["quat"][0]).as_matrix() @ mirror
        *place, size = found["pos_size"][0]
        corners = np.sort(found["box"].reshape(2, 2) @ mirror[:2, :2], axis=0) * half + middle
        return PeerHead(
            turn @ FRONTAL, place @ mirror[:2, :2] * half + middle, size * half, corners.ravel()
        )
