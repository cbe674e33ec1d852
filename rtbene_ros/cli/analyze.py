"""`rtbene analyze`."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from rtbene_ros.cli.options import Commands, add_command, add_settings, refuse_overwriting
from rtbene_ros.draw.drawing import annotate
from rtbene_ros.errors import RtbeneError, report
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.reading import BAG_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES, Frame, list_files
from rtbene_ros.io.records import to_json
from rtbene_ros.io.sources import open_source
from rtbene_ros.io.summaries import event_table, heat_map
from rtbene_ros.io.writing import video_writer
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Result
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.settings import PIPELINE_SETTINGS


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "analyze", analyze)
    parser.add_argument("inputs", metavar="INPUT", nargs="+", type=Path)
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.jsonl")
    parser.add_argument("--video", type=Path, metavar="OUT.mp4", help="draw the results")
    parser.add_argument("--blinks", type=Path, metavar="FILE.csv", help="a row for each event")
    parser.add_argument("--timeline", type=Path, metavar="FILE.png", help="openness and gaze")
    parser.add_argument("--heat-map", type=Path, metavar="FILE.png", help="of looks at the screen")
    parser.add_argument("--calibration", type=Path, metavar="FILE.yaml", help="as ROS writes it")
    parser.add_argument("--topic", default="", help="the camera to read, in a bag with several")
    add_settings(parser, PIPELINE_SETTINGS)


def analyze(arguments: argparse.Namespace) -> int:
    """Find blinks and gaze in videos, images, bags and folders of them, without ROS."""
    inputs = _Inputs(arguments.inputs, arguments.topic)
    calibration = [arguments.calibration] if arguments.calibration else []
    in_bags = [file for bag in inputs.files if bag.is_dir() for file in bag.iterdir()]
    outputs = (
        getattr(arguments, name) for name in ("output", "video", "blinks", "timeline", "heat_map")
    )
    refuse_overwriting([*inputs.files, *in_bags, *calibration], outputs)
    if arguments.output.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES | BAG_SUFFIXES:
        raise RtbeneError(f"--output is JSON lines, not {arguments.output}; --video draws results")
    if not inputs.sources:
        return 1
    camera = Camera.from_file(arguments.calibration) if calibration else None
    pipeline = Pipeline(camera, **arguments.settings)
    cv2.setNumThreads(arguments.settings.get("threads", 1))

    with ExitStack() as stack:
        part = stack.enter_context(written_whole(arguments.output))
        video = arguments.video and stack.enter_context(video_writer(arguments.video))
        summaries = [stack.enter_context(it) for it in _summaries(arguments, pipeline)]
        with part.open("w") as records:
            results = inputs.through(pipeline)
            for path, frame, result in tqdm(
                results, total=inputs.length, unit=" frames", disable=None
            ):
                print(to_json(str(path), frame.index, result), file=records)
                for summary in summaries:
                    summary.add(str(path), result)
                if video:
                    video.write(annotate(frame.image, result.subjects), frame.time)
        if not part.stat().st_size:
            part.unlink()
    return int(inputs.failed)


def _summaries(arguments: argparse.Namespace, pipeline: Pipeline) -> Iterator[Any]:
    if arguments.blinks:
        yield event_table(arguments.blinks)
    if arguments.heat_map:
        yield heat_map(arguments.heat_map, pipeline.screen)
    if arguments.timeline:
        from rtbene_ros.draw.timeline import timeline  # slow to import

        yield timeline(arguments.timeline)


class _Inputs:
    """The frames of all the inputs. A bad file is named, and costs only what cannot be read."""

    def __init__(self, paths: list[Path], topic: str) -> None:
        self.failed, self._topic = False, topic
        self.files: list[Path] = []
        self.sources = []
        for path in paths:
            with self._carrying_on():
                self.files += list_files(path)
        for file in self.files:
            with self._carrying_on():
                self.sources.append(open_source(file, topic))
        lengths = [source.length or 0 for source in self.sources]
        self.length = sum(lengths) if all(lengths) else None

    def through(self, pipeline: Pipeline) -> Iterator[tuple[Path, Frame, Result]]:
        for source in self.sources:
            with self._carrying_on():
                results = pipeline.process_file(source.path, self._topic)
                yield from ((source.path, *pair) for pair in results)

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            yield
        except (RtbeneError, OSError) as error:
            self.failed = True
            with tqdm.external_write_mode():
                report(error)
