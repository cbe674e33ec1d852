"""Near people who stay in place, whose own movements need not set off a search."""

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.boxes import centre, longer_side, overlap

_IN_PLACE = 0.85  # overlap of a face's box from one search to the next
_FIGURE = np.array([[-0.8, -1.2, 0.8, 0.7], [-1.8, 0.5, 1.8, 4]])  # head and trunk, in face sizes


class Sitters:
    """A newcomer changes more of the image than the `figures` of those who are there."""

    def __init__(self) -> None:
        self.figures: list[Array] = []  # boxes, in pixels
        self._faces = np.empty((0, 4))

    def update(self, faces: Array) -> None:
        """Take the N x 4 boxes of the near faces, from a search of the whole image."""
        if np.array_equal(faces, self._faces):  # it is the last answer again
            return
        self.figures = []
        for box in faces:
            if (overlap(box, self._faces) > _IN_PLACE).any():
                self.figures += list(np.tile(centre(box), 2) + _FIGURE * longer_side(box))
        self._faces = faces
