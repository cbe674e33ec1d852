"""From publishing an image to receiving its gaze, through `rtbene run`. Start it isolated."""

import subprocess
import sys
import time
from itertools import islice

import cv2
import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rtbene_ros.msg import GazeArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from rtbene_ros.media.reading import Source
from rtbene_ros.nodes.convert import to_seconds
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch

RATE, FRAMES = 30, 300


def main() -> None:
    clip = [frame.image for frame in islice(Source(fetch(DEMO_CLIP)), 140, 140 + FRAMES)]
    rclpy.init()
    node, executor, delays = rclpy.create_node("latency"), SingleThreadedExecutor(), []
    executor.add_node(node)
    images = node.create_publisher(Image, "image_raw", 1)

    def on_gaze(message: GazeArray) -> None:
        delays.append(time.time() - to_seconds(message.header.stamp))

    def play(frames: list[np.ndarray]) -> None:
        for frame in frames:
            due = time.monotonic() + 1 / RATE
            message = from_bgr(frame, Header(frame_id="camera"))
            message.header.stamp = node.get_clock().now().to_msg()
            images.publish(message)
            while (left := due - time.monotonic()) > 0:
                executor.spin_once(left)

    node.create_subscription(GazeArray, "subjects/gaze", on_gaze, 10)
    with subprocess.Popen(
        [sys.executable, "-m", "rtbene_ros", "run", "--no-camera", "--quiet"]
    ) as graph:
        for width, height in ((640, 480), (1920, 1080)):
            frames = [cv2.resize(image, (height * 16 // 9, height))[:, -width:] for image in clip]
            delays.clear()
            while len(delays) < RATE and graph.poll() is None:
                play(frames[:1])
            delays.clear()
            play(frames)
            median, worst = np.percentile(delays, (50, 99)) * 1000
            print(
                f"{width}x{height}: median {median:.1f} ms, 99th percentile {worst:.1f} ms, "
                f"{len(delays)} of {len(frames)} frames answered"
            )
        graph.terminate()


if __name__ == "__main__":
    main()
