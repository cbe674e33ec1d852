"""Intel's face descriptor, which teaches ours and is scored beside it."""

from pathlib import Path

import cv2

from rtbene_lab.evaluation.peers import compiled
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import unit


class IntelDescriptor:
    """`face-reidentification-retail-0095`, from the folder `peers`."""

    SIDE = 128

    def __init__(self, peers: Path, bfloat16: bool = False) -> None:
        self._network = compiled(peers / "face-reidentification-retail-0095.xml", bfloat16)

    def describe(self, square: Image) -> Array:
        """A unit vector of 256 values, for a BGR square of `SIDE` with the face at `KEY_POINTS`."""
        return unit(self._network(cv2.dnn.blobFromImage(square))[0].ravel())
