"""What one frame shows of each face's eyes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.patches import LEFT, RIGHT, SIDES, EyePatch, aspect_ratio
from rtbene_ros.results import EYE_OUTLINES, Eyes, Face, both_eyes
from rtbene_ros.runtime.eye_model import Cutter, EyeModel
from rtbene_ros.settings import RuntimeSettings

ASPECT_RATIO = "eye-aspect-ratio"  # as the name of a model
CLOSED_ASPECT_RATIO, _ASPECT_RATIO_SPREAD = 0.2, 0.02
_NARROW, _NARROW_SPREAD = 0.25, 0.04  # openness
# A gap between fingers can look like a closed eye, so a little doubt makes an eye unknown.
_WARINESS, _WARINESS_BESIDE_A_COVER = 2, 16
_MIN_VISIBILITY = 0.3
_COVERED = 0.7  # the head network's chance for the better seen eye; it sees a whole hand
_WINK_ODDS = 0.1  # of one closed eye, against none or two, before the eyes are looked at
_SUREST = 0.005  # the least chance of being wrong


class EyeReader:
    """`model` is as the setting `blink_model`.

    RT-BENE's networks and the aspect ratio say only whether an eye is closed. With them, the
    shipped network still tells whether it can be read, and how far it is open.
    """

    def __init__(self, model: str, runtime: RuntimeSettings) -> None:
        self._by_landmarks = model == ASPECT_RATIO
        self._model = EyeModel("blink", "" if self._by_landmarks else model, runtime)
        self._shipped = EyeModel("blink", "", runtime) if model else self._model

    def read(self, faces: Sequence[Face], threshold: float) -> list[Eyes]:
        """The eyes of each face, by this frame alone."""
        if not faces:
            return []
        partners = np.arange(2 * len(faces)).reshape(-1, 2)[:, ::-1].ravel()
        chances, patches = self.chances(partial(both_eyes, faces), partners)
        if self._by_landmarks:
            ratios = [aspect_ratio(face.landmarks[it]) for face in faces for it in EYE_OUTLINES]
            chances[:, 0] = expit((CLOSED_ASPECT_RATIO - np.array(ratios)) / _ASPECT_RATIO_SPREAD)
        pairs = chances.reshape(-1, 2, 3).transpose(0, 2, 1).tolist()
        eyes = []
        for row, (closed, unreadable, openness) in enumerate(pairs):
            visibility = _visibility(faces[row], patches[2 * row : 2 * row + 2], unreadable)
            eyes.append(fuse(closed, openness, visibility, threshold))
        return eyes

    def chances(self, cut: Cutter, partners: Array) -> tuple[Array, list[EyePatch]]:
        """A row for each eye: the members' mean chances of closed and unreadable, and openness."""
        logits, patches = self._model.read_each(cut, partners)
        members = list(map(_as_chances, logits))
        full = [member for member in members if member.shape[1] > 1]
        full = full or [expit(self._shipped.read(cut, partners)[0])]
        if len(members) == 1 and members[0] is full[0]:
            return full[0], patches
        closed = np.mean([member[:, :1] for member in members], axis=0)
        return np.hstack([closed, np.mean(full, axis=0)[:, 1:]]), patches


def _as_chances(logits: Array) -> Array:
    """Where a network also gives the openness, a gap between the lids speaks against closed."""
    chances = expit(logits)
    if chances.shape[1] > 1:
        chances[:, 0] *= expit((_NARROW - chances[:, 2]) / _NARROW_SPREAD)
    return chances


def _visibility(face: Face, patches: list[EyePatch], unreadable: list[float]) -> list[float]:
    """Of each eye, from 0 for one that is out of the frame, turned away or unreadable, to 1."""
    if face.head.eyes_seen and max(face.head.eyes_seen) < _COVERED:
        return [0.0, 0.0]
    shown, visibility = face.crop.shown(), []
    for side, other in ((LEFT, RIGHT), (RIGHT, LEFT)):
        wariness = _WARINESS + _WARINESS_BESIDE_A_COVER * unreadable[other]
        visibility.append((1 - unreadable[side]) ** wariness * patches[side].in_view * shown[side])
    return visibility


def head_pitch(face: Face) -> float:
    """Radians, as the camera sees the head; down is negative."""
    return float(face.aims[LEFT].head_angles[0])


def fuse(
    closed: list[float], openness: list[float], visibility: list[float], threshold: float
) -> Eyes:
    """Join the two eyes' values, left first. An eye counts by how well it is seen."""
    weights = [value if value > _MIN_VISIBILITY else 0.0 for value in visibility]
    share = weights[LEFT] / sum(weights) if any(weights) else 0.5
    probability = _both_closed(closed, share)
    left, right = (closed[side] > threshold if weights[side] else None for side in SIDES)
    return Eyes(
        closed=probability > threshold if any(weights) else None,
        probability=probability,
        openness=openness[LEFT] * share + openness[RIGHT] * (1 - share),
        left_closed=left,
        left=closed[LEFT],
        left_openness=openness[LEFT],
        right_closed=right,
        right=closed[RIGHT],
        right_openness=openness[RIGHT],
    )


def _both_closed(closed: list[float], left_share: float) -> float:
    """Bayes's rule over open, closed and either wink. An eye that is less seen says less."""
    most, least = max(left_share, 1 - left_share), min(left_share, 1 - left_share)
    chances = (min(max(chance, _SUREST), 1 - _SUREST) for chance in closed)
    left, right = (
        (chance / (1 - chance)) ** (share / most)
        for chance, share in zip(chances, (left_share, 1 - left_share), strict=True)
    )
    return left * right / (1 + left * right + _WINK_ODDS * least / most * (left + right))
