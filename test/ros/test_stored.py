"""What version 0.1.0 stored still opens.

stored/ has a profile, and a bag with one message of each result topic. That version's nodes made
both from the demo clip, at half size.
"""

import json
from pathlib import Path

import cv2
import pytest
from messages import answer, xyz
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

from rtbene_ros import Pipeline, msg
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.runtime.eye_model import EyeModel

STORED = Path(__file__).with_name("stored")


@pytest.fixture(scope="module")
def bag():
    """Each topic's message, read as today's type, and the hash of the type that wrote it."""
    with Reader(STORED / "results") as reader:
        return {
            topic.topic: (
                deserialize_message(bytes(content), getattr(msg, topic.msgtype.split("/")[-1])),
                topic.digest,
            )
            for topic, _, content in reader.messages()
        }


def test_every_released_message_keeps_its_fields(graph, bag):
    assert len(bag) == 9
    for number, (message, digest) in enumerate(bag.values()):
        topic = graph.node.create_publisher(type(message), f"probe_{number}", 1).topic_name
        (publisher,) = graph.node.get_publishers_info_by_topic(topic)
        assert str(publisher.topic_type_hash) == digest
    event = bag["/subjects/blink_events"][0]
    assert (event.id, event.kind, event.duration) == ("psy8if5l", msg.BlinkEvent.BLINK, 0.125)
    assert bag["/subjects/blink"][0].subjects[0].eyes.state == msg.EyeState.OPEN
    assert bag["/subjects/attention"][0].subjects[0].kind == msg.Attention.NOTHING


def test_stored_subjects_played_into_todays_graph_give_the_gaze_of_their_frame(graph, bag, demo):
    """The bag is a second publisher, beside the landmark node of the same process."""
    gazes = graph.record(msg.GazeArray, "subjects/gaze")
    player = graph.node.create_publisher(msg.SubjectArray, "subjects", 1)
    graph.start("perception", "-p", "profile:=ada", "-p", f"profile_folder:={STORED}")
    gaze = answer(graph, gazes, player, lambda: bag["/subjects"][0])
    (stored,) = bag["/subjects/gaze"][0].subjects
    assert (gaze.id, gaze.valid, gaze.eyes_checked) == (stored.id, True, True)
    frame = cv2.resize(demo[240], (320, 180), interpolation=cv2.INTER_AREA)
    (subject,) = Pipeline(landmarks="face-mesh").process(frame).subjects  # as that version had
    assert degrees_between(xyz(gaze.direction), subject.gaze.direction) < 3


@pytest.mark.parametrize("same_network", [False, True])
def test_a_stored_profile_gives_its_distance_and_corrects_only_its_own_network(
    look, portrait, caplog, tmp_path, same_network
):
    stored = json.loads((STORED / "ada.json").read_text())
    if same_network:
        stored["model"] = EyeModel("gaze", "").fingerprint
    (tmp_path / "ada.json").write_text(json.dumps(stored))
    pipeline = Pipeline(profile="ada", profile_folder=tmp_path)
    (subject,), plain = pipeline.process(portrait).subjects, look(portrait)
    assert subject.head.size == pytest.approx(58 / 63)
    correction = subject.gaze.direction[1] - plain.gaze.direction[1]
    assert correction == pytest.approx(0.085 * same_network, abs=0.02)
    assert ("calibrate again" in caplog.text) != same_network
