"""What `rtbene doctor` finds on the topics."""

import time
from collections.abc import Callable, Sequence

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.msg import GazeArray
from rtbene_ros.nodes.graph import PERCEPTION, ros_context
from rtbene_ros.nodes.health import OK
from rtbene_ros.nodes.image_input import KINDS, ImageInput


def survey(ros_args: Sequence[str], seconds: float) -> dict[str, Callable[[], str]]:
    """Listen, and return checks that each give a finding or raise a fault."""
    with ros_context(ros_args):
        heard = _Heard(rclpy.create_node("doctor"), seconds)
    return {"images": heard.images, "calibration": heard.calibration, "gaze": heard.gaze}


class _Heard:
    def __init__(self, node: Node, seconds: float) -> None:
        self._sizes: list[tuple[int, ...]] = []
        self._infos: list[CameraInfo] = []
        self._gazes: list[GazeArray] = []
        reports: list[DiagnosticArray] = []
        executor = SingleThreadedExecutor()
        images = ImageInput(node, "image_raw", executor.create_task)
        images.listeners.append(lambda _, image: self._sizes.append(image.shape[1::-1]))
        node.create_timer(0.25, images.tend)
        node.create_subscription(
            CameraInfo, "camera_info", self._infos.append, qos_profile_sensor_data
        )
        node.create_subscription(GazeArray, "subjects/gaze", self._gazes.append, 10)
        node.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 50)
        executor.add_node(node)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            executor.spin_once(0.1)

        self._topic, self._losses = images.topic, images.losses("")
        self._info_topic = node.resolve_topic_name("camera_info")
        self._gaze_topic = node.resolve_topic_name("subjects/gaze")
        self._cameras = [
            name
            for name, kinds in node.get_topic_names_and_types()
            if KINDS.keys() & kinds and node.count_publishers(name) and "subjects/image" not in name
        ]
        ours = tuple(f"{node.get_namespace().rstrip('/')}/{name}:" for name in PERCEPTION)
        self._statuses: dict[str, DiagnosticStatus] = {
            status.name: status
            for report in reports
            for status in report.status
            if status.name.startswith(ours)
        }
        executor.shutdown()
        node.destroy_node()

    def images(self) -> str:
        if self._sizes:
            width, height = self._sizes[-1]
            return f"{len(self._sizes)} of {width}x{height} on {self._topic}"
        if self._losses.level != OK:
            raise RtbeneError(f"{self._losses.text}; {self._losses.remedy}")
        others = ", ".join(name for name in self._cameras if name != self._topic)
        remedy = f"remap image_raw to one of {others}" if others else "start the camera"
        raise RtbeneError(f"none on {self._topic}; {remedy}")

    def calibration(self) -> str:
        topic, (width, height) = self._info_topic, (self._sizes or [(640, 480)])[-1]
        camera = self._infos and Camera.from_info(self._infos[-1], self._topic, width, height)
        if camera:
            return f"a focal length of {camera.fx:.0f} pixels on {topic}"
        return f"none on {topic}, so field_of_view is assumed"

    def gaze(self) -> str:
        notes = "".join(
            f"\n        {it.name}: {it.message}" for it in self._statuses.values() if it.level != OK
        )
        if self._gazes:
            people = len(self._gazes[-1].subjects)
            return f"{len(self._gazes)} messages, people in view: {people}{notes}"
        remedy = "" if self._statuses else "; start the nodes, in this namespace and ROS_DOMAIN_ID"
        raise RtbeneError(f"none on {self._gaze_topic}{remedy}{notes}")
