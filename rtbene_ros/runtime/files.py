"""Writing files so that nothing is lost: neither somebody else's, nor a good one of ours."""

import errno
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rtbene_ros.errors import RtbeneError

MARK = "Made by rtbene_ros"  # in the metadata of our videos, pictures and pages
_ENDS = 8192  # bytes at each end of a file, where formats keep their metadata
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_NAME = re.compile(r"\w[\w .-]{0,59}")


def user_folder(given: str, kind: str) -> Path:
    """The folder that a setting gives, or else the user's own for files of this kind."""
    home = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    return Path(given or home / "rtbene_ros" / kind).expanduser()


def check_name(name: str, kind: str) -> str:
    """Return a name that is safe as a file's, and refuse one that could lead out of its folder."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise RtbeneError(f"{name!r} is no {kind} name; use letters, digits, spaces and . - _")
    return name


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's error into one that says which file could not be written."""
    try:
        yield
    except OSError as error:
        raise RtbeneError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block succeeds and keeps it.

    A full disk raises `RtbeneError`, and leaves `path` as it was.
    """
    if path.exists() and not path.is_file():
        raise RtbeneError(f"cannot write {path}: it is not a regular file")
    target = path.resolve()
    scratch = target.with_name(f".{target.stem}.{os.getpid()}.part{target.suffix}")
    with writing(path):
        scratch.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    try:
        yield scratch
        if scratch.exists():
            scratch.replace(target)
    except OSError as error:
        if error.errno not in _NO_ROOM:  # it may be about any file that the block reads
            raise
        with writing(path):
            raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def stored_json(path: Path, kind: str, newest_format: int) -> Iterator[dict[str, Any]]:
    """Yield a file's content. An error about its values in the block means that it is damaged."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > newest_format:
            raise RtbeneError(f"{path} was written by a newer rtbene_ros; upgrade to use it")
        yield content
    except OSError as error:
        raise RtbeneError(f"cannot read the {kind} {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError) as error:
        raise RtbeneError(f"{path} is not a {kind}, or a damaged one") from error


def check_writable(path: Path) -> None:
    """Raise now what writing `path` would raise later. This makes its folder."""
    with written_whole(path) as scratch:
        scratch.unlink()


def is_ours(path: Path, mark: str = MARK) -> bool:
    """Whether the start or the end of a file has the text that we put into files of its kind."""
    with path.open("rb") as file:
        start = file.read(_ENDS)
        file.seek(max(path.stat().st_size - _ENDS, 0))
        return mark.encode() in start + file.read()


def refuse_foreign(path: Path, mark: str = MARK) -> None:
    """Raise if writing `path` would destroy a file that we did not write."""
    with writing(path):
        if path.is_file() and path.stat().st_size and not is_ours(path, mark):
            raise RtbeneError(
                f"will not replace {path}: rtbene did not write it; choose another name, "
                "or remove it"
            )


def partial_path(path: Path) -> Path:
    """The name of an output while it is unfinished: results.partial.jsonl."""
    return path.with_name(f"{path.stem}.partial{path.suffix}")


def check_suffix(path: Path, *suffixes: str) -> None:
    """Raise unless the name ends as files of the format that we write do."""
    if path.suffix.lower() not in suffixes:
        raise RtbeneError(f"cannot write {path}: name a {' or '.join(suffixes)} file")
