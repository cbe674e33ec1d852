"""What the commands of `rtbene evaluate` share."""

import argparse
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from rtbene_ros.cli.options import (
    PEERS_HELP,
    Command,
    Commands,
    add_command,
    add_settings,
)
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.settings import PIPELINE_SETTINGS, GazeSettings, RuntimeSettings


def add_on_data(
    commands: Commands, name: str, command: Command, peers: bool = True
) -> argparse.ArgumentParser:
    """Add a command that scores a pipeline on the data folder."""
    parser = add_command(commands, name, command)
    parser.add_argument(
        "path", type=Path, metavar="DATA", help="holds blink/, gaze/, life/ and eye_model/"
    )
    if peers:
        parser.add_argument("--peers", type=Path, metavar="DIR", help=PEERS_HELP)
    add_settings(parser, PIPELINE_SETTINGS)
    return parser


def print_lines(*sections: Iterable[str]) -> int:
    """Print each as soon as it comes. Returns the exit status."""
    for line in chain(*sections):
        print(line, flush=True)
    return 0


def gaze_estimator(arguments: argparse.Namespace) -> GazeEstimator:
    """The stage alone, with the settings that the user gave."""
    settings = arguments.settings
    return GazeEstimator(GazeSettings.among(settings), RuntimeSettings.among(settings))
