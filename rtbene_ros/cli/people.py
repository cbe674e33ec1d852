"""`rtbene people`."""

import argparse
from pathlib import Path

from rtbene_ros.cli.options import Commands, add_command, add_settings
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.webcam import live_frames
from rtbene_ros.nodes.settings import CameraSettings
from rtbene_ros.people.names import Names
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.settings import PIPELINE_SETTINGS, PeopleSettings

# Seconds.
_SITTING = 3.0  # for which the webcam must show one face alone
_PATIENCE = 15.0


def add_commands(commands: Commands) -> None:
    """Add `people name`, `people list` and `people forget`."""
    about = "Name the people who are to be known in every run, list them, or forget them."
    actions = commands.add_parser("people", help=about, description=about).add_subparsers(
        metavar="ACTION", required=True
    )
    parser = add_command(actions, "name", name)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("pictures", metavar="PICTURE", nargs="*", type=Path, help="of them alone")
    parser.add_argument(
        "--source", default=CameraSettings.source, help="a webcam's device or number"
    )
    add_settings(parser, PIPELINE_SETTINGS)

    add_settings(add_command(actions, "list", list_names), [PeopleSettings])

    parser = add_command(actions, "forget", forget)
    parser.add_argument("names", metavar="NAME", nargs="+")
    add_settings(parser, [PeopleSettings])


def name(arguments: argparse.Namespace) -> int:
    """Name the person in some pictures or, without any, the one in front of the webcam."""
    path = _names(arguments).path_of(arguments.name)
    pipeline = Pipeline(**arguments.settings)
    if arguments.pictures:
        pipeline.name_from_pictures(arguments.name, arguments.pictures)
    else:
        pipeline.name_person(arguments.name, _sitter(pipeline, arguments.source))
    print(f"Saved {path}")
    return 0


def list_names(arguments: argparse.Namespace) -> int:
    """Print the names, one on each line."""
    for name in _names(arguments).listed():
        print(name)
    return 0


def forget(arguments: argparse.Namespace) -> int:
    """Delete what is stored of these people's faces. Running nodes follow within a second."""
    for name in arguments.names:
        _names(arguments).forget(name)
    return 0


def _names(arguments: argparse.Namespace) -> Names:
    return Names(PeopleSettings.among(arguments.settings).people_folder)


def _sitter(pipeline: Pipeline, source: str) -> str:
    """The id of somebody who has been alone in view for a while."""
    ids: list[str] = []
    since, start = 0.0, None
    with live_frames(source, CameraSettings.width, CameraSettings.height) as frames:
        for image, time in frames:
            start = time if start is None else start
            before, ids = ids, [it.id for it in pipeline.process(image, time).subjects]
            since = since if ids == before else time
            if (len(ids) == 1 and time - since >= _SITTING) or time - start > _PATIENCE:
                break
    if len(ids) != 1:
        raise RtbeneError(f"{source} shows {len(ids)} faces; be alone in view, or give pictures")
    return ids[0]
