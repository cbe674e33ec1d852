"""Who is who in the ROS graph: its topic, its services, and REP-155's persons."""

import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import rclpy
from hri_msgs import msg as hri
from messages import SEPARATE, feeder, last_subject, xyz
from rtbene_ros.msg import PersonArray, ProfileArray
from rtbene_ros.srv import ForgetPerson, ListPeople, NamePerson
from sensor_msgs.msg import CompressedImage, JointState
from std_msgs.msg import Bool, Float32, Header, String
from tf2_msgs.msg import TFMessage

from rtbene_ros.nodes import hri_persons
from rtbene_ros.nodes.channels import ATTENTION, LATCHED, PEOPLE, SUBJECTS
from rtbene_ros.nodes.convert_people import People
from rtbene_ros.nodes.hri_publisher import HriPublisherNode
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import Attention, Identity, TargetKind

EXAMPLE = Path(__file__).parents[2] / "examples/turn_to_person.py"


def test_a_person_is_named_gets_their_profile_and_is_turned_to(graph, demo, portrait, tmp_path):
    (tmp_path / "Ada.json").write_bytes((Path(__file__).parent / "stored/ada.json").read_bytes())
    people = graph.record(PersonArray, "subjects/people")
    profiles = graph.record(ProfileArray, "subjects/profiles", LATCHED)
    turns, feed = graph.record(JointState, "head_turn"), feeder(graph, portrait)
    folders = "-p", f"people_folder:={tmp_path}", "-p", f"profile_folder:={tmp_path}"
    for name in SEPARATE:
        graph.start(name, *folders, "-p", "picture_time:=0.0", "-p", "memory:=0.0")
    command = [sys.executable, EXAMPLE, "Ada", *graph.ros_args]
    graph.processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))

    def until_person(condition, image=portrait):
        graph.until(lambda: (it := last_subject(people)) and condition(it), lambda: feed(image))
        return last_subject(people)

    first = until_person(lambda it: it.person)
    assert not turns
    assert "no person's name" in graph.call(NamePerson, "subjects/name_person", feed).message
    assert graph.call(NamePerson, "subjects/name_person", feed, name="Ada").success
    assert until_person(lambda it: it.name == "Ada").person == first.person
    assert graph.call(ListPeople, "subjects/list_people", feed).names == ["Ada"]

    graph.until(lambda: not people[-1].subjects, lambda: feed(np.zeros_like(portrait)))
    assert (people[-1].known, people[-1].known_names) == ([first.person], ["Ada"])
    turns.clear()
    on_the_left = np.roll(demo[265], -290, axis=1)
    back = until_person(lambda it: it.name == "Ada", on_the_left)
    assert (back.person, back.id == first.id) == (first.person, False)
    graph.until(lambda: turns and turns[-1].position[0] > 0.15, lambda: feed(on_the_left))
    graph.until(lambda: [(it.id, it.name) for it in profiles[-1].subjects] == [(back.id, "Ada")])

    assert graph.call(ForgetPerson, "subjects/forget_person", feed, name="Ada").success
    assert until_person(lambda it: it.person and not it.name).person != first.person
    photograph = CompressedImage(data=cv2.imencode(".jpg", demo[300])[1].tobytes())
    for picture, works in ((CompressedImage(data=b"text"), False), (photograph, True)):
        reply = graph.call(NamePerson, "subjects/name_person", feed, name="Eve", pictures=[picture])
        assert reply.success == works
    until_person(lambda it: it.name == "Eve")


def test_a_poster_is_named_on_the_topic_and_in_the_diagnostics(graph, portrait):
    people, feed = graph.record(PersonArray, "subjects/people"), feeder(graph, portrait)
    faces = graph.record(hri.IdsList, "humans/faces/tracked")
    graph.start("perception", "-p", "picture_time:=1.0")
    graph.until(lambda: (it := last_subject(people)) and it.picture, feed)
    said = [("pictures", last_subject(people).id)]

    def diagnosed():
        return [(it.key, it.value) for it in graph.status("landmark_extractor: people").values]

    graph.until(lambda: diagnosed() == said and faces and not faces[-1].ids, feed)


@pytest.fixture
def room(graph, look, portrait, monkeypatch):
    """An action that shows the ROS4HRI node Ada and Bob, who look at each other, and two more."""
    monkeypatch.setattr(hri_persons, "_DISCOVERY", 0.0)
    process = Process({"hri_namespace": f"{graph.namespace}/humans"})
    moment, face = Moment(Header(frame_id="lens"), 0.0), look(portrait)
    faces = {"a": Identity("ada", "Ada"), "b": Identity("bob"), "c": Identity()}
    faces["d"] = Identity(picture=True)
    looks = {
        "a": Attention(TargetKind.PERSON, "b", 1.0, 1.0, mutual=True),
        "b": Attention(TargetKind.PERSON, "a", 1.0, 1.0, mutual=True),
        "c": Attention(TargetKind.CAMERA, "", 1.0, 1.0),
    }
    with HriPublisherNode(process) as node:
        subjects, people, attention = map(node.output, (SUBJECTS, PEOPLE, ATTENTION))
        node.start()
        process.executor.add_node(node)

        def show(in_view=faces):
            for _ in range(3):
                process.executor.spin_once(0.01)
            for neighbour in subjects.neighbours:  # these faces have no eye crop to send
                neighbour(moment, dict.fromkeys(in_view, face))
            people.publish(moment, People(in_view, {"ada": "Ada", "bob": None, "gone": None}))
            attention.publish(moment, looks)

        show.face = face
        yield show
        process.executor.shutdown()


def test_ros4hri_gets_persons_their_frames_and_their_gazes(graph, room):
    tracked, known = (
        graph.record(hri.IdsList, f"humans/persons/{it}") for it in ("tracked", "known")
    )
    gazes = graph.record(hri.Gaze, "humans/interactions/gazing")
    frames = []
    unmapped = rclpy.create_node("tf_listener")  # the node under test has no remappings
    unmapped.create_subscription(TFMessage, "/tf", frames.append, 10)
    graph.executor.add_node(unmapped)
    graph.until(lambda: tracked and known, room)
    assert tracked[-1].ids == ["ada", "bob", "anonymous_c"]
    assert set(known[-1].ids) == {"ada", "bob", "anonymous_c", "gone"}

    def latched(person):
        kinds = {"anonymous": Bool, "face_id": String, "name": String}
        kinds["location_confidence"] = Float32
        heard = [graph.record(kinds[it], f"humans/persons/{person}/{it}", LATCHED) for it in kinds]
        graph.until(lambda: all(heard))
        return [messages[-1].data for messages in heard]

    assert latched("ada") == [False, "a", "Ada", 1.0]
    assert latched("bob") == [True, "b", "", 1.0]
    assert latched("gone") == [True, "", "", 0.0]
    pairs = {("ada", "bob"), ("bob", "ada"), ("anonymous_c", "")}
    graph.until(lambda: frames and {(it.sender, it.receiver) for it in gazes} == pairs, room)
    placed = {it.child_frame_id: xyz(it.transform.translation) for it in frames[-1].transforms}
    assert placed.keys() == {"person_ada", "person_bob", "person_anonymous_c"}
    assert placed["person_ada"] == pytest.approx(room.face.head.position)

    graph.until(lambda: not tracked[-1].ids, lambda: room({}))
    gone = "humans/persons/anonymous_c/face_id"
    graph.until(lambda: not graph.node.count_publishers(gone), lambda: room({}))
    assert latched("ada") == [False, "", "Ada", 0.0]
    unmapped.destroy_node()


@pytest.mark.parametrize(("heard", "persons"), [("faces", 0), ("persons", 4)])
def test_a_persons_topics_are_made_once_and_only_for_a_listener(
    graph, room, monkeypatch, heard, persons
):
    """Each costs milliseconds, so making them again and again starves perception."""
    made, make = [], hri_persons._PersonTopics
    monkeypatch.setattr(hri_persons, "_PersonTopics", lambda *it: made.append(it) or make(*it))
    tracked = graph.record(hri.IdsList, f"humans/{heard}/tracked")
    graph.until(lambda: graph.node.count_publishers(f"humans/{heard}/tracked"), room)
    began = time.monotonic()
    graph.until(lambda: time.monotonic() > began + 4 and (tracked or not persons), room)
    assert len(made) == persons


def test_a_person_manager_gets_matches_and_keeps_its_topics_to_itself(graph, room):
    manager = graph.node.create_publisher(hri.IdsList, "humans/persons/tracked", 1)
    tracked = graph.record(hri.IdsList, "humans/persons/tracked")
    matches = graph.record(hri.IdsMatch, "humans/candidate_matches")
    graph.until(lambda: len(matches) >= 6, room)
    found = {(it.id1, it.id1_type, it.id2, it.id2_type) for it in matches if it.confidence > 0.5}
    assert found == {("a", 2, "ada", 1), ("b", 2, "bob", 1)}
    graph.until(lambda: sum(not it.confidence for it in matches) == 2, lambda: room({}))
    assert not tracked
    assert not graph.node.count_publishers("humans/persons/ada/face_id")

    graph.node.destroy_publisher(manager)
    graph.until(lambda: tracked, room)
