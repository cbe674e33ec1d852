"""Image messages: making them from arrays, and finding one whose encoding is misnamed."""

import array

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image

_JPEG_QUALITY = 90
# The 4:2:2 encodings: which byte of each pixel is its brightness, and the other order's name.
_BYTE_ORDERS = {
    "yuv422": (1, "yuv422_yuy2 (YUYV)"),
    "uyvy": (1, "yuyv"),
    "yuv422_yuy2": (0, "yuv422 (UYVY)"),
    "yuyv": (0, "uyvy"),
}
_PLAINLY = 2.0  # times as much


def from_bgr(image: Image, header: Header) -> ImageMessage:
    """From rows x columns x 3 bytes."""
    return _raw(image, "bgr8", header)


def from_grey(image: Image, header: Header) -> ImageMessage:
    """From rows x columns bytes."""
    return _raw(image, "mono8", header)


def _raw(image: Image, encoding: str, header: Header) -> ImageMessage:
    height, width = image.shape[:2]
    message = ImageMessage(
        header=header, height=height, width=width, encoding=encoding, step=image[0].size
    )
    message.data = array.array("B", image.tobytes())  # any other type is checked byte by byte
    return message


def compressed(image: Image, header: Header) -> CompressedImage:
    """A BGR image as JPEG."""
    message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
    content = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1]
    message.data = array.array("B", content.tobytes())
    return message


def true_byte_order(message: ImageMessage | CompressedImage) -> str | None:
    """For a readable 4:2:2 image whose bytes are in the other order: the name of that encoding.

    Brightness has far more detail than colour, and strays further from the middle value.
    """
    if getattr(message, "encoding", "") not in _BYTE_ORDERS:
        return None
    place, other = _BYTE_ORDERS[message.encoding]
    rows = np.frombuffer(message.data, np.uint8, message.step * message.height)
    pairs = rows.reshape(message.height, -1)[:, : 2 * message.width].reshape(message.height, -1, 2)
    sample = pairs[::8, ::8].astype(int) - 128
    detail = np.abs(np.diff(sample, axis=0)).sum(axis=(0, 1))
    reach = np.abs(sample).sum(axis=(0, 1))
    swapped = all(measure[1 - place] > _PLAINLY * measure[place] for measure in (detail, reach))
    return other if swapped else None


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
        """Of both forms."""
        return sum(publisher.get_subscription_count() for publisher, _ in self._forms)

    def publish(self, image: Image, header: Header) -> None:
        """A BGR image, in each form that has a subscriber."""
        for publisher, convert in self._forms:
            if publisher.get_subscription_count():
                publisher.publish(convert(image, header))
