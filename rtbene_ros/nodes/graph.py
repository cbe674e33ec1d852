"""Runs any of the nodes in one process, until a signal comes or a video file ends."""

import importlib
import importlib.util
import logging
import signal
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import cv2
import rclpy
from rclpy.exceptions import InvalidHandle
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.signals import SignalHandlerOptions

from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.base import BaseNode, Process

_DRAIN_TIME = 0.3  # seconds in which the last frame's results reach their subscribers
_HAS_HRI = bool(importlib.util.find_spec("hri_msgs"))
PERCEPTION = (
    "face_detector",
    "landmark_extractor",
    "blink_estimator",
    "gaze_estimator",
    "attention_estimator",
    "screen_estimator",
    "eye_segmenter",
    *["hri_publisher"] * _HAS_HRI,
    "visualiser",
)


def spin(names: Sequence[str], ros_args: Sequence[str], parameters: Mapping[str, Any]) -> None:
    process = Process(parameters)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: process.finish())
    cv2.setNumThreads(1)  # on patches and crops, sharing out the work costs more than it saves
    with ros_context(ros_args), ExitStack() as stack:
        nodes = [stack.enter_context(_node_class(name)(process)) for name in names]
        # The usual executor goes over every service of every node for each message.
        executor = EventsExecutor()
        stack.callback(executor.shutdown)
        for node in nodes:
            node.start()
            executor.add_node(node)
        while not process.finished:
            _spin_once(executor)
        deadline = time.monotonic() + _DRAIN_TIME
        while time.monotonic() < deadline:
            _spin_once(executor)
    if process.error:  # only now, so that a camera's failure does not cost the recording
        raise process.error


@contextmanager
def ros_context(ros_args: Sequence[str]) -> Iterator[None]:
    """While it lasts, what the stages log goes to ROS."""
    try:
        rclpy.init(args=["rtbene", *ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise RtbeneError(f"bad ROS arguments: {str(error).partition(', at ')[0]}") from error
    log = logging.getLogger("rtbene_ros")
    handlers, log.handlers = log.handlers, [_ToRos()]
    try:
        yield
    finally:
        log.handlers = handlers
        rclpy.shutdown()


class _ToRos(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        rclpy.logging.get_logger("rtbene").warning(record.getMessage())


def _node_class(name: str) -> type[BaseNode]:
    if name == "hri_publisher" and not _HAS_HRI:
        raise RtbeneError("hri_publisher needs the package hri_msgs, which is not installed")
    module = importlib.import_module(f"rtbene_ros.nodes.{name}")
    return getattr(module, name.title().replace("_", "") + "Node")


def _spin_once(executor: Any) -> None:
    """A message that breaks a callback costs that message. What the user must mend ends it."""
    try:
        executor.spin_once(0.1)
    except InvalidHandle:
        pass  # an event was still queued for a subscription that has been replaced
    except (RtbeneError, OSError):
        raise
    except Exception:
        rclpy.logging.get_logger("rtbene").error(traceback.format_exc(), throttle_duration_sec=10)
