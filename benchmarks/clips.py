"""Frames with a chosen number of real, moving, blinking faces."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.rendering.clutter import clutter
from rtbene_ros import Pipeline
from rtbene_ros.arrays import Image
from rtbene_ros.io.reading import Source

RATE = 30
_GRIDS = {0: (1, 1), 1: (1, 1), 2: (2, 1), 4: (2, 2), 8: (4, 2), 32: (8, 4)}
_PAN, _PAN_TIME = 0.25, 2.0  # cells to each side, and seconds there and back
_LENGTH = 75  # frames of each clip, which are played there and back


@dataclass(frozen=True)
class Case:
    width: int
    height: int
    faces: int
    panning: bool = False  # over a busy background; or else the camera stands before a wall

    def __str__(self) -> str:
        return f"{self.width} x {self.height}{', panning' * self.panning} | {self.faces}"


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
        rng = np.random.default_rng(0)
        noise = rng.integers(0, 5, (7, case.height, case.width, 3), np.uint8)
        backdrop, people = self._backdrop(case, rng), np.tile(_figure(cell), (rows, columns))
        for index in range(count):
            cells = [self._cell(case, cell, seat, index) for seat in range(columns * rows)]
            frame = np.vstack(
                [np.hstack(cells[at : at + columns]) for at in range(0, len(cells), columns)]
            )
            if case.panning:
                frame = cv2.copyTo(frame, people, backdrop.copy()) if case.faces else backdrop
                pan = _PAN * cell[0] * np.sin(2 * np.pi * index / RATE / _PAN_TIME)
                move, size = np.array([[1, 0, pan], [0, 1, 0]]), (case.width, case.height)
                frame = cv2.warpAffine(frame, move, size, borderMode=cv2.BORDER_WRAP)
            yield cv2.add(frame, noise[index % len(noise)])

    def _cell(self, case: Case, cell: tuple[int, int], seat: int, index: int) -> Image:
        images, box = self._people[seat % len(self._people)]
        zoom = 0.4 * min(cell) / (box[2] - box[0])
        middle = (box[:2] + box[2:]) / 2 if case.faces else np.array([0, box[1]])
        move = np.column_stack([np.eye(2) * zoom, np.array(cell) / 2 - middle * zoom])
        image = images[(index + 11 * seat) % len(images)]
        image = image if case.faces else images[0][:, : int(box[0]) // 2]  # the wall alone
        return cv2.warpAffine(image, move, cell, borderMode=cv2.BORDER_REPLICATE)

    def _backdrop(self, case: Case, rng: np.random.Generator) -> Image:
        side, scraps = 240, [images[0] for images, _ in self._people]
        rows, columns = -(-case.height // side), -(-case.width // side)
        tiles = [[clutter(scraps, side, rng) for _ in range(columns)] for _ in range(rows)]
        return np.vstack(list(map(np.hstack, tiles)))[: case.height, : case.width].copy()


def _figure(cell: tuple[int, int]) -> Image:
    """Where a cell shows a head and its shoulders."""
    mask, (x, y), size = np.zeros(cell[::-1], np.uint8), np.divide(cell, 2), min(cell)
    cv2.ellipse(mask, ((x, y - 0.03 * size), (0.56 * size, 0.74 * size), 0), (1,), -1)
    return cv2.ellipse(mask, ((x, y + 0.55 * size), (0.95 * size, 0.6 * size), 0), (1,), -1)
