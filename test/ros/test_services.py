"""What robots ask of it: calibration, attention, a moving head and ROS4HRI."""

import gc
import json
import resource
import signal
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PointStamped
from hri_msgs import msg as hri
from messages import feeder, last_subject, link, seconds, xyz
from pictures import EYES_SHUT, LOOKS_UP_AND_LEFT, behind_dark_glasses, with_dark_glasses
from rclpy.publisher import Publisher
from rtbene_ros.msg import Attention, AttentionArray, Gaze, GazeArray, SubjectArray
from rtbene_ros.srv import BindProfile, Calibrate
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage, Image, JointState
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros import Camera
from rtbene_ros.geometry.directions import degrees_between, unit
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes import hri_publisher
from rtbene_ros.nodes.channels import LATCHED, SUBJECTS
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.primitives import to_point, to_transform
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment


def place(graph, frame, position):
    graph.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[link("lens", frame, position)])
    )


def test_a_person_is_calibrated_and_the_profile_unbound_and_bound_again(graph, portrait, tmp_path):
    gazes, subjects = (
        graph.record(GazeArray, "subjects/gaze"),
        graph.record(SubjectArray, "subjects"),
    )
    feed = feeder(graph, portrait)
    process = graph.start("perception", "-p", f"profile_folder:={tmp_path}")
    assert "nobody is" in graph.call(Calibrate, "subjects/calibrate", profile="a").message
    graph.until(lambda: len(gazes) > 8, feed)
    plain = last_subject(gazes)
    wanted = unit(xyz(plain.direction) + np.array([0, 0.12, 0]))
    place(graph, "star", xyz(plain.origin) + 50 * wanted)
    target = PointStamped(header=Header(frame_id="star"))  # the first frame that is asked for

    def until_gaze(direction):
        graph.until(
            lambda: degrees_between(xyz(last_subject(gazes).direction), direction) < 1.5, feed
        )

    away = PointStamped(point=to_point(np.array([-5.0, 0, 0])))
    refused = graph.call(Calibrate, "subjects/calibrate", action=feed, profile="a", target=away)
    assert "degrees away" in refused.message
    lost = PointStamped(header=Header(frame_id="moon"))
    refused = graph.call(Calibrate, "subjects/calibrate", action=feed, profile="a", target=lost)
    assert "no transform to moon" in refused.message
    count = len(gazes)
    graph.until(lambda: len(gazes) > count + 8, feed)

    limits = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))  # as on a full disk
    refused = graph.call(Calibrate, "subjects/calibrate", action=feed, profile="a", target=target)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)
    assert refused.message == f"cannot write {tmp_path}/a.json: File too large"
    assert not list(tmp_path.iterdir())
    done = graph.call(
        Calibrate, "subjects/calibrate", action=feed, profile="a", target=target, eye_distance=0.056
    )
    assert done.success, done.message
    assert done.error_after < done.error_before / 4
    assert json.loads((tmp_path / "a.json").read_text())["eye_distance"] == 0.056
    until_gaze(wanted)
    graph.until(lambda: last_subject(subjects).head_size == pytest.approx(56 / 63), feed)
    for name, direction in (("", xyz(plain.direction)), ("a", wanted)):
        assert graph.call(
            BindProfile, "subjects/bind_profile", action=feed, id=plain.id, profile=name
        ).success
        until_gaze(direction)


def test_covered_eyes_have_no_gaze_but_a_direction_and_attention_by_the_head(graph, look, portrait):
    covered = behind_dark_glasses(portrait, look(portrait).landmarks)
    head, feed = look(covered).head, feeder(graph, covered)
    gazes, directions = (graph.record(GazeArray, f"subjects/{it}") for it in ("gaze", "direction"))
    attention = graph.record(AttentionArray, "subjects/attention")
    place(graph, "cup", head.position + 0.3 * head.forward)
    graph.start("perception", "-p", "targets:=[cup]")
    graph.until(lambda: last_subject(attention) and last_subject(attention).target == "cup", feed)
    graph.until(lambda: last_subject(gazes) and last_subject(directions), feed)
    gaze, direction = last_subject(gazes), last_subject(directions)
    assert (gaze.valid, gaze.status) == (False, Gaze.EYES_UNSEEN)
    assert (direction.valid, direction.status) == (True, Gaze.BY_HEAD)
    assert degrees_between(xyz(direction.direction), head.forward) < 5


def test_a_profile_of_another_network_is_named_in_the_diagnostics(graph):
    graph.status("gaze_estimator: profiles")
    folder = Path(__file__).parent / "stored"
    other = Path(__file__).parents[1] / "released/gaze.tflite"
    options = f"profile_folder:={folder}", "profile:=ada", f"gaze_model:={other}"
    graph.start("gaze_estimator", *(word for option in options for word in ("-p", option)))
    graph.until(lambda: "calibrate again" in graph.status("gaze_estimator: profiles").message)


def test_a_look_at_a_tf_frame_is_timed_and_a_missing_frame_is_named(
    graph, look, portrait, tmp_path
):
    attention, feed = graph.record(AttentionArray, "subjects/attention"), feeder(graph, portrait)
    gaze = look(portrait).gaze
    graph.status("attention_estimator: frames")
    place(graph, "cup", gaze.origin + gaze.direction)
    graph.start("perception", "-p", "targets:=[cup, saucer]")
    graph.until(
        lambda: (
            last_subject(attention)
            and last_subject(attention).target == "cup"
            and last_subject(attention).duration > 1
        ),
        feed,
    )
    assert last_subject(attention).kind == Attention.OBJECT
    graph.until(
        lambda: "no transform to saucer" in graph.status("attention_estimator: frames").message,
        feed,
    )
    assert not graph.has_reported("attention_estimator: frames", "cup")

    (file := tmp_path / "targets.yaml").write_text("room: {yaw: [-80, 80], pitch: [-80, 80]}")
    assert graph.set("attention_estimator", feed, targets="", targets_file=str(file)).successful
    graph.until(lambda: last_subject(attention).target == "room", feed)


def test_on_a_moving_head_a_fixation_stays_a_fixation(graph, demo):
    gazes, images = (
        graph.record(GazeArray, "subjects/gaze"),
        graph.node.create_publisher(Image, "image_raw", 1),
    )
    tf, matrix = (
        graph.node.create_publisher(TFMessage, "/tf", 10),
        Camera.from_field_of_view(640, 360, 40).matrix,
    )
    graph.start(
        "perception", "-p", "fixed_frame:=base", "-p", "smoothing:=5", "-p", "field_of_view:=40"
    )

    def show(degrees):
        turn = Rotation.from_euler("y", degrees, degrees=True)
        header = Header(stamp=graph.node.get_clock().now().to_msg(), frame_id="base")
        tf.publish(
            TFMessage(transforms=[to_transform(header, "lens", np.zeros(3), turn.as_quat())])
        )
        image = cv2.warpPerspective(
            demo[LOOKS_UP_AND_LEFT], matrix @ turn.as_matrix().T @ np.linalg.inv(matrix), (640, 360)
        )
        images.publish(from_bgr(image, Header(stamp=header.stamp, frame_id="lens")))
        turns[seconds(header.stamp)] = turn

    turns = {}
    graph.until(lambda: graph.status("gaze_estimator: frames").message == "found", lambda: show(0))
    start, steps = len(gazes), iter(np.arange(0, 99, 0.4))
    graph.until(lambda: len(gazes) > start + 23, lambda: show(next(steps)))
    fixed = np.array(
        [
            turns[seconds(it.header.stamp)].apply(xyz(it.subjects[0].direction))
            for it in gazes[start:]
        ]
    )
    assert np.median(degrees_between(fixed[1:], fixed[:-1])) < 0.2  # about 0.4 without the frame


def test_the_example_turns_the_head_to_whoever_looks_at_it(graph):
    example = Path(__file__).parents[2] / "examples/turn_to_onlooker.py"
    command = [sys.executable, example, "--ros-args", "-r", f"__ns:={graph.namespace}"]
    graph.processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    graph.start("attention_estimator")
    turns, gazes = (
        graph.record(JointState, "head_turn"),
        graph.node.create_publisher(GazeArray, "subjects/gaze", 1),
    )
    people = []
    for name, origin, toward in (
        ("idle", (-1, 0, 2), (-1, 0, 0)),
        ("keen", (1, -1, 1), (-1, 1, -1)),
    ):
        person = Gaze(
            id=name, valid=True, uncertainty=0.08, origin=to_point(np.array(origin, float))
        )
        person.direction.x, person.direction.y, person.direction.z = unit(np.array(toward)).tolist()
        people.append(person)

    def feed():
        gazes.publish(
            GazeArray(header=Header(stamp=graph.node.get_clock().now().to_msg()), subjects=people)
        )

    graph.until(lambda: turns, feed)
    assert np.degrees(turns[0].position) == pytest.approx([-45, -35.26], abs=0.1)
    graph.stop(graph.processes[0], signal.SIGKILL)


def test_ros4hri_topics_come_and_go_with_the_face(user, look, demo):
    tracked, feed = (
        user.record(hri.IdsList, "humans/faces/tracked"),
        feeder(user, demo[EYES_SHUT]),
    )
    user.until(lambda: tracked and tracked[-1].ids, feed)
    prefix, subject = f"humans/faces/{tracked[-1].ids[0]}", look(demo[EYES_SHUT])
    kinds = {
        "roi": hri.NormalizedRegionOfInterest2D,
        "landmarks": hri.FacialLandmarks,
        "cropped": Image,
        "aligned": Image,
        "facs": hri.FacialActionUnits,
    }
    heard = [user.record(kind, f"{prefix}/{name}") for name, kind in kinds.items()]
    user.until(lambda: all(heard), feed)
    roi, landmarks, cropped, aligned, facs = (messages[-1] for messages in heard)

    assert [roi.xmin, roi.ymin, roi.xmax, roi.ymax] == pytest.approx(
        subject.box / (640, 360, 640, 360), abs=0.02
    )
    points = np.array(
        [(it.x * landmarks.width, it.y * landmarks.height) for it in landmarks.landmarks]
    )
    assert points[27:48] == pytest.approx(subject.landmarks[27:48], abs=4)
    for picture in map(to_bgr, (cropped, aligned)):
        assert picture.shape == (128, 128, 3)
        assert look(cv2.copyMakeBorder(picture, *[40] * 4, cv2.BORDER_CONSTANT)).eyes.closed
    assert facs.intensity[43] > 0.5
    assert roi.header.frame_id == "lens"

    units, hidden = heard[-1], with_dark_glasses(demo[EYES_SHUT], subject)
    user.until(lambda: units[-1].intensity[71], lambda: feed(hidden))
    assert units[-1].intensity[43] > 0.5  # they are not said to have reopened
    assert units[-1].confidence[43] == 0

    user.until(
        lambda: not user.node.count_publishers(f"{prefix}/roi"),
        lambda: feed(np.zeros_like(demo[0])),
    )
    assert not tracked[-1].ids
    user.until(lambda: tracked[-1].ids, feed)


def test_ros4hri_keeps_nothing_of_faces_that_have_gone(graph, look, portrait, monkeypatch):
    monkeypatch.setattr(hri_publisher, "_LINGER", 0.0)
    tracked = graph.node.create_subscription(hri.IdsList, "humans/faces/tracked", id, 1)
    subject, moment = look(portrait), Moment(Header(), 0.0)
    process = Process({"hri_namespace": f"{graph.namespace}/humans"})
    with hri_publisher.HriPublisherNode(process) as node:
        subjects = node.output(SUBJECTS)
        graph.until(lambda: graph.node.count_publishers(tracked.topic_name))
        node.start()
        process.executor.add_node(node)
        lasting = len(list(node.publishers))

        def objects_after(numbers):
            for number in numbers:
                process.images.listeners[0](moment, portrait)
                subjects.publish(moment, {f"p{number}": replace(subject, id=f"p{number}")})
            assert len(list(node.publishers)) == lasting + 5 * len(numbers)
            while len(list(node.publishers)) > lasting:
                process.spin_once()
            gc.collect()
            return sum(isinstance(it, weakref.ref | Publisher) for it in gc.get_objects())

        before = objects_after(range(20))  # the executor holds the last batch until it next wakes
        assert objects_after(range(20, 40)) - before < 20  # the node's own group would keep 200
        process.executor.shutdown()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("IdsList", "7e0812d1ac945c98"),
        ("NormalizedRegionOfInterest2D", "2e50c93f1ca166ee"),
        ("FacialLandmarks", "f1d6b0ba159f4d6b"),
        ("FacialActionUnits", "43f431104624b6ff"),
        ("Gaze", "e8c46fafadbeca43"),
        ("IdsMatch", "1c649d4a87ca2d4f"),
    ],
)
def test_the_hri_messages_are_those_of_the_real_package(graph, name, start):
    graph.node.create_publisher(getattr(hri, name), "probe", 1)
    (publisher,) = graph.node.get_publishers_info_by_topic(f"{graph.namespace}/probe")
    assert str(publisher.topic_type_hash).startswith(f"RIHS01_{start}")


def test_the_annotated_image_comes_compressed(user, portrait):
    pictures = user.record(CompressedImage, "subjects/image/compressed")
    user.until(lambda: pictures, feeder(user, portrait))
    assert len(pictures[0].data) < portrait.size / 10
    assert 0.5 < cv2.absdiff(to_bgr(pictures[0]), portrait).mean() < 10
