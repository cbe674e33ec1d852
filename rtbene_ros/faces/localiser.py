"""GazeEstimator's eye localiser: six points round each eye, whatever else of the face shows."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import network_input
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.settings import RuntimeSettings

STRIDE = 4  # pixels of the view to a cell of a heat map
EYE_SPAN = 0.56  # share of a close view's side that lies between the outer corners
_SEARCH_ZOOMS = 1.0, 0.55, 1.7  # sides of the views that are searched, as shares of the frame's
_FOUND, _PLAIN = 0.5, 0.9


@dataclass(frozen=True)
class FoundEyes:
    """The two eyes of one face."""

    points: Array  # 12 x 2 pixels: landmarks 36 to 47
    forward: Array  # x and y of the face's direction, in the view's frame
    chance: float  # that both eyes are there

    @property
    def line(self) -> complex:
        """From the right eye's outer corner to the left one's."""
        return complex(*self.points[9] - self.points[0])


def view_matrix(centre: Array, across: complex, side: int) -> Array:
    """From a square view's pixels to the picture's. `across` is its top edge, in the picture."""
    turn = np.array([[across.real, -across.imag], [across.imag, across.real]]) / side
    return np.column_stack([turn, centre - turn.sum(axis=1) * (side - 1) / 2])


def cut_view(grey: Image, matrix: Array, side: int) -> Image:
    """Sampled at twice the size and averaged, against aliasing."""
    finer = np.column_stack([matrix[:, :2] / 2, matrix @ (-0.25, -0.25, 1)])
    flags, edge = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    view = cv2.warpAffine(grey, finer, (2 * side, 2 * side), flags=flags, borderMode=edge)
    return cv2.resize(view, (side, side), interpolation=cv2.INTER_AREA)


class EyeLocaliser:
    """Finds one pair of eyes. `model` is a model file, or empty for our own."""

    def __init__(self, runtime: RuntimeSettings, model: str = "") -> None:
        ((self._spec, self._network),) = EyeModel("localiser", model, runtime, False).members

    def find(self, image: Image) -> FoundEyes | None:
        """The plainest pair of eyes in a BGR frame, within about a metre of a webcam."""
        grey, found = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), []
        middle = (np.array(grey.shape[::-1]) - 1) / 2
        for zoom in _SEARCH_ZOOMS:
            eyes = self.look(grey, middle, zoom * max(grey.shape))
            for _ in range(2):
                eyes = self.look(grey, eyes.points.mean(axis=0), eyes.line / EYE_SPAN or 1)
            found.append(eyes)
            if eyes.chance > _PLAIN:
                break
        best = max(found, key=lambda eyes: eyes.chance)
        return best if best.chance > _FOUND else None

    def look(self, grey: Image, centre: Array, across: complex) -> FoundEyes:
        """In one square view of a grey image: its middle and its top edge, x + iy, in pixels."""
        matrix = view_matrix(centre, across, self._spec.width)
        view = cut_view(grey, matrix, self._spec.width)
        maps = self._network(network_input(view[None], self._spec, np.arange(1)))[0][0]
        cells, chances = _peaks(maps[..., :-2])
        columns, rows = np.clip(cells.round().astype(int), 0, len(maps) - 1).T
        points = ((cells + 0.5) * STRIDE - 0.5) @ matrix[:, :2].T + matrix[:, 2]
        chance = min(chances[:6].mean(), chances[6:].mean())
        return FoundEyes(points, maps[rows, columns, -2:].mean(axis=0), float(chance))


def _peaks(logits: Array) -> tuple[Array, Array]:
    """Each map's mean place round its peak, and the chance that the point is there.

    A logit of zero stands for its not being in view.
    """
    top = np.maximum(logits.max(axis=(0, 1)), 0)
    heat = np.exp(logits - top)
    heat /= heat.sum(axis=(0, 1)) + np.exp(-top)
    rows, columns = np.unravel_index(heat.reshape(-1, heat.shape[2]).argmax(axis=0), heat.shape[:2])
    down, across = np.indices(heat.shape[:2])[..., None]
    heat *= (abs(down - rows) <= 1) & (abs(across - columns) <= 1)
    chances = heat.sum(axis=(0, 1))
    places = np.array([(heat * axis).sum(axis=(0, 1)) for axis in (across, down)])
    return (places / (chances + math.ulp(0))).T, chances
