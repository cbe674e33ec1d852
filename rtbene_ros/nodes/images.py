"""BGR arrays as image messages."""

import array

import cv2
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image

_JPEG_QUALITY = 90


def from_bgr(image: Image, header: Header) -> ImageMessage:
    height, width = image.shape[:2]
    message = ImageMessage(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width
    )
    message.data = array.array("B", image.tobytes())  # any other type is checked byte by byte
    return message


def compressed(image: Image, header: Header) -> CompressedImage:
    message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
    content = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1]
    message.data = array.array("B", content.tobytes())
    return message


class ImageOutput:
    """TOPIC and TOPIC/compressed, as in image_transport. Each is made only if subscribed to."""

    def __init__(self, node: Node, topic: str) -> None:
        name = node.resolve_topic_name(topic)
        self._forms = (
            (node.create_publisher(ImageMessage, name, 1), from_bgr),
            (node.create_publisher(CompressedImage, f"{name}/compressed", 1), compressed),
        )

    @property
    def subscribers(self) -> int:
        return sum(publisher.get_subscription_count() for publisher, _ in self._forms)

    def publish(self, image: Image, header: Header) -> None:
        for publisher, convert in self._forms:
            if publisher.get_subscription_count():
                publisher.publish(convert(image, header))
