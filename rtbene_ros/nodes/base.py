"""What all the nodes share: a life cycle, parameters from settings, and their process."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.nodes.channels import Channel, Input, Output
from rtbene_ros.nodes.convert import to_seconds
from rtbene_ros.nodes.health import Finding, Health
from rtbene_ros.nodes.image_input import ImageInput, Listener
from rtbene_ros.nodes.matching import StampMatcher
from rtbene_ros.nodes.parameters import Parameters
from rtbene_ros.settings import InputSettings

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Process:
    """The state that nodes in one process have in common."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters  # these win over a parameter file
        self.images: ImageInput | None = None
        self.outputs: dict[str, Output[Any]] = {}  # by topic
        self.finished = False
        self.error: Exception | None = None

    def finish(self, error: Exception | None = None) -> None:
        self.error = self.error or error
        self.finished = True


class BaseNode(LifecycleNode):
    """It has the name of its module. `resources` are closed at the end of its `with` block."""

    def __init__(self, process: Process) -> None:
        overrides = [Parameter(name, value=value) for name, value in process.parameters.items()]
        name = type(self).__module__.rpartition(".")[2]
        super().__init__(name, parameter_overrides=overrides)
        self.process, self.active = process, False
        self.resources = ExitStack()
        self.resources.callback(self.destroy_node)
        self.declare = Parameters(self).declare
        self.health = Health(self)
        self._sources: list[Input[Any]] = []
        self._last_stamp: float | None = None
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)

    def __enter__(self) -> "BaseNode":
        return self

    def __exit__(self, *failure: Any) -> None:
        self.resources.__exit__(*failure)

    def start(self) -> None:
        """Called once every node of the process exists."""
        self.trigger_configure()
        self.trigger_activate()
        self._connect()
        self.every(1.0, self._tend)

    def _tend(self) -> None:
        self._connect()
        self.health.report(self.check() if self.active else None)

    def _connect(self) -> None:
        for source in self._sources:
            source.connect(self.process.outputs.get(source.topic))

    def check(self) -> list[Finding]:
        """What goes on /diagnostics."""
        return []

    def on_activate(self, _state: Any) -> TransitionCallbackReturn:
        self.active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _state: Any) -> TransitionCallbackReturn:
        self.active = False
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def every(self, seconds: float, action: Callable[[], object]) -> None:
        """By the machine's clock, which goes on when simulation time stops or jumps."""
        self.create_timer(seconds, action, clock=self._steady)

    def listen(
        self, kind: type, topic: str, action: Callable[[Any], None], depth: int
    ) -> Subscription:
        """Subscribe, for as long as the node is active."""
        return self.create_subscription(
            kind, topic, lambda message: action(message) if self.active else None, depth
        )

    def output(self, channel: Channel[Any]) -> Output[Any]:
        output = self.process.outputs[self.resolve_topic_name(channel.topic)] = Output(
            self, channel
        )
        return output

    def follow(self, channel: Channel[Any], action: Callable[[Header, Any], None]) -> None:
        """Give `action` each image's items, for as long as the node is active."""
        self._sources.append(Input(self, channel, lambda *it: action(*it) if self.active else None))

    def combine(
        self,
        action: Callable[[Header, dict[str, Any]], None],
        needed: Sequence[Channel[Any]],
        awaited: Sequence[Channel[Any]] = (),
    ) -> StampMatcher:
        """The same for several, by topic. It goes on without an awaited one that falls silent."""
        matcher = StampMatcher(action, (it.topic for it in needed), (it.topic for it in awaited))
        for channel in (*needed, *awaited):
            self.follow(channel, partial(_add, matcher, channel.topic))
        if awaited:
            self.every(0.25, lambda: matcher.stop_waiting() if self.active else None)
        return matcher

    def on_image(self, listener: Listener) -> ImageInput:
        """Listen to `image_raw`. A process subscribes to it and converts it only once."""
        settings = self.declare(InputSettings)

        def receive(header: Header, image: Image) -> None:
            if self.active:
                frame = settings().optical_frame or header.frame_id or self.default_frame
                same = frame == header.frame_id
                listener(header if same else Header(stamp=header.stamp, frame_id=frame), image)

        if not self.process.images:
            self.process.images = ImageInput(self, "image_raw")
            self.every(0.25, self.process.images.tend)
        self.process.images.listeners.append(receive)
        return self.process.images

    @property
    def default_frame(self) -> str:
        """With the namespace, so that two cameras do not share it."""
        return f"{self.get_namespace()}/camera_optical_frame".lstrip("/")

    def time_of(self, header: Header) -> float:
        """An image's time in seconds. If its camera stamps nothing, the time of arrival."""
        stamped = to_seconds(header.stamp)
        unstamped = stamped == self._last_stamp == 0  # a single zero is a clock's start
        self._last_stamp = stamped
        return self.get_clock().now().nanoseconds * 1e-9 if unstamped else stamped


def _add(matcher: StampMatcher, topic: str, header: Header, items: Any) -> None:
    matcher.add(header, topic, items)
