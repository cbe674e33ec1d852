import csv
import io
import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from unittest import mock

from rtbene_ros.cli.main import main


def rtbene(*arguments, **environment):
    command = [sys.executable, "-m", "rtbene_ros", *map(str, arguments)]
    env = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=300)


def rtbene_here(*arguments):
    """The same in this process, which saves its start."""
    with redirect_stderr(io.StringIO()) as stderr, mock.patch("signal.signal"):
        status = main([str(argument) for argument in arguments])
    return subprocess.CompletedProcess(arguments, status, "", stderr.getvalue())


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


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def rows(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
