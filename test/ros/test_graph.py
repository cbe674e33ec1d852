"""Real frames through the real nodes, as a subscriber sees them."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from commands import assert_one_line_error, rtbene
from hri_msgs.msg import IdsList
from messages import SEPARATE, feeder, last_subject, matrix, seconds, xyz
from pictures import EYES_SHUT
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rtbene_ros.msg import (
    Blink,
    BlinkArray,
    BlinkEvent,
    BlinkStatisticsArray,
    Episode,
    EyeState,
    FaceArray,
    Gaze,
    GazeArray,
    SubjectArray,
    SummaryArray,
)
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from rtbene_ros import Camera
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.io.reading import Source
from rtbene_ros.nodes.channels import GAZES, Input, Output
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.study.observer import Observer, yaw_and_pitch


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
    statistics = graph.record(BlinkStatisticsArray, "subjects/blink_statistics")
    for name in nodes:
        graph.start(name)
    outputs = ("faces", "subjects", "subjects/blink_events", "subjects/gaze")
    graph.until(lambda: all(graph.node.count_publishers(topic) for topic in outputs))
    camera = graph.start("camera", "-p", f"source:={clip}")
    graph.until(lambda: camera.poll() is not None and len(gazes) >= 70 and len(blinks) >= 70)
    graph.until(lambda: len(statistics) >= 70)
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
    (figures,), wanted = statistics[-1].subjects, expected[-1].subjects[0].statistics
    assert (figures.covered, figures.perclos) == pytest.approx(
        (wanted.covered, wanted.perclos), 1e-3
    )
    assert figures.blink_rate == blinks[-1].subjects[0].blink_rate == Blink.NO_RATE
    assert 5 < len(faces) < 20
    assert all(len(message.subjects) == 1 for message in faces)


def test_episodes_and_summaries_are_those_of_the_pipelines_results(graph, pipeline, clip):
    episodes = graph.record(Episode, "subjects/episodes")
    summaries = graph.record(SummaryArray, "subjects/summary")
    gazes = graph.record(GazeArray, "subjects/gaze")
    observer = Observer()
    wanted = [it for _, result in pipeline.process_file(clip) for it in observer.process(result)]
    wanted += observer.finish()
    graph.start("perception")

    def is_observing():  # it subscribes once it has found us, which can take DDS seconds
        listeners = graph.node.get_subscriptions_info_by_topic(f"{graph.namespace}/subjects/gaze")
        return "observer" in [it.node_name for it in listeners]

    graph.until(is_observing)
    process = graph.start("camera", "-p", f"source:={clip}")
    graph.until(lambda: process.poll() is not None and len(episodes) >= len(wanted), seconds=40)
    graph.until(lambda: summaries[-1].header == gazes[-1].header)

    origin = seconds(gazes[0].header.stamp)
    got = sorted((it.kind, seconds(it.start) - origin, it.duration, it.cut) for it in episodes)
    expected = sorted(
        (getattr(Episode, it.kind.name), it.start, it.duration, it.cut) for it in wanted
    )
    np.testing.assert_allclose(got, expected, atol=0.05)
    fixation = next(it for it in episodes if it.kind == Episode.FIXATION)
    first = next(it for it in wanted if it.direction)
    assert yaw_and_pitch(*xyz(fixation.direction)) == pytest.approx(first.direction, abs=1)
    (summary,) = summaries[-1].subjects
    assert summary.time_seen == pytest.approx(observer.summaries()[0].time_seen, abs=1e-3)
    assert summary.blink_rate == summary.NO_FIGURE
    assert [it.count for it in summary.episodes if it.kind == Episode.BLINK] == [2]


def test_the_ros_graph_shows_every_edge_within_one_process(user):
    user.record(MarkerArray, "subjects/markers")
    user.record(IdsList, "humans/faces/tracked")
    edges = {
        "faces": {"landmark_extractor"},
        "subjects": {"blink_estimator", "gaze_estimator", "hri_publisher", "visualiser"},
        "subjects/blink": {"gaze_estimator", "hri_publisher", "visualiser"},
        "subjects/gaze": {"attention_estimator", "screen_estimator", "visualiser"},
        "subjects/screen": {"visualiser"},
    }

    def subscribers(topic):
        found = user.node.get_subscriptions_info_by_topic(f"{user.namespace}/{topic}")
        return {it.node_name for it in found}

    user.until(lambda: {topic: subscribers(topic) for topic in edges} == edges)


def test_a_neighbour_gets_the_result_itself_once_and_a_message_is_made_only_for_others(graph):
    made, got, result = [], [], {}

    def write(items, header):
        made.append(header)
        return GAZES.write(items, header)

    channel = replace(GAZES, write=write)
    output, moment = Output(graph.node, channel), Moment(Header(), 0.0)
    Input(graph.node, channel, lambda _, items: got.append(items), 1).connect(output)
    output.publish(moment, result)
    assert not made
    heard = graph.record(GazeArray, "subjects/gaze")
    output.publish(moment, result)
    graph.until(lambda: heard)
    graph.executor.spin_once(0.05)
    assert [items is result for items in got] == [True, True]
    assert len(made) == 1


def test_frames_markers_and_the_annotated_image_agree_with_the_messages(user, portrait):
    gazes, subjects = (
        user.record(GazeArray, "subjects/gaze"),
        user.record(SubjectArray, "subjects"),
    )
    tf, pictures = user.record(TFMessage, "/tf"), user.record(Image, "subjects/image")
    markers = user.record(MarkerArray, "subjects/markers")
    user.until(
        lambda: min(map(len, (gazes, subjects, tf, pictures, markers))) > 8, feeder(user, portrait)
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
    assert drawn["label"].scale.x == 0.02  # the width of a space
    assert drawn["label"].text == f"{gaze.id} open"
    tail, tip = map(xyz, drawn["gaze"].points)
    assert tip - tail == pytest.approx(0.4 * xyz(gaze.direction))
    assert 0.005 < (to_bgr(pictures[-1]) != portrait).mean() < 0.2


def test_closed_eyes_have_no_gaze_and_an_empty_room_still_gets_messages(user, demo):
    gazes, tf = user.record(GazeArray, "subjects/gaze"), user.record(TFMessage, "/tf")
    feed = feeder(user, demo[EYES_SHUT])
    user.until(lambda: last_subject(gazes) and len(tf) > 3, feed)
    gaze = last_subject(gazes)
    assert (gaze.valid, gaze.status) == (False, Gaze.EYES_CLOSED)
    assert f"gaze_{gaze.id}" not in {t.child_frame_id for message in tf for t in message.transforms}
    user.until(lambda: not gazes[-1].subjects, lambda: feed(np.zeros_like(demo[0])))


def test_a_best_effort_camera_with_its_calibration(graph, look, portrait, capfd):
    gazes = graph.record(GazeArray, "subjects/gaze")
    feed = feeder(graph, portrait, qos_profile_sensor_data)
    info = graph.node.create_publisher(CameraInfo, "camera_info", qos_profile_sensor_data)
    process = graph.start("perception")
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
    assert "No messages will be" not in graph.stop(process) + capfd.readouterr().err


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
    assert len({subject.id for message in gazes for subject in message.subjects}) == 1
    assert gazes[-1].header.frame_id == f"{graph.namespace[1:]}/camera_optical_frame"


def test_rtbene_run_prints_what_it_receives_and_records_every_frame(graph, clip, tmp_path):
    finished = rtbene("run", clip, "--speed", 0, "--video", tmp_path / "a.mp4", *graph.ros_args)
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
