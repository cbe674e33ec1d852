"""REP-155's persons, their frames, and who gazes at whom."""

import time
from collections.abc import Mapping
from typing import Any

from hri_msgs.msg import Gaze, IdsList, IdsMatch
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from std_msgs.msg import Bool, Float32, Header, String
from tf2_msgs.msg import TFMessage

from rtbene_ros.nodes.channels import LATCHED, PEOPLE, QUEUE, SUBJECTS
from rtbene_ros.nodes.convert_people import People
from rtbene_ros.nodes.health import OK, Finding
from rtbene_ros.nodes.primitives import to_transform
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import Attention, Face, TargetKind

_DISCOVERY = 2.0  # seconds in which a person manager that is already running is found
_CONFIDENCE = 0.9  # of a match; we send none that is in doubt
_TOPICS = {"anonymous": Bool, "face_id": String, "name": String, "location_confidence": Float32}


class _PersonTopics:
    """One person's. Each is latched."""

    def __init__(self, node: Node, prefix: str) -> None:
        group = MutuallyExclusiveCallbackGroup()  # a group never forgets a member
        self.publishers = {
            name: node.create_publisher(kind, f"{prefix}/{name}", LATCHED, callback_group=group)
            for name, kind in _TOPICS.items()
        }
        self._said: dict[str, object] = {}

    def update(self, face_id: str, name: str | None) -> None:
        """Only a name makes an id permanent. Where somebody has gone is not known."""
        values = not name, face_id, name or "", float(bool(face_id))
        for topic, value in zip(_TOPICS, values, strict=True):
            if self._said.get(topic) != value:
                self._said[topic] = value
                self.repeat(topic)

    def repeat(self, topic: str) -> None:
        self.publishers[topic].publish(_TOPICS[topic](data=self._said[topic]))


class HriPersons:
    """Acts as the person manager while there is no other. To another it sends its matches."""

    def __init__(self, node: Node, namespace: str) -> None:
        self._node, self._prefix = node, f"{namespace}/persons"
        self._tracked = node.create_publisher(IdsList, f"{self._prefix}/tracked", QUEUE)
        self._known = node.create_publisher(IdsList, f"{self._prefix}/known", QUEUE)
        self._gazing = node.create_publisher(Gaze, f"{namespace}/interactions/gazing", 100)
        self._matches = node.create_publisher(IdsMatch, f"{namespace}/candidate_matches", 100)
        self._tf = node.create_publisher(TFMessage, "/tf", QUEUE)
        self.people = People()
        self._topics: dict[str, _PersonTopics] = {}
        self._persons: dict[str, str] = {}  # by face
        self._matched: set[tuple[str, str]] = set()
        self._started_at, self._is_manager = time.monotonic(), False

    def has_subscribers(self) -> bool:
        """Whether anybody listens to the lists, the gazes or the matches."""
        lists = self._tracked, self._known, self._gazing, self._matches
        return any(publisher.get_subscription_count() for publisher in lists)

    def tend(self) -> None:
        """Call this once a second: it looks for another manager, and serves late subscribers."""
        is_alone = self._node.count_publishers(self._tracked.topic_name) <= 1
        self._is_manager = is_alone and time.monotonic() - self._started_at > _DISCOVERY
        if not (self._is_manager and self.has_subscribers()):
            self._keep_topics({})
        for topics in self._topics.values():
            topics.repeat("location_confidence")  # its listeners do not expect it latched
        for face, person in self._matched:
            self._match(face, person, _CONFIDENCE)

    def check(self) -> Finding:
        """Who publishes the persons."""
        text = "published here" if self._is_manager else "left to a person manager, if there is one"
        return Finding("persons", OK, text)

    def publish(self, moment: Moment, parts: dict[str, Any]) -> None:
        """Take one image's people and subjects."""
        self._publish(moment.header, parts[PEOPLE.topic], parts[SUBJECTS.topic])

    def publish_nobody(self, moment: Moment) -> None:
        """For when the images stop."""
        self._publish(moment.header, People(known=self.people.known), {})

    def publish_gazes(self, moment: Moment, looks: dict[str, Attention]) -> None:
        """An empty receiver is the robot. Mutual gaze is two messages."""
        if not self._gazing.get_subscription_count():
            return
        for face, look in looks.items():
            sender = self._persons.get(face)
            receiver = self._persons.get(look.target) if look.kind is TargetKind.PERSON else None
            if sender and (receiver or look.kind is TargetKind.CAMERA):
                message = Gaze(header=moment.header, sender=sender, receiver=receiver or "")
                self._gazing.publish(message)

    def _publish(self, header: Header, people: People, faces: dict[str, Face]) -> None:
        self.people = people
        self._persons = {face: it.person for face, it in people.in_view.items() if it.person}
        self._update_matches(set(self._persons.items()))
        if not self._is_manager:
            return
        for face, identity in people.in_view.items():
            if not identity.picture:
                self._persons.setdefault(face, f"anonymous_{face}")
        in_view = {person: face for face, person in self._persons.items()}
        known = {**dict.fromkeys(in_view), **people.known}
        self._keep_topics(known if self.has_subscribers() else {})
        for person, topics in self._topics.items():
            topics.update(in_view.get(person, ""), known[person])
        self._known.publish(IdsList(header=header, ids=list(known)))
        self._tracked.publish(IdsList(header=header, ids=list(in_view)))
        if in_view and self._tf.get_subscription_count():
            heads = {person: faces[face].head for person, face in in_view.items() if face in faces}
            frames = [
                to_transform(header, f"person_{person}", head.position, head.orientation)
                for person, head in heads.items()
            ]
            self._tf.publish(TFMessage(transforms=frames))

    def _keep_topics(self, persons: Mapping[str, object]) -> None:
        for person in self._topics.keys() - persons.keys():
            for publisher in self._topics.pop(person).publishers.values():
                self._node.destroy_publisher(publisher)
        for person in persons.keys() - self._topics.keys():
            self._topics[person] = _PersonTopics(self._node, f"{self._prefix}/{person}")

    def _update_matches(self, matched: set[tuple[str, str]]) -> None:
        for face, person in self._matched - matched:
            self._match(face, person, 0.0)  # which dissolves it
        for face, person in matched - self._matched:
            self._match(face, person, _CONFIDENCE)
        self._matched = matched

    def _match(self, face: str, person: str, confidence: float) -> None:
        match = IdsMatch(id1=face, id1_type=IdsMatch.FACE, id2=person, id2_type=IdsMatch.PERSON)
        match.confidence = confidence
        self._matches.publish(match)
