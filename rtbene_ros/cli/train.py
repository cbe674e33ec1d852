"""`rtbene render` and `rtbene train`."""

import argparse
from pathlib import Path

import cv2

from rtbene_ros.cli.options import Commands, add_command, positive
from rtbene_ros.errors import require_extra

_SCHEDULE = {
    "epochs": positive,
    "steps": positive,
    "batch_size": positive,
    "learning_rate": float,
    "seed": int,
}


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "render", render)
    parser.add_argument("eye_model", type=Path, help="the folder of the morphable eye model")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.npz")
    parser.add_argument("--count", type=positive, default=160_000)
    parser.add_argument("--seed", type=int, default=0)

    parser = add_command(commands, "render-faces", render_faces)
    parser.add_argument("data", type=Path, help="the folder that holds gaze/ and eye_model/")
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="a new folder")
    parser.add_argument("--count", type=positive, default=1000)

    networks = commands.add_parser("train", help="Train a network, and export it.").add_subparsers(
        metavar="NETWORK", required=True
    )
    for name in ("blink", "gaze", "rt-gene"):
        parser = add_command(networks, name, train)
        parser.set_defaults(network=name, rt_gene=None, mpiigaze=None, teachers=None, backbone=None)
        parser.add_argument(
            "data", type=Path, nargs="?", help="the folder that holds blink/ and gaze/"
        )
        parser.add_argument("--renders", type=Path, metavar="FILE.npz", help="from `rtbene render`")
        if name != "blink":
            parser.add_argument("--rt-gene", type=Path, metavar="DIR", help="as it is published")
            parser.add_argument("--mpiigaze", type=Path, metavar="DIR", help="as it is published")
            parser.add_argument(
                "--teachers", type=Path, metavar="DIR", help="gaze networks that label real eyes"
            )
        if name == "rt-gene":
            parser.add_argument("--backbone", help="its name in timm; default: vgg16.tv_in1k")
        parser.add_argument(
            "--without", nargs="+", default=[], metavar="SET", help="leave sets out"
        )
        parser.add_argument("--run", type=Path, default=Path("runs", name), help="output folder")
        parser.add_argument("--resume", action="store_true", help="continue from its checkpoint")
        parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
        parser.add_argument("--bfloat16", action="store_true", help="faster on recent processors")
        for name, kind in _SCHEDULE.items():
            parser.add_argument(
                "--" + name.replace("_", "-"), type=kind, help="default: the recipe's"
            )

    parser = add_command(networks, "head-template", head_template)
    parser.add_argument("data", type=Path, help="the folder that holds gaze/")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.csv")


def render(arguments: argparse.Namespace) -> int:
    """Render labelled eyes to train on."""
    require_extra("train", "moderngl")
    from rtbene_ros.training.datasets.renders import write_renders

    write_renders(arguments.eye_model, arguments.output, arguments.count, arguments.seed)
    return 0


def render_faces(arguments: argparse.Namespace) -> int:
    """Blend rendered eyes into the training people's faces: whole pictures with known gaze."""
    require_extra("train", "moderngl")
    from rtbene_ros.training.datasets.photographs import write_implanted

    write_implanted(arguments.data, arguments.output, arguments.count)
    return 0


def train(arguments: argparse.Namespace) -> int:
    """Train the network of this name, and write it as a model file."""
    require_extra("train", "torch", "lightning", "timm", "moderngl")
    from rtbene_ros.training import loop, train
    from rtbene_ros.training.datasets.catalogue import Catalogue

    cv2.setNumThreads(1)  # patches are too small to share out
    given = {name: value for name in _SCHEDULE if (value := getattr(arguments, name)) is not None}
    run = loop.Run(arguments.run, arguments.device, arguments.bfloat16, arguments.resume)
    sets = Catalogue(arguments.data, arguments.renders, arguments.rt_gene, arguments.mpiigaze)
    choices = arguments.without, arguments.teachers, arguments.backbone
    print(train.train(arguments.network, sets, run, *choices, **given))
    return 0


def head_template(arguments: argparse.Namespace) -> int:
    """Derive the mean head that poses are measured against."""
    from rtbene_ros.training.head_template import write_head_template

    write_head_template(arguments.data, arguments.output)
    return 0
