"""Whatever a camera sends, one running graph gives the clean picture's answer."""

import array
from dataclasses import replace

import cv2
import numpy as np
import pytest
from messages import answer, feeder, last_subject, seconds, xyz
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from rtbene_ros.msg import GazeArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header

from rtbene_ros import Camera
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes.images import compressed, from_bgr, true_byte_order

LENS = Camera(640, 360, 900, 900, 320, 180)
ENCODINGS = """bgr8 rgb8 bgra8 rgba8 rgb16 mono8 mono16 yuv422 yuv422_yuy2 uyvy yuyv nv21 nv12 nv24
bayer_rggb8 bayer_bggr8 bayer_gbrg8 bayer_grbg8 bayer_rggb16""".split()  # noqa: SIM905


def encoded(bgr, encoding):
    """With padded rows and, where there are 16 bits, 12 of them used and the high byte first."""
    height, width = bgr.shape[:2]
    planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    y, (u, v) = planes[:height], planes[height:].reshape(2, height // 2, width // 2)
    colours = dict(zip("bgra", [*cv2.split(bgr), np.full_like(y, 255)], strict=True))
    layout = encoding.removeprefix("bayer_").rstrip("168")
    if encoding.startswith("bayer"):
        rows = y.copy()
        for place, name in zip(np.ndindex(2, 2), layout, strict=True):
            rows[place[0] :: 2, place[1] :: 2] = colours[name][place[0] :: 2, place[1] :: 2]
    elif encoding in ("nv21", "nv12"):
        rows = np.vstack(
            [y, np.dstack([v, u] if encoding == "nv21" else [u, v]).reshape(-1, width)]
        )
    elif encoding == "nv24":
        rows = np.vstack([y, np.dstack([u, v]).repeat(2, 0).repeat(2, 1).reshape(-1, width)])
    elif "y" in encoding:
        both = np.dstack([u, v]).reshape(-1, width).repeat(2, 0)
        rows = np.dstack([both, y] if encoding in ("yuv422", "uyvy") else [y, both])
    else:
        rows = y if layout == "mono" else np.dstack([colours[name] for name in layout])
    if encoding.endswith("16"):
        rows = (rows.astype(np.uint16) << 4).astype(">u2").view(np.uint8)
    rows = np.pad(rows.reshape(len(rows), -1), ((0, 0), (0, 6)))
    data = array.array("B", rows.tobytes())
    return Image(
        width=width, height=height, encoding=encoding, is_bigendian=1, step=rows.shape[1], data=data
    )


@pytest.fixture(scope="module")
def gazes(running):
    return running.record(GazeArray, "subjects/gaze")


@pytest.fixture(scope="module")
def infos(running):
    return running.node.create_publisher(CameraInfo, "camera_info", 1)


@pytest.fixture
def agrees(running, gazes, infos):
    """Send a message until the answer is the expected subject's. Older ones may come first."""

    def agrees(message, expected, info=None, topic="image_raw", qos=1, metres=0.015):
        def make():
            infos.publish(info or CameraInfo())
            return message

        def accept(gaze):
            near = np.linalg.norm(xyz(gaze.origin) - expected.head.position) < metres
            return (
                gaze.valid
                and near
                and degrees_between(xyz(gaze.direction), expected.gaze.direction) < 3
            )

        publisher = running.node.create_publisher(type(message), topic, qos)
        try:
            return answer(running, gazes, publisher, make, accept)
        finally:
            running.node.destroy_publisher(publisher)

    return agrees


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding(agrees, look, portrait, encoding):
    message = encoded(portrait, encoding)
    assert cv2.absdiff(to_bgr(message), portrait).mean() < (
        14 if "mono" in encoding or encoding == "nv24" else 2
    )
    assert agrees(message, look(portrait))


@pytest.mark.parametrize("qos", [1, qos_profile_sensor_data], ids=["reliable", "best effort"])
@pytest.mark.parametrize("topic", ["image_raw/compressed", "image_raw"])
def test_either_reliability_raw_or_compressed(agrees, look, portrait, topic, qos):
    convert = compressed if "compressed" in topic else from_bgr
    assert agrees(convert(portrait, Header()), look(portrait), topic=topic, qos=qos)


@pytest.mark.parametrize(("sent", "named"), [("yuyv", "uyvy"), ("yuv422", "yuv422_yuy2")])
def test_a_misnamed_byte_order_is_named(user, portrait, sent, named):
    message, images = encoded(portrait, sent), user.node.create_publisher(Image, "image_raw", 1)
    for picture in (portrait, portrait // 8, np.full_like(portrait, (40, 40, 230))):
        assert not true_byte_order(encoded(picture, sent))
    message.encoding = named

    def send():
        message.header.stamp = user.node.get_clock().now().to_msg()
        images.publish(message)

    user.until(
        lambda: f"name it {sent}" in user.status("landmark_extractor: encoding").message, send
    )


def test_a_frame_id_loses_its_leading_slash(agrees, gazes, look, portrait):
    assert agrees(from_bgr(portrait, Header(frame_id="/head/lens")), look(portrait))
    assert gazes[-1].header.frame_id == "head/lens"


def test_a_colour_cameras_grey_jpeg(agrees, look, portrait):
    data = array.array("B", cv2.imencode(".jpg", portrait[..., 1])[1].tobytes())
    message = CompressedImage(format="yuv422_yuy2; jpeg compressed mono8", data=data)
    assert agrees(message, look(portrait), topic="image_raw/compressed")


@pytest.mark.parametrize(
    ("fields", "camera"),
    [
        ({"width": 640, "height": 360, "k": LENS.matrix.ravel()}, LENS),
        ({}, None),
        (
            {
                "width": 1280,
                "height": 960,
                "k": Camera(1280, 960, 1800, 1800, 640, 480).matrix.ravel(),
            },
            LENS,
        ),
        ({"k": [float("nan")] * 9}, None),
        ({"k": LENS.matrix.ravel()}, LENS),
        ({"width": 640, "height": 360, "k": [1e-3, 0, 0, 0, 1e-3, 0, 0, 0, 1]}, None),
        (
            {
                "width": 2000,
                "height": 2000,
                "k": [1800, 0, 740, 0, 1800, 560, 0, 0, 1],
                "binning_x": 2,
                "binning_y": 2,
                "roi": RegionOfInterest(x_offset=100, y_offset=200, width=1280, height=720),
            },
            LENS,
        ),
    ],
    ids=["late", "zeros", "other size", "NaN", "no size", "absurd", "binned"],
)
def test_any_camera_info(agrees, look, portrait, fields, camera):
    assert agrees(from_bgr(portrait, Header()), look(portrait, camera), CameraInfo(**fields))


@pytest.mark.parametrize(
    ("model", "d"), [("plumb_bob", [-0.3, 0.08, 0, 0, 0]), ("equidistant", [0.02, 0, 0, 0])]
)
def test_a_face_at_the_edge_of_a_distorting_lens(agrees, look, portrait, model, d):
    k = [600, 0, 640, 0, 600, 360, 0, 0, 1]
    plain = Camera(640, 360, 900, 900, -200, 180)  # the portrait, 30 degrees to the right
    rays = Camera.from_ros(1280, 720, k, d, model).rays(np.indices((1280, 720)).T.reshape(-1, 2))
    bent = cv2.remap(
        portrait, np.float32(plain.project(rays)).reshape(720, 1280, 2), None, cv2.INTER_LINEAR
    )
    info = CameraInfo(width=1280, height=720, k=k, d=d, distortion_model=model)
    assert agrees(from_bgr(bent, Header()), look(portrait, plain), info, metres=0.025)


def test_a_resolution_that_changes(agrees, look, portrait):
    for zoom in (1, 2, 0.5):
        assert agrees(
            from_bgr(cv2.resize(portrait, None, fx=zoom, fy=zoom), Header()), look(portrait)
        )


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_camera_on_its_side_or_its_head(agrees, look, portrait, quarters):
    turn, upright = (
        np.linalg.matrix_power([[0, 1, 0], [-1, 0, 0], [0, 0, 1]], quarters),
        look(portrait),
    )
    expected = replace(
        upright,
        head=replace(upright.head, position=turn @ upright.head.position),
        gaze=replace(upright.gaze, direction=turn @ upright.gaze.direction),
    )
    assert agrees(from_bgr(np.rot90(portrait, quarters), Header()), expected)


def test_a_rectified_topic_takes_the_projection_and_the_frame_can_be_replaced(
    graph, look, portrait
):
    gazes, topic = graph.record(GazeArray, "subjects/gaze"), "color/image_rect"
    graph.start("perception", "-r", f"image_raw:={topic}", "-p", "optical_frame:=optical")
    infos = graph.node.create_publisher(CameraInfo, "camera_info", 1)
    projection = np.c_[LENS.matrix, np.zeros(3)].ravel()
    info = CameraInfo(width=640, height=360, k=[400, 0, 320, 0, 400, 180, 0, 0, 1], p=projection)
    wanted = pytest.approx(look(portrait, LENS).head.position, abs=0.015)
    answer(
        graph,
        gazes,
        graph.node.create_publisher(Image, topic, 1),
        lambda: infos.publish(info) or from_bgr(portrait, Header(frame_id="model/link/sensor")),
        lambda gaze: xyz(gaze.origin) == wanted,
    )
    assert gazes[-1].header.frame_id == "optical"


def test_an_aligned_depth_image_gives_the_distance(graph, portrait):
    gazes, feed = graph.record(GazeArray, "subjects/gaze"), feeder(graph, portrait)
    depths = graph.node.create_publisher(Image, "depth", 1)
    graph.start("perception")
    for encoding, value, metres in (
        ("16UC1", np.uint16(400), 0.42),
        ("32FC1", np.float32(0.2), 0.21),
    ):
        data = array.array("B", np.full((90, 160), value).tobytes())
        depth = Image(width=160, height=90, step=len(data) // 90, encoding=encoding, data=data)

        def both(depth=depth):
            depth.header.stamp = graph.node.get_clock().now().to_msg()
            depths.publish(depth)
            feed()

        graph.until(
            lambda z=metres: last_subject(gazes) and abs(last_subject(gazes).origin.z - z) < 0.02,
            both,
        )


def test_simulation_time_that_jumps_back_and_frames_out_of_order(graph, portrait):
    gazes, images = (
        graph.record(GazeArray, "subjects/gaze"),
        graph.node.create_publisher(Image, "image_raw", 1),
    )
    clock = graph.node.create_publisher(Clock, "clock", 1)
    graph.start("perception", "-p", "use_sim_time:=true", "-r", "/clock:=clock")

    def send(time):
        stamp = Time(seconds=time).to_msg()
        clock.publish(Clock(clock=stamp))
        images.publish(from_bgr(portrait, Header(stamp=stamp)))

    def play(start):
        times = iter(np.arange(start, start + 99, 0.1))
        gazes.clear()
        graph.until(
            lambda: (
                sum(start <= seconds(it.header.stamp) < start + 99 for it in gazes if it.subjects)
                > 3
            ),
            lambda: send(next(times)),
        )
        return last_subject(gazes).id, next(times)

    first, now = play(500)
    send(now - 0.3)
    assert play(now)[0] == first
    assert play(5)[0] != first
    graph.until(lambda: "no usable images" in graph.status("landmark_extractor: images").message)


def test_two_cameras_share_no_id_and_no_frame(graph, user, portrait):
    graph.start("perception")
    seen = []
    for each in (user, graph):
        gazes = each.record(GazeArray, "subjects/gaze")
        images = each.node.create_publisher(Image, "image_raw", 1)
        gaze = answer(each, gazes, images, lambda: from_bgr(portrait, Header()))
        seen += [gaze.id, gazes[-1].header.frame_id]
    assert len(set(seen)) == 4
