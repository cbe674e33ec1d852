"""The subscription to a camera's images, in whatever form it sends them."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes.convert import to_seconds
from rtbene_ros.nodes.health import OK, WARN, Finding

Listener = Callable[[Header, Image], None]
KINDS = {"sensor_msgs/msg/Image": ImageMessage, "sensor_msgs/msg/CompressedImage": CompressedImage}
_QUEUE = 3  # only so that dropped frames can be counted
_OVERTAKEN = 0.5  # seconds; a stamp that is older than the last by more is a clock that went back
_MAX_OVERTAKEN = 3  # and so are more than this in a row
_TENDINGS_WHILE_FLOWING = 8  # asking after the publishers is costly
_MAX_DROPPED = 0.1  # share of the frames


class ImageInput:
    """Keeps only the newest image. Takes the publisher's type and reliability, and TOPIC/compressed
    where TOPIC has no publisher.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses most
    large images, so neither suits every driver.
    """

    def __init__(self, node: Node, topic: str, decode: Callable[[Any], Image] = to_bgr) -> None:
        self.listeners: list[Listener] = []
        self._node, self._decode, self._asked = node, decode, node.resolve_topic_name(topic)
        self._newest: Any = None
        self._failure: Exception | None = None
        self._stamp, self._overtaken = 0.0, 0
        self._tended_stamp, self._tendings = 0.0, 0
        self._taken = self._dropped = self._damaged = 0
        self._damage, self._flowing = "", False
        kind = CompressedImage if self._asked.endswith("/compressed") else ImageMessage
        self._subscribe(self._asked, kind, ReliabilityPolicy.RELIABLE)

    def _subscribe(self, topic: str, kind: type, reliability: ReliabilityPolicy) -> None:
        self.topic, self._form = topic, (topic, kind, reliability)
        queue = QoSProfile(depth=_QUEUE, reliability=reliability)
        self._subscription = self._node.create_subscription(kind, topic, self._receive, queue)

    def tend(self) -> None:
        """Call this from a timer. It follows the publishers, and raises what a listener raised."""
        failure, self._failure = self._failure, None
        self._tendings += 1
        if self._stamp == self._tended_stamp or not self._tendings % _TENDINGS_WHILE_FLOWING:
            self._follow_publishers()
        self._tended_stamp = self._stamp
        if failure:
            raise failure

    def _follow_publishers(self) -> None:
        for topic in (self._asked, f"{self._asked}/compressed"):
            found = self._node.get_publishers_info_by_topic(topic)
            if publishers := [publisher for publisher in found if publisher.topic_type in KINDS]:
                lossy = ReliabilityPolicy.BEST_EFFORT
                offered = {publisher.qos_profile.reliability for publisher in publishers}
                reliability = lossy if lossy in offered else ReliabilityPolicy.RELIABLE
                form = topic, KINDS[publishers[0].topic_type], reliability
                if form != self._form:
                    self._node.destroy_subscription(self._subscription)
                    self._subscribe(*form)
                return

    def _receive(self, message: Any) -> None:
        """The work waits behind whatever else has come, so a newer image can take its place."""
        waiting, self._newest = self._newest, message
        if waiting is None:
            assert self._node.executor
            self._node.executor.create_task(self._work)
        else:
            self._dropped += 1

    def _work(self) -> None:
        try:
            self._hand_on()
        except Exception as error:  # out of a task, it would crash rclpy's EventsExecutor
            self._failure = error

    def _hand_on(self) -> None:
        message, self._newest = self._newest, None
        stamp = to_seconds(message.header.stamp)
        if 0 < self._stamp - stamp < _OVERTAKEN and self._overtaken < _MAX_OVERTAKEN:
            self._overtaken, self._dropped = self._overtaken + 1, self._dropped + 1
            return
        try:
            if message.header.stamp.nanosec >= 10**9:
                raise RtbeneError("its stamp has more than a second of nanoseconds")
            image = self._decode(message)
        except RtbeneError as error:
            self._damaged, self._damage = self._damaged + 1, str(error)
            return
        self._stamp, self._overtaken, self._taken = stamp, 0, self._taken + 1
        for listener in self.listeners:
            listener(message.header, image)

    def losses(self, part: str, sent: int = 0) -> Finding:
        """Since the last call. `sent` is how many the camera says that it took."""
        dropped, damaged = max(self._dropped, sent - self._taken - 1), self._damaged
        total = self._taken + dropped
        starting, self._flowing = not self._flowing, bool(self._taken)  # a start always loses some
        self._taken = self._dropped = self._damaged = 0
        values = {"dropped": str(dropped), "damaged": str(damaged)}
        if damaged:
            remedy = "check the camera's driver and its encoding"
            return Finding(part, WARN, f"skipping an image: {self._damage}", remedy, values)
        if dropped > max(_MAX_DROPPED * total, 2) and not starting:
            remedy = (
                "lower the camera's resolution or rate, or use its compressed topic over a network"
            )
            return Finding(part, WARN, f"dropping frames of {self.topic}", remedy, values)
        return Finding(part, OK, "keeping up", values=values)
