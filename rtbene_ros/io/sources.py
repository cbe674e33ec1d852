"""What a path holds, and the reader for it."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from rtbene_ros.io.reading import Frame, Source

if TYPE_CHECKING:
    from rtbene_ros.io.bags import Bag

_BAG_SUFFIXES = {".bag", ".db3", ".mcap"}  # ROS itself goes by these
BAG_INDEX = "metadata.yaml"


def open_source(path: Path, topic: str = "") -> "Source | Bag":
    """A video, a picture or a bag. `topic` chooses among a bag's cameras."""
    if not is_bag(path):
        return Source(path)
    from rtbene_ros.io.bags import Bag  # slow to import

    return Bag(path, topic)


def read_ahead(frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same frames, each decoded on another thread while the one before is in use."""
    rest = iter(frames)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, rest, None)
        while frame := coming.result():
            coming = reader.submit(next, rest, None)
            yield frame


def is_bag(path: Path) -> bool:
    """Whether it is a bag's file, or a ROS 2 bag's folder."""
    if path.is_dir():
        return (path / BAG_INDEX).is_file() and bool(storage_files(path))
    return path.suffix.lower() in _BAG_SUFFIXES


def storage_files(bag: Path) -> list[Path]:
    """Those of a bag's folder, compressed or not, in the order of their numbers."""
    files = [file for file in bag.iterdir() if _BAG_SUFFIXES & {*file.suffixes[-2:]}]
    return sorted(files, key=lambda file: (len(file.name), file.name))


def walk(folder: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """The files and bags under a folder, by name, and through links.

    A folder that is hidden, unreadable or seen before is not entered, but given as it is.
    """
    visited = set() if visited is None else visited
    try:
        is_new = folder.resolve() not in visited
        visited.add(folder.resolve())
        items = set(folder.iterdir()) if is_new else None
    except OSError:
        items = None
    if items is None:
        yield folder
        return
    if is_bag(folder):
        yield folder
        items -= {folder / BAG_INDEX, *storage_files(folder)}
    for item in sorted(items):
        if item.is_dir() and not is_hidden(item):
            yield from walk(item, visited)
        else:
            yield item


def is_hidden(path: Path) -> bool:
    """Whether its name starts with a dot, as those of macOS's `._clip.mp4` do."""
    return path.name.startswith(".")
