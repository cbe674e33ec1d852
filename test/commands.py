import os
import resource
import subprocess
import sys
from contextlib import contextmanager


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


@contextmanager
def disk_of(size):
    """No file can grow beyond `size` bytes, in this process and those that it starts."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
