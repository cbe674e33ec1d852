"""A stand-in for the calls of tf2_ros that the nodes make, with the same signatures."""

from collections import defaultdict, deque

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage


class TransformException(Exception):  # noqa: N818
    pass


class Buffer:
    """It takes the nearest transform in time where the real one interpolates."""

    def __init__(self):
        self.static, self.moving = {}, defaultdict(lambda: deque(maxlen=300))

    def clear(self):
        self.moving.clear()

    def lookup_transform(self, target_frame, source_frame, time):
        (root, target), (other, source) = (
            self._in_root(f, time) for f in (target_frame, source_frame)
        )
        if root != other:
            raise TransformException(f"{target_frame} and {source_frame} are not connected")
        pose, found = np.linalg.inv(target) @ source, TransformStamped()
        place, turn = found.transform.translation, found.transform.rotation
        place.x, place.y, place.z = pose[:3, 3].tolist()
        turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
        return found

    def _in_root(self, frame, time):
        pose = np.eye(4)
        while link := self.static.get(frame) or self._at(frame, time.nanoseconds):
            place, turn, step = link.transform.translation, link.transform.rotation, np.eye(4)
            step[:3, :3] = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
            step[:3, 3] = place.x, place.y, place.z
            frame, pose = link.header.frame_id, step @ pose
        return frame, pose

    def _at(self, frame, when):
        links = {
            Time.from_msg(it.header.stamp).nanoseconds: it for it in self.moving.get(frame, ())
        }
        if links and when and not min(links) <= when <= max(links):
            raise TransformException(f"{frame} would need extrapolation")
        return links and links[min(links, key=lambda at: abs(at - when)) if when else max(links)]


class TransformListener:
    def __init__(self, buffer, node):
        def on_static(message):
            buffer.static |= {link.child_frame_id: link for link in message.transforms}

        def on_moving(message):
            for link in message.transforms:
                buffer.moving[link.child_frame_id].append(link)

        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_subscription(TFMessage, "/tf_static", on_static, latched)
        node.create_subscription(TFMessage, "/tf", on_moving, 100)
