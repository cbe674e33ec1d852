"""What the head network takes and gives. Training and the product both read it from here."""

import numpy as np
from scipy.spatial.transform import Rotation

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.head import FRONTAL

SIDE = 80  # of its BGR view, in pixels
SPAN = 0.205  # metres of an average head that the view takes in

# The columns of its answer.
POINTS = slice(0, 136)  # x and y of 68 landmarks, in sides of the view from its middle
TURN = slice(136, 140)  # from facing the view: a quaternion x, y, z, w of any length
LOG_ZOOM = 140  # how much larger the head is than one that fits the view
LOG_ERROR = 141  # of the rotation, in radians
LOGITS = slice(142, 146)  # a face is there; it is uncovered; its left eye shows; its right does
COLUMNS = 146


def _products_to_rotation() -> Array:
    """A rotation's nine entries are linear in the sixteen products of its quaternion's."""
    turns = Rotation.random(40, np.random.default_rng(0))
    products = np.einsum("ni,nj->nij", turns.as_quat(), turns.as_quat()).reshape(-1, 16)
    entries = (turns.as_matrix() @ FRONTAL).reshape(-1, 9)
    return np.linalg.lstsq(products, entries, rcond=None)[0].round()


PRODUCTS_TO_ROTATION = _products_to_rotation()


def rotations(turns: Array) -> Array:
    """The face frame's N x 3 x 3 rotations in their views, from N rows of `TURN`."""
    products = (turns[:, :, None] * turns[:, None]).reshape(-1, 16)
    lengths = np.add.reduce(products[:, ::5], axis=1, keepdims=True)  # squared
    return (products @ PRODUCTS_TO_ROTATION / lengths).reshape(-1, 3, 3)
