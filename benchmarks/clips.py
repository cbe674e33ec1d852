"""Frames with a chosen number of real, moving, blinking faces."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_ros import Pipeline
from rtbene_ros.arrays import Image
from rtbene_ros.io.reading import Source

RATE = 30
_GRIDS = {0: (1, 1), 1: (1, 1), 2: (2, 1), 4: (2, 2), 8: (4, 2), 32: (8, 4)}
_LENGTH = 75  # frames of each clip, which are played there and back


@dataclass(frozen=True)
class Case:
    width: int
    height: int
    faces: int

    def __str__(self) -> str:
        return f"{self.width} x {self.height} | {self.faces}"


class Cast:
    """Each clip gives one person."""

    def __init__(self, clips: Iterable[Path]) -> None:
        self._people = []
        for clip in clips:
            images = [frame.image for frame in islice(Source(clip), _LENGTH)]
            box = Pipeline().process(images[0]).subjects[0].box
            self._people.append((images + images[::-1], box))

    def frames(self, case: Case, count: int) -> Iterator[Image]:
        """A face is 0.4 of its cell's shorter side: 96 pixels, for 32 faces in 1080p."""
        columns, rows = _GRIDS[case.faces]
        cell = case.width // columns, case.height // rows
        noise = np.random.default_rng(0).integers(0, 5, (7, case.height, case.width, 3), np.uint8)
        for index in range(count):
            cells = []
            for seat, (images, box) in zip(range(columns * rows), cycle(self._people)):
                zoom = 0.4 * min(cell) / (box[2] - box[0])
                middle = (box[:2] + box[2:]) / 2 if case.faces else np.array([0, box[1]])
                move = np.column_stack([np.eye(2) * zoom, np.array(cell) / 2 - middle * zoom])
                image = images[(index + 11 * seat) % len(images)]
                image = image if case.faces else images[0][:, : int(box[0]) // 2]  # the wall alone
                cells.append(cv2.warpAffine(image, move, cell, borderMode=cv2.BORDER_REPLICATE))
            frame = np.vstack(
                [np.hstack(cells[at : at + columns]) for at in range(0, len(cells), columns)]
            )
            yield cv2.add(frame, noise[index % len(noise)])
