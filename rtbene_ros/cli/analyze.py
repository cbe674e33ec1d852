"""`rtbene analyze`."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from rtbene_ros.cli.inputs import Inputs
from rtbene_ros.cli.options import Commands, add_command, add_settings
from rtbene_ros.cli.outputs import Outputs
from rtbene_ros.cli.progress import Progress
from rtbene_ros.cli.tables import add_study_options, study_options, targets_of
from rtbene_ros.cli.videos import Show, annotated_copy, copies_in
from rtbene_ros.draw.drawing import annotate
from rtbene_ros.draw.heat_map import HeatMap
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.batch import Batch
from rtbene_ros.io.reading import Frame, Source
from rtbene_ros.io.records import to_line, to_record
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Result
from rtbene_ros.settings import PIPELINE_SETTINGS, EpisodeSettings
from rtbene_ros.study.charts import clock_time
from rtbene_ros.study.people import Tracks
from rtbene_ros.study.result_file import ResultFile
from rtbene_ros.study.tables import make_tables

if TYPE_CHECKING:
    from rtbene_ros.io.bags import Bag


def add_commands(commands: Commands) -> None:
    """Add `analyze` to the command line."""
    parser = add_command(commands, "analyze", analyze)
    parser.add_argument("inputs", metavar="INPUT", nargs="+", type=Path)
    for name, form, text in (
        ("--output", "FILE.jsonl", "the result file; default: named after another output"),
        ("--video", "OUT.mp4", "draw the results, for all inputs in one video"),
        ("--videos", "FOLDER", "draw them for each input"),
        ("--blinks", "FILE.csv", "a row for each blink, wink and long closure, by id"),
        ("--timeline", "FILE.png", "openness and gaze"),
        ("--heat-map", "FILE.png", "of looks at the screen"),
        ("--calibration", "FILE.yaml", "as ROS, OpenCV or Kalibr saves it"),
    ):
        parser.add_argument(name, type=Path, metavar=form, help=text)
    add_study_options(parser)
    add_settings(parser, (*PIPELINE_SETTINGS, EpisodeSettings))


def analyze(arguments: argparse.Namespace) -> int:
    """Find blinks and gaze in videos, images, bags and folders of them, without ROS."""
    outputs, options, targets = Outputs(arguments), study_options(arguments), targets_of(arguments)
    camera = Camera.from_file(arguments.calibration) if arguments.calibration else None
    inputs = Inputs(arguments.inputs, arguments.topic, outputs.has_written)
    if not inputs.sources:
        return 1
    kinds = [(source.path, source.is_picture) for source in inputs.sources]
    copies = copies_in(arguments.videos, kinds) if arguments.videos else []
    outputs.check(inputs.files, copies)
    settings = {
        name: value
        for name, value in arguments.settings.items()
        if not hasattr(EpisodeSettings, name)
    }
    pipeline = Pipeline(camera, targets, **settings)
    cv2.setNumThreads(settings.get("threads", 1))

    choices = sorted(settings.items()), camera, targets, arguments.topic, arguments.with_landmarks
    recipe = None if arguments.video else repr(choices)  # one video of all needs every frame again
    with Batch(outputs.results.resolve(), recipe, [path for path, _ in kinds]) as batch:
        _Run(arguments, pipeline, inputs, batch).through(copies)
        if batch.is_empty:
            return 1
        batch.put_in_order()
        if outputs.tables:
            make_tables(batch.partial, notes=inputs.faults, **options, **outputs.tables)
        _plot(batch.partial, arguments, pipeline)
        batch.commit()
    return 1 if inputs.faults else 0


class _Run:
    """Takes the inputs that are not yet done through the pipeline."""

    def __init__(
        self, arguments: argparse.Namespace, pipeline: Pipeline, inputs: Inputs, batch: Batch
    ) -> None:
        self._arguments, self._pipeline = arguments, pipeline
        self._inputs, self._batch = inputs, batch

    def through(self, copies: list[Path]) -> None:
        sources, batch, video = self._inputs.sources, self._batch, self._arguments.video
        waiting = [
            index
            for index in range(len(sources))
            if not batch.is_done(index) or (copies and not copies[index].exists())
        ]
        with ExitStack() as stack:
            progress = stack.enter_context(Progress([sources[index].length for index in waiting]))
            common = [stack.enter_context(annotated_copy(video))] if video else []
            for index in waiting:
                progress.name(f"input {index + 1} of {len(sources)}")
                faults = len(self._inputs.faults)
                with ExitStack() as own:
                    copy = [own.enter_context(annotated_copy(copies[index]))] if copies else []
                    self._analyze(sources[index], [*common, *copy], progress)
                batch.end_input(index, whole=len(self._inputs.faults) == faults)

    def _analyze(self, source: "Source | Bag", videos: list[Show], progress: Progress) -> None:
        name, tracks = str(source.path), Tracks()
        targets, landmarks = self._pipeline.targets, self._arguments.with_landmarks
        for frame, result in self._results(source):
            record = to_record(name, frame, result, targets, landmarks)
            self._batch.write(to_line(record))
            progress.add_frame()
            if videos:
                tracks.add(record)
                caption = f"{source.path.name}  {clock_time(frame.time, 2)}  frame {frame.index}"
                picture = annotate(frame.image, result.subjects, tracks.names, caption)
                for show in videos:
                    show(picture, frame.time)

    def _results(self, source: "Source | Bag") -> Iterator[tuple[Frame, Result]]:
        """A generator of its own, so that a fault in writing is not taken for the input's."""
        with self._inputs.carrying_on():
            yield from self._pipeline.process_frames(source)


def _plot(results: Path, arguments: argparse.Namespace, pipeline: Pipeline) -> None:
    plots: list[tuple[Any, Path]] = []
    if arguments.heat_map:
        plots.append((HeatMap(pipeline.screen.size), arguments.heat_map))
    if arguments.timeline:
        from rtbene_ros.draw.timeline import Timeline  # slow to import

        plots.append((Timeline(), arguments.timeline))
    for record in ResultFile(results) if plots else ():
        for plot, _ in plots:
            plot.add(record)
    for plot, path in plots:
        plot.save(path)
