"""What all the nodes share: parameters from settings, and the process that they run in."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import Field, fields
from typing import Any, ClassVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Header

from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.image_input import ImageInput, Listener
from rtbene_ros.settings import Group

QUEUE = 10  # depth of the result topics, which are reliable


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


class BaseNode(Node):
    """Use it in a `with` block, at whose end `resources` are closed."""

    NAME: ClassVar[str]

    def __init__(self, process: Process) -> None:
        overrides = [Parameter(name, value=value) for name, value in process.parameters.items()]
        super().__init__(self.NAME, parameter_overrides=overrides)
        self.process = process
        self._last_stamp: float | None = None
        self.resources = ExitStack()
        self.resources.callback(self.destroy_node)

    def __enter__(self) -> "BaseNode":
        return self

    def __exit__(self, *failure: Any) -> None:
        self.resources.__exit__(*failure)

    def start(self) -> None:
        """Called once every node of the process exists."""

    def declare(self, group: type[Group]) -> Group:
        """Declare one read-only parameter for each setting of a group, and read them."""
        values = {}
        for item in fields(group):
            try:
                parameter = self.declare_parameter(item.name, item.default, _descriptor(item))
            except ParameterException as error:
                raise RtbeneError(" ".join(str(part) for part in error.args)) from error
            values[item.name] = parameter.value
        return group(**values)

    def on_image(self, listener: Listener) -> None:
        """Listen to `image_raw`. A process subscribes to it and converts it only once."""
        self.process.images = self.process.images or ImageInput(self)
        self.process.images.listeners.append(listener)

    def time_of(self, header: Header) -> float:
        """An image's time in seconds. If its camera stamps nothing, the time of arrival."""
        stamped = header.stamp.sec + header.stamp.nanosec * 1e-9
        unstamped = stamped == self._last_stamp == 0  # a single zero is a clock's start
        self._last_stamp = stamped
        return self.get_clock().now().nanoseconds * 1e-9 if unstamped else stamped


def _descriptor(item: Field[Any]) -> ParameterDescriptor:
    # The settings check the type themselves, and take 60 for 60.0.
    descriptor = ParameterDescriptor(
        description=item.metadata["doc"], read_only=True, dynamic_typing=True
    )
    if choices := item.metadata["one_of"]:
        descriptor.additional_constraints = "one of " + ", ".join(choices)
    if within := item.metadata["within"]:
        low, high = within
        if isinstance(item.default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
