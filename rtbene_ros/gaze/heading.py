"""The head's direction, which stands in where the eyes cannot be read."""

import math
import operator

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.results import Gaze

HEAD_UNCERTAINTY = math.radians(22.0)  # the eyes turn by 18 degrees, and the head has its error
_MAX_TURN = math.radians(68.0)  # from the camera; the gaze network has seen little beyond


def head_gaze(position: Array, forward: Array) -> Gaze:
    """Where a head points: from its place in metres, and the unit vector out of its face."""
    return Gaze(position, forward, HEAD_UNCERTAINTY, forward, by_head=True)


def is_turned_away(head: HeadPose, limit: float = _MAX_TURN) -> bool:
    """Whether it is seen from over `limit` radians aside: by default, beyond any gaze."""
    place = head.position.tolist()
    toward_camera = -sum(map(operator.mul, place, head.forward.tolist()))
    return toward_camera < math.cos(limit) * math.hypot(*place)
