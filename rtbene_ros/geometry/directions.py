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
    z = _unit_of(*target.tolist())
    y = _unit_of(*_cross(z, right.tolist()))
    return np.array([_cross(y, z), y, z])


def pixels_to_rays(rotation: Array, step: float, centre: tuple[float, float]) -> Array:
    """The matrix from the pixels of a turned camera, `step` radians apart, to rays."""
    x, y = centre
    return rotation.T @ np.array([[step, 0, -x * step], [0, step, -y * step], [0, 0, 1]])


# On three numbers, plain arithmetic is ten times as fast as NumPy.
def _unit_of(x: float, y: float, z: float) -> list[float]:
    length = math.hypot(x, y, z)
    return [x / length, y / length, z / length]


def _cross(a: list[float], b: list[float]) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
