"""From publishing an image to receiving its gaze, with the graph in other processes."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import rclpy
from clips import RATE, Case, Cast
from rclpy.executors import SingleThreadedExecutor
from rtbene_ros.msg import GazeArray
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.primitives import to_seconds

STAGES = "face_detector", "landmark_extractor", "blink_estimator", "gaze_estimator"
BARE_SUBSCRIBER = """
import rclpy
from rclpy.experimental.events_executor import EventsExecutor
from sensor_msgs.msg import Image
rclpy.init()
node, executor = rclpy.create_node("bare"), EventsExecutor()
node.create_subscription(Image, "image_raw", lambda _: None, 3)
executor.add_node(node)
while True:
    executor.spin_once(0.1)
"""


class Camera:
    def __init__(self) -> None:
        self._node, self._executor = rclpy.create_node("benchmark"), SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._images = self._node.create_publisher(ImageMessage, "image_raw", 1)
        self._node.create_subscription(GazeArray, "subjects/gaze", self._on_gaze, 10)
        self.delays: list[float] = []

    def _on_gaze(self, message: GazeArray) -> None:
        self.delays.append(1000 * (time.time() - to_seconds(message.header.stamp)))

    def play(self, frames: list[Image]) -> None:
        self.delays, began = [], time.monotonic()
        for index, frame in enumerate(frames, 1):
            message = from_bgr(frame, Header(frame_id="camera"))
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._images.publish(message)
            self._wait(began + index / RATE)
        self._wait(time.monotonic() + 0.15)

    def _wait(self, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            self._executor.spin_once(left)


@contextmanager
def running(commands: list[list[str]], cores: set[int]) -> Iterator[tuple[Camera, list[int]]]:
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores)
        rclpy.init()
        stack.callback(rclpy.shutdown)
        processes = [
            subprocess.Popen([sys.executable, *it], stderr=subprocess.DEVNULL) for it in commands
        ]
        for process in processes:
            stack.enter_context(process)
            stack.callback(process.terminate)
        yield Camera(), [process.pid for process in processes]


def graph(split: bool, device: str) -> list[list[str]]:
    command = ["-m", "rtbene_ros", "run", "--no-camera", "--quiet", "--device", device]
    return [[*command, "--nodes", name] for name in STAGES] if split else [command]


def warm_up(camera: Camera, frames: list[Image]) -> None:
    for _ in range(40):
        camera.play(frames[:15])
        if len(camera.delays) > 2:
            camera.play(frames[15:0:-1] * 2)
            return
    raise TimeoutError("the graph does not answer")


def through_ros(frames: list[Image], split: bool, device: str, cores: set[int]) -> str:
    """The median and the 99th percentile."""
    with running(graph(split, device), cores) as (camera, _):
        warm_up(camera, frames)
        camera.play(frames)
        lost = len(frames) - len(camera.delays)
        median, worst = np.percentile(camera.delays, (50, 99))
        return f"{median:.1f}, {worst:.1f}" + f" ({lost} lost)" * (lost > 0)


def processor_shares(cast: Cast, device: str, cores: set[int]) -> str:
    """Of one core, over ten seconds of VGA."""

    def seconds(process: int) -> float:
        threads = Path(f"/proc/{process}/task").glob("*/schedstat")
        return sum(int(file.read_text().split()[0]) for file in threads) / 1e9

    lines = []
    for faces in (1, 0):
        frames = list(cast.frames(Case(640, 480, faces), 10 * RATE))
        with running([*graph(False, device), ["-c", BARE_SUBSCRIBER]], cores) as (
            camera,
            processes,
        ):
            warm_up(camera, frames)
            before = np.array(list(map(seconds, processes)))
            camera.play(frames)
            ours, bare = (list(map(seconds, processes)) - before) / 10
        lines.append(
            f"{faces} in view: the graph takes {ours:.1%} of a core, a bare subscriber {bare:.1%}"
        )
    return "\n".join(lines)
