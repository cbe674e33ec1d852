"""What `rtbene analyze` writes beside its results. None of it grows with a video's length."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import cv2
import numpy as np

from rtbene_ros.errors import RtbeneError
from rtbene_ros.results import Result
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.screen.plane import Screen

_COLUMNS = 960  # of a heat map
_BLUR = 0.01  # metres


def as_text(name: str) -> str:
    """A file's name for a spreadsheet, which would take one that starts like a formula for one."""
    return "./" * name.startswith(tuple("=+-@\t\r ")) + name


class EventTable:
    def __init__(self, file: TextIO) -> None:
        self._rows = csv.writer(file)
        self._rows.writerow(("source", "id", "kind", "start", "end", "duration"))

    def add(self, source: str, result: Result) -> None:
        for event in result.events:
            if not event.ongoing:
                times = (f"{time:.3f}" for time in (event.start, event.end, event.duration))
                self._rows.writerow((as_text(source), event.id, event.kind.value, *times))


@contextmanager
def event_table(path: Path) -> Iterator[EventTable]:
    if path.suffix.lower() != ".csv":
        raise RtbeneError(f"cannot write {path}: name a .csv file")
    with (
        written_whole(path) as part,
        part.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file,
    ):
        yield EventTable(file)


class HeatMap:
    """How many frames' looks fell on each part of the screen."""

    def __init__(self, screen: Screen) -> None:
        self._scale = _COLUMNS / max(screen.size)
        self.counts = np.zeros([int(side * self._scale) + 1 for side in screen.size[::-1]])

    def add(self, _source: str, result: Result) -> None:
        for subject in result.subjects:
            if subject.screen and subject.screen.on_screen:
                column, row = (int(value * self._scale) for value in subject.screen.metres)
                self.counts[row, column] += 1

    def picture(self) -> bytes:
        heat = cv2.GaussianBlur(self.counts, (0, 0), min(_BLUR * self._scale, _COLUMNS / 20))
        levels = cv2.convertScaleAbs(heat, alpha=255 / (heat.max() or 1))
        return cv2.imencode(".png", cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO))[1].tobytes()


@contextmanager
def heat_map(path: Path, screen: Screen) -> Iterator[HeatMap]:
    if path.suffix.lower() != ".png":
        raise RtbeneError(f"cannot write {path}: name a .png file")
    with written_whole(path) as part:
        yield (heat := HeatMap(screen))
        part.write_bytes(heat.picture())
