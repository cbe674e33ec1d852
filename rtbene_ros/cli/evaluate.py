"""`rtbene evaluate`."""

import argparse
import csv
from itertools import pairwise
from pathlib import Path

import numpy as np

from rtbene_ros.cli.options import Commands, add_command, add_settings, refuse_overwriting
from rtbene_ros.errors import RtbeneError
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.settings import PIPELINE_SETTINGS, GazeSettings, RuntimeSettings


def add_commands(commands: Commands) -> None:
    evaluate = commands.add_parser("evaluate", help="Score a network on a data set.")
    networks = evaluate.add_subparsers(metavar="NETWORK", required=True)

    parser = add_command(networks, "blink", blink)
    parser.add_argument("dataset", choices=("zju",))
    parser.add_argument("path", type=Path, metavar="DIR")
    add_settings(parser, PIPELINE_SETTINGS)

    parser = add_command(networks, "gaze", gaze)
    parser.add_argument("dataset", choices=("columbia-eyes", "mpiigaze-eyes"))
    parser.add_argument("path", type=Path, metavar="DIR", help="a flat folder, or a zip file")
    parser.add_argument("--predictions", type=Path, metavar="FILE.csv", help="file,x,y,z of each")
    add_settings(parser, (RuntimeSettings, GazeSettings))

    parser = add_command(networks, "tracking", tracking)
    parser.add_argument("clips", type=Path, nargs="+", metavar="CLIP", help="one for each person")
    add_settings(parser, PIPELINE_SETTINGS)


def blink(arguments: argparse.Namespace) -> int:
    """Score the whole pipeline's blinks on the clips of the held-out people."""
    from rtbene_ros.training.datasets import zju
    from rtbene_ros.training.evaluation import score_blinks
    from rtbene_ros.training.predictions import blinks_in_clip

    clips, pipeline = zju.clips(arguments.path, "val"), Pipeline(**arguments.settings)
    print(score_blinks((clip.blinks, blinks_in_clip(pipeline, clip)) for clip in clips))
    return 0


def tracking(arguments: argparse.Namespace) -> int:
    """Count id switches in scenes composed from each clip and the next."""
    from rtbene_ros.training.scenes import SCENES, TrackingScore, cut_out_head, play

    if len(arguments.clips) < 2:
        raise RtbeneError("give the clips of two people or more")
    heads, pipeline = list(map(cut_out_head, arguments.clips)), Pipeline(**arguments.settings)
    for scene in SCENES:
        scores = (play(pipeline, scene, pair) for pair in pairwise([*heads, heads[0]]))
        print(f"{scene}: {sum(scores, TrackingScore())}", flush=True)
    return 0


def gaze(arguments: argparse.Namespace) -> int:
    """Run the gaze network on every eye crop, and score it on the held-out people."""
    from rtbene_ros.training.datasets.archive import Archive
    from rtbene_ros.training.datasets.crops import columbia_crops, mpiigaze_crops
    from rtbene_ros.training.evaluation import describe_gaze
    from rtbene_ros.training.predictions import gaze_of_crops
    from rtbene_ros.training.splits import split_of

    name = arguments.dataset.removesuffix("-eyes")
    refuse_overwriting([arguments.path, arguments.path / "labels.csv"], [arguments.predictions])
    crops = list(
        {"columbia": columbia_crops, "mpiigaze": mpiigaze_crops}[name](Archive(arguments.path))
    )
    if not crops:
        raise RtbeneError(f"{arguments.path} holds no eye crops")
    settings = arguments.settings
    estimator = GazeEstimator(GazeSettings.among(settings), RuntimeSettings.among(settings))
    directions = gaze_of_crops(estimator, crops)

    if arguments.predictions:
        with written_whole(arguments.predictions) as part, part.open("w", newline="") as file:
            table = (
                [crop.file, *row] for crop, row in zip(crops, directions.round(6), strict=True)
            )
            csv.writer(file).writerows([("file", "x", "y", "z"), *table])
    rows = [row for row, crop in enumerate(crops) if split_of(name, crop.person) == "val"]
    if rows:
        truth = np.array([crops[row].gaze for row in rows])
        print(describe_gaze(directions[rows], truth, [crops[row].person for row in rows]))
    else:
        print("no score: all of these people are in the training split")
    return 0
