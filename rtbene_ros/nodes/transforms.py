"""Looking frames up on TF."""

from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.convert import from_xyz, to_matrix
from rtbene_ros.nodes.health import OK, WARN, Finding


class Transforms:
    """Listens only from the first lookup on, since a robot's /tf costs Python dearly."""

    def __init__(self, node: Node) -> None:
        self._node, self._stamp = node, 0
        self._buffer: Any = None
        self._missing: set[str] = set()

    def pose_of(self, frame: str, header: Header) -> tuple[Array, Array] | None:
        """A frame's rotation and place in an image's frame, at its stamp or else the latest."""
        if frame == header.frame_id:
            return np.eye(3), np.zeros(3)
        tf2_ros = require_tf2()
        if not self._buffer:
            self._buffer = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._buffer, self._node)
        stamp = max(header.stamp.sec * 10**9 + header.stamp.nanosec, 0)
        if stamp < self._stamp:  # a bag or a simulation began again
            self._buffer.clear()
        self._stamp = stamp
        for when in (stamp, 0):
            try:
                found = self._buffer.lookup_transform(
                    header.frame_id, frame, Time(nanoseconds=when)
                )
            except tf2_ros.TransformException:
                continue
            return to_matrix(found.transform.rotation), from_xyz(found.transform.translation)
        self._missing.add(frame)
        return None

    def check(self) -> list[Finding]:
        """The frames that were missing since the last call."""
        missing, self._missing = ", ".join(sorted(self._missing)), set()
        if missing:
            remedy = "publish it on TF, connected to the camera's frame"
            return [Finding("frames", WARN, f"no transform to {missing}", remedy)]
        return [Finding("frames", OK, "found")] if self._buffer else []


def require_tf2() -> Any:
    try:
        import tf2_ros
    except ImportError as error:
        raise RtbeneError("looking up TF frames needs tf2_ros, which is not installed") from error
    return tf2_ros
