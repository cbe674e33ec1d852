"""Time for each frame on one core, beside MediaPipe Face Landmarker's in the same run."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sized
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_ros import Pipeline
from rtbene_ros.arrays import Image
from rtbene_ros.evaluation.peers import MediaPipe
from rtbene_ros.media.reading import Source
from rtbene_ros.media.writing import video_writer
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch

RATE, FRAMES, ROUNDS = 30, 300, 3
CASES = ((640, 480, 1), (1280, 720, 1), (1920, 1080, 1), (640, 480, 2), (640, 480, 0))


def compose(clip: list[Image], width: int, height: int, faces: int) -> list[Image]:
    """The clip scaled to the frame's height. For two faces, its half with the face, twice."""
    frames = []
    for image in clip:
        scaled = cv2.resize(image, (height * image.shape[1] // image.shape[0], height))
        part = width // max(faces, 1)
        left = int(np.clip(0.68 * scaled.shape[1] - part / 2, 0, scaled.shape[1] - part))
        frame = np.tile(scaled[:, left : left + part], (1, max(faces, 1), 1))
        frames.append(frame if faces else np.full_like(frame, 90))
    return frames


def run(process: Callable[[Image, float], Sized], frames: list[Image]) -> tuple[float, float]:
    """Mean milliseconds and faces for each frame."""
    began = time.perf_counter()
    faces = [len(process(image, index / RATE)) for index, image in enumerate(frames)]
    return (time.perf_counter() - began) / len(frames) * 1000, float(np.mean(faces))


def compare(peers: Path, frames: list[Image], faces: int) -> str:
    rounds = []
    for _ in range(ROUNDS):
        pipeline, peer = Pipeline(device="cpu", threads=1), MediaPipe(peers, max(faces, 1))
        ours = run(lambda *frame, stage=pipeline: stage.process(*frame).subjects, frames)
        theirs = run(lambda *frame, stage=peer: stage.process(*frame).face_landmarks, frames)
        peer.close()
        rounds.append((*ours, *theirs))
    ours, found, theirs, their_found = np.median(rounds, axis=0)
    return (
        f"rtbene {ours:5.2f} ms ({found:.2f} faces), MediaPipe {theirs:5.2f} ms "
        f"({their_found:.2f} faces): {theirs / ours:.1f} times as fast"
    )


def command_line(frames: list[Image], repeats: int = 10) -> str:
    """`rtbene analyze`, with start-up and decoding."""
    report = (
        "; print([line for line in open('/proc/self/status') if 'VmHWM' in line][0].split()[1])"
    )
    program = "from rtbene_ros.cli.main import main; assert not main()" + report
    with tempfile.TemporaryDirectory() as folder:
        with video_writer(Path(folder, "in.mp4")) as video:
            for index, image in enumerate(frames * repeats):
                video.write(image, index / RATE)
        arguments = [
            "analyze",
            f"{folder}/in.mp4",
            "--output",
            f"{folder}/out.jsonl",
            "--device",
            "cpu",
        ]
        began = time.perf_counter()
        kilobytes = int(subprocess.check_output([sys.executable, "-c", program, *arguments]))
        elapsed = time.perf_counter() - began
    milliseconds = elapsed / len(frames) / repeats * 1000
    return f"{milliseconds:.2f} ms, at most {kilobytes / 1024:.0f} MB resident"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the folder of the peers' models")
    peers = parser.parse_args().peers
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    clip = [frame.image for frame in islice(Source(fetch(DEMO_CLIP)), 140, 140 + FRAMES)]
    for width, height, faces in CASES:
        frames = compose(clip, width, height, faces)
        print(f"{width}x{height}, {faces} faces: {compare(peers, frames, faces)}", flush=True)
    print(f"rtbene analyze, 640x480, 1 face: {command_line(compose(clip, *CASES[0]))}")


if __name__ == "__main__":
    main()
