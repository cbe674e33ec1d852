"""In a crowd, faces take turns at the mesh. Between its turns, a face's mesh follows its nose."""

from dataclasses import replace

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.mesh import Mesh, Region
from rtbene_ros.geometry.camera import Camera

_NOSE = 195  # a mesh point whose surroundings neither a blink nor speech moves
_SIDE, _WINDOW = 48, 21  # pixels of a picture, which is as large as the face, and of its nose
_MIDDLE = np.full((1, 2), (_SIDE - 1) / 2, np.float32)
_MAX_CHANGE = 0.3  # of the nose's contrast: beyond it, the face has turned, or is another


class Anchor:
    """A face as it was when its mesh was last fitted."""

    def __init__(self, mesh: Mesh, image: Image, time: float) -> None:
        self.mesh, self.time = mesh, time
        self._step = mesh.region.size / _SIDE
        self._picture = self._cut(image, mesh.points[_NOSE])
        edge = (_SIDE - _WINDOW) // 2
        self._contrast = cv2.meanStdDev(self._picture[edge:-edge, edge:-edge])[1].item()

    def carry(self, image: Image, camera: Camera, expected: Region) -> Mesh | None:
        """The mesh, moved to where the face is now. None if the face looks different."""
        mesh, shift = self.mesh, expected.centre - self.mesh.region.centre
        now = self._cut(image, mesh.points[_NOSE] + shift)
        place, found, change = cv2.calcOpticalFlowPyrLK(
            self._picture, now, _MIDDLE, None, winSize=(_WINDOW, _WINDOW), maxLevel=1
        )
        if not (found.item() and change.item() < _MAX_CHANGE * self._contrast):
            return None
        x, y = shift = shift + (place - _MIDDLE)[0] * self._step
        return Mesh(
            mesh.points + shift,
            mesh.shape + np.array([x / camera.fx, y / camera.fy, 0]) * mesh.shape[_NOSE, 2],
            mesh.presence,
            mesh.box + np.array([x, y, x, y]),
            replace(mesh.region, centre=mesh.region.centre + shift),
            mesh.appearance,
        )

    def _cut(self, image: Image, centre: Array) -> Image:
        step, (x, y) = self._step, (centre - self._step * (_SIDE - 1) / 2).tolist()
        matrix = np.array([[step, 0, x], [0, step, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(image, matrix, (_SIDE, _SIDE), None, flags, cv2.BORDER_REPLICATE)
        return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
