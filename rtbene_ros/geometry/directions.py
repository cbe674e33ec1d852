"""Directions, their angles, and the virtual camera that looks straight at a point."""

import math

import numpy as np

from rtbene_ros.arrays import Array

INTO_LENS = np.array([0.0, 0.0, -1.0])


def unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def to_angles(directions: Array) -> Array:
    """(pitch, yaw) of unit vectors: zero is into the lens, positive is up and to image left."""
    x, y, z = directions.T
    return np.array([np.arctan2(-y, np.hypot(x, z)), np.arctan2(-x, -z)]).T


def from_angles(angles: Array) -> Array:
    """The inverse of `to_angles`."""
    pitch, yaw = angles.T
    return -np.array([np.cos(pitch) * np.sin(yaw), np.sin(pitch), np.cos(pitch) * np.cos(yaw)]).T


def degrees_between(first: Array, second: Array) -> Array:
    return np.degrees(np.arccos(np.clip((unit(first) * unit(second)).sum(axis=-1), -1, 1)))


def aimed_at(target: Array, right: Array) -> Array:
    """The rotation into a frame whose z points at `target` and whose x is nearest to `right`."""
    zx, zy, zz = z = target / math.sqrt(target @ target)
    level = right - (right @ z) * z
    xx, xy, xz = level / math.sqrt(level @ level)
    y = (zy * xz - zz * xy, zz * xx - zx * xz, zx * xy - zy * xx)  # np.cross is ten times slower
    return np.array([(xx, xy, xz), y, (zx, zy, zz)])
