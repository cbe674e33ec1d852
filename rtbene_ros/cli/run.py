"""`rtbene run`."""

import argparse
import importlib.util
from pathlib import Path

from rtbene_ros.cli.options import Commands, add_command, add_settings, refuse_overwriting
from rtbene_ros.errors import RtbeneError
from rtbene_ros.nodes.settings import NODE_SETTINGS
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch
from rtbene_ros.settings import PIPELINE_SETTINGS


def add_commands(commands: Commands) -> None:
    """Add `run`."""
    parser = add_command(commands, "run", run)
    parser.epilog = "All that follows --ros-args goes to ROS: remappings, a namespace, parameters."
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "input", metavar="INPUT", nargs="?", help="a device or a video file; default: /dev/video0"
    )
    source.add_argument("--demo", action="store_true", help="play the demo clip")
    source.add_argument("--no-camera", action="store_true", help="wait for image_raw")
    parser.add_argument("--quiet", action="store_true", help="do not print blinks and gaze")
    parser.add_argument(
        "--nodes", nargs="+", metavar="NODE", help="only these, such as camera or blink_estimator"
    )
    parser.add_argument(
        "--network",
        action="store_true",
        help="let other machines subscribe to a webcam's or a file's pictures and results; "
        "with --no-camera or --nodes, the ROS settings always decide",
    )
    add_settings(parser, (*PIPELINE_SETTINGS, *NODE_SETTINGS))


def run(arguments: argparse.Namespace) -> int:
    """Start the ROS graph in one process, and print the blinks and gaze that it publishes."""
    for module in ("rclpy", "rtbene_ros.msg"):
        if not importlib.util.find_spec(module):
            raise RtbeneError(
                f"this needs {module}: source your built ROS workspace, or build/activate after "
                "`make`; `rtbene analyze` works without ROS"
            )
    from rtbene_ros.nodes import graph

    settings = dict(arguments.settings)
    if arguments.demo:
        settings["source"] = str(fetch(DEMO_CLIP, settings.get("model_folder", "")))
    elif arguments.input:
        settings["source"] = arguments.input
    if "source" in settings and "video" in settings:
        refuse_overwriting([Path(settings["source"])], [Path(settings["video"])])
    names = list(graph.PERCEPTION) if arguments.no_camera else ["camera", *graph.PERCEPTION]
    if unknown := set(arguments.nodes or ()) - set(names):
        raise RtbeneError(f"no node {min(unknown)!r}; there are {', '.join(names)}")
    names = [name for name in names if name in (arguments.nodes or names)]
    if "eye_segmenter" in (arguments.nodes or ()):
        settings["eye_regions"] = True
    if "gaze_estimator" in names and not arguments.quiet:
        names.append("monitor")
    if not (arguments.network or arguments.no_camera or arguments.nodes):
        graph.stay_on_this_machine()
    graph.spin(names, arguments.ros_args, settings)
    return 0
