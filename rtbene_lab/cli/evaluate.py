"""`rtbene evaluate`."""

import argparse
from itertools import pairwise
from pathlib import Path

from rtbene_lab.cli import evaluate_blink, evaluate_gaze
from rtbene_lab.cli.evaluation_options import add_on_data, gaze_estimator, print_lines
from rtbene_ros.cli.options import (
    PEERS_HELP,
    Commands,
    add_command,
    add_settings,
)
from rtbene_ros.errors import RtbeneError, require_extra
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.regions.estimator import RegionEstimator
from rtbene_ros.settings import PIPELINE_SETTINGS, RegionSettings, RuntimeSettings


def add_commands(commands: Commands) -> None:
    evaluate = commands.add_parser("evaluate", help="Score a network on a data set.")
    networks = evaluate.add_subparsers(metavar="NETWORK", required=True)

    evaluate_blink.add_commands(networks)
    evaluate_gaze.add_commands(networks)

    add_on_data(networks, "heads", heads)
    parser = add_on_data(networks, "regions", regions, peers=False)
    parser.add_argument(
        "--sheet", type=Path, metavar="FILE.jpg", help="examples from the demo clip"
    )
    parser = add_on_data(networks, "screen", screen, peers=False)
    parser.add_argument("--recordings", type=Path, metavar="DIR", help="in GazeCapture's layout")

    add_on_data(networks, "people", people)

    parser = add_command(networks, "partial-faces", partial_faces)
    parser.add_argument("clips", type=Path, nargs="+", metavar="CLIP", help="of whole faces")
    parser.add_argument("--peers", type=Path, metavar="DIR", help=PEERS_HELP)
    add_settings(parser, PIPELINE_SETTINGS)

    parser = add_command(networks, "tracking", tracking)
    parser.add_argument("clips", type=Path, nargs="+", metavar="CLIP", help="one for each person")
    add_settings(parser, PIPELINE_SETTINGS)


def heads(arguments: argparse.Namespace) -> int:
    """Score the whole pipeline's heads at any angle, beside the mesh and OpNet."""
    from rtbene_lab.evaluation.heads import everything

    settings = arguments.settings
    pipelines = {"ours": settings, "the mesh": settings | {"landmarks": "face-mesh"}}
    built = {name: Pipeline(**values) for name, values in pipelines.items()}
    return print_lines(everything(arguments.path, built, arguments.peers))


def regions(arguments: argparse.Namespace) -> int:
    """Score a segmentation network's blinks, pupils and masks."""
    require_extra("train", "moderngl")
    from rtbene_lab.evaluation import regions

    settings = arguments.settings
    estimator = RegionEstimator(RegionSettings.among(settings), RuntimeSettings.among(settings))
    if arguments.sheet:
        regions.write_sheet(Pipeline(**settings | {"eye_regions": True}), arguments.sheet)
    parts = regions.on_blinks, regions.on_pupils, regions.on_masks
    return print_lines(*(part(arguments.path, estimator) for part in parts))


def screen(arguments: argparse.Namespace) -> int:
    """Score both ways to a point on a screen, and the calibration."""
    from rtbene_lab.evaluation import screen

    methods = {
        name: Pipeline(**arguments.settings | {"screen_method": name})
        for name in ("ray", "gaze-estimator")
    }
    return print_lines(
        screen.on_columbia(arguments.path, gaze_estimator(arguments)),
        screen.on_portraits(arguments.path, methods),
        screen.on_recordings(arguments.recordings, methods) if arguments.recordings else (),
    )


def partial_faces(arguments: argparse.Namespace) -> int:
    """Cut clips off below the nose, and compare with the default back ends on the whole frames."""
    from rtbene_lab.evaluation.partial_faces import score_partial_faces

    weights = {name: value for name, value in arguments.settings.items() if name == "weights"}
    pipelines = Pipeline(**arguments.settings), Pipeline(**weights)
    scores = score_partial_faces(arguments.clips, *pipelines, arguments.peers)
    return print_lines(f"{name}: {score}" for name, score in scores.items())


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
    return print_lines(
        visits.returns(pipeline, visitors),
        networks.on_returns(visitors),
        networks.on_groups(data),
        visits.cuts(pipeline, heads),
        visits.hardships(pipeline, visitors, heads),
        posters.posters(pipeline, data),
    )
