"""The error that users are meant to read, and how a program reports it."""

import importlib.util
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


class RtbeneError(Exception):
    """A fault that the user can mend. Its text is one line that names the cause."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise, naming the extra to install, if one of its modules is missing."""
    for module in modules:
        if not importlib.util.find_spec(module):
            raise RtbeneError(f"this needs {module}; install rtbene_ros with its `{extra}` extra")


def report(error: RtbeneError | OSError) -> None:
    """Print its one line."""
    print(f"rtbene: error: {error}", file=sys.stderr)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which file could not be read."""
    try:
        yield
    except RtbeneError as error:
        raise RtbeneError(f"cannot read {source}: {error}") from error
    except OSError as error:
        raise RtbeneError(f"cannot read {source}: {error.strerror or error}") from error


@contextmanager
def muted_libraries() -> Iterator[None]:
    """Drop what C libraries print straight to stderr, where it would bury our one line."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def exit_status(program: Callable[[], int]) -> int:
    """Run a program with our log on stderr, and with one line in place of a user's traceback."""
    log, handler = logging.getLogger("rtbene_ros"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("rtbene: %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        return program()
    except (RtbeneError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
