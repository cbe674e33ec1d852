"""The installed executables: `python -m rtbene_ros.nodes NODE [--ros-args ...]`."""

import sys

from rtbene_ros.errors import exit_status


def _main() -> int:
    from rtbene_ros.nodes import graph  # here, so that Ctrl-C during the import is quiet

    name = sys.argv[1]
    graph.spin(graph.PERCEPTION if name == "perception" else [name], sys.argv[2:], {})
    return 0


sys.exit(exit_status(_main))
