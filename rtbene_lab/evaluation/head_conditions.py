"""A studio clip's sitter behind a mask, a cap or a hand, far away, or before a turning camera."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets.finder import webcam
from rtbene_lab.evaluation.blink_cases import laid_on, real_hand
from rtbene_lab.evaluation.blink_conditions import Shot, blend
from rtbene_lab.evaluation.scores import count
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import aimed_at
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Subject

_RATE, FRAMES = 30, 60
_SMALLEST = 24  # pixels across a face
_TURN_RATE, _SWING = math.radians(90), math.radians(18)
_WIDE = Camera.from_field_of_view(1280, 720, 70.0)


@dataclass(frozen=True)
class Moment:
    """What the pipeline is given."""

    image: Image
    camera: Camera | None = None
    camera_rotation: Array | None = None


def _painted(shot: Shot, outline: list[complex], colour: tuple[int, int, int]) -> Shot:
    """Cloth with folds. The outline is in distances between the eyes, from midway between them."""
    left, right = shot.eyes @ (1, 1j)
    corners = (left + right) / 2 + np.array(outline) * (left - right)
    where = np.zeros(shot.image.shape[:2], np.float32)
    cv2.fillPoly(where, [np.c_[corners.real, corners.imag].astype(np.int32)], (1,))
    rows = np.arange(len(where))[:, None, None] - left.imag
    cloth = np.multiply(colour, 1 + 0.12 * np.sin(rows * 20 / abs(left - right)))
    return replace(shot, image=blend(shot.image, cloth, cv2.blur(where, (3, 3))[..., None]))


def _mask(shot: Shot) -> Shot:
    half = [0.22j, 0.45 + 0.4j, 1.08 + 0.45j, 0.95 + 1.3j, 0.35 + 1.95j]
    return _painted(shot, [*half, *(-it.conjugate() for it in half[::-1])], (215, 190, 140))


def _cap(shot: Shot) -> Shot:
    half = [-0.32j, 1.25 - 0.18j, 1.2 - 1.1j, 0.6 - 1.75j]
    return _painted(shot, [*half, *(-it.conjugate() for it in half[::-1])], (40, 35, 70))


def _hand_on_chin(shot: Shot) -> Shot:
    left, right = shot.eyes
    down = np.array([right[1] - left[1], left[0] - right[0]])
    pins = (left + right) / 2 + np.outer((2.4, 3.65), down)
    return replace(shot, image=blend(shot.image, *laid_on(replace(shot, eyes=pins), *real_hand())))


def _receding(shot: Shot) -> Moment:
    """It is found while it is near, and is at its smallest for the second half."""
    zoom = (_SMALLEST / shot.width) ** min(2 * shot.index / FRAMES, 1)
    small = cv2.resize(shot.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    corner = shot.eyes.mean(axis=0) * (1 - zoom)
    size = shot.image.shape[1::-1]
    matrix = np.column_stack([np.eye(2), corner.round()])
    return Moment(cv2.warpAffine(small, matrix, size, borderMode=cv2.BORDER_REPLICATE))


def _turning(told: bool, shot: Shot) -> Moment | None:
    """To and fro from rest, at 15 frames a second. A frame's turn is longer than the face."""
    if shot.index % 2:
        return None
    way = max(shot.index - 10, 0) / _RATE * _TURN_RATE / _SWING
    rotation = Rotation.from_euler("y", _SWING * (abs((way - 1) % 4 - 2) - 1)).as_matrix()
    focal, (x, y) = _WIDE.fx * shot.width / 90, shot.eyes.mean(axis=0)
    to_shot = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]) @ rotation
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (_WIDE.width, _WIDE.height)
    matrix = to_shot @ np.linalg.inv(_WIDE.matrix)
    image = cv2.warpPerspective(shot.image, matrix, size, None, flags, cv2.BORDER_REPLICATE)
    smeared = cv2.blur(image, (7, 1)) if way else image  # an exposure of 4 ms
    return Moment(smeared, _WIDE, rotation if told else None)


CONDITIONS: dict[str, Callable[[Shot], Moment | None]] = {
    "a drawn mask": lambda shot: Moment(_mask(shot).image),
    "a drawn mask and cap": lambda shot: Moment(_cap(_mask(shot)).image),
    "a real hand pasted on the chin": lambda shot: Moment(_hand_on_chin(shot).image),
    f"receding to {_SMALLEST} px": _receding,
    "a camera that turns at 90 degrees a second": partial(_turning, False),
    "the same, with camera_rotation": partial(_turning, True),
}


@dataclass(frozen=True)
class Followed:
    """How the sitters of some clips fared."""

    published: list[bool]  # for each frame
    one_id: list[bool]  # for each clip
    degrees: list[float]  # by which the head's rotation differs from that in the plain clip
    eyes_read: list[bool]

    def __str__(self) -> str:
        return (
            f"published {count(self.published)}; one id in {sum(self.one_id)} of "
            f"{len(self.one_id)} clips; rotation off by {np.mean(self.degrees or math.nan):.1f} "
            f"degrees; eyes read on {np.mean(self.eyes_read or math.nan):.0%}"
        )


def follow_under(condition: str, pipeline: Pipeline, clips: Sequence[list[Shot]]) -> Followed:
    """Play the first `FRAMES` of each clip under one of the `CONDITIONS`."""
    score = Followed([], [], [], [])
    for clip in clips:
        moments = {
            it.index: moment for it in clip[:FRAMES] if (moment := CONDITIONS[condition](it))
        }
        plain = _sitters(pipeline, {index: Moment(clip[index].image) for index in moments})
        seen = _sitters(pipeline, moments)
        score.published.extend(index in seen for index in moments)
        score.one_id.append(len({subject.id for subject in seen.values()}) == 1)
        for index in seen.keys() & plain.keys():
            turn = as_aimed_at(seen[index]) * as_aimed_at(plain[index]).inv()
            score.degrees.append(math.degrees(turn.magnitude()))
            score.eyes_read.append(seen[index].eyes.closed is not None)
    return score


def _sitters(pipeline: Pipeline, moments: dict[int, Moment]) -> dict[int, Subject]:
    pipeline.reset()
    seen = {}
    for index, moment in moments.items():
        pipeline.camera = moment.camera or webcam(moment.image)
        result = pipeline.process(
            moment.image, index / _RATE, camera_rotation=moment.camera_rotation
        )
        if result.subjects:
            seen[index] = max(result.subjects, key=lambda it: it.box[2] - it.box[0])
    pipeline.camera = None
    return seen


def as_aimed_at(subject: Subject) -> Rotation:
    """The head's rotation for a camera that looks straight at it."""
    return Rotation.from_matrix(aimed_at(subject.head.position, (1, 0, 0)) @ subject.head.rotation)
