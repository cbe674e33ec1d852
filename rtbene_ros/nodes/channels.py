"""The one way in which nodes pass on an image's results.

Both ends are an ordinary publisher and subscription, so the ROS graph shows every edge. Where both
are in one process, the result is handed over as it is, and a message is made only for others.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from std_msgs.msg import Header

from rtbene_ros import msg
from rtbene_ros.io.clock import FrameClock
from rtbene_ros.nodes import convert
from rtbene_ros.nodes.convert_people import from_people, to_people
from rtbene_ros.nodes.timing import Moment

QUEUE = 10  # depth of the result topics, which are reliable
NEWEST = 2  # depth of a stage's input: a slow one drops old frames
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # for late subscribers


@dataclass(frozen=True)
class Channel[Result]:
    """A topic, and the way from a stage's result to its message and back."""

    topic: str
    kind: Any
    write: Callable[[Result, Header], Any]
    read: Callable[[Any], Result]
    depth: int = QUEUE


def _by_id[Item](
    topic: str,
    kind: Any,
    write: Callable[[str, Item, Header], Any],
    read: Callable[[Any], Item],
) -> Channel[dict[str, Item]]:
    """A channel whose result has one item for each subject."""

    def write_all(items: dict[str, Item], header: Header) -> Any:
        return kind(header=header, subjects=[write(name, it, header) for name, it in items.items()])

    def read_all(message: Any) -> dict[str, Item]:
        return {subject.id: read(subject) for subject in message.subjects}

    return Channel(topic, kind, write_all, read_all)


FACES = Channel("faces", msg.FaceArray, convert.from_detections, convert.to_detections)
SUBJECTS = _by_id("subjects", msg.SubjectArray, convert.from_face, convert.to_face)
HEADS = _by_id("subjects/head", msg.HeadArray, convert.from_head, convert.to_head)
PEOPLE = Channel("subjects/people", msg.PersonArray, from_people, to_people)
BLINKS = _by_id("subjects/blink", msg.BlinkArray, convert.from_reading, convert.to_reading)
# A whole room can blink at once, and no event is repeated. Their times are on the stamps' clock.
EVENTS = Channel("subjects/blink_events", msg.BlinkEvent, convert.from_event, convert.to_event, 100)
STATISTICS = _by_id(
    "subjects/blink_statistics",
    msg.BlinkStatisticsArray,
    convert.from_statistics,
    convert.to_statistics,
)
GAZES = _by_id("subjects/gaze", msg.GazeArray, convert.from_look, convert.to_look)
DIRECTIONS = _by_id("subjects/direction", msg.GazeArray, convert.from_look, convert.to_look)
ATTENTION = _by_id(
    "subjects/attention", msg.AttentionArray, convert.from_attention, convert.to_attention
)
SCREEN = Channel("subjects/screen", msg.ScreenPointArray, convert.from_screen, convert.to_screen)
REGIONS = _by_id(
    "subjects/eye_regions", msg.EyeRegionsArray, convert.from_regions, convert.to_regions
)


class Output[Result]:
    """The publishing end of a channel. `neighbours` are the inputs that take results directly."""

    def __init__(self, node: Node, channel: Channel[Result]) -> None:
        self._channel = channel
        self._publisher = node.create_publisher(channel.kind, channel.topic, channel.depth)
        self.neighbours: list[Callable[[Moment, Result], None]] = []

    @property
    def is_wanted(self) -> bool:
        """Whether anybody subscribes, in this process or another."""
        return bool(self._publisher.get_subscription_count())

    def publish(self, moment: Moment, result: Result) -> None:
        """To other processes first, so that they do not wait for the neighbours' work."""
        if self._publisher.get_subscription_count() > len(self.neighbours):
            self._publisher.publish(self._channel.write(result, moment.header))
        for neighbour in self.neighbours:
            neighbour(moment, result)


class Input[Result]:
    """The subscribing end of a channel. It calls `action` with each image's result."""

    def __init__(
        self,
        node: Node,
        channel: Channel[Result],
        action: Callable[[Moment, Result], None],
        depth: int,
    ) -> None:
        self._node, self._channel, self._action, self._depth = node, channel, action, depth
        self.topic = node.resolve_topic_name(channel.topic)
        self._clock = FrameClock()
        self._subscription: Subscription | None = None
        self._neighbour: Output[Result] | None = None

    def connect(self, neighbour: Output[Result] | None) -> None:
        """`neighbour` is this process's output on the topic, if it has one.

        Call this now and then: with a second publisher, such as a bag, all comes by message.
        """
        if not self._subscription:
            kind, topic = self._channel.kind, self._channel.topic
            self._subscription = self._node.create_subscription(
                kind, topic, self._receive, self._depth, raw=True
            )
        is_alone = neighbour and self._node.count_publishers(self.topic) <= 1
        self._take_from(neighbour if is_alone else None)

    def disconnect(self) -> None:
        """Take nothing, and cost the publisher nothing, until `connect`."""
        self._take_from(None)
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _take_from(self, neighbour: Output[Result] | None) -> None:
        if neighbour is self._neighbour:
            return
        if self._neighbour:
            self._neighbour.neighbours.remove(self._action)
        if neighbour:
            neighbour.neighbours.append(self._action)
        self._neighbour = neighbour

    def _receive(self, content: bytes) -> None:
        if self._neighbour:  # it was sent for others, and its result has been handed over
            return
        message = deserialize_message(content, self._channel.kind)
        self._action(Moment.arriving(message.header, self._clock), self._channel.read(message))
