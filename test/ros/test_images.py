import array

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from rtbene_ros import RtbeneError
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes.images import from_bgr

ORANGE = np.full((4, 6, 3), (30, 120, 220), np.uint8)
PIXELS = {  # the bytes of two rows of two orange pixels
    "bgr8": [[30, 120, 220] * 2] * 2,
    "rgb8": [[220, 120, 30] * 2] * 2,
    "bgra8": [[30, 120, 220, 255] * 2] * 2,
    "rgba8": [[220, 120, 30, 255] * 2] * 2,
    "yuv422": [[74, 136, 178, 136]] * 2,
    "yuv422_yuy2": [[136, 74, 136, 178]] * 2,
    "bayer_rggb8": [[220, 120], [120, 30]],
    "bayer_bggr8": [[30, 120], [120, 220]],
    "bayer_gbrg8": [[120, 30], [220, 120]],
    "bayer_grbg8": [[120, 220], [30, 120]],
}


def message(rows, encoding, width):
    data = array.array("B", rows.astype(np.uint8).tobytes())
    return Image(height=len(rows), width=width, encoding=encoding, step=rows.shape[1], data=data)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", PIXELS)
def test_orange_is_orange_in_every_encoding(encoding, padding):
    rows = np.pad(np.tile(PIXELS[encoding], (2, 3)), ((0, 0), (0, padding)))
    assert cv2.absdiff(to_bgr(message(rows, encoding, 6)), ORANGE).max() <= 2


@given(
    st.sampled_from([*PIXELS, "mono8", "mono16", "nv21", "nv24", "h264"]),
    *[st.integers(0, 9)] * 2,
    *[st.integers(0, 99)] * 2,
)
def test_any_message_gives_an_image_or_a_clear_error(encoding, width, height, step, size):
    data = array.array("B", bytes(size))
    try:
        image = to_bgr(Image(width=width, height=height, encoding=encoding, step=step, data=data))
    except RtbeneError as error:
        assert encoding in str(error)
    else:
        assert image.shape == (height, width, 3)


@pytest.mark.skipif(np.__version__ >= "2", reason="cv_bridge needs NumPy 1")
def test_cv_bridge_agrees(portrait):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    published = from_bgr(portrait[5:100, 7:200], Header())
    assert np.array_equal(bridge.imgmsg_to_cv2(published, "bgr8"), portrait[5:100, 7:200])
    for encoding, channels in (("rgb8", 3), ("bgra8", 4), ("rgba8", 4), ("mono8", 1)):
        sent = message(np.random.default_rng(0).integers(0, 256, (4, 6 * channels)), encoding, 6)
        assert np.array_equal(to_bgr(sent), bridge.imgmsg_to_cv2(sent, "bgr8"))
