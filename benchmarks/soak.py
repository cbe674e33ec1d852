"""Memory and latency over a long run. Start it isolated.

One camera feeds two graphs: `whole` is one process that is left alone, with its outputs subscribed
to and a target on TF, and `split` has a process for each node, of which one is killed every half
minute. Up to three people come and go: at 30 frames a second or, with --passers-by, at 5 frames a
second and each time with a new id.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

import cv2
import numpy as np
import rclpy
from hri_msgs.msg import IdsList
from rclpy.experimental import EventsExecutor
from rtbene_ros.msg import BlinkStatisticsArray, GazeArray, SummaryArray
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from rtbene_ros.io.reading import Source
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.primitives import to_seconds, to_transform
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch

KILL_EVERY, RESPAWN_DELAY, REPORTS = 30, 2, 10
SPLIT = ("face_detector", "landmark_extractor", "blink_estimator", "gaze_estimator")
WATCHED = {
    "subjects/markers": MarkerArray,
    "subjects/blink_statistics": BlinkStatisticsArray,
    "subjects/summary": SummaryArray,
    "humans/faces/tracked": IdsList,
    "humans/persons/tracked": IdsList,
}


@dataclass(frozen=True)
class Traffic:
    """Who comes and goes."""

    rate: int  # frames a second
    seats: tuple[tuple[int, int, int], ...]  # left edge; frames of a cycle, and present
    parameters: tuple[str, ...] = ()


REGULARS = Traffic(30, ((0, 510, 240), (210, 690, 270), (420, 1230, 300)))
PASSERS_BY = Traffic(5, ((0, 7, 5), (210, 7, 5), (420, 7, 5)), ("-p", "memory:=0.3"))


def start(name: str, namespace: str, traffic: Traffic) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "rtbene_ros.nodes", name, "--ros-args", *traffic.parameters]
    command += ["-p", "targets:=cup", "-r", f"__ns:=/{namespace}", "-r", "image_raw:=/image_raw"]
    return subprocess.Popen(command)


def scene(heads: list[np.ndarray], frame: int, traffic: Traffic) -> np.ndarray:
    image = np.full((480, 640, 3), 70, np.uint8)
    for seat, (left, period, present) in enumerate(traffic.seats):
        if frame % period < present:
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
    parser.add_argument("--passers-by", action="store_true")
    options = parser.parse_args()
    traffic = PASSERS_BY if options.passers_by else REGULARS
    rate = traffic.rate
    frames = round(options.minutes * 60 * rate)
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
    for topic, kind in WATCHED.items():
        node.create_subscription(kind, f"whole/{topic}", lambda _: None, 1, raw=True)
    tf = node.create_publisher(TFMessage, "/tf", 1)
    images = node.create_publisher(Image, "image_raw", 1)
    executor.add_node(node)
    whole = start("perception", "whole", traffic)
    split = {name: start(name, "split", traffic) for name in SPLIT}
    victims, victim = cycle(SPLIT), ""
    try:
        while images.get_subscription_count() < 3:
            executor.spin_once(0.5)
        began = time.monotonic()
        for frame in islice(count(1), frames):
            message = from_bgr(scene(heads, frame, traffic), Header(frame_id="camera"))
            message.header.stamp = node.get_clock().now().to_msg()
            images.publish(message)
            if frame % rate == 0:
                cup = to_transform(message.header, "cup", np.ones(3), np.array([0, 0, 0, 1.0]))
                tf.publish(TFMessage(transforms=[cup]))
            while (left := began + frame / rate - time.monotonic()) > 0:
                executor.spin_once(left)
            if frame % (KILL_EVERY * rate) == KILL_EVERY * rate // 2:
                split[victim := next(victims)].kill()
                split[victim].wait()
            elif frame % (KILL_EVERY * rate) == (KILL_EVERY // 2 + RESPAWN_DELAY) * rate:
                split[victim] = start(victim, "split", traffic)
            if frame % (frames // REPORTS) == 0:
                timings = "; ".join(
                    f"{graph}: {len(times)} answers, median {np.median(times):.1f} ms, "
                    f"99% {np.percentile(times, 99):.1f} ms"
                    for graph, times in sorted(delays.items())
                )
                state = f"{megabytes(whole):.1f} MB, {len(ids)} ids"
                print(f"minute {frame / rate / 60:.0f}: {state}; {timings}", flush=True)
                delays.clear()
    finally:
        for process in (whole, *split.values()):
            process.terminate()
            process.wait()


if __name__ == "__main__":
    main()
