"""`rtbene doctor`."""

import argparse
import importlib.util
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from rtbene_ros.cli.options import Commands, add_command, add_settings
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.reading import Source
from rtbene_ros.io.webcam import Webcam, device_of
from rtbene_ros.nodes.settings import CameraSettings
from rtbene_ros.people.descriptor import Describer
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.runtime import terms
from rtbene_ros.runtime.devices import choose_device
from rtbene_ros.runtime.downloads import FACE_MODELS, is_fetched
from rtbene_ros.settings import PIPELINE_SETTINGS, PeopleSettings, RuntimeSettings

_WARM_UP = 15  # frames in which a webcam finds its exposure


def add_commands(commands: Commands) -> None:
    """Add `doctor`."""
    parser = add_command(commands, "doctor", doctor)
    parser.epilog = "All that follows --ros-args goes to ROS: give it the nodes' remappings."
    parser.add_argument(
        "input",
        metavar="INPUT",
        nargs="?",
        help="a device or a file to try, in place of the topics",
    )
    parser.add_argument(
        "--seconds", type=float, default=4.0, help="how long to listen to the topics"
    )
    add_settings(parser, PIPELINE_SETTINGS)


def doctor(arguments: argparse.Namespace) -> int:
    """Check the models, their terms, the device, and the camera or the topics. Nothing is kept."""
    runtime, faults = RuntimeSettings.among(arguments.settings), []

    def check(part: str, examine: Callable[[], str]) -> None:
        try:
            print(f"ok    {part}: {examine()}", flush=True)
        except RtbeneError as error:
            print(f"FAULT {part}: {error}", flush=True)
            faults.append(part)

    def models() -> str:
        if not all(is_fetched(model, runtime.model_folder) for model in FACE_MODELS):
            raise RtbeneError("the face models are missing or damaged; run `rtbene fetch-models`")
        Pipeline(**arguments.settings | {"device": "cpu"})
        if PeopleSettings.among(arguments.settings).recognition:  # a pipeline waits for a face
            Describer(replace(runtime, device="cpu"))
        return "those that these settings need are here, and load"

    check("models", models)
    if not faults:
        check("terms", _terms)
    check("device", lambda: choose_device(runtime.device))
    pipeline = None if faults else Pipeline(**arguments.settings)
    has_ros = importlib.util.find_spec("rclpy") and importlib.util.find_spec("rtbene_ros.msg")
    if arguments.input or not has_ros:
        check("camera", lambda: _try_camera(arguments.input or CameraSettings.source, pipeline))
        print(
            "      topics: not checked"
            + ("" if has_ros else ", since no built ROS workspace is sourced")
        )
    else:
        from rtbene_ros.nodes.survey import survey

        for part, examine in survey(arguments.ros_args, arguments.seconds).items():
            check(part, examine)
    return int(bool(faults))


def _terms() -> str:
    networks: dict[str, list[str]] = {}
    for network, its_terms in terms.loaded.items():
        networks.setdefault(terms.meaning(its_terms), []).append(network)
    lines = [f"{meaning}: {', '.join(names)}" for meaning, names in sorted(networks.items())]
    if set(terms.loaded.values()) != {terms.OPEN}:
        lines.append("with `weights: open` (--weights open), only open networks are loaded")
    return "\n        ".join(["of the networks that these settings load", *lines])


def _try_camera(source: str, pipeline: Pipeline | None) -> str:
    if device := device_of(source):
        with closing(Webcam(device, CameraSettings.width, CameraSettings.height)) as webcam:
            image = next(islice(webcam, _WARM_UP, None), None)
        if image is None:
            raise RtbeneError(f"{device} opens but sends no images; try the camera's other device")
    else:
        image = next(iter(Source(Path(source).expanduser()))).image
    faces = f", faces in view: {len(pipeline.process(image).subjects)}" if pipeline else ""
    return f"{source} gives {image.shape[1]}x{image.shape[0]}{faces}"
