"""`rtbene evaluate gaze`."""

import argparse
import csv
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rtbene_lab.cli.evaluation_options import add_on_data, gaze_estimator, print_lines
from rtbene_ros.cli.options import (
    Commands,
    add_command,
    add_settings,
    refuse_overwriting,
)
from rtbene_ros.errors import RtbeneError, require_extra
from rtbene_ros.io.summaries import as_text
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.runtime.terms import OPEN
from rtbene_ros.settings import GazeSettings, RuntimeSettings

if TYPE_CHECKING:
    from rtbene_lab.evaluation.scores import GazeScore


def add_commands(networks: Commands) -> None:
    """Add one for each set."""
    gaze = networks.add_parser("gaze", help="Score a gaze network on the held-out people.")
    sets = gaze.add_subparsers(metavar="SET", dest="dataset", required=True)
    for name in ("columbia-eyes", "mpiigaze-eyes", "rt-gene", "mpiigaze"):
        crops = name.endswith("-eyes")
        parser = add_command(sets, name, gaze_on_crops if crops else gaze_on_published_set)
        parser.add_argument("path", type=Path, metavar="DIR")
        if crops:
            parser.add_argument("--predictions", type=Path, metavar="FILE.csv", help="file,x,y,z")
        add_settings(parser, (RuntimeSettings, GazeSettings))
    add_on_data(sets, "everyday", gaze_in_everyday_life)
    parser = add_on_data(sets, "all", gaze_on_everything)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE.png", help="predicted against true angles"
    )
    add_on_data(sets, "everybody", gaze_of_everybody)


def gaze_on_crops(arguments: argparse.Namespace) -> int:
    """Single eye crops, in a flat folder or a zip file."""
    from rtbene_lab.datasets.archive import Archive
    from rtbene_lab.datasets.crops import columbia_crops, mpiigaze_crops
    from rtbene_lab.datasets.splits import split_of
    from rtbene_lab.evaluation.gaze_crops import score_crops

    name = arguments.dataset.removesuffix("-eyes")
    refuse_overwriting([arguments.path, arguments.path / "labels.csv"], [arguments.predictions])
    read = {"columbia": columbia_crops, "mpiigaze": mpiigaze_crops}[name]
    if not (crops := list(read(Archive(arguments.path)))):
        raise RtbeneError(f"{arguments.path} holds no eye crops")
    score = score_crops(gaze_estimator(arguments), crops)

    if arguments.predictions:
        with written_whole(arguments.predictions) as part, part.open("w", newline="") as file:
            rows = zip(crops, score.predicted.round(6), strict=True)
            table = ([as_text(crop.file), *xyz] for crop, xyz in rows)
            csv.writer(file).writerows([("file", "x", "y", "z"), *table])
    held_out = np.array([split_of(name, crop.person) == "val" for crop in crops])
    print(score[held_out] if held_out.any() else "no score: these people are all trained on")
    return 0


def gaze_on_published_set(arguments: argparse.Namespace) -> int:
    """The set of this name, as its authors publish it."""
    from rtbene_lab.datasets.catalogue import Catalogue
    from rtbene_lab.evaluation.gaze_crops import score_eyes

    name = arguments.dataset.replace("-", "_")
    print(
        score_eyes(
            gaze_estimator(arguments), Catalogue(None, {name: arguments.path}).load(name, "val")
        )
    )
    return 0


def gaze_in_everyday_life(arguments: argparse.Namespace) -> int:
    """Score the whole pipeline on home webcams, steep looks and poor pictures."""
    require_extra("train", "moderngl")
    from rtbene_lab.evaluation.gaze_conditions import face_to_face, in_conditions, looks_down
    from rtbene_lab.evaluation.gaze_crops import columbia_in_conditions
    from rtbene_lab.evaluation.gaze_webcams import on_dots
    from rtbene_lab.evaluation.peers import IntelGaze, MediaPipe

    data, folder, pipeline = arguments.path, arguments.peers, Pipeline(**arguments.settings)
    peers = folder and (IntelGaze(folder), MediaPipe(folder, video=False))
    print_lines(
        on_dots(data, pipeline, peers),
        looks_down(data, pipeline),
        in_conditions(data, pipeline),
        face_to_face(data, pipeline),
    )
    if peers:
        peers[1].close()
    on_crops = columbia_in_conditions(data, gaze_estimator(arguments))
    return print_lines(f"{title}\n  {score}" for title, score in on_crops)


def gaze_on_everything(arguments: argparse.Namespace) -> int:
    """The gaze and head pose figures on the studio sets."""
    require_extra("train", "moderngl")
    from rtbene_lab.evaluation import gaze_crops, gaze_faces, gaze_video
    from rtbene_lab.evaluation.peers import IntelGaze, MediaPipe

    data, folder, pipeline = arguments.path, arguments.peers, Pipeline(**arguments.settings)
    intel, mediapipe = folder and IntelGaze(folder), folder and MediaPipe(folder, video=False)
    shown = _show(
        chain(
            gaze_crops.compare_on_crops(data, gaze_estimator(arguments), intel),
            gaze_faces.compare_on_faces(data, pipeline, folder and (intel, mediapipe)),
            gaze_faces.compare_head_poses(data, pipeline, mediapipe),
        )
    )
    print_lines(
        gaze_faces.changes_with_the_camera(data, pipeline), gaze_video.steadiness(data, pipeline)
    )
    if mediapipe:
        mediapipe.close()
    if arguments.plot:
        from rtbene_lab.evaluation.plots import plot_angles

        names = "Columbia", "MPIIGaze", "London with rendered eyes"
        plot_angles({name: shown[name] for name in names}, arguments.plot)
    return 0


def gaze_of_everybody(arguments: argparse.Namespace) -> int:
    """The open weights on the whole of Columbia, which they have not learnt from."""
    from rtbene_lab.datasets.catalogue import SPLITS
    from rtbene_lab.evaluation.gaze_crops import compare_on_crops
    from rtbene_lab.evaluation.peers import IntelGaze

    arguments.settings |= {"weights": OPEN}
    intel = arguments.peers and IntelGaze(arguments.peers)
    _show(compare_on_crops(arguments.path, gaze_estimator(arguments), intel, SPLITS))
    return 0


def _show(
    results: Iterable[tuple[str, dict[str, "GazeScore"]]],
) -> dict[str, dict[str, "GazeScore"]]:
    """Print them, and return the first of each set."""
    shown: dict[str, dict[str, GazeScore]] = {}
    for title, scores in results:
        print(
            title, *(f"  {name:16} {score}" for name, score in scores.items()), sep="\n", flush=True
        )
        shown.setdefault(title.partition(",")[0], scores)
    return shown
