"""Three ways to a pupil's centre, in the pixels of a patch."""

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import pixel_places
from rtbene_ros.results import EyePart

_IRIS_RADIUS = 0.0059  # metres
# Pixels: how far the centre may lie from the mass, the radius from its mean, and an edge from both.
_SPREADS, _EDGE_SPREAD = np.array([0.7, 1.5, 1.5]), 1.0
_STEPS = 4


def centre_of_mass(mask: Image) -> Array:
    """RT-BENE's. It drifts away from a lid that covers the iris."""
    return pixel_places(*mask.shape)[mask.ravel() == EyePart.IRIS].mean(axis=0)


def centre_of_outline(mask: Image, scale: float) -> Array:
    """Of a circle through the edge between iris and sclera, which no lid has cut."""
    across = np.argwhere(mask[:, 1:] * mask[:, :-1] == EyePart.IRIS * EyePart.SCLERA)
    edge = across[:, ::-1] + (0.5, 0)
    circle = guess = np.array([*centre_of_mass(mask), _IRIS_RADIUS * scale])
    for _ in range(_STEPS):  # Gauss and Newton's, held near the guess where the edge says little
        offsets = edge - circle[:2]
        distances = np.hypot(*offsets.T) + 1e-6
        slopes = np.column_stack([offsets / distances[:, None], np.ones(len(edge))]) / _EDGE_SPREAD
        pull = slopes.T @ (distances - circle[2]) / _EDGE_SPREAD + (guess - circle) / _SPREADS**2
        circle = circle + np.linalg.solve(slopes.T @ slopes + np.diag(_SPREADS**-2), pull)
    return circle[:2]


def centre_of_heat(logits: Array) -> Array:
    """The compact network's own answer."""
    heat = np.exp(logits.ravel() - logits.max())
    return heat @ pixel_places(*logits.shape) / heat.sum()
