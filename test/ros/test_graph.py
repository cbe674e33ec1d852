"""Real frames through the real nodes, as a subscriber sees them."""

import itertools

import numpy as np
import pytest
from commands import assert_one_line_error, rtbene
from messages import SEPARATE, feeder, last_subject, matrix, seconds, xyz
from pictures import EYES_SHUT
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rtbene_ros.msg import (
    BlinkArray,
    BlinkEvent,
    EyeState,
    FaceArray,
    Gaze,
    GazeArray,
    SubjectArray,
)
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from rtbene_ros import Camera
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.io.reading import Source
from rtbene_ros.nodes.images import from_bgr


@pytest.mark.parametrize("nodes", [("perception",), SEPARATE], ids=["one process", "four"])
def test_a_clip_gives_the_same_people_blinks_and_gaze_as_the_pipeline(graph, pipeline, clip, nodes):
    gazes, blinks = (
        graph.record(GazeArray, "subjects/gaze"),
        graph.record(BlinkArray, "subjects/blink"),
    )
    events, faces = (
        graph.record(BlinkEvent, "subjects/blink_events"),
        graph.record(FaceArray, "faces"),
    )
    for name in nodes:
        graph.start(name)
    outputs = ("faces", "subjects", "subjects/blink_events", "subjects/gaze")
    graph.until(lambda: all(graph.node.count_publishers(topic) for topic in outputs))
    camera = graph.start("camera", "-p", f"source:={clip}")
    graph.until(lambda: camera.poll() is not None and len(gazes) >= 70 and len(blinks) >= 70)
    assert camera.returncode == 0

    expected = [result for _, result in pipeline.process_file(clip)]
    origin = seconds(gazes[0].header.stamp)
    for result, gaze, blink in zip(expected, gazes, blinks, strict=True):
        assert gaze.header == blink.header
        assert seconds(gaze.header.stamp) - origin == pytest.approx(result.time, abs=1e-5)
        (wanted,), (got,), (state,) = result.subjects, gaze.subjects, blink.subjects
        assert got.id == state.id == gazes[0].subjects[0].id
        assert (state.eyes.state == EyeState.CLOSED) == wanted.eyes.closed
        assert got.eyes_checked
        assert got.valid == (wanted.gaze is not None)
        assert not got.valid or degrees_between(xyz(got.direction), wanted.gaze.direction) < 1
    wanted_blinks = [(b.start, b.duration) for result in expected for b in result.blinks]
    assert [event.kind for event in events] == [BlinkEvent.BLINK] * 2
    got_blinks = [(seconds(event.start) - origin, event.duration) for event in events]
    np.testing.assert_allclose(got_blinks, wanted_blinks, atol=1e-4)
    assert 5 < len(faces) < 20
    assert all(len(message.subjects) == 1 for message in faces)


def test_frames_markers_and_the_annotated_image_agree_with_the_messages(graph, portrait):
    gazes, subjects = (
        graph.record(GazeArray, "subjects/gaze"),
        graph.record(SubjectArray, "subjects"),
    )
    tf, pictures = graph.record(TFMessage, "/tf"), graph.record(Image, "subjects/image")
    markers = graph.record(MarkerArray, "subjects/markers")
    graph.start("perception")
    graph.until(
        lambda: min(map(len, (gazes, subjects, tf, pictures, markers))) > 8, feeder(graph, portrait)
    )

    header = markers[4].markers[0].header
    assert header.frame_id == "lens"
    (gaze,), (subject,) = (
        next(m.subjects for m in ms if m.header == header) for ms in (gazes, subjects)
    )
    frames = {t.child_frame_id: t.transform for m in tf for t in m.transforms if t.header == header}
    face, sight = frames[f"face_{gaze.id}"], frames[f"gaze_{gaze.id}"]
    assert xyz(face.translation) == pytest.approx(xyz(subject.head.position))
    assert face.rotation == subject.head.orientation
    assert xyz(sight.translation) == pytest.approx(xyz(gaze.origin))
    assert matrix(sight.rotation)[:, 2] == pytest.approx(xyz(gaze.direction))
    assert matrix(sight.rotation)[1, 1] > 0.8  # y is down

    drawn = {marker.ns: marker for marker in markers[4].markers}
    assert drawn[""].action == Marker.DELETEALL
    assert drawn["label"].text == f"{gaze.id} open"
    tail, tip = map(xyz, drawn["gaze"].points)
    assert tip - tail == pytest.approx(0.4 * xyz(gaze.direction))
    assert 0.005 < (to_bgr(pictures[-1]) != portrait).mean() < 0.2


def test_closed_eyes_have_no_gaze_and_an_empty_room_still_gets_messages(graph, demo):
    gazes, tf = graph.record(GazeArray, "subjects/gaze"), graph.record(TFMessage, "/tf")
    graph.start("perception")
    feed = feeder(graph, demo[EYES_SHUT])
    graph.until(lambda: last_subject(gazes) and len(tf) > 3, feed)
    gaze = last_subject(gazes)
    assert (gaze.valid, gaze.status) == (False, Gaze.EYES_CLOSED)
    assert f"gaze_{gaze.id}" not in {t.child_frame_id for message in tf for t in message.transforms}
    graph.until(lambda: not gazes[-1].subjects, lambda: feed(np.zeros_like(demo[0])))


def test_a_best_effort_camera_with_its_calibration(graph, look, portrait):
    gazes = graph.record(GazeArray, "subjects/gaze")
    feed = feeder(graph, portrait, qos_profile_sensor_data)
    info = graph.node.create_publisher(CameraInfo, "camera_info", qos_profile_sensor_data)
    graph.start("perception")
    graph.until(lambda: last_subject(gazes), lambda: (info.publish(CameraInfo()), feed()))
    assert xyz(last_subject(gazes).origin) == pytest.approx(look(portrait).head.position, abs=0.01)

    camera = Camera(1280, 720, 3000, 3000, 640, 360)
    calibrated = CameraInfo(width=1280, height=720, k=camera.matrix.ravel())
    graph.until(
        lambda: last_subject(gazes).origin.z > 0.6, lambda: (info.publish(calibrated), feed())
    )
    assert xyz(last_subject(gazes).origin) == pytest.approx(
        look(portrait, camera).head.position, abs=0.02
    )


@pytest.mark.parametrize("step", [0, 40_000_000], ids=["unstamped", "from zero"])
def test_an_id_lasts_when_stamps_are_zero(graph, portrait, step):
    gazes = graph.record(GazeArray, "subjects/gaze")
    publisher = graph.node.create_publisher(Image, "image_raw", 1)
    graph.start("perception")
    graph.until(
        lambda: publisher.get_subscription_count() and graph.node.count_publishers("subjects/gaze")
    )
    stamps = (Time(nanoseconds=index * step).to_msg() for index in itertools.count())
    graph.until(
        lambda: len(gazes) > 9,
        lambda: publisher.publish(from_bgr(portrait, Header(stamp=next(stamps)))),
    )
    assert (
        len({subject.id for message in gazes[2 * (not step) :] for subject in message.subjects})
        == 1
    )
    assert gazes[-1].header.frame_id == f"{graph.namespace[1:]}/camera_optical_frame"


def test_rtbene_run_prints_what_it_receives_and_records_every_frame(clip, tmp_path):
    finished = rtbene("run", clip, "--speed", 0, "--video", tmp_path / "a.mp4")
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.count("blink, ") == 2
    assert finished.stdout.count("deg to image") >= 4
    assert len(list(Source(tmp_path / "a.mp4"))) == 70


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["/dev/video99"], "cannot open the camera /dev/video99"),
        (["99"], "cannot open the camera /dev/video99"),
        (["/dev/null"], "no camera"),
        (["absent.mp4"], "no such file"),
        ([__file__], "not a video"),
        (["--no-camera", "--threads", "0"], "threads"),
        (["--no-camera", "--ros-args", "-p", "device:=gpu"], "auto, cpu, cuda"),
        (["--no-camera", "--hri-namespace", "my people"], "no ROS name"),
        (["--nodes", "gaze"], "no node 'gaze'"),
    ],
)
def test_rtbene_run_refuses_in_one_line(tmp_path, arguments, cause):
    assert_one_line_error(rtbene("run", "--video", tmp_path / "a.mp4", *arguments), cause)
    assert not list(tmp_path.iterdir())
