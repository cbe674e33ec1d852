"""Directions, their angles, and the virtual camera that looks straight at a point."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from rtbene_ros.arrays import Array

INTO_LENS = np.array([0.0, 0.0, -1.0])


def unit(vectors: Array) -> Array:
    """Each vector along the last axis, at a length of one."""
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def to_angles(directions: Array) -> Array:
    """(pitch, yaw) of unit vectors: zero is into the lens, positive is up and to image left."""
    x, y, z = directions.T
    return np.array([np.arctan2(-y, np.hypot(x, z)), np.arctan2(-x, -z)]).T


def angles_of(x: float, y: float, z: float) -> tuple[float, float]:
    """The same for one vector, many times as fast."""
    return math.atan2(-y, math.hypot(x, z)), math.atan2(-x, -z)


def from_angles(angles: Array) -> Array:
    """The inverse of `to_angles`."""
    pitch, yaw = angles.T
    return -np.array([np.cos(pitch) * np.sin(yaw), np.sin(pitch), np.cos(pitch) * np.cos(yaw)]).T


def degrees_between(first: Array, second: Array) -> Array:
    """The angle between two vectors, or between each of two arrays' rows."""
    return np.degrees(np.arccos(np.clip((unit(first) * unit(second)).sum(axis=-1), -1, 1)))


def aimed_at(target: Array, right: Array | Sequence[float]) -> Array:
    """The rotation into a frame whose z points at `target` and whose x is nearest to `right`."""
    return np.array(aimed_axes(target.tolist(), np.asarray(right).tolist()))


def aimed_axes(target: list[float], right: list[float]) -> list[list[float]]:
    """The rows of that rotation."""
    z = _unit_of(*target)
    y = _unit_of(*_cross(z, right))
    return [_cross(y, z), y, z]


def pixels_to_rays(rotation: Array, step: float, centre: tuple[float, float]) -> Array:
    """The matrix from the pixels of a turned camera, `step` radians apart, to rays."""
    x, y = centre
    return rotation.T @ np.array([[step, 0, -x * step], [0, step, -y * step], [0, 0, 1]])


def to_quaternion(rotation: Array) -> Array:
    """x, y, z, w, with w not negative. SciPy's way takes twenty times as long."""
    axis = cv2.Rodrigues(rotation)[0].ravel().tolist()
    half = math.hypot(*axis) / 2
    share = math.sin(half) / (2 * half) if half else 0.5
    return np.array([*(share * value for value in axis), math.cos(half)])


def from_quaternion(x: float, y: float, z: float, w: float) -> Array:
    """The 3 x 3 rotation. The quaternion may have any length."""
    length = math.hypot(x, y, z)
    angle = 2 * math.atan2(length, w)
    return cv2.Rodrigues(np.array([x, y, z]) * (angle / length if length else 0.0))[0]


# On three numbers, plain arithmetic is ten times as fast as NumPy.
def _unit_of(x: float, y: float, z: float) -> list[float]:
    length = math.hypot(x, y, z)
    return [x / length, y / length, z / length]


def _cross(a: list[float], b: list[float]) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
