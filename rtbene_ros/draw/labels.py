"""Text on a picture, in any Latin, Greek or Cyrillic script, and clear of the faces."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.boxes import share_inside

_MARGIN = 2  # pixels
_LINES = 2  # that a label leaves room for, so that it stays put when its second comes and goes
_HARMLESS = 0.15  # a label may cover this share of a face that leaves it no room
_RINGS = 4  # of places to try, ever further from the face


class Labels:
    """Each label takes the first place that covers no face and no earlier label."""

    def __init__(self, canvas: Image, faces: Iterable[Array]) -> None:
        self._canvas, self._faces, self._taken = canvas, list(faces), [np.zeros(4)]
        self._size = max(11, min(canvas.shape[:2]) // 36)  # of the letters, in pixels

    def in_a_corner(self, text: str) -> None:
        """White on black. Text that is too long loses its start."""
        height, width = self._canvas.shape[:2]
        patch = _patch(text, self._size, (255, 255, 255), (0, 0, 0))[:, -width:]
        corners = (0, 0), (0, height), (width, 0), (width, height)
        _, place = self._best(corners, patch.shape[1], len(patch))
        self._taken.append(place)
        self._paste(patch, place)

    def beside(self, face: Array, lines: Sequence[str], colour: tuple[int, int, int]) -> None:
        """Black on `colour`. In a crowd only its first word is shown, perhaps at a line's end."""
        for shown, rows, rings in ((lines, _LINES, 1), (lines[0].split()[:1], 1, _RINGS)):
            patches = [_patch(line, self._size, (0, 0, 0), colour) for line in shown]
            width, line_height = max(patch.shape[1] for patch in patches), len(patches[0])
            height = rows * line_height
            hidden, place = self._best(_around(face, width, height, rings), width, height)
            if not hidden or width * height < _HARMLESS * np.prod(face[2:] - face[:2]):
                break
        self._taken.append(place)
        if place[3] <= face[1]:  # above the face, the lines sit at the bottom
            place = place + np.array([0, height - len(patches) * line_height, 0, 0])
        on_face = np.clip(place[:2], face[:2], face[2:]).astype(int)
        on_label = np.clip(on_face, place[:2], place[2:])
        cv2.line(self._canvas, on_face.tolist(), on_label.tolist(), colour, 1, cv2.LINE_AA)
        for index, patch in enumerate(patches):
            self._paste(patch, place + np.array([0, index * line_height, 0, 0]))

    def _best(
        self, corners: Iterable[tuple[float, float]], width: int, height: int
    ) -> tuple[float, Array]:
        """Of the boxes with these top left corners, moved into the picture, the one that hides
        least, after how much that is."""
        room = np.maximum(np.subtract(self._canvas.shape[1::-1], (width, height)), 0)
        faces, taken = np.reshape(self._faces, (-1, 4)), np.array(self._taken)
        tried = []
        for corner in corners:
            left, top = np.clip(corner, 0, room).astype(int)
            box = np.array([left, top, left + width, top + height])
            tried.append((4 * share_inside(box, faces).sum() + share_inside(box, taken).sum(), box))
            if not tried[-1][0]:
                break
        return min(tried, key=lambda pair: pair[0])

    def _paste(self, patch: Image, place: Array) -> None:
        left, top = place[:2]
        area = self._canvas[top : top + len(patch), left : left + patch.shape[1]]
        area[:] = patch[: len(area), : area.shape[1]]


def _around(face: Array, width: int, height: int, rings: int) -> Iterator[tuple[float, float]]:
    left, top, right, bottom = face.tolist()
    for ring in range(rings):
        gap = _MARGIN + ring * (height + _MARGIN)
        yield left, top - height - gap
        yield left, bottom + gap
        yield right + gap, top
        yield left - width - gap, top


@lru_cache(maxsize=256)
def _patch(text: str, size: int, ink: tuple[int, ...], paper: tuple[int, ...]) -> Image:
    font, text = _font(size), "".join(it if it.isprintable() else "?" for it in text)
    width = round(font.getlength(text)) + 2 * _MARGIN
    picture = PIL.Image.new("RGB", (width, sum(font.getmetrics())), paper)
    PIL.ImageDraw.Draw(picture).text((_MARGIN, 0), text, ink, font)
    return np.asarray(picture)


@cache
def _font(size: int) -> PIL.ImageFont.FreeTypeFont:
    """OpenCV's own has only ASCII."""
    import matplotlib  # slow, and only drawing needs it

    return PIL.ImageFont.truetype(
        Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size
    )
