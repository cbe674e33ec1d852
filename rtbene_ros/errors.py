"""The error that users are meant to read, and how a program reports it."""

import logging
import sys
from collections.abc import Callable


class RtbeneError(Exception):
    """A fault that the user can mend. Its text is one line that names the cause."""


def report(error: RtbeneError | OSError) -> None:
    print(f"rtbene: error: {error}", file=sys.stderr)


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
