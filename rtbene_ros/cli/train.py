"""`rtbene render` and `rtbene train`."""

import argparse
from pathlib import Path

import cv2

from rtbene_ros.cli.options import Commands, add_command, positive, require_extra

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
    parser.add_argument("--count", type=positive, default=120_000)
    parser.add_argument("--seed", type=int, default=0)

    networks = commands.add_parser("train", help="Train a network, and export it.").add_subparsers(
        metavar="NETWORK", required=True
    )
    for task in ("blink", "gaze"):
        parser = add_command(networks, task, train)
        parser.set_defaults(task=task)
        parser.add_argument("data", type=Path, help="the folder that holds blink/ and gaze/")
        parser.add_argument("--renders", type=Path, metavar="FILE.npz", help="from `rtbene render`")
        parser.add_argument(
            "--without", nargs="+", default=[], metavar="SET", help="leave sets out"
        )
        parser.add_argument("--run", type=Path, default=Path("runs", task), help="output folder")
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


def train(arguments: argparse.Namespace) -> int:
    """Train the compact network of this name, and write it as a .tflite file."""
    require_extra("train", "torch", "lightning")
    from rtbene_ros.training import loop, train

    cv2.setNumThreads(1)  # patches are too small to share out
    given = {name: value for name in _SCHEDULE if (value := getattr(arguments, name)) is not None}
    run = loop.Run(arguments.run, arguments.device, arguments.bfloat16, arguments.resume)
    print(
        train.train(
            arguments.task, arguments.data, arguments.renders, arguments.without, run, **given
        )
    )
    return 0


def head_template(arguments: argparse.Namespace) -> int:
    """Derive the mean head that poses are measured against."""
    from rtbene_ros.training.head_template import write_head_template

    write_head_template(arguments.data, arguments.output)
    return 0
