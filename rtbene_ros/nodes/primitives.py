"""Arrays and seconds to and from ROS's small messages."""

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from std_msgs.msg import Header

from rtbene_ros import msg
from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import from_quaternion


def to_point(values: Array) -> Point:
    """From three numbers."""
    x, y, z = values.tolist()
    return Point(x=x, y=y, z=z)


def to_vector(values: Array) -> Vector3:
    """From three numbers."""
    x, y, z = values.tolist()
    return Vector3(x=x, y=y, z=z)


def from_xyz(point: Point | Vector3) -> Array:
    """As an array of three."""
    return np.array([point.x, point.y, point.z])


def _quaternion(values: Array) -> Quaternion:
    x, y, z, w = values.tolist()
    return Quaternion(x=x, y=y, z=z, w=w)


def to_pose(position: Array, turn: Array) -> Pose:
    """From metres and an x, y, z, w quaternion."""
    return Pose(position=to_point(position), orientation=_quaternion(turn))


def to_matrix(turn: Quaternion) -> Array:
    """The 3 x 3 rotation."""
    return from_quaternion(turn.x, turn.y, turn.z, turn.w)


def to_box(values: Array) -> msg.Box:
    """From left, top, right and bottom, in pixels."""
    left, top, right, bottom = map(float, values)
    return msg.Box(left=left, top=top, right=right, bottom=bottom)


def from_box(box: msg.Box) -> Array:
    """The reverse of `to_box`."""
    return np.array([box.left, box.top, box.right, box.bottom])


def to_seconds(stamp: Time) -> float:
    """Since the epoch of the stamp's clock."""
    return stamp.sec + stamp.nanosec * 1e-9


def to_stamp(seconds: float) -> Time:
    """To the microsecond, which is all that a float holds of today's dates."""
    whole, part = divmod(round(seconds * 1e6), 1_000_000)
    return Time(sec=whole, nanosec=part * 1000)


def to_transform(header: Header, child: str, position: Array, turn: Array) -> TransformStamped:
    """`child` in the header's frame, from metres and an x, y, z, w quaternion."""
    transform = Transform(translation=to_vector(position), rotation=_quaternion(turn))
    return TransformStamped(header=header, child_frame_id=child, transform=transform)
