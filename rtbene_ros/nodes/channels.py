"""The stages' topics. Within one process, results are handed on as they are, with no message."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rclpy.node import Node
from rclpy.subscription import Subscription
from std_msgs.msg import Header

from rtbene_ros import msg
from rtbene_ros.nodes import convert

QUEUE = 10  # depth of the result topics, which are reliable
NEWEST = 2  # depth of a stage's input: a slow one drops old frames
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Channel(Generic[_Item]):
    """A topic with one item for each subject, by id."""

    topic: str
    kind: Any
    write: Callable[[str, _Item, Header], Any]
    read: Callable[[Any], _Item]


SUBJECTS = Channel("subjects", msg.SubjectArray, convert.from_face, convert.to_face)
BLINKS = Channel("subjects/blink", msg.BlinkArray, convert.from_reading, convert.to_reading)
GAZES = Channel("subjects/gaze", msg.GazeArray, convert.from_look, convert.to_look)


class Output(Generic[_Item]):
    def __init__(self, node: Node, channel: Channel[_Item]) -> None:
        self._channel = channel
        self._publisher = node.create_publisher(channel.kind, channel.topic, QUEUE)
        self.neighbours: list[Callable[[Header, dict[str, _Item]], None]] = []

    def publish(self, header: Header, items: dict[str, _Item]) -> None:
        if self._publisher.get_subscription_count():
            subjects = [self._channel.write(name, item, header) for name, item in items.items()]
            self._publisher.publish(self._channel.kind(header=header, subjects=subjects))
        for neighbour in self.neighbours:
            neighbour(header, items)


class Input(Generic[_Item]):
    """It subscribes, unless the topic's only publisher is in its own process."""

    def __init__(
        self,
        node: Node,
        channel: Channel[_Item],
        action: Callable[[Header, dict[str, _Item]], None],
    ) -> None:
        self._node, self._channel, self._action = node, channel, action
        self.topic = node.resolve_topic_name(channel.topic)
        self._subscription: Subscription | None = None

    def connect(self, neighbour: Output[_Item] | None) -> None:
        """Call it now and then, to notice another publisher."""
        direct = neighbour and self._node.count_publishers(self.topic) <= 1
        if neighbour and direct and self._action not in neighbour.neighbours:
            neighbour.neighbours.append(self._action)
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self._subscription = None
        elif not direct and not self._subscription:
            if neighbour and self._action in neighbour.neighbours:
                neighbour.neighbours.remove(self._action)
            self._subscription = self._node.create_subscription(
                self._channel.kind, self._channel.topic, self._receive, NEWEST
            )

    def _receive(self, message: Any) -> None:
        self._action(message.header, {it.id: self._channel.read(it) for it in message.subjects})
