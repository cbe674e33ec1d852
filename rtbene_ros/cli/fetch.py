"""`rtbene fetch-models`."""

import argparse

from rtbene_ros.cli.options import Commands, add_command
from rtbene_ros.runtime.downloads import DEMO_CLIP, FACE_MODELS, fetch


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "fetch-models", fetch_models)
    parser.add_argument("--model-folder", default="", help="default: $RTBENE_MODELS, or the cache")
    parser.add_argument("--demo", action="store_true", help="get the demo clip too")


def fetch_models(arguments: argparse.Namespace) -> int:
    """Download the face models ahead of time, for a robot with no network."""
    for download in (*FACE_MODELS, DEMO_CLIP) if arguments.demo else FACE_MODELS:
        print(fetch(download, arguments.model_folder))
    return 0
