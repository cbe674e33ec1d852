"""Telling a poster or a photograph from somebody who keeps still.

A picture stays in place to a tenth of a millimetre, or else moves as one flat thing with what is
round it. Of a person, the eyes, the mouth or the head against its background always move a little.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.face_patch import FacePatch

_SURROUNDINGS = FacePatch(side=48, left=-0.2, top=-0.15, extent=1.4)  # 5 mm to a pixel
_INNER = slice(4, 44), slice(4, 44)  # what stays in the patch however it is aligned
_BLOCKS = 10, 10
_ALIGNING = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-5
_EVERYWHERE = np.ones((_SURROUNDINGS.side,) * 2, np.uint8)

# A block has changed if it differs by this share of the patch's contrast...
_LEAST_CHANGE = 0.035
_ABOVE_NOISE = 2.5  # ...and by this many times the median block, which shows the noise...
_PLAIN_CHANGE = 0.35  # ...or by this share, whatever the noise
_AT_REST = 0.02  # of the patch's pixels
_FAR = 0.15  # of the distance between the pupils

# What a second counts for in which a face moves as a flat thing: far, or as little as people sway.
_MOVED_FAR, _TREMBLED = 1 / 3, 1 / 9

# Seconds.
_PERIOD = 1.0  # between comparisons
_EARNED = 3.0  # of further stillness that each change excuses...
_MOST_EARNED = 120.0  # ...up to this, which a blink excuses at once
_REVIVAL = 2.5  # of change that a picture needs; less is somebody who walks past it


class _Shot(NamedTuple):
    patch: Array
    landmarks: Array

    @classmethod
    def of(cls, image: Image, landmarks: Array) -> "_Shot":
        patch = _SURROUNDINGS.cut(image, landmarks).astype(np.float32)
        return cls(cv2.GaussianBlur(patch, (5, 5), 0.8), landmarks)


class Stillness:
    """Watches one face. `is_picture` holds once it has shown no life for long enough."""

    def __init__(self, time: float) -> None:
        self.is_picture = False
        self.due_at = time + _PERIOD  # when to `watch` next
        self._moved: _Shot | None = None  # the face when it last moved...
        self._changed: _Shot | None = None  # ...and when it last changed
        self._at_rest_for = self._flat_for = self._changing_for = self._earned = 0.0

    def blinked(self, time: float) -> None:
        """Take a sure sign of life, after which there is no need to watch for a while."""
        self._begin(None)
        self.due_at = time + _MOST_EARNED

    def watch(self, image: Image, landmarks: Array, time: float, limit: float) -> None:
        """Take a look. `limit` is the seconds that a picture at rest takes."""
        self.due_at = time + _PERIOD
        if not (self._moved and self._changed):
            self._begin(_Shot.of(image, landmarks))
            return
        if _is_at_rest(self._moved.patch, _Shot.of(image, self._moved.landmarks).patch):
            self._at_rest_for += _PERIOD
        elif _is_flat(self._changed.patch, (now := _Shot.of(image, landmarks)).patch):
            shift = math.hypot(*(landmarks - self._changed.landmarks).mean(axis=0))
            is_far = shift > _FAR * math.dist(*landmarks[68:])
            self._flat_for += _PERIOD * (_MOVED_FAR if is_far else _TREMBLED)
            self._moved, self._at_rest_for = now, 0.0
        else:
            self._changing_for += _PERIOD
            if not self.is_picture or self._changing_for > _REVIVAL:
                self._earned = min(self._earned + _EARNED, _MOST_EARNED)
                self._begin(now)
            return
        self._changing_for = 0.0
        self.is_picture |= max(self._at_rest_for, self._flat_for) >= limit + self._earned

    def _begin(self, shot: _Shot | None) -> None:
        self.is_picture, self._moved, self._changed = False, shot, shot
        self._at_rest_for = self._flat_for = 0.0


def _is_at_rest(before: Array, now: Array) -> bool:
    """Whether two patches of the same pixels differ only in exposure and noise."""
    first, second = _standard(before), _standard(now)
    slopes = np.reshape(np.gradient(first), (2, -1)).T
    shift = np.linalg.lstsq(slopes, (second - first).ravel(), rcond=None)[0]
    return math.hypot(*shift) < _AT_REST and not _has_changed(first, second)


def _is_flat(before: Array, now: Array) -> bool:
    """Whether two patches differ only in those, and in a plane's perspective."""
    start: Array = np.eye(3, dtype=np.float32)
    try:
        _, warp = cv2.findTransformECC(
            before, now, start, cv2.MOTION_HOMOGRAPHY, _ALIGNING, _EVERYWHERE, 1
        )
    except cv2.error:  # they are too unlike to be aligned
        return False
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    aligned = cv2.warpPerspective(now, warp, now.shape, flags=flags)
    return not _has_changed(_standard(before), _standard(aligned))


def _standard(patch: Array) -> Array:
    inner = patch[_INNER]
    return (inner - inner.mean()) / (inner.std() + 1e-3)


def _has_changed(first: Array, second: Array) -> bool:
    blocks = np.sqrt(cv2.resize((first - second) ** 2, _BLOCKS, interpolation=cv2.INTER_AREA))
    noise = float(np.median(blocks))
    return bool(blocks.max() > min(_LEAST_CHANGE + _ABOVE_NOISE * noise, _PLAIN_CHANGE))
