import os
import subprocess
import sys


def rtbene(*arguments, **environment):
    command = [sys.executable, "-m", "rtbene_ros", *map(str, arguments)]
    env = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)


def assert_one_line_error(finished, *words):
    assert finished.returncode == 1, finished.stderr
    (line,) = finished.stderr.splitlines()
    assert line.startswith("rtbene: error: ")
    for word in words:
        assert word in line
