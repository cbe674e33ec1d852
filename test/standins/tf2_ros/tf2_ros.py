"""A stand-in for tf2_ros's `Buffer`, which follows the real one's rules.

- A link keeps 10 s of history, and ignores what is older than that when it comes.
- A lookup interpolates, and never extrapolates.
- Time zero means the latest time that all the moving links of the chain have in common.
- A leading slash is stripped from what is stored, and refused in a lookup.
- A transform with a NaN, or a rotation that is not of unit length, is ignored.
"""

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.time import Time
from scipy.spatial.transform import Rotation, Slerp

_CACHE_TIME = 10 * 10**9


class TransformException(Exception):  # noqa: N818
    pass


class LookupException(TransformException):
    pass


class ConnectivityException(TransformException):
    pass


class ExtrapolationException(TransformException):
    pass


class InvalidArgumentException(TransformException):
    pass


class _Link:
    def __init__(self, static):
        self.static, self.parent, self.history = static, None, {}

    def add(self, stamp, parent, place, turn):
        if self.static:
            self.history.clear()
        self.history[stamp] = place, turn
        newest = max(self.history)
        self.history = {at: it for at, it in self.history.items() if at >= newest - _CACHE_TIME}
        if stamp == newest:
            self.parent = parent

    def at(self, when):
        if self.static or not when:
            when = max(self.history)
        if not min(self.history) <= when <= max(self.history):
            raise ExtrapolationException("Lookup would require extrapolation")
        before = max(at for at in self.history if at <= when)
        after = min(at for at in self.history if at >= when)
        share = (when - before) / max(after - before, 1)
        places, turns = zip(self.history[before], self.history[after], strict=True)
        pose = np.eye(4)
        pose[:3, :3] = Slerp([0, 1], Rotation.from_quat(turns))(share).as_matrix()
        pose[:3, 3] = places[0] + share * (places[1] - places[0])
        return pose


class Buffer:
    def __init__(self):
        self._links = {}

    def set_transform(self, transform, authority):
        self._set(transform, static=False)

    def set_transform_static(self, transform, authority):
        self._set(transform, static=True)

    def lookup_transform(self, target_frame, source_frame, time):
        above_target, above_source = self._ancestry(target_frame), self._ancestry(source_frame)
        if above_target[-1] != above_source[-1]:
            raise ConnectivityException(f"{target_frame} and {source_frame} are not connected")
        target_side = [self._links[it] for it in above_target if it not in above_source]
        source_side = [self._links[it] for it in above_source if it not in above_target]
        newest = [max(it.history) for it in (*target_side, *source_side) if not it.static]
        when = time.nanoseconds or min(filter(None, newest), default=0)
        pose = np.linalg.inv(_chained(target_side, when)) @ _chained(source_side, when)

        found = TransformStamped(child_frame_id=source_frame)
        found.header.frame_id, found.header.stamp = target_frame, Time(nanoseconds=when).to_msg()
        place, turn = found.transform.translation, found.transform.rotation
        place.x, place.y, place.z = pose[:3, 3].tolist()
        turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
        return found

    def _set(self, transform, static):
        child = transform.child_frame_id.removeprefix("/")
        parent = transform.header.frame_id.removeprefix("/")
        place, turn = transform.transform.translation, transform.transform.rotation
        place, turn = np.array([place.x, place.y, place.z]), [turn.x, turn.y, turn.z, turn.w]
        is_valid = np.isfinite(place).all() and abs(np.dot(turn, turn) - 1) < 0.01
        if not (is_valid and child and parent and child != parent):
            return
        if child not in self._links or self._links[child].static != static:
            self._links[child] = _Link(static)
        stamp = Time.from_msg(transform.header.stamp).nanoseconds
        self._links[child].add(stamp, parent, place, turn)

    def _ancestry(self, frame):
        if not frame or frame.startswith("/"):
            raise InvalidArgumentException(f"{frame!r} is empty, or starts with a slash")
        if frame not in self._links and all(it.parent != frame for it in self._links.values()):
            raise LookupException(f"{frame} does not exist")
        frames = [frame]
        while frames[-1] in self._links:
            frames.append(self._links[frames[-1]].parent)
            if frames[-1] in frames[:-1]:
                raise LookupException("the tree contains a loop")
        return frames


def _chained(links, when):
    pose = np.eye(4)
    for link in links:
        pose = link.at(when) @ pose
    return pose
