"""What all the nodes share: a life cycle, parameters from settings, and their process."""

from collections.abc import Callable, Mapping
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
from rtbene_ros.nodes.convert import to_seconds
from rtbene_ros.nodes.health import Finding, Health
from rtbene_ros.nodes.image_input import ImageInput, Listener
from rtbene_ros.nodes.matching import StampMatcher
from rtbene_ros.nodes.parameters import Parameters
from rtbene_ros.settings import InputSettings

QUEUE = 10  # depth of the result topics, which are reliable
NEWEST = 2  # depth of a stage's input: a slow one drops old frames
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Process:
    """The state that nodes in one process have in common."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters  # these win over a parameter file
        self.images: ImageInput | None = None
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
        self.every(1.0, lambda: self.health.report(self.check() if self.active else None))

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

    def combine(
        self,
        action: Callable[[Header, dict[str, Any]], None],
        needed: Mapping[str, type],
        awaited: Mapping[str, type] | None = None,
    ) -> StampMatcher:
        """Give `action` one image's messages by topic. It goes on if an awaited topic falls silent."""
        matcher = StampMatcher(action, needed, awaited or ())
        for topic, kind in {**needed, **(awaited or {})}.items():
            self.listen(kind, topic, partial(_add, matcher, topic), NEWEST)
        self.every(0.25, lambda: matcher.stop_waiting() if self.active else None)
        return matcher

    def on_image(self, listener: Listener) -> ImageInput:
        """Listen to `image_raw`. A process subscribes to it and converts it only once."""
        settings = self.declare(InputSettings)

        def receive(header: Header, image: Image) -> None:
            if self.active:
                frame = settings().optical_frame or header.frame_id or self.default_frame
                listener(Header(stamp=header.stamp, frame_id=frame), image)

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


def _add(matcher: StampMatcher, topic: str, message: Any) -> None:
    matcher.add(message.header, topic, message)
