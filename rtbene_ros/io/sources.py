"""The reader for a path."""

from pathlib import Path
from typing import TYPE_CHECKING

from rtbene_ros.io.reading import Source, is_bag

if TYPE_CHECKING:
    from rtbene_ros.io.bags import Bag


def open_source(path: Path, topic: str = "") -> "Source | Bag":
    if not is_bag(path):
        return Source(path)
    from rtbene_ros.io.bags import Bag  # slow to import

    return Bag(path, topic)
