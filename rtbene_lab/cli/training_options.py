"""The options that `rtbene train` and `rtbene experiment` share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from rtbene_ros.cli.options import positive
from rtbene_ros.errors import require_extra

if TYPE_CHECKING:
    from rtbene_lab.datasets.catalogue import Catalogue
    from rtbene_lab.recipes.loop import Run

PUBLISHED_BLINK_SETS = "rt_bene", "eyeblink8", "researchers_night", "talking_face"
BLINK_SETS = "zju", "cew", "mrl", "colour_eyes", *PUBLISHED_BLINK_SETS
Options = dict[str, dict[str, Any]]  # by name, the keywords of `add_argument`
SCREEN_OPTIONS: Options = {
    "side": {"type": positive, "default": 224, "help": "of the patches, in pixels; default: 224"},
    "width": {"type": positive, "default": 64, "help": "of the first convolution; default: 64"},
    "decay_epochs": {"type": positive, "default": 5, "help": "until the rate falls; default: 5"},
}
_FILES = {
    "renders": ("FILE.npz", "from `rtbene render`"),
    "via": ("FILE", "your own outlines, from the VGG Image Annotator"),
}
_SCHEDULE = {
    "epochs": positive,
    "steps": positive,
    "batch_size": positive,
    "learning_rate": float,
    "seed": int,
}


def add_options(parser: argparse.ArgumentParser, options: Options) -> None:
    """Add each as `--its-name`."""
    for option, form in options.items():
        parser.add_argument("--" + option.replace("_", "-"), **form)


def add_set_options(
    parser: argparse.ArgumentParser, names: tuple[str, ...], data_folder: bool = True
) -> None:
    """The data folder, and an option for each set that lies elsewhere."""
    parser.set_defaults(data=None, cache=None, elsewhere=names)
    if data_folder:
        parser.add_argument("data", type=Path, nargs="?", help="it holds blink/ and gaze/")
        parser.add_argument("--cache", type=Path, metavar="DIR", help="keeps the eyes that are cut")
    for name in names:
        form = _FILES.get(name, ("DIR", "as it is published"))
        parser.add_argument("--" + name.replace("_", "-"), type=Path, metavar=form[0], help=form[1])


def add_run_options(parser: argparse.ArgumentParser, name: str, resume: bool = True) -> None:
    """Those that `run_of` reads."""
    parser.add_argument("--run", type=Path, default=Path("runs", name), help="output folder")
    parser.set_defaults(resume=False)
    if resume:
        parser.add_argument("--resume", action="store_true", help="continue from its checkpoint")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    parser.add_argument("--bfloat16", action="store_true", help="faster on recent processors")


def add_schedule_options(parser: argparse.ArgumentParser) -> None:
    """Those that `schedule_of` reads."""
    for option, kind in _SCHEDULE.items():
        parser.add_argument(
            "--" + option.replace("_", "-"), type=kind, help="default: the recipe's"
        )


def run_of(arguments: argparse.Namespace) -> "Run":
    """Call this before importing anything that needs torch."""
    require_extra("train", "torch", "lightning", "timm", "moderngl", "sklearn")
    from rtbene_lab.recipes.loop import Run

    cv2.setNumThreads(1)  # patches are too small to share out
    return Run(arguments.run, arguments.device, arguments.bfloat16, arguments.resume)


def schedule_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """The values that the user gave in place of the recipe's."""
    return {name: value for name in _SCHEDULE if (value := getattr(arguments, name)) is not None}


def catalogue_of(arguments: argparse.Namespace) -> "Catalogue":
    """The sets that `add_set_options` asked for."""
    from rtbene_lab.datasets.catalogue import Catalogue

    elsewhere = {name: getattr(arguments, name) for name in arguments.elsewhere}
    return Catalogue(arguments.data, elsewhere, arguments.cache)
