"""The subscription to a camera's images, in whatever form it sends them."""

from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.clock import FrameClock, StampFault
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes.health import OK, WARN, Finding
from rtbene_ros.nodes.images import true_byte_order
from rtbene_ros.nodes.timing import Moment

Listener = Callable[[Moment, Image], None]
KINDS = {"sensor_msgs/msg/Image": ImageMessage, "sensor_msgs/msg/CompressedImage": CompressedImage}
_QUEUE = 3  # only so that dropped frames can be counted
_TENDINGS_WHILE_FLOWING = 8  # asking after the publishers is costly
_MAX_DROPPED = 0.1  # share of the frames
_LOSSY, _RELIABLE = ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE


class ImageInput:
    """Keeps only the newest image. Takes the publisher's type and reliability, and TOPIC/compressed
    where TOPIC has no publisher.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses most
    large images, so neither suits every driver. Until there is a publisher it is best effort, which
    none complains of. `soon` runs a function after the callbacks that are already waiting.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        soon: Callable[[Callable[[], None]], object],
        decode: Callable[[Any], Image] = to_bgr,
    ) -> None:
        self.listeners: list[Listener] = []
        self._node, self._soon, self._decode = node, soon, decode
        self._asked = node.resolve_topic_name(topic)
        self._clock = FrameClock()
        self._stamp_fault: StampFault | None = None
        self._waiting: tuple[Moment, Any] | None = None
        self._readable: Any = None  # the last message that was
        self._heard, self._has_publisher, self._tendings = False, False, 0
        self._taken = self._dropped = self._damaged = 0
        self._damage, self._flowing = "", False
        kind = CompressedImage if self._asked.endswith("/compressed") else ImageMessage
        self._subscribe(self._asked, kind, _LOSSY)

    def _subscribe(self, topic: str, kind: type, reliability: ReliabilityPolicy) -> None:
        self.topic, self._kind, self._reliability = topic, kind, reliability
        queue = QoSProfile(depth=_QUEUE, reliability=reliability)
        # rclpy would log that nothing can be received from a publisher that we are about to follow.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = self._node.create_subscription(
            kind, topic, self._receive, queue, event_callbacks=quiet
        )

    def tend(self) -> None:
        """Call this from a timer. It follows the publishers."""
        self._tendings += 1
        settled = self._heard and self._has_publisher
        self._heard = False
        if settled and self._tendings % _TENDINGS_WHILE_FLOWING:
            return
        offer = self._offer()
        self._has_publisher = offer is not None
        form = offer or (self.topic, self._kind, _LOSSY)
        if form != (self.topic, self._kind, self._reliability):
            self._node.destroy_subscription(self._subscription)
            self._subscribe(*form)

    def _offer(self) -> tuple[str, type, ReliabilityPolicy] | None:
        for topic in (self._asked, f"{self._asked}/compressed"):
            found = self._node.get_publishers_info_by_topic(topic)
            if publishers := [publisher for publisher in found if publisher.topic_type in KINDS]:
                lossy = any(it.qos_profile.reliability == _LOSSY for it in publishers)
                return topic, KINDS[publishers[0].topic_type], _LOSSY if lossy else _RELIABLE
        return None

    def _receive(self, message: Any) -> None:
        """The work waits behind whatever else has come, so a newer image can take its place."""
        self._heard = True
        if message.header.stamp.nanosec >= 10**9:
            self._skip("its stamp has more than a second of nanoseconds")
            return
        moment = Moment.arriving(message.header, self._clock)
        self._stamp_fault = self._clock.fault or self._stamp_fault
        if self._clock.fault is StampFault.LATE:
            self._dropped += 1
            return
        if self._waiting:
            self._dropped += 1
        else:
            self._soon(self._hand_on)
        self._waiting = moment, message

    def _hand_on(self) -> None:
        assert self._waiting
        (moment, message), self._waiting = self._waiting, None
        try:
            image = self._decode(message)
        except RtbeneError as error:
            self._skip(str(error))
            return
        self._readable = message
        self._taken += 1
        for listener in self.listeners:
            listener(moment, image)

    def _skip(self, cause: str) -> None:
        self._damaged, self._damage = self._damaged + 1, cause

    def stamps(self) -> Finding:
        """What was wrong with them since the last call."""
        fault, self._stamp_fault = self._stamp_fault, None
        if not fault:
            return Finding("stamps", OK, "sound")
        remedy = "times are mended where they can be; check the camera's driver and its clock"
        if fault is StampFault.WENT_BACK:
            remedy = "everybody gets a new id; unless a bag or simulation began again, check clocks"
        return Finding("stamps", WARN, f"the stamps of {self.topic} {fault.value}", remedy)

    def encoding(self) -> Finding:
        """Whether the last image's bytes are in the order that its encoding names."""
        if not (actual := true_byte_order(self._readable)):
            return Finding("encoding", OK, "as named")
        text = f"the byte order of {self.topic} is not {self._readable.encoding}, as it says"
        return Finding("encoding", WARN, text, f"have the camera's driver name it {actual}")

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
