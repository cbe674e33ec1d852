"""Memory and latency over a long run at 30 frames a second. Start it isolated.

One camera feeds two graphs: `whole` is one process that is left alone, and `split` has a process
for each node, of which one is killed every half minute. Up to three people come and go.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

import cv2
import numpy as np
import rclpy
from hri_msgs.msg import IdsList
from rclpy.experimental import EventsExecutor
from rtbene_ros.msg import GazeArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from rtbene_ros.io.reading import Source
from rtbene_ros.nodes.convert import to_seconds
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch

RATE, KILL_EVERY, RESPAWN_DELAY, REPORTS = 30, 30, 2, 6
SPLIT = ("face_detector", "landmark_extractor", "blink_estimator", "gaze_estimator")
SEATS = ((0, 17, 8), (210, 23, 9), (420, 41, 10))  # left edge; seconds of a cycle, and present


def start(name: str, namespace: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "rtbene_ros.nodes", name, "--ros-args"]
    return subprocess.Popen([*command, "-r", f"__ns:=/{namespace}", "-r", "image_raw:=/image_raw"])


def scene(heads: list[np.ndarray], frame: int) -> np.ndarray:
    image = np.full((480, 640, 3), 70, np.uint8)
    for seat, (left, period, present) in enumerate(SEATS):
        if frame / RATE % period < present:
            head = heads[(frame + 90 * seat) % len(heads)]
            image[140:320, left : left + 210] = head[:, ::-1] if seat % 2 else head
    return image


def megabytes(process: subprocess.Popen[bytes]) -> float:
    """Its own memory, without the shared segments of the middleware."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    frames = round(parser.parse_args().minutes * 60 * RATE)
    clip = islice(Source(fetch(DEMO_CLIP)), 145, 420)
    heads = [cv2.resize(frame.image[:, 220:], (210, 180)) for frame in clip]
    heads += heads[::-1]

    rclpy.init()
    node, executor = rclpy.create_node("soak"), EventsExecutor()
    delays: dict[str, list[float]] = defaultdict(list)
    ids: set[str] = set()

    def on_gaze(graph: str, message: GazeArray) -> None:
        delays[graph].append(1000 * (time.time() - to_seconds(message.header.stamp)))
        ids.update(subject.id for subject in message.subjects if graph == "whole")

    for graph in ("whole", "split"):
        node.create_subscription(GazeArray, f"{graph}/subjects/gaze", partial(on_gaze, graph), 10)
    node.create_subscription(MarkerArray, "whole/subjects/markers", lambda _: None, 1, raw=True)
    node.create_subscription(IdsList, "whole/humans/faces/tracked", lambda _: None, 1, raw=True)
    images = node.create_publisher(Image, "image_raw", 1)
    executor.add_node(node)
    whole, split = start("perception", "whole"), {name: start(name, "split") for name in SPLIT}
    victims, victim = cycle(SPLIT), ""
    try:
        while images.get_subscription_count() < 3:
            executor.spin_once(0.5)
        began = time.monotonic()
        for frame in islice(count(1), frames):
            message = from_bgr(scene(heads, frame), Header(frame_id="camera"))
            message.header.stamp = node.get_clock().now().to_msg()
            images.publish(message)
            while (left := began + frame / RATE - time.monotonic()) > 0:
                executor.spin_once(left)
            if frame % (KILL_EVERY * RATE) == KILL_EVERY * RATE // 2:
                split[victim := next(victims)].kill()
                split[victim].wait()
            elif frame % (KILL_EVERY * RATE) == (KILL_EVERY // 2 + RESPAWN_DELAY) * RATE:
                split[victim] = start(victim, "split")
            if frame % (frames // REPORTS) == 0:
                timings = "; ".join(
                    f"{graph}: {len(times)} answers, median {np.median(times):.1f} ms, "
                    f"99% {np.percentile(times, 99):.1f} ms"
                    for graph, times in sorted(delays.items())
                )
                state = f"{megabytes(whole):.1f} MB, {len(ids)} ids"
                print(f"minute {frame / RATE / 60:.0f}: {state}; {timings}", flush=True)
                delays.clear()
    finally:
        for process in (whole, *split.values()):
            process.terminate()
            process.wait()


if __name__ == "__main__":
    main()
