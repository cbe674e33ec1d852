"""A robot's TF tree, of which tf2 is given only the links that are asked about."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.primitives import from_xyz, to_matrix, to_seconds
from rtbene_ros.nodes.timing import Moment

STALE = 10.0  # seconds after which a link that moves is void; tf2 remembers as long
_SOUND_STAMP = 0.01  # seconds by which it may differ from the image's time
_REWIND = 1.0  # seconds back, which show that a bag or a simulation began again
_DEPTH = 100
_STATIC = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Pose(NamedTuple):
    """Of one frame in another: a 3 x 3 rotation, and a place in metres."""

    rotation: Array
    position: Array


class NoTransformError(Exception):
    """Its text names the frame, and why it cannot be placed."""


@dataclass
class _Link:
    parent: str
    newest: TransformStamped
    static: bool
    heard_at: float  # by the node's clock

    @property
    def stamp(self) -> float:
        return to_seconds(self.newest.header.stamp)


class TfTree:
    """Stands in the place of tf2's listener, which keeps every frame that it has ever heard of,
    and so every passer-by's, and cannot say which link has fallen silent.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._links: dict[str, _Link] = {}  # by child
        self._buffer: Any = None
        self._buffered: set[str] = set()
        self._pruned_at = 0.0

    def subscribe(self, node: Node, *, static: bool) -> Subscription:
        """Learn from /tf_static, or from /tf, which on a robot costs Python dearly."""
        topic, qos = ("/tf_static", _STATIC) if static else ("/tf", _DEPTH)
        return node.create_subscription(TFMessage, topic, partial(self._learn, static), qos)

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def static_links(self) -> dict[str, str]:
        """The parent of each frame that is fixed to it."""
        return {child: link.parent for child, link in self._links.items() if link.static}

    def pose_of(self, frame: str, moment: Moment) -> Pose:
        """A frame in an image's frame, with each link at the image's stamp, or else its latest.

        tf2's own "latest" is the last time that the whole chain has in common, at which a target
        that is sent once a second would be seen from where the head was a second ago.
        """
        camera, frame = moment.header.frame_id.lstrip("/"), frame.lstrip("/")
        if frame == camera:
            return Pose(np.eye(3), np.zeros(3))
        above_camera, above_frame = self.ancestry(camera), self.ancestry(frame)
        joint = next((it for it in above_camera if it in above_frame), None)
        if joint is None:
            raise NoTransformError(frame)
        camera_side = above_camera[: above_camera.index(joint)]
        frame_side = above_frame[: above_frame.index(joint)]

        is_sound = moment.stamp > 0 and abs(moment.stamp - moment.time) < _SOUND_STAMP
        stamp = Time.from_msg(moment.header.stamp) if is_sound else Time()
        for child in (*camera_side, *frame_side):
            if self._age(self._links[child], moment.stamp if is_sound else 0.0) > STALE:
                raise NoTransformError(f"{frame} ({child} is over {STALE:g} s old)")
        self._give_to_tf2([*camera_side, *frame_side])

        pose = self._look_up(camera, frame, stamp) if is_sound else None
        if pose is None:
            camera_pose = self._link_by_link(camera_side, stamp)
            pose = np.linalg.solve(camera_pose, self._link_by_link(frame_side, stamp))
        return Pose(pose[:3, :3], pose[:3, 3])

    def _learn(self, static: bool, message: TFMessage) -> None:
        now = self._now()
        for transform in message.transforms:
            child = transform.child_frame_id.lstrip("/")
            link = _Link(transform.header.frame_id.lstrip("/"), transform, static, now)
            if child in self._buffered and link.stamp < self._links[child].stamp - _REWIND:
                self._buffered.clear()  # tf2 would ignore the new times, as too old
            self._links[child] = link
            if child in self._buffered:
                self._store(link)
        if abs(now - self._pruned_at) > STALE:
            self._pruned_at = now
            self._links = {
                child: link
                for child, link in self._links.items()
                if child in self._buffered or self._age(link, 0.0) <= STALE
            }

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds * 1e-9

    def _age(self, link: _Link, image_stamp: float) -> float:
        """Seconds since it was heard or, if that is more, from its stamp to the image's."""
        if link.static:
            return 0.0
        return max(self._now() - link.heard_at, image_stamp - link.stamp if link.stamp else 0.0)

    def _give_to_tf2(self, children: list[str]) -> None:
        if not self._buffered:
            self._buffer = require_tf2().Buffer()
        for child in set(children) - self._buffered:
            self._buffered.add(child)
            self._store(self._links[child])

    def _store(self, link: _Link) -> None:
        store = self._buffer.set_transform_static if link.static else self._buffer.set_transform
        store(link.newest, "rtbene_ros")

    def _link_by_link(self, children: list[str], stamp: Time) -> Array:
        """The 4 x 4 pose of the first frame in the last one's parent."""
        pose = np.eye(4)
        for child in children:
            parent = self._links[child].parent
            step = self._look_up(parent, child, stamp)
            if step is None:
                step = self._look_up(parent, child, Time())
            if step is None:
                raise NoTransformError(f"{child} (tf2 refuses its transform)")
            pose = step @ pose
        return pose

    def _look_up(self, parent: str, child: str, stamp: Time) -> Array | None:
        try:
            found = self._buffer.lookup_transform(parent, child, stamp).transform
        except require_tf2().TransformException:
            return None
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = to_matrix(found.rotation), from_xyz(found.translation)
        return pose


def require_tf2() -> Any:
    """The module tf2_ros, which is slow to import and which most setups never need."""
    try:
        import tf2_ros
    except ImportError as error:
        raise RtbeneError("looking up TF frames needs tf2_ros, which is not installed") from error
    return tf2_ros
