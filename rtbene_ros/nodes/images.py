"""`sensor_msgs/Image` to and from BGR arrays.

`cv_bridge` is not used: its compiled part breaks under NumPy 2, and it misreads padded rows.
"""

import array

import cv2
import numpy as np
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError

# Bytes in a pixel, and the conversion to BGR. OpenCV names Bayer patterns from the second row.
_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "bgr8": (3, None),
    "8UC3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, cv2.COLOR_GRAY2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}


def to_bgr(message: ImageMessage) -> Image:
    if message.encoding not in _ENCODINGS:
        known = ", ".join(_ENCODINGS)
        raise RtbeneError(f"the encoding {message.encoding!r} is not one of {known}")
    depth, conversion = _ENCODINGS[message.encoding]
    width, height, step = message.width, message.height, message.step
    fits = width * depth <= step and step * height <= len(message.data)
    if not (width and height and fits) or (depth == 2 and width % 2):
        raise RtbeneError(
            f"{len(message.data)} bytes in rows of {step} are no {width}x{height} "
            f"{message.encoding} image"
        )
    rows = np.frombuffer(message.data, np.uint8, step * height).reshape(height, step)
    pixels = np.ascontiguousarray(rows[:, : width * depth]).reshape(height, width, depth)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def from_bgr(image: Image, header: Header) -> ImageMessage:
    height, width = image.shape[:2]
    message = ImageMessage(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width
    )
    message.data = array.array("B", image.tobytes())  # any other type is checked byte by byte
    return message
