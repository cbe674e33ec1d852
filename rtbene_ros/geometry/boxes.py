"""Boxes given as left, top, right, bottom."""

from typing import Any

import numpy as np

from rtbene_ros.arrays import Array


def centre(box: Array) -> Array:
    """Its x and y."""
    return (box[:2] + box[2:]) / 2


def longer_side(box: Array) -> float:
    """Its width or its height."""
    return float(max(box[2] - box[0], box[3] - box[1]))


def overlap(box: Array, others: Array) -> Array:
    """Intersection over union of a box, or of M x 1 x 4 boxes, with each of N x 4 others."""
    sides = np.minimum(box[..., 2:], others[:, 2:]) - np.maximum(box[..., :2], others[:, :2])
    shared = np.maximum(sides, 0).prod(axis=-1)
    return shared / np.maximum(_area(box) + _area(others) - shared, 1e-9)


def share_inside(box: Array, others: Array) -> Array:
    """How much of one box lies in each of N x 4 others."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    return np.maximum(sides, 0).prod(axis=1) / max(_area(box), 1e-9)


def _area(boxes: Array) -> Any:
    return (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1)
