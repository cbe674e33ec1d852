"""Directions and rotations in the optical frame: x right, y down, z away from the camera."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtbene_ros.geometry.directions import from_angles, to_angles

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]


def direction(right_deg: float, up_deg: float) -> Floats:
    """Return the unit vector that far from a look into the lens, (0, 0, -1)."""
    return from_angles(np.radians([up_deg, -right_deg]))


def angles_deg(forward: Floats) -> tuple[float, float]:
    """Return the arguments of `direction` that give this vector."""
    up, left = np.degrees(to_angles(forward)).tolist()
    return -left, up


def facing(forward: Floats) -> Floats:
    """Return the rotation that turns (0, 0, -1) to a unit vector and keeps the x axis level."""
    x, y, z = forward
    level = math.hypot(x, z)
    return np.array(
        [[-z / level, -x * y / level, -x], [0.0, level, -y], [x / level, -z * y / level, -z]]
    )


def unit(vectors: Floats) -> Floats:
    """Scale vectors along the last axis to length one; zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-12)[..., None])
