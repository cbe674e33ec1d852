"""Parses the command line. ROS and torch are imported only by the commands that need them."""

import argparse
import signal
import sys
from importlib.metadata import entry_points

from rtbene_ros.cli import analyze, calibrate, doctor, fetch, people, run, tables
from rtbene_ros.errors import exit_status


def main(argv: list[str] | None = None) -> int:
    """Run the command that these words name, and give its exit status."""
    parser = argparse.ArgumentParser(
        prog="rtbene", description="Blinks and gaze of everybody in front of a camera."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (run, analyze, tables, people, calibrate, doctor, fetch):
        module.add_commands(commands)
    for plugin in entry_points(group="rtbene.commands"):  # the laboratory's, where it is installed
        plugin.load()(commands)

    words = sys.argv[1:] if argv is None else argv
    ours = (
        words.index("--ros-args")
        if words[:1] in (["run"], ["doctor"]) and "--ros-args" in words
        else len(words)
    )
    arguments = parser.parse_args(words[:ours], argparse.Namespace(ros_args=words[ours:]))
    for stop in signal.Signals:  # as Ctrl-C, so that files are closed; nohup ignores SIGHUP
        if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    return exit_status(lambda: arguments.command(arguments))
