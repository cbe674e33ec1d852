"""`rtbene calibrate`."""

import argparse
from pathlib import Path

from rtbene_ros.calibration.dot_window import dot_window
from rtbene_ros.calibration.profiles import Profiles, check_eye_distance
from rtbene_ros.cli.calibration_session import calibrate_on_dots
from rtbene_ros.cli.options import Commands, add_command, add_settings
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.webcam import live_frames
from rtbene_ros.nodes.settings import CameraSettings
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.settings import PIPELINE_SETTINGS


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "calibrate", calibrate)
    parser.add_argument("name", metavar="NAME", help="of the profile to save")
    parser.add_argument(
        "--source", default=CameraSettings.source, help="a webcam's device or number"
    )
    parser.add_argument("--dots", type=int, choices=(5, 9), default=9)
    parser.add_argument("--calibration", type=Path, metavar="FILE.yaml", help="the camera's")
    add_settings(parser, PIPELINE_SETTINGS)


def calibrate(arguments: argparse.Namespace) -> int:
    """Show dots on the screen, and save the profile of the person who looks at them."""
    settings = arguments.settings
    camera = arguments.calibration and Camera.from_file(arguments.calibration)
    pipeline = Pipeline(camera, **settings)
    file = Profiles(settings.get("profile_folder", ""), "").path_of(arguments.name)
    check_eye_distance(eye_distance := settings.get("eye_distance"))
    size = (
        (camera.width, camera.height) if camera else (CameraSettings.width, CameraSettings.height)
    )
    with live_frames(arguments.source, *size) as frames, dot_window() as show:
        outcome = calibrate_on_dots(
            pipeline, frames, show, arguments.name, arguments.dots, eye_distance
        )
    width, height = (100 * side for side in pipeline.screen.size)
    print(f"The screen is taken to be {width:.1f} x {height:.1f} cm.")
    print(f"The error was {100 * outcome.before:.1f} cm and is now {100 * outcome.after:.1f} cm.")
    print(f"Used {outcome.frames} frames, and left out {outcome.rejected} of blinks and glances.")
    print(f"Saved {file}")
    return 0
