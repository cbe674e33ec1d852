"""`rtbene evaluate`."""

import argparse
import csv
from collections.abc import Iterable
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rtbene_ros.cli.options import (
    PEERS_HELP,
    Command,
    Commands,
    add_command,
    add_settings,
    refuse_overwriting,
)
from rtbene_ros.errors import RtbeneError, require_extra
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.io.summaries import as_text
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.regions.estimator import RegionEstimator
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.settings import PIPELINE_SETTINGS, GazeSettings, RegionSettings, RuntimeSettings

if TYPE_CHECKING:
    from rtbene_lab.evaluation.scores import GazeScore


def add_commands(commands: Commands) -> None:
    evaluate = commands.add_parser("evaluate", help="Score a network on a data set.")
    networks = evaluate.add_subparsers(metavar="NETWORK", required=True)

    blinks = networks.add_parser("blink", help="Score a blink network on the held-out people.")
    sets = blinks.add_subparsers(metavar="SET", dest="dataset", required=True)
    for name in ("zju", "eyeblink8", "researchers-night", "talking-face"):
        parser = add_command(sets, name, blinks_in_clips)
        parser.add_argument("path", type=Path, metavar="DIR")
        add_settings(parser, PIPELINE_SETTINGS)
    _add_on_data(sets, "everyday", blinks_in_everyday_life)
    parser = _add_on_data(sets, "all", blinks_on_everything)
    parser.add_argument(
        "--folds", nargs=2, default=[], metavar="MODEL", help="trained with --fold 1 and --fold 2"
    )

    gaze = networks.add_parser("gaze", help="Score a gaze network on the held-out people.")
    sets = gaze.add_subparsers(metavar="SET", dest="dataset", required=True)
    for name in ("columbia-eyes", "mpiigaze-eyes", "rt-gene", "mpiigaze"):
        crops = name.endswith("-eyes")
        parser = add_command(sets, name, gaze_on_crops if crops else gaze_on_published_set)
        parser.add_argument("path", type=Path, metavar="DIR")
        if crops:
            parser.add_argument("--predictions", type=Path, metavar="FILE.csv", help="file,x,y,z")
        add_settings(parser, (RuntimeSettings, GazeSettings))
    _add_on_data(sets, "everyday", gaze_in_everyday_life)
    parser = _add_on_data(sets, "all", gaze_on_everything)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE.png", help="predicted against true angles"
    )

    _add_on_data(networks, "heads", heads)
    parser = _add_on_data(networks, "regions", regions, peers=False)
    parser.add_argument(
        "--sheet", type=Path, metavar="FILE.jpg", help="examples from the demo clip"
    )
    parser = _add_on_data(networks, "screen", screen, peers=False)
    parser.add_argument("--recordings", type=Path, metavar="DIR", help="in GazeCapture's layout")

    _add_on_data(networks, "people", people)

    parser = add_command(networks, "partial-faces", partial_faces)
    parser.add_argument("clips", type=Path, nargs="+", metavar="CLIP", help="of whole faces")
    parser.add_argument("--peers", type=Path, metavar="DIR", help=PEERS_HELP)
    add_settings(parser, PIPELINE_SETTINGS)

    parser = add_command(networks, "tracking", tracking)
    parser.add_argument("clips", type=Path, nargs="+", metavar="CLIP", help="one for each person")
    add_settings(parser, PIPELINE_SETTINGS)


def _add_on_data(
    commands: Commands, name: str, command: Command, peers: bool = True
) -> argparse.ArgumentParser:
    parser = add_command(commands, name, command)
    parser.add_argument(
        "path", type=Path, metavar="DATA", help="holds blink/, gaze/, life/ and eye_model/"
    )
    if peers:
        parser.add_argument("--peers", type=Path, metavar="DIR", help=PEERS_HELP)
    add_settings(parser, PIPELINE_SETTINGS)
    return parser


def _print(*sections: Iterable[str]) -> int:
    for line in chain(*sections):
        print(line, flush=True)
    return 0


def blinks_in_clips(arguments: argparse.Namespace) -> int:
    """Score the whole pipeline's blinks on the clips of the held-out people."""
    from rtbene_lab.datasets import catalogue, zju
    from rtbene_lab.evaluation.predictions import blinks_in_clip
    from rtbene_lab.evaluation.scores import score_blinks

    read = catalogue.TAGGED.get(arguments.dataset.replace("-", "_"), zju.clips)
    clips, pipeline = read(arguments.path, "val"), Pipeline(**arguments.settings)
    print(score_blinks((clip.blinks, blinks_in_clip(pipeline, clip)) for clip in clips))
    return 0


def blinks_in_everyday_life(arguments: argparse.Namespace) -> int:
    """Score the whole pipeline on everyday footage, hard eyes and poor pictures."""
    from rtbene_lab.evaluation.everyday import everything

    return _print(everything(arguments.path, Pipeline(**arguments.settings), arguments.peers))


def blinks_on_everything(arguments: argparse.Namespace) -> int:
    """The blink figures on the studio sets, in folds."""
    require_extra("train", "moderngl")
    from rtbene_lab.evaluation import blinks
    from rtbene_ros.blink.eyes import EyeReader

    data, peers, settings = arguments.path, arguments.peers, arguments.settings
    pipeline = Pipeline(**settings)
    others = [Pipeline(**settings | {"blink_model": model}) for model in arguments.folds]
    reader = EyeReader(settings.get("blink_model", ""), RuntimeSettings.among(settings))
    return _print(
        blinks.on_clips(data, [pipeline, *others], peers),
        blinks.on_photographs(data, pipeline, peers),
        blinks.on_single_eyes(data, reader),
        blinks.on_open_eyes(data, pipeline, reader, peers),
    )


def heads(arguments: argparse.Namespace) -> int:
    """Score the whole pipeline's heads at any angle, beside the mesh and OpNet."""
    from rtbene_lab.evaluation.heads import everything

    settings = arguments.settings
    pipelines = {"ours": settings, "the mesh": settings | {"landmarks": "face-mesh"}}
    built = {name: Pipeline(**values) for name, values in pipelines.items()}
    return _print(everything(arguments.path, built, arguments.peers))


def regions(arguments: argparse.Namespace) -> int:
    """Score a segmentation network's blinks, pupils and masks."""
    require_extra("train", "moderngl")
    from rtbene_lab.evaluation import regions

    settings = arguments.settings
    estimator = RegionEstimator(RegionSettings.among(settings), RuntimeSettings.among(settings))
    if arguments.sheet:
        regions.write_sheet(Pipeline(**settings | {"eye_regions": True}), arguments.sheet)
    parts = regions.on_blinks, regions.on_pupils, regions.on_masks
    return _print(*(part(arguments.path, estimator) for part in parts))


def screen(arguments: argparse.Namespace) -> int:
    """Score both ways to a point on a screen, and the calibration."""
    from rtbene_lab.evaluation import screen

    methods = {
        name: Pipeline(**arguments.settings | {"screen_method": name})
        for name in ("ray", "gaze-estimator")
    }
    return _print(
        screen.on_columbia(arguments.path, _estimator(arguments)),
        screen.on_portraits(arguments.path, methods),
        screen.on_recordings(arguments.recordings, methods) if arguments.recordings else (),
    )


def partial_faces(arguments: argparse.Namespace) -> int:
    """Cut clips off below the nose, and compare with the default pipeline on the whole frames."""
    from rtbene_lab.evaluation.partial_faces import score_partial_faces

    pipelines = Pipeline(**arguments.settings), Pipeline()
    scores = score_partial_faces(arguments.clips, *pipelines, arguments.peers)
    return _print(f"{name}: {score}" for name, score in scores.items())


def tracking(arguments: argparse.Namespace) -> int:
    """Count id switches in scenes composed from each clip and the next."""
    from rtbene_lab.evaluation.scenes import SCENES, TrackingScore, cut_out_head, play

    if len(arguments.clips) < 2:
        raise RtbeneError("give the clips of two people or more")
    heads, pipeline = list(map(cut_out_head, arguments.clips)), Pipeline(**arguments.settings)
    for scene in SCENES:
        scores = (play(pipeline, scene, pair) for pair in pairwise([*heads, heads[0]]))
        print(f"{scene}: {sum(scores, TrackingScore())}", flush=True)
    return 0


def people(arguments: argparse.Namespace) -> int:
    """Score who is who: returns, cuts, shadows, posters, and false matches in each group."""
    from rtbene_lab.evaluation import descriptors, posters, visits

    data, pipeline = arguments.path, Pipeline(**arguments.settings)
    visitors = visits.Visitors(data)
    networks = descriptors.Comparison(RuntimeSettings.among(arguments.settings), arguments.peers)
    heads = visitors.heads()
    return _print(
        visits.returns(pipeline, visitors),
        networks.on_returns(visitors),
        networks.on_groups(data),
        visits.cuts(pipeline, heads),
        visits.hardships(pipeline, visitors, heads),
        posters.posters(pipeline, data),
    )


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
    score = score_crops(_estimator(arguments), crops)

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
        score_eyes(_estimator(arguments), Catalogue(None, {name: arguments.path}).load(name, "val"))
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
    _print(
        on_dots(data, pipeline, peers),
        looks_down(data, pipeline),
        in_conditions(data, pipeline),
        face_to_face(data, pipeline),
    )
    if peers:
        peers[1].close()
    on_crops = columbia_in_conditions(data, _estimator(arguments))
    return _print(f"{title}\n  {score}" for title, score in on_crops)


def gaze_on_everything(arguments: argparse.Namespace) -> int:
    """The gaze and head pose figures on the studio sets."""
    require_extra("train", "moderngl")
    from rtbene_lab.evaluation import gaze_crops, gaze_faces, gaze_video
    from rtbene_lab.evaluation.peers import IntelGaze, MediaPipe

    data, folder, pipeline = arguments.path, arguments.peers, Pipeline(**arguments.settings)
    intel, mediapipe = folder and IntelGaze(folder), folder and MediaPipe(folder, video=False)
    shown = _show(
        chain(
            gaze_crops.compare_on_crops(data, _estimator(arguments), intel),
            gaze_faces.compare_on_faces(data, pipeline, folder and (intel, mediapipe)),
            gaze_faces.compare_head_poses(data, pipeline, mediapipe),
        )
    )
    _print(
        gaze_faces.changes_with_the_camera(data, pipeline), gaze_video.steadiness(data, pipeline)
    )
    if mediapipe:
        mediapipe.close()
    if arguments.plot:
        from rtbene_lab.evaluation.plots import plot_angles

        names = "Columbia", "MPIIGaze", "London with rendered eyes"
        plot_angles({name: shown[name] for name in names}, arguments.plot)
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


def _estimator(arguments: argparse.Namespace) -> GazeEstimator:
    settings = arguments.settings
    return GazeEstimator(GazeSettings.among(settings), RuntimeSettings.among(settings))
