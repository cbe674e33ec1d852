"""Speed through every interface, beside MediaPipe's in the same run. Start it isolated."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sized
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from clips import RATE, Case, Cast

from rtbene_lab.evaluation.peers import MediaPipe
from rtbene_ros import Pipeline
from rtbene_ros.arrays import Image
from rtbene_ros.io.reading import Source
from rtbene_ros.io.writing import video_writer

FRAMES, WARM_UP, ROUNDS = 135, 15, 3
VGA, HD, FULL_HD = (640, 480), (1280, 720), (1920, 1080)
CASES = [
    *(Case(*VGA, faces) for faces in (0, 1)),
    *(Case(*HD, faces, panning=True) for faces in (0, 1, 4, 8)),
    *(Case(*FULL_HD, faces, panning=True) for faces in (1, 32)),
]
STAGES = "_detector", "_landmarks", "_blink", "_gaze", "_attention", "_screen", "_regions"
COLUMNS = (
    "Frame | Faces | `Pipeline` | Of it, networks | MediaPipe | Times as fast | `analyze` | "
    "ROS, one process | ROS, four"
)


class Stopwatch:
    """Adds up the time inside some functions."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def around(self, name: str, function: Callable) -> Callable:
        def timed(*arguments: object) -> object:
            began = time.perf_counter()
            result = function(*arguments)
            self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - began
            return result

        return timed


def run(
    process: Callable[[Image, float], Sized], frames: list[Image], watch: Stopwatch
) -> dict[str, float]:
    """Mean faces and milliseconds for each frame, after the warm-up."""
    timed, faces = watch.around("all", process), []
    for index, image in enumerate(frames):
        if index == WARM_UP:
            watch.seconds, faces = {}, []
        faces.append(len(timed(image, index / RATE)))
    means = {name: 1000 * total / len(faces) for name, total in watch.seconds.items()}
    return means | {"faces": float(np.mean(faces))}


def ours(frames: list[Image], by_stage: bool = False, **settings: object) -> dict[str, float]:
    pipeline, watch = Pipeline(threads=1, **settings), Stopwatch()
    for name in STAGES if by_stage else ():
        if stage := getattr(pipeline, name):
            stage.process = watch.around(name.strip("_"), stage.process)
    with patch.object(Interpreter, "invoke", watch.around("networks", Interpreter.invoke)):
        return run(lambda *frame: pipeline.process(*frame).subjects, frames, watch)


def theirs(peers: Path, frames: list[Image], faces: int) -> dict[str, float]:
    with closing(MediaPipe(peers, max(faces, 1))) as peer:
        return run(lambda *frame: peer.process(*frame).face_landmarks, frames, Stopwatch())


def median(rounds: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.median([it[name] for it in rounds])) for name in rounds[0]}


@contextmanager
def as_file(frames: list[Image]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with video_writer(Path(folder, "in.mp4")) as video:
            for index, image in enumerate(frames):
                video.write(image, index / RATE)
        yield Path(folder, "in.mp4")


def analyze(frames: list[Image], device: str, cores: set[int]) -> float:
    """Seconds, with start-up and decoding."""
    with as_file(frames) as file:
        command = ["analyze", file, "--output", file.with_suffix(".jsonl"), "--device", device]
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "rtbene_ros", *command],
            check=True,
            capture_output=True,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        return time.perf_counter() - began


def row(
    title: str, faces: int, frames: list[Image], options: argparse.Namespace, cores: set[int]
) -> str:
    rounds = [
        (ours(frames, device=options.device), theirs(options.peers, frames, faces))
        for _ in range(ROUNDS)
    ]
    we, they = (median(list(column)) for column in zip(*rounds, strict=True))
    times = [
        f"{it['all']:.2f}" + f" ({it['faces']:.1f} found)" * (abs(it["faces"] - faces) > 0.05)
        for it in (we, they)
    ]
    ratio = f"{they['all'] / we['all']:.1f}" if they["faces"] >= 0.5 * faces else ""
    cells = [title, times[0], f"{we.get('networks', 0):.2f}", times[1], ratio]
    cells.append(f"{1000 * analyze(frames, options.device, cores) / len(frames):.1f}")
    if not options.no_ros:
        from latency import through_ros

        cells += [through_ros(frames, split, options.device, cores) for split in (False, True)]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="the folder of the peers' models")
    parser.add_argument("clips", type=Path, nargs="+", help="of one person each, from the front")
    parser.add_argument("--footage", type=Path, nargs="+", default=[], help="real videos to time")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--no-ros", action="store_true")
    options, cores = parser.parse_args(), os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    cv2.setNumThreads(1)
    cast = Cast(options.clips)
    print(f"Milliseconds a frame\n\n| {COLUMNS} |\n" + "|---" * 9 + "|")
    for case in CASES:
        frames = list(cast.frames(case, FRAMES))
        print(row(str(case), case.faces, frames, options, cores), flush=True)
    for clip in options.footage:
        frames = [frame.image for frame in islice(Source(clip), FRAMES)]
        faces = round(ours(frames)["faces"])
        print(row(f"{clip.stem} | {faces}", faces, frames, options, cores), flush=True)

    for case in (Case(*HD, 1, panning=True), CASES[-1]):
        frames, settings = (
            list(cast.frames(case, FRAMES)),
            {"device": options.device, "eye_regions": True},
        )
        stages = median([ours(frames, by_stage=True, **settings) for _ in range(ROUNDS)])
        print(f"\n{case}:", ", ".join(f"{name} {value:.3f}" for name, value in stages.items()))
    frames = list(cast.frames(Case(*VGA, 1), 1))
    seconds = min(analyze(frames, options.device, cores) for _ in range(ROUNDS))
    print(f"\n`analyze`, from its start to its end on one frame: {seconds:.2f} s")
    if not options.no_ros:
        from latency import processor_shares

        print(processor_shares(cast, options.device, cores))


if __name__ == "__main__":
    main()
