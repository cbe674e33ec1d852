"""Runs any of the nodes in one process, until a signal comes or a video file ends."""

import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import cv2
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.blink_estimator import BlinkEstimatorNode
from rtbene_ros.nodes.camera import CameraNode
from rtbene_ros.nodes.face_detector import FaceDetectorNode
from rtbene_ros.nodes.gaze_estimator import GazeEstimatorNode
from rtbene_ros.nodes.landmark_extractor import LandmarkExtractorNode
from rtbene_ros.nodes.monitor import MonitorNode
from rtbene_ros.nodes.visualiser import VisualiserNode

NODES: dict[str, type[BaseNode]] = {
    node.NAME: node
    for node in (
        CameraNode,
        FaceDetectorNode,
        LandmarkExtractorNode,
        BlinkEstimatorNode,
        GazeEstimatorNode,
        VisualiserNode,
        MonitorNode,
    )
}
PERCEPTION = tuple(name for name in NODES if name not in ("camera", "monitor"))
_DRAIN_TIME = 0.3  # seconds in which the last frame's results reach their subscribers


def spin(names: Sequence[str], ros_args: Sequence[str], parameters: Mapping[str, Any]) -> None:
    process = Process(parameters)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: process.finish())
    cv2.setNumThreads(1)  # on patches and crops, sharing out the work costs more than it saves
    try:
        rclpy.init(args=["rtbene", *ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise RtbeneError(f"bad ROS arguments: {str(error).partition(', at ')[0]}") from error

    with ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        executor = SingleThreadedExecutor()
        nodes = [stack.enter_context(NODES[name](process)) for name in names]
        for node in nodes:
            executor.add_node(node)
            node.start()
        while not process.finished:
            executor.spin_once(0.1)
        deadline = time.monotonic() + _DRAIN_TIME
        while time.monotonic() < deadline:
            executor.spin_once(0.05)
    if process.error:  # only now, so that a camera's failure does not cost the recording
        raise process.error
