"""`rtbene tables`, and the options that `rtbene analyze` shares with it."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from rtbene_ros.cli.options import Commands, add_command, add_settings, refuse_overwriting
from rtbene_ros.errors import RtbeneError
from rtbene_ros.gaze.targets import Point, Target, read_targets, to_target
from rtbene_ros.settings import AttentionSettings, EpisodeSettings
from rtbene_ros.study.people import Correction, read_corrections
from rtbene_ros.study.tables import FORMATS, make_tables

_OUTPUTS = {
    "table": "a row for each face and frame",
    "episodes": "a row for each blink, closure, fixation and look",
    "summary": "a row for each person and recording",
    "report": "a page with each person's picture, timeline and figures",
}


def add_commands(commands: Commands) -> None:
    """Add `tables` to the command line."""
    parser = add_command(commands, "tables", tables)
    parser.add_argument("results", type=Path, metavar="RESULTS.jsonl")
    add_study_options(parser)
    group = parser.add_argument_group(
        "corrections", "Each may be repeated. Without SOURCE, it is for every recording."
    )
    for name, form, text in (
        ("--merge", "[SOURCE:]p1,p3", "these are one person, under the first's name"),
        ("--rename", "[SOURCE:]p1=NAME", "call this person by a name"),
        ("--drop", "[SOURCE:]p2", "leave these out"),
    ):
        group.add_argument(name, action="append", default=[], metavar=form, help=text)
    group.add_argument("--people", type=Path, metavar="FILE.yaml", help="corrections in a file")
    add_settings(parser, (AttentionSettings, EpisodeSettings))


def add_study_options(parser: argparse.ArgumentParser) -> None:
    """The tables, the report and the targets."""
    for name, text in _OUTPUTS.items():
        parser.add_argument(f"--{name}", type=Path, metavar=f"FILE{FORMATS[name][0]}", help=text)
    parser.add_argument("--with-landmarks", action="store_true", help="70 points of each face")
    parser.add_argument("--topic", default="", help="the camera to read, in a bag with several")
    parser.add_argument(
        "--overwrite", action="store_true", help="also replace files that rtbene did not write"
    )
    group = parser.add_argument_group("targets", "What people may look at. Each may be repeated.")
    for name, form, text in (
        ("--point", "NAME=X,Y,Z[,RADIUS]", "metres from the lens: right, down and away"),
        ("--zone", "NAME=YAW:YAW,PITCH:PITCH", "degrees of gaze, positive to image left and up"),
        ("--targets", "FILE.yaml", "points and zones in a file"),
    ):
        group.add_argument(name, action="append", default=[], metavar=form, help=text)


def tables(arguments: argparse.Namespace) -> int:
    """Make the tables and the report again from a result file, with corrections or new targets."""
    if not (files := {name: path for name in _OUTPUTS if (path := getattr(arguments, name))}):
        raise RtbeneError(f"name what to write: {', '.join(f'--{name}' for name in _OUTPUTS)}")
    refuse_overwriting([arguments.results], files.values())
    make_tables(
        arguments.results,
        targets=targets_of(arguments) or None,
        corrections=_corrections(arguments),
        **study_options(arguments),
        **files,
    )
    return 0


def study_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `make_tables` that both commands take from their options."""
    given = {name: getattr(arguments, name) for name in ("with_landmarks", "topic", "overwrite")}
    return given | {"settings": EpisodeSettings.among(arguments.settings)}


def targets_of(arguments: argparse.Namespace) -> dict[str, Target]:
    """Those of --targets, --point and --zone, each point with its radius."""
    given = [item for path in arguments.targets for item in read_targets(path).items()]
    given += [*map(_point, arguments.point), *map(_zone, arguments.zone)]
    radius = AttentionSettings.among(arguments.settings).target_radius
    targets: dict[str, Target] = {}
    for name, target in given:
        if name in targets:
            raise RtbeneError(f"the target {name!r} is given twice")
        if isinstance(target, Point) and target.radius is None:
            target = replace(target, radius=radius)
        targets[name] = target
    return targets


def _point(text: str) -> tuple[str, Target]:
    name, _, place = text.rpartition("=")
    if not name or len(values := place.split(",")) not in (3, 4):
        raise RtbeneError(f"--point {text}: write NAME=X,Y,Z in metres, as in cup=0.3,0.2,0.5")
    size = {"radius": values[3]} if len(values) == 4 else {}
    return name, to_target(name, {"point": values[:3], **size})


def _zone(text: str) -> tuple[str, Target]:
    name, _, angles = text.rpartition("=")
    if not name or len(ranges := angles.split(",")) != 2:
        raise RtbeneError(f"--zone {text}: write the yaws and the pitches, as in road=-15:15,-10:5")
    return name, to_target(name, {"yaw": ranges[0].split(":"), "pitch": ranges[1].split(":")})


def _corrections(arguments: argparse.Namespace) -> list[Correction]:
    corrections = read_corrections(arguments.people) if arguments.people else []
    for text in arguments.rename:
        who, has_name, name = text.rpartition("=")
        if not has_name:
            raise RtbeneError(f"--rename {text}: write the person and the name, as in p1=Anna")
        source, people = _people(who)
        corrections += [Correction(person, name, source) for person in people]
    for source, people in map(_people, arguments.drop):
        corrections += [Correction(person, None, source) for person in people]
    for source, people in map(_people, arguments.merge):
        if len(people) < 2:
            raise RtbeneError(f"--merge {people[0]}: name two or more, as in a.mp4:p1,p3")
        corrections += [
            Correction(person, people[0], source, follows=True) for person in people[1:]
        ]
    return corrections


def _people(text: str) -> tuple[str, list[str]]:
    source, _, people = text.rpartition(":")
    return source, [person.strip() for person in people.split(",")]
