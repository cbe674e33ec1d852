import array

import cv2
import numpy as np
from messages import answer, last_subject
from rtbene_ros.msg import AttentionArray, BlinkArray, GazeArray, SubjectArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from rtbene_ros.nodes.images import compressed, from_bgr

OUTPUTS = {
    "subjects": SubjectArray,
    "subjects/blink": BlinkArray,
    "subjects/attention": AttentionArray,
    "subjects/markers": MarkerArray,
    "/tf": TFMessage,
}


def malformed(rng, face):
    """An image or a calibration: wholly wrong, or right but for one or two fields."""
    sizes = [0, 1, 2, 3, 7, 96, 160, 480, 481, 20_000, 2**31, 2**32 - 1]
    odd = [0, 1e-300, -1, 0.5, 3, 80, 200, -200, 1e4, 1e30, float("inf"), float("nan")]

    def pick(choices):
        return choices[rng.integers(len(choices))]

    kind = rng.random()
    if kind < 0.4:
        message = CameraInfo(width=160, height=96, k=[200, 0, 80, 0, 200, 48, 0, 0, 1])
        message.distortion_model = pick(
            ["plumb_bob", "rational_polynomial", "equidistant", "", "?"]
        )
        message.d = [
            float(pick(odd) if rng.random() < 0.3 else rng.normal())
            for _ in range(pick([0, 1, 4, 5, 5, 8, 14]))
        ]
        message.k[rng.integers(9)] = pick(odd)
        owner, name = pick(
            [
                (message, "width"),
                (message, "height"),
                (message, "binning_x"),
                (message.roi, "x_offset"),
                (message.roi, "height"),
            ]
        )
        if rng.random() < 0.3:
            setattr(owner, name, pick(sizes))
    elif kind < 0.55:
        message = compressed(face, Header())
        for place in rng.integers(len(message.data), size=rng.integers(1, 9)):
            message.data[place] = rng.integers(256)
        message.data = message.data[: pick([0, 5, 200, 900, 10**6])]
    else:
        message = from_bgr(face, Header(frame_id=pick(["", "/", "a b", "é" * 300])))
        changes = {
            "width": pick(sizes),
            "height": pick(sizes),
            "step": pick(sizes),
            "is_bigendian": 255,
            "encoding": pick(
                ["", "rgb16", "mono16", "nv21", "nv24", "yuyv", "bayer_rggb8", "32FC1", "é"]
            ),
            "data": array.array("B", rng.bytes(pick([0, 1, 999, 46_080]))),
        }
        for name in rng.choice(list(changes), rng.integers(1, 4)):
            setattr(message, name, changes[name])
    return message


def numbers_in(value):
    if hasattr(value, "get_fields_and_field_types"):
        return [
            it
            for name in value.get_fields_and_field_types()
            for it in numbers_in(getattr(value, name))
        ]
    if isinstance(value, list | np.ndarray):
        return [number for item in value for number in numbers_in(item)]
    return [value] if isinstance(value, float | np.floating) else []


def test_ten_thousand_malformed_messages_kill_nothing_and_give_no_nan(graph, portrait):
    """A good frame and its answer follow every few, so that the bad ones are not merely dropped."""
    rng = np.random.default_rng(0)
    face = cv2.resize(portrait[:, 40:], (160, 96), interpolation=cv2.INTER_AREA)
    messages = [malformed(rng, face) for _ in range(10_000)]
    gazes = graph.record(GazeArray, "subjects/gaze")
    outputs = [gazes, *(graph.record(kind, topic) for topic, kind in OUTPUTS.items())]
    process = graph.start("perception")
    infos, faces = graph.node.create_publisher(CameraInfo, "camera_info", 10), 0

    for kind, topic, convert in (
        (Image, "image_raw", from_bgr),
        (CompressedImage, "image_raw/compressed", compressed),
    ):
        images = graph.node.create_publisher(kind, topic, 10)
        answer(
            graph,
            gazes,
            images,
            lambda convert=convert: infos.publish(CameraInfo()) or convert(face, Header()),
        )
        bad = [
            it for it in messages if type(it) is kind or (kind is Image and type(it) is CameraInfo)
        ]

        def send(message, images=images):
            message.header.stamp = graph.node.get_clock().now().to_msg()
            (infos if type(message) is CameraInfo else images).publish(message)

        for index, message in enumerate(bad):
            send(message)
            graph.executor.spin_once(0.001)
            if index % 4 == 0:
                good, count = convert(face, Header()), len(gazes)
                graph.until(lambda count=count: len(gazes) > count, lambda good=good: send(good))
                faces += bool(last_subject(gazes))
        graph.node.destroy_publisher(images)

    assert process.poll() is None
    assert faces > 500
    for received in outputs:
        assert received
        assert np.isfinite(numbers_in(received)).all()
