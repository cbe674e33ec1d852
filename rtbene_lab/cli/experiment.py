"""`rtbene experiment`."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rtbene_lab.cli.training_options import (
    BLINK_SETS,
    PUBLISHED_BLINK_SETS,
    SCREEN_OPTIONS,
    add_options,
    add_run_options,
    add_schedule_options,
    add_set_options,
    catalogue_of,
    run_of,
    schedule_of,
)
from rtbene_ros.cli.options import PEERS_HELP, Commands, add_command, positive

if TYPE_CHECKING:
    from rtbene_lab.papers.study import Study
    from rtbene_lab.recipes.loop import Schedule

_BACKBONES = ["mobilenetv2_100.ra_in1k", "resnet50.a1_in1k", "densenet121.ra_in1k"]


def add_commands(commands: Commands) -> None:
    """Add `experiment` to the `rtbene` command."""
    papers = commands.add_parser("experiment", help="Repeat an experiment of a paper.")
    experiments = papers.add_subparsers(metavar="PAPER", required=True)

    parser = add_command(experiments, "rt-bene", rt_bene)
    parser.add_argument("kind", choices=("folds", "across", "fractions"))
    add_set_options(parser, PUBLISHED_BLINK_SETS)
    sets = {"nargs": "+", "choices": BLINK_SETS, "metavar": "SET"}
    parser.add_argument("--sets", required=True, help=", ".join(BLINK_SETS), **sets)  # type: ignore[arg-type]
    parser.add_argument("--test", default=[], help="for `across`: the sets to score", **sets)  # type: ignore[arg-type]
    parser.add_argument("--backbones", nargs="+", default=_BACKBONES, help="their names in timm")
    parser.add_argument("--no-fusion", action="store_true", help="a probability for each eye")
    parser.add_argument("--peers", type=Path, metavar="DIR", help=PEERS_HELP)
    add_run_options(parser, "rt-bene-experiment", resume=False)
    add_schedule_options(parser)
    parser.set_defaults(refuse=parser.error)

    parser = add_command(experiments, "gaze-estimator", gaze_estimator)
    parser.add_argument(
        "recordings", type=Path, metavar="DIR", help="GazeCapture, or from `rtbene render-screens`"
    )
    parser.add_argument("--split", choices=("person", "frame"), default="person")
    parser.add_argument("--seeds", type=positive, default=3, help="runs of each; default: 3")
    add_options(parser, SCREEN_OPTIONS)
    add_run_options(parser, "gaze-estimator-experiment", resume=False)
    add_schedule_options(parser)


def rt_bene(arguments: argparse.Namespace) -> int:
    """Three folds by person, training on some sets and testing on others, or on fewer images."""
    if bool(arguments.test) != (arguments.kind == "across"):
        arguments.refuse("`across` needs --test, and the other kinds take none")
    run_of(arguments)
    from rtbene_lab.papers.rt_bene.experiments import RtBeneStudy
    from rtbene_lab.papers.rt_bene.recipe import RtBeneRecipe

    command = f"rt-bene {arguments.kind}"
    study = _study(arguments, command, RtBeneRecipe.SCHEDULE, ["sets", "no_fusion"])
    choices = arguments.backbones, not arguments.no_fusion, arguments.peers
    experiments = RtBeneStudy(study, catalogue_of(arguments), *choices)
    if arguments.kind == "across":
        print(experiments.across(arguments.sets, arguments.test))
    elif arguments.kind == "folds":
        print(experiments.folds(arguments.sets))
    else:
        print(experiments.fractions(arguments.sets))
    return 0


def gaze_estimator(arguments: argparse.Namespace) -> int:
    """GazeEstimator against iTracker, and its two sizes of grid."""
    run_of(arguments)
    from rtbene_lab.papers.gaze_estimator.experiments import compare
    from rtbene_lab.papers.gaze_estimator.screen_recipe import ScreenRecipe

    options = ["recordings", "split", *SCREEN_OPTIONS]
    study = _study(arguments, "gaze-estimator", ScreenRecipe.SCHEDULE, options)
    sizes = arguments.side, arguments.width, arguments.decay_epochs
    print(compare(study, arguments.recordings, *sizes, arguments.seeds, arguments.split == "frame"))
    return 0


def _study(
    arguments: argparse.Namespace, command: str, default: "Schedule", options: list[str]
) -> "Study":
    from rtbene_lab.papers.study import Study

    schedule = replace(default, **schedule_of(arguments))
    chosen = {name: getattr(arguments, name) for name in options}
    study = Study(run_of(arguments), schedule, f"experiment {command}", chosen)
    study.claim()
    return study
