"""A head's true size, and so its distance, from a depth image that is aligned with the picture."""

from collections import deque
from statistics import median

import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.head import HeadPose, mean_face

# Forehead, nose and cheekbones: a depth camera's edges are unreliable, and the outline is an edge.
_INNER = [10, 151, 168, 6, 197, 195, 109, 338, 117, 346, 122, 351, 196, 419]
_PLAUSIBLE = 0.4, 2.5  # wide, since the focal length may be a guess
_MIN_POINTS = 5


class SizeFromDepth:
    """Heads keep their size, so a frame with holes, or a hand before the face, costs nothing."""

    def __init__(self) -> None:
        self._sizes: deque[float] = deque(maxlen=15)

    def update(self, depth: Image | None, head: HeadPose, camera: Camera) -> float | None:
        """`depth` is in metres, at any resolution; `head` is posed as if of average size."""
        if depth is not None:
            shape = np.array(depth.shape[::-1])
            points = mean_face()[_INNER] @ head.rotation.T + head.position
            pixels = (camera.project(points) + 0.5) * shape / (camera.width, camera.height)
            inside = ((pixels >= 0) & (pixels < shape)).all(axis=1)
            across, down = pixels[inside].astype(int).T
            sizes = depth[down, across] / points[inside, 2]
            sizes = sizes[(sizes > _PLAUSIBLE[0]) & (sizes < _PLAUSIBLE[1])]
            if len(sizes) >= _MIN_POINTS:
                self._sizes.append(float(np.median(sizes)))
        return median(self._sizes) if self._sizes else None
