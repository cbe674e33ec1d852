"""Groups of settings as ROS parameters."""

from collections.abc import Callable
from dataclasses import Field, fields, replace
from difflib import get_close_matches
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.settings import NODE_SETTINGS
from rtbene_ros.settings import PIPELINE_SETTINGS, Settings

_NAMES = {item.name for group in (*PIPELINE_SETTINGS, *NODE_SETTINGS) for item in fields(group)}


class Parameters:
    """The one way in which a node gets its settings: `declare` at the start, `on_change` later."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._groups: dict[type[Settings], Settings] = {}
        self._appliers: dict[type[Settings], Callable[[Any], object]] = {}
        node.add_on_set_parameters_callback(self._change)
        for name in node._parameter_overrides.keys() - _NAMES:  # ROS would ignore it in silence
            for meant in get_close_matches(name.strip().lower(), _NAMES, 1, 0.85):
                text = f"there is no parameter {name}; did you mean {meant}?"
                node.get_logger().warning(text, once=True)

    def declare[Group: Settings](self, group: type[Group]) -> Group:
        """Declare a parameter for each setting of the group, and return their values."""
        values = {}
        for item in fields(group):
            try:
                parameter = self._node.declare_parameter(item.name, item.default, _descriptor(item))
            except ParameterException as error:
                raise RtbeneError(" ".join(str(part) for part in error.args)) from error
            values[item.name] = parameter.value
        self._groups[group] = settings = group(**values)
        return settings

    def on_change[Group: Settings](
        self, group: type[Group], apply: Callable[[Group], object]
    ) -> None:
        """`apply` gets the whole group at each change, and may refuse it with an `RtbeneError`."""
        self._appliers[group] = apply

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        """All or nothing."""
        given = {parameter.name: parameter.value for parameter in parameters}
        applied: dict[type[Settings], Settings] = {}
        try:
            for group, old in self._groups.items():
                if names := given.keys() & vars(old).keys():
                    new = replace(old, **{name: given[name] for name in names})
                    self._appliers[group](new)
                    applied[group] = new
        except RtbeneError as error:
            for group in applied:
                self._appliers[group](self._groups[group])
            return SetParametersResult(successful=False, reason=str(error))
        self._groups |= applied
        return SetParametersResult(successful=True)


def _descriptor(item: Field[Any]) -> ParameterDescriptor:
    # The settings check the type themselves, and take 60 for 60.0.
    descriptor = ParameterDescriptor(
        description=item.metadata["doc"], read_only=not item.metadata["live"], dynamic_typing=True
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
