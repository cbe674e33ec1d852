"""`rtbene render`, `rtbene train` and `rtbene rebuild`."""

import argparse
from functools import partial
from pathlib import Path

from rtbene_lab.cli.training_options import (
    BLINK_SETS,
    PUBLISHED_BLINK_SETS,
    SCREEN_OPTIONS,
    Options,
    add_options,
    add_run_options,
    add_schedule_options,
    add_set_options,
    catalogue_of,
    run_of,
    schedule_of,
)
from rtbene_ros.cli.options import PEERS_HELP, Commands, add_command, positive
from rtbene_ros.errors import require_extra


def _backbone(default: str) -> Options:
    return {"backbone": {"default": default, "help": f"its name in timm; default: {default}"}}


_TEACHERS: Options = {
    "teachers": {"type": Path, "metavar": "DIR", "help": "networks that label real eyes"}
}
_EARLIER_RUNS: Options = {
    "start": {"type": Path, "metavar": "DIR", "help": "a finished run to go on from"},
    "beside": {"type": Path, "metavar": "DIR", "help": "a finished run to be averaged with"},
}
_OPEN: Options = {
    "open": {
        "action": "store_true",
        "help": "use open data alone, and refuse a set, teacher or backbone that is not open",
    }
}
_GAZE_SETS = "renders", "rt_gene", "mpiigaze"
# Each network: what it is, its sets outside the data folder, and its own options.
_NETWORKS: dict[str, tuple[str, tuple[str, ...], Options]] = {
    "head": (
        "The compact head network.",
        (),
        {
            "peers": {"type": Path, "required": True, "metavar": "DIR", "help": "its teachers"},
            "turned": {"type": positive, "default": 50_000, "help": "faces to turn in 3D"},
        },
    ),
    "blink": (
        "The compact blink network.",
        ("renders", *PUBLISHED_BLINK_SETS),
        {
            **_TEACHERS,
            "fold": {
                "type": int,
                "choices": range(3),
                "help": "the people to hold out; default: 0",
            },
        },
    ),
    "rt-bene": (
        "RT-BENE's blink network.",
        PUBLISHED_BLINK_SETS,
        {
            "sets": {"nargs": "+", "required": True, "choices": BLINK_SETS},
            "no_fusion": {"action": "store_true", "help": "a probability for each eye"},
            **_backbone("densenet121.ra_in1k"),
        },
    ),
    "gaze": ("The compact gaze network.", _GAZE_SETS, _TEACHERS | _EARLIER_RUNS),
    "rt-gene": ("RT-GENE's gaze network.", _GAZE_SETS, _TEACHERS | _backbone("vgg16.tv_in1k")),
    "descriptor": (
        "The face descriptor.",
        (),
        {
            "faces": {
                "type": Path,
                "required": True,
                "metavar": "FILE.npz",
                "help": "from `rtbene label-faces`",
            }
        },
    ),
    "localiser": ("GazeEstimator's eye localiser.", ("w300_lp",), {}),
    "screen": (
        "GazeEstimator's network.",
        (),
        {
            "recordings": {
                "type": Path,
                "nargs": "+",
                "required": True,
                "metavar": "DIR",
                "help": "GazeCapture, or folders from `rtbene render-screens`",
            },
            "grid": {"type": positive, "default": 50, "help": "cells along a side; default: 50"},
            "given_boxes": {
                "action": "store_true",
                "help": "take the recordings' own eye boxes, and not the localiser's",
            },
            **SCREEN_OPTIONS,
        },
    ),
    "regions": ("The compact segmentation network.", ("renders", "via"), {}),
    "mask-rcnn": (
        "RT-BENE's segmentation network.",
        ("renders", "via"),
        {
            **_backbone("resnet101.a1_in1k"),
            "width": {"type": positive, "default": 256, "help": "of its pyramid and heads"},
            "start": {"type": Path, "metavar": "FILE", "help": "a trained one to fine-tune"},
            "teacher": {"type": Path, "metavar": "FILE", "help": "default: the shipped network"},
        },
    ),
}


def add_commands(commands: Commands) -> None:
    """Add the commands that render and train to the `rtbene` command."""
    parser = add_command(commands, "render", render)
    parser.add_argument("eye_model", type=Path, help="the folder of the morphable eye model")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.npz")
    parser.add_argument("--count", type=positive, default=160_000)
    parser.add_argument("--seed", type=int, default=0)

    parser = add_command(commands, "render-faces", render_faces)
    parser.add_argument("data", type=Path, help="the folder that holds gaze/ and eye_model/")
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="a new folder")
    parser.add_argument("--count", type=positive, default=1000)

    parser = add_command(commands, "render-screens", render_screens)
    parser.add_argument("data", type=Path, help="the folder that holds gaze/ and eye_model/")
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="a new folder")
    parser.add_argument("--count", type=positive, help="most faces of each split; default: all")
    parser.add_argument(
        "--real-eyes",
        action="store_true",
        help="keep the eyes, and let the gaze network label them",
    )

    parser = add_command(commands, "label-faces", label_faces)
    parser.add_argument("data", type=Path, help="the folder that holds blink/ and gaze/")
    parser.add_argument("--peers", required=True, type=Path, metavar="DIR", help=PEERS_HELP)
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.npz")
    parser.add_argument("--count", type=positive, default=170_000)
    parser.add_argument("--bfloat16", action="store_true", help="faster on recent processors")

    networks = commands.add_parser("train", help="Train a network, and export it.").add_subparsers(
        metavar="NETWORK", required=True
    )
    for name, (about, sets, options) in _NETWORKS.items():
        parser = networks.add_parser(name, help=about, description=about)
        parser.set_defaults(command=train, network=name, without=[])
        add_set_options(parser, sets, data_folder=name != "screen")
        add_options(parser, options | _OPEN)
        if {"renders", "w300_lp"} & set(sets):
            parser.add_argument("--without", nargs="+", metavar="SET", help="leave sets out")
        add_run_options(parser, name)
        add_schedule_options(parser)

    parser = add_command(networks, "head-template", head_template)
    parser.add_argument("data", type=Path, help="the folder that holds gaze/")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.csv")

    parser = add_command(commands, "rebuild", rebuild)
    parser.add_argument("data", type=Path, help="it holds blink/, gaze/ and eye_model/")
    parser.add_argument("--peers", required=True, type=Path, metavar="DIR", help=PEERS_HELP)
    parser.add_argument("--trial", action="store_true", help="only a few batches of each step")
    parser.add_argument("--only", nargs="+", default=(), metavar="PART", help="such as gaze")
    add_options(parser, _OPEN)
    add_run_options(parser, "rebuild", resume=False)


def render(arguments: argparse.Namespace) -> int:
    """Render labelled eyes to train on."""
    require_extra("train", "moderngl")
    from rtbene_lab.datasets.renders import write_renders

    write_renders(arguments.eye_model, arguments.output, arguments.count, arguments.seed)
    return 0


def render_faces(arguments: argparse.Namespace) -> int:
    """Blend rendered eyes into the training people's faces: whole pictures with known gaze."""
    require_extra("train", "moderngl")
    from rtbene_lab.datasets.photographs import write_implanted

    write_implanted(arguments.data, arguments.output, arguments.count)
    return 0


def render_screens(arguments: argparse.Namespace) -> int:
    """Put faces before screens and have them look at dots, in GazeCapture's layout."""
    require_extra("train", "moderngl")
    from rtbene_lab.papers.gaze_estimator.screen_scenes import write_screen_scenes

    write_screen_scenes(arguments.data, arguments.output, arguments.count, arguments.real_eyes)
    return 0


def label_faces(arguments: argparse.Namespace) -> int:
    """Have Intel's network describe the training people's faces, and blends of them."""
    from rtbene_lab.datasets.identities import write_identities
    from rtbene_lab.evaluation.descriptor_peer import IntelDescriptor

    teacher = partial(IntelDescriptor, arguments.peers, arguments.bfloat16)
    write_identities(arguments.data, teacher, arguments.output, arguments.count)
    return 0


def train(arguments: argparse.Namespace) -> int:
    """Train the network that the arguments name, and print its model file."""
    run = run_of(arguments)
    from rtbene_lab.recipes.train import Training

    catalogue, schedule = catalogue_of(arguments), schedule_of(arguments)
    training = Training(catalogue, run, arguments.without, schedule, arguments.open)
    options = {name: getattr(arguments, name) for name in _NETWORKS[arguments.network][2]}
    print(getattr(training, arguments.network.replace("-", "_"))(**options))
    return 0


def rebuild(arguments: argparse.Namespace) -> int:
    """Make every shipped network from the data. Run again, it goes on where it stopped."""
    run = run_of(arguments)
    from rtbene_lab.recipes.rebuild import Rebuild

    plan = Rebuild(arguments.data, arguments.peers, run, arguments.trial, arguments.open)
    print(plan.make(arguments.only))
    return 0


def head_template(arguments: argparse.Namespace) -> int:
    """Derive the mean head that poses are measured against."""
    from rtbene_lab.recipes.head_template import write_head_template

    write_head_template(arguments.data, arguments.output)
    return 0
