"""The subscription to `image_raw`."""

from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.images import to_bgr
from rtbene_ros.settings import CameraSettings

Listener = Callable[[Header, Image], None]


class ImageInput:
    """Keeps only the newest image, and takes the reliability of the camera's publisher.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses most
    large images, so neither suits every driver.
    """

    def __init__(self, node: Node) -> None:
        self.listeners: list[Listener] = []
        self._node = node
        self._subscription = self._subscribe(ReliabilityPolicy.RELIABLE)
        node.create_timer(0.25, self._follow_publishers)

    def _subscribe(self, reliability: ReliabilityPolicy) -> Subscription:
        newest = QoSProfile(depth=1, reliability=reliability)
        return self._node.create_subscription(ImageMessage, "image_raw", self._receive, newest)

    def _follow_publishers(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        lossy = ReliabilityPolicy.BEST_EFFORT
        wanted = lossy if lossy in offered else ReliabilityPolicy.RELIABLE
        if offered and wanted != self._subscription.qos_profile.reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._subscribe(wanted)

    def _receive(self, message: ImageMessage) -> None:
        try:
            image = to_bgr(message)
        except RtbeneError as error:
            self._node.get_logger().error(f"skipping an image: {error}", throttle_duration_sec=10)
            return
        message.header.frame_id = message.header.frame_id or CameraSettings.frame_id
        for listener in self.listeners:
            listener(message.header, image)
