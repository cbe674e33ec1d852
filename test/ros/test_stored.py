"""What version 0.1.0 stored still opens.

stored/ has a profile, and a bag with one message of each result topic. That version's nodes made
both from the demo clip, at half size.
"""

from pathlib import Path

import pytest
from messages import answer, xyz
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

from rtbene_ros import Pipeline, msg
from rtbene_ros.geometry.directions import degrees_between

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


def test_stored_subjects_played_into_todays_graph_give_the_stored_gaze(graph, bag):
    """The bag is a second publisher, beside the landmark node of the same process."""
    gazes = graph.record(msg.GazeArray, "subjects/gaze")
    player = graph.node.create_publisher(msg.SubjectArray, "subjects", 1)
    graph.start("perception", "-p", "profile:=ada", "-p", f"profile_folder:={STORED}")
    gaze = answer(graph, gazes, player, lambda: bag["/subjects"][0])
    (stored,) = bag["/subjects/gaze"][0].subjects
    assert (gaze.id, gaze.valid, gaze.eyes_checked) == (stored.id, True, True)
    assert degrees_between(xyz(gaze.direction), xyz(stored.direction)) < 3


def test_a_stored_profile_corrects_gaze_and_distance_with_no_warning(look, portrait, caplog):
    pipeline = Pipeline(profile="ada", profile_folder=STORED)
    (subject,), plain = pipeline.process(portrait).subjects, look(portrait)
    assert subject.head.size == pytest.approx(58 / 63)
    assert subject.gaze.direction[1] - plain.gaze.direction[1] == pytest.approx(0.085, abs=0.02)
    assert "profile" not in caplog.text
