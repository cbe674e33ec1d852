"""Where a face has got to when the camera turns: by its known rotation, or by the image."""

import math
from dataclasses import replace

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.appearance import PICTURE_SIDE
from rtbene_ros.faces.fit import Fit, Region
from rtbene_ros.faces.sampling import cut_view
from rtbene_ros.geometry.camera import Camera

_FASTEST_TURN = math.radians(150)  # a second
_LONGEST_STEP = 0.15  # seconds of such a turn that are searched
_FURTHEST = 6.0  # face sizes
_CELLS, _MARGIN = 20, 2  # along a face's picture, and at its edges, where the background shows
_ALIKE = 0.6  # correlation
_FAR_BEHIND = 1e6  # pixels; the place of a face that the camera has turned its back on


def after_turn(region: Region, camera: Camera, turn: Array) -> Region:
    """`turn` takes directions from the last image's optical frame to this one's."""
    along = np.array([math.cos(region.roll), math.sin(region.roll)])
    rays = camera.rays(np.array([region.centre, region.centre + along])) @ turn.T
    if not rays[:, 2].min() > 0.1:
        return replace(region, centre=np.full(2, _FAR_BEHIND))
    centre, beside = camera.project(rays)
    return Region(centre, region.size, math.atan2(*(beside - centre)[::-1]))


def spot(fit: Fit, region: Region, image: Image, camera: Camera, elapsed: float) -> Array | None:
    """The pixel round a region where the image is most like a face's last picture, if it is."""
    (x, y), roll = region.centre.tolist(), region.roll
    cell = fit.picture.size / _CELLS
    reach = region.size + camera.fx * _FASTEST_TURN * min(elapsed, _LONGEST_STEP)
    cells = round(min(reach, _FURTHEST * region.size) / cell)
    side = _CELLS + 2 * cells
    turn = cell * np.array([[math.cos(roll), -math.sin(roll)], [math.sin(roll), math.cos(roll)]])
    matrix = np.eye(3)
    matrix[:2] = np.column_stack([turn, (x, y) - turn.sum(axis=1) * (side - 1) / 2])
    around = cv2.cvtColor(cut_view(image, matrix, (side, side)), cv2.COLOR_BGR2GRAY)
    shrink = _CELLS / PICTURE_SIDE
    face = cv2.resize(fit.picture.image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    face = cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    _, best, _, place = cv2.minMaxLoc(cv2.matchTemplate(around, face, cv2.TM_CCOEFF_NORMED))
    return region.centre + turn @ np.subtract(place, cells + _MARGIN) if best > _ALIKE else None
