"""Where on the screen people looked."""

from pathlib import Path

import cv2
import numpy as np

from rtbene_ros.io.records import Record
from rtbene_ros.io.writing import save_picture

_COLUMNS = 960
_BLUR = 0.01  # metres


class HeatMap:
    """How many frames' looks fell on each part of a screen of this width and height in metres."""

    def __init__(self, size: tuple[float, float]) -> None:
        self._scale = _COLUMNS / max(size)
        self._counts = np.zeros([int(side * self._scale) + 1 for side in size[::-1]])

    def add(self, record: Record) -> None:
        """Take a frame of the result file."""
        rows, columns = self._counts.shape
        for subject in record["subjects"]:
            if subject["screen"] and subject["screen"]["on_screen"]:
                column, row = (int(value * self._scale) for value in subject["screen"]["metres"])
                self._counts[min(row, rows - 1), min(column, columns - 1)] += 1  # after rounding

    def save(self, path: Path) -> None:
        """As a .png file."""
        heat = cv2.GaussianBlur(self._counts, (0, 0), min(_BLUR * self._scale, _COLUMNS / 20))
        levels = cv2.convertScaleAbs(heat, alpha=255 / float(heat.max() or 1))
        save_picture(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), path)
