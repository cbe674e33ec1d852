"""Runs any of the nodes in one process, until a signal comes or a video file ends."""

import importlib
import importlib.util
import logging
import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import cv2
import rclpy
from ament_index_python import get_package_share_path
from rclpy.signals import SignalHandlerOptions

from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.watchdog import deadline, watchdog

_log = logging.getLogger("rtbene_ros")

# Seconds.
_FINISHING_TIME = 0.2  # in which results that are under way still come in
_LEAVING_TIME = 0.1  # in which the last messages reach their subscribers

_ALL = (
    "face_detector",
    "landmark_extractor",
    "blink_estimator",
    "gaze_estimator",
    "attention_estimator",
    "screen_estimator",
    "eye_segmenter",
    "observer",
    "hri_publisher",
    "visualiser",
)
_UNAVAILABLE = set() if importlib.util.find_spec("hri_msgs") else {"hri_publisher"}
PERCEPTION = tuple(name for name in _ALL if name not in _UNAVAILABLE)


def spin(names: Sequence[str], ros_args: Sequence[str], parameters: Mapping[str, Any]) -> None:
    """Run the nodes of these names. `parameters` win over those in `ros_args`.

    An `hri_publisher` without hri_msgs says so and waits, since a launch file would restart it.
    """
    cv2.setNumThreads(1)  # on patches and crops, sharing out the work costs more than it saves
    with deadline() as hurry, ros_context(ros_args), ExitStack() as stack:
        process = Process(parameters)
        _finish_on_signals(process)
        if _UNAVAILABLE.intersection(names):
            _log.warning("hri_msgs is not installed, so there are no ROS4HRI topics")
        classes = [_node_class(name) for name in names if name not in _UNAVAILABLE]
        nodes = [stack.enter_context(node_class(process)) for node_class in classes]
        stack.callback(process.executor.shutdown)
        for node in nodes:
            node.start()
            process.executor.add_node(node)
        stack.enter_context(watchdog())
        while not process.finished:
            process.spin_once()
        hurry()
        _spin_for(process, _FINISHING_TIME)
        for node in nodes:
            node.stop()
        _spin_for(process, _LEAVING_TIME)
    if process.error:  # only now, so that a camera's failure does not cost the recording
        raise process.error


def stay_on_this_machine() -> None:
    """Call this before `spin`, as webcam.launch.xml does the same for its nodes.

    Sourcing ROS sets the range of discovery to SUBNET, so that value is no sign of the user's wish.
    The range alone would still answer a machine that asks by address; the profile does not.
    """
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    until_jazzy, since_kilted = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", until_jazzy, since_kilted):
        os.environ.pop(name, None)
    variable = until_jazzy if os.environ.get("ROS_DISTRO", "jazzy") == "jazzy" else since_kilted
    os.environ[variable] = str(get_package_share_path("rtbene_ros") / "config/fastdds_loopback.xml")


@contextmanager
def ros_context(ros_args: Sequence[str]) -> Iterator[None]:
    """While it lasts, what the stages log goes to ROS."""
    try:
        rclpy.init(args=["rtbene", *ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise RtbeneError(f"bad ROS arguments: {str(error).partition(', at ')[0]}") from error
    handlers, _log.handlers = _log.handlers, [_ToRos()]
    try:
        yield
    finally:
        _log.handlers = handlers
        rclpy.shutdown()


class _ToRos(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        rclpy.logging.get_logger("rtbene").warning(record.getMessage())


def _node_class(name: str) -> type[BaseNode]:
    module = importlib.import_module(f"rtbene_ros.nodes.{name}")
    return getattr(module, name.title().replace("_", "") + "Node")


def _finish_on_signals(process: Process) -> None:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda *_: process.finish())


def _spin_for(process: Process, seconds: float) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        process.spin_once()
