"""`rtbene analyze`."""

import argparse
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from rtbene_ros.cli.analysis import Analysis, Task
from rtbene_ros.cli.inputs import Inputs
from rtbene_ros.cli.options import Commands, add_command, add_settings, positive
from rtbene_ros.cli.outputs import Outputs
from rtbene_ros.cli.progress import Progress
from rtbene_ros.cli.tables import add_study_options, study_options, targets_of
from rtbene_ros.cli.videos import annotated_copy, copies_in
from rtbene_ros.cli.workers import in_parallel, usual_jobs
from rtbene_ros.draw.heat_map import HeatMap
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.batch import Batch
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.settings import PIPELINE_SETTINGS, EpisodeSettings, RuntimeSettings
from rtbene_ros.study.result_file import ResultFile
from rtbene_ros.study.tables import make_tables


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
    parser.add_argument("--jobs", type=positive, help="inputs at once; default: one for each core")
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
    analysis = Analysis(camera, targets, settings, arguments.with_landmarks)
    pipeline = analysis.pipeline  # bad settings are refused before anything is written

    choices = sorted(settings.items()), camera, targets, arguments.topic, arguments.with_landmarks
    recipe = None if arguments.video else repr(choices)  # one video of all needs every frame again
    with Batch(outputs.results.resolve(), recipe, [path for path, _ in kinds]) as batch:
        _run(arguments, analysis, inputs, batch, copies)
        if batch.is_empty:
            return 1
        batch.put_in_order()
        if outputs.tables:
            make_tables(batch.partial, notes=inputs.faults, **options, **outputs.tables)
        _plot(batch.partial, arguments, pipeline)
        batch.commit()
    return 1 if inputs.faults else 0


def _run(
    arguments: argparse.Namespace,
    analysis: Analysis,
    inputs: Inputs,
    batch: Batch,
    copies: list[Path],
) -> None:
    """Take the inputs that are not yet done through the pipeline."""
    tasks = {
        index: Task(source, copies[index] if copies else None)
        for index, source in enumerate(inputs.sources)
        if not batch.is_done(index) or (copies and not copies[index].exists())
    }
    runtime = RuntimeSettings.among(analysis.settings)
    jobs = arguments.jobs or usual_jobs(list(tasks.values()), runtime)
    jobs = 1 if arguments.video else min(jobs, len(tasks))  # one video takes its frames in order
    with ExitStack() as stack:
        progress = stack.enter_context(Progress([task.source.length for task in tasks.values()]))
        videos = [stack.enter_context(annotated_copy(arguments.video))] if arguments.video else []
        results = ((index, analysis.lines(task, videos)) for index, task in tasks.items())
        if jobs > 1:
            results = in_parallel(analysis, tasks, jobs, progress.add_frames)
        for index, lines in stack.enter_context(closing(results)):
            progress.name(f"input {index + 1} of {len(inputs.sources)}")
            with closing(lines):
                for line in lines:
                    batch.write(line)
                    if jobs == 1:
                        progress.add_frames()
            if fault := tasks[index].fault:
                inputs.add_fault(fault)
            batch.end_input(index, whole=not fault)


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
