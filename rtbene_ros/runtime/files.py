"""Writing a file so that it is either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rtbene_ros.errors import RtbeneError


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds and keeps it."""
    if path.exists() and not path.is_file():
        raise RtbeneError(f"cannot write {path}: it is not a regular file")
    target = path.resolve()
    scratch = target.with_name(f".{target.stem}.{os.getpid()}.part{target.suffix}")
    try:
        scratch.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    except OSError as error:
        raise RtbeneError(f"cannot write {path}: {error.strerror}") from error
    try:
        yield scratch
        if scratch.exists():
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
