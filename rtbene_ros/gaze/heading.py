"""The head's direction, which stands in where the eyes cannot be read."""

import math

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.results import Gaze

HEAD_UNCERTAINTY = math.radians(22.0)  # holds 68% of the angles between a head and its gaze
_MAX_TURN = math.radians(68.0)  # from the camera; the gaze network has seen little beyond


def head_gaze(position: Array, forward: Array) -> Gaze:
    """Where a head points: from its place in metres, and the unit vector out of its face."""
    return Gaze(position, forward, HEAD_UNCERTAINTY, forward, by_head=True)


def is_turned_away(head: HeadPose) -> bool:
    """Whether the camera sees it so far from the side or from above that no gaze can be read."""
    toward_camera = -float(head.position @ head.forward)
    return toward_camera < math.cos(_MAX_TURN) * math.hypot(*head.position.tolist())
