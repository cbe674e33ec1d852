"""The graph says what is wrong, and goes on."""

import itertools
import resource
import signal
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from commands import rtbene
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from messages import SEPARATE, feeder, last_subject, seconds
from rtbene_ros.msg import BlinkArray, FaceArray, GazeArray, SubjectArray
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from rtbene_ros.nodes.graph import PERCEPTION


def values(status):
    return {pair.key: float(pair.value) for pair in status.values}


def test_an_empty_room_and_then_silence_and_bad_images_are_each_reported_once(graph, portrait):
    process = graph.start("perception", "-p", "feild_of_view:=60")
    feed = feeder(graph, np.zeros_like(portrait))
    graph.until(
        lambda: graph.status("landmark_extractor: faces").message.startswith("no faces"), feed
    )
    assert graph.status("landmark_extractor: calibration").level == DiagnosticStatus.WARN
    measured = values(graph.status("landmark_extractor: images"))
    assert 0 < measured["frames per second"] < 15
    assert 0 < measured["latency, ms"] <= measured["worst latency, ms"]

    publisher = graph.node.create_publisher(Image, "image_raw", 1)
    graph.until(
        lambda: (
            graph.status("landmark_extractor: images").level == DiagnosticStatus.ERROR
            and "skipping" in graph.status("landmark_extractor: lost frames").message
        ),
        lambda: publisher.publish(Image(width=9, height=9, step=27, encoding="bgr8")),
    )
    log = graph.stop(process, signal.SIGTERM)
    assert process.returncode == 0
    assert log.count("no faces: if somebody") == log.count("set field_of_view") == 1
    later = log.partition("no faces: if somebody")[2]
    assert later.count(f"no usable images on {graph.namespace}/image_raw: start the camera") == 1
    assert log.count("skipping an image") == 1
    assert "did you mean field_of_view?" in log
    assert "Traceback" not in log


@pytest.mark.parametrize("slow", SEPARATE[1:])
def test_a_slow_node_drops_old_frames_and_builds_no_backlog(graph, portrait, slow):
    """It needs 0.25 s a frame, and gets ten a second. A queue of ten would add a second."""
    patch = (
        "import time; from rtbene_ros.nodes.health import Health; count = Health.count;"
        "Health.count = lambda *given: time.sleep(0.25) or count(*given)"
    )
    graph.run(patch, "--nodes", slow)
    graph.run("pass", "--nodes", *set(SEPARATE) - {slow})
    lags, feed = [], feeder(graph, portrait)
    graph.node.create_subscription(
        GazeArray,
        "subjects/gaze",
        lambda it: lags.append(time.time() - seconds(it.header.stamp)),
        10,
    )
    graph.until(lambda: len(lags) > 17, feed)
    assert np.median(lags[-7:]) < 0.6


def test_a_camera_too_fast_for_the_machine_shows_as_dropped_frames(user, portrait):
    feed = feeder(user, portrait[::2, ::2], 50)
    user.until(
        lambda: "dropping frames" in user.status("landmark_extractor: lost frames").message,
        lambda: [feed() for _ in range(30)],
    )


def test_any_node_can_be_killed_and_come_back(graph, portrait):
    gazes, feed = graph.record(GazeArray, "subjects/gaze"), feeder(graph, portrait)
    blinks, markers = (
        graph.record(BlinkArray, "subjects/blink"),
        graph.record(MarkerArray, "subjects/markers"),
    )
    processes = {name: graph.start(name) for name in (*SEPARATE, "visualiser")}

    def until_new(messages, accept=last_subject):
        since = time.time() + 0.3
        stamp = lambda it: (it.markers[0] if messages is markers else it).header.stamp  # noqa: E731
        graph.until(
            lambda: messages and seconds(stamp(messages[-1])) > since and accept(messages), feed
        )

    def checked(messages):
        return last_subject(messages) and last_subject(messages).eyes_checked

    until_new(gazes, checked)
    for name in SEPARATE:
        graph.stop(processes[name], signal.SIGKILL)
        if name == "blink_estimator":
            until_new(
                gazes, lambda it: last_subject(it) and last_subject(it).valid and not checked(it)
            )
            graph.until(
                lambda: "not checked" in graph.status("gaze_estimator: blinks").message, feed
            )
        if name != "landmark_extractor":
            until_new(gazes if name == "blink_estimator" else blinks)
            until_new(markers, lambda it: len(it[-1].markers) > 1)
        graph.start(name)
        until_new(gazes, checked)


@pytest.mark.parametrize("ending", ["hangup", "full disk"])
def test_a_recording_that_is_cut_short_plays(graph, portrait, tmp_path, ending):
    gazes, video = graph.record(GazeArray, "subjects/gaze"), tmp_path / "a.mp4"
    feed, noise = feeder(graph, portrait), np.random.default_rng(0).integers
    process = graph.start("perception", "-p", f"video:={video}")
    graph.until(lambda: len(gazes) > 12, feed)
    if ending == "full disk":
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (300_000, 300_000))
        graph.until(
            lambda: "File too large" in graph.status("visualiser: video").message,
            lambda: feed(noise(0, 256, portrait.shape, np.uint8)),
        )
        gazes.clear()
        graph.until(lambda: last_subject(gazes), feed)
    log = graph.stop(process, signal.SIGHUP)
    assert process.returncode == 0, log
    assert log.count("perception goes on") == (ending == "full disk")
    with av.open(video) as recording:
        assert len(list(itertools.islice(recording.decode(video=0), 5))) == 5


def test_without_hri_msgs_the_hri_node_says_so_and_stays_up(graph):
    program = (
        "import sys, runpy; sys.modules['hri_msgs'] = None; runpy.run_module('rtbene_ros.nodes')"
    )
    command = [sys.executable, "-c", program, "hri_publisher", *graph.ros_args]
    graph.processes.append(process := subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    assert "hri_msgs is not installed" in process.stderr.readline()
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.7)
    graph.stop(process)
    assert process.returncode == 0


def test_a_frame_that_breaks_a_stage_costs_that_frame(graph, portrait):
    patch = (
        "from rtbene_ros.faces import extractor;"
        "crop, calls = extractor.crop_eyes, iter(range(-2, 999));"
        "extractor.crop_eyes = lambda *given: 1 / next(calls) and crop(*given)"
    )
    process = graph.run(patch, "--no-camera")
    gazes = graph.record(GazeArray, "subjects/gaze")
    graph.until(lambda: len(gazes) > 12, feeder(graph, portrait))
    assert "ZeroDivisionError" in graph.stop(process)
    assert process.returncode == 0


@pytest.mark.parametrize("stuck", [True, False])
def test_a_node_stuck_in_a_library_ends_and_a_slow_one_goes_on(graph, portrait, stuck):
    """Summing a range never lets go of the interpreter, and calling a lambda does."""
    slow = "iter(lambda end=process_time() + 2: process_time() < end, False)"
    patch = (
        "from time import process_time; from rtbene_ros.nodes import watchdog;"
        "from rtbene_ros.faces.detector import FaceDetector;"
        "watchdog._PATIENCE, take_turn = 1, FaceDetector.take_turn;"
        f"work = lambda: sum({'range(10**13)' if stuck else slow});"
        "FaceDetector.take_turn = lambda *given: work() * 0 or take_turn(*given)"
    )
    process = graph.run(patch, "--nodes", "face_detector")
    faces = graph.record(FaceArray, "faces")
    graph.until(lambda: process.poll() is not None or len(faces) > 1, feeder(graph, portrait))
    log = graph.stop(process)
    assert process.returncode == -signal.SIGVTALRM * stuck
    assert ("in spin_once" in log) == stuck


def test_a_node_that_cannot_leave_ends_all_the_same(graph, portrait):
    patch = (
        "import time, rclpy; from rtbene_ros.nodes import watchdog;"
        "watchdog._LAST_WORDS, rclpy.shutdown = 2, lambda: time.sleep(999)"
    )
    process, faces = graph.run(patch, "--nodes", "face_detector"), graph.record(FaceArray, "faces")
    graph.until(lambda: faces, feeder(graph, portrait))
    assert "most recent call first" in graph.stop(process)
    assert process.returncode == -signal.SIGALRM


def test_nodes_start_active_and_can_be_paused(user, portrait):
    gazes, feed = user.record(GazeArray, "subjects/gaze"), feeder(user, portrait)
    for name in PERCEPTION:
        assert user.call(GetState, f"{name}/get_state").current_state.label == "active"

    def change(step):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{step}"))
        return user.call(
            ChangeState, "landmark_extractor/change_state", transition=transition
        ).success

    user.until(lambda: last_subject(gazes), feed)
    assert not change("CONFIGURE")  # it is active
    assert change("DEACTIVATE")
    paused_at = time.time()
    user.until(lambda: user.status("landmark_extractor: state").message == "not active", feed)
    assert seconds(gazes[-1].header.stamp) < paused_at
    for step in ("CLEANUP", "CONFIGURE", "ACTIVATE"):
        assert change(step)
    user.until(lambda: last_subject(gazes) and seconds(gazes[-1].header.stamp) > paused_at, feed)


def test_parameters_change_while_running_and_people_keep_their_ids(user, portrait):
    subjects, feed = user.record(SubjectArray, "subjects"), feeder(user, portrait)
    user.until(lambda: last_subject(subjects), feed)
    before = last_subject(subjects)
    for node, change, cause in (
        ("landmark_extractor", {"eye_distance": 63.0}, "eye_distance"),
        ("landmark_extractor", {"eye_distance": 0.07, "memory": "long"}, "type float"),
        ("landmark_extractor", {"device": "cuda"}, "read-only"),
        ("gaze_estimator", {"profile": "nobody at all"}, "cannot read the profile"),
    ):
        result = user.set(node, feed, **change)
        assert not result.successful
        assert cause in result.reason
    assert last_subject(subjects).head_size == 1
    assert user.set("landmark_extractor", feed, eye_distance=0.05).successful
    wanted = pytest.approx(before.head.position.z * 50 / 63, rel=0.02)
    user.until(lambda: last_subject(subjects).head.position.z == wanted, feed)
    assert last_subject(subjects).id == before.id


def test_the_doctor_finds_the_camera_that_was_meant(graph, clip):
    arguments = ["doctor", "--seconds", 4, "--ros-args", "-r", f"__ns:={graph.namespace}"]
    graph.start("camera", "-p", f"source:={clip}", "-p", "speed:=0.07", "-r", "image_raw:=head/rgb")
    graph.until(lambda: graph.node.count_publishers("head/rgb"))
    lost = rtbene(*arguments)
    assert lost.returncode == 1
    assert f"remap image_raw to one of {graph.namespace}/head/rgb" in lost.stdout
    assert "start the nodes" in lost.stdout

    gazes = graph.record(GazeArray, "subjects/gaze")
    graph.start("perception", "-r", "image_raw:=head/rgb")
    graph.until(lambda: gazes)
    found = rtbene(*arguments, "-r", "image_raw:=head/rgb")
    assert found.returncode == 0, found.stdout
    assert "people in view: 1" in found.stdout
