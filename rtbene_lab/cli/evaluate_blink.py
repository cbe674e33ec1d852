"""`rtbene evaluate blink`."""

import argparse
from pathlib import Path
from typing import Any

from rtbene_lab.cli.evaluation_options import add_on_data, print_lines
from rtbene_ros.blink.eyes import EyeReader
from rtbene_ros.cli.options import (
    Commands,
    add_command,
    add_settings,
)
from rtbene_ros.errors import require_extra
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.runtime.terms import OPEN
from rtbene_ros.settings import PIPELINE_SETTINGS, RuntimeSettings


def add_commands(networks: Commands) -> None:
    """Add one for each set."""
    blinks = networks.add_parser("blink", help="Score a blink network on the held-out people.")
    sets = blinks.add_subparsers(metavar="SET", dest="dataset", required=True)
    for name in ("zju", "eyeblink8", "researchers-night", "talking-face"):
        parser = add_command(sets, name, blinks_in_clips)
        parser.add_argument("path", type=Path, metavar="DIR")
        add_settings(parser, PIPELINE_SETTINGS)
    add_on_data(sets, "everyday", blinks_in_everyday_life)
    parser = add_on_data(sets, "all", blinks_on_everything)
    parser.add_argument(
        "--folds", nargs=2, default=[], metavar="MODEL", help="trained with --fold 1 and --fold 2"
    )
    add_on_data(sets, "everybody", blinks_of_everybody)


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

    return print_lines(everything(arguments.path, Pipeline(**arguments.settings), arguments.peers))


def blinks_on_everything(arguments: argparse.Namespace) -> int:
    """The blink figures on the studio sets, in folds."""
    require_extra("train", "moderngl")
    from rtbene_lab.evaluation import blinks

    data, peers, settings = arguments.path, arguments.peers, arguments.settings
    pipeline = Pipeline(**settings)
    others = [Pipeline(**settings | {"blink_model": model}) for model in arguments.folds]
    reader = _reader(settings)
    return print_lines(
        blinks.on_clips(data, [pipeline, *others], peers),
        blinks.on_photographs(data, pipeline, peers),
        blinks.on_single_eyes(data, reader),
        blinks.on_open_eyes(data, pipeline, reader, peers),
    )


def blinks_of_everybody(arguments: argparse.Namespace) -> int:
    """The open weights on the whole of ZJU, CEW and MRL, none of which they have learnt from."""
    from rtbene_lab.datasets.catalogue import SPLITS
    from rtbene_lab.datasets.splits import FOLDS
    from rtbene_lab.evaluation import blinks

    data, peers, settings = arguments.path, arguments.peers, arguments.settings | {"weights": OPEN}
    pipeline = Pipeline(**settings)
    return print_lines(
        blinks.on_clips(data, [pipeline] * len(FOLDS), peers),
        blinks.on_photographs(data, pipeline, peers, SPLITS),
        blinks.on_single_eyes(data, _reader(settings), SPLITS),
    )


def _reader(settings: dict[str, Any]) -> EyeReader:
    return EyeReader(settings.get("blink_model", ""), RuntimeSettings.among(settings))
