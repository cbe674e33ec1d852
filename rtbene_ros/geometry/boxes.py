"""Boxes given as left, top, right, bottom."""

import numpy as np

from rtbene_ros.arrays import Array


def centre(box: Array) -> Array:
    return (box[:2] + box[2:]) / 2


def longer_side(box: Array) -> float:
    return float(max(box[2] - box[0], box[3] - box[1]))


def overlap(box: Array, others: Array) -> Array:
    """Intersection over union of a box, or of M x 1 x 4 boxes, with each of N x 4 others."""
    sides = np.minimum(box[..., 2:], others[:, 2:]) - np.maximum(box[..., :2], others[:, :2])
    shared = np.maximum(sides, 0).prod(axis=-1)
    areas = (box[..., 2:] - box[..., :2]).prod(axis=-1) + (others[:, 2:] - others[:, :2]).prod(
        axis=1
    )
    return shared / np.maximum(areas - shared, 1e-9)


def share_inside(box: Array, others: Array) -> Array:
    """How much of one box lies in each of N x 4 others."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    return np.maximum(sides, 0).prod(axis=1) / max((box[2:] - box[:2]).prod(), 1e-9)
