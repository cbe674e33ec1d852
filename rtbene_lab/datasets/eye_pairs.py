"""Reading sets that keep each frame's two eyes in two files."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.patches import SIDES
from rtbene_ros.io.encodings import decode_image

_log = logging.getLogger(__name__)
SIDE_NAMES = "left", "right"


def read_pairs[Labels](
    dataset: str, frames: Iterable[tuple[list[Path], Labels]]
) -> Iterator[tuple[int, Image, Labels]]:
    """Each eye's side, image and labels, from each frame's two files, left first, and its labels.

    Frames that lack an eye's image are skipped and counted.
    """
    skipped = 0
    for files, labels in frames:
        try:
            images = [decode_image(file.read_bytes()) for file in files]
        except (OSError, RtbeneError):
            skipped += 1
            continue
        for side, image in zip(SIDES, images, strict=True):
            yield side, image, labels
    if skipped:
        _log.warning("skipped %d %s frames whose images are missing or damaged", skipped, dataset)
