"""The detectors that take the whole image at once: S3FD, and the eye localiser."""

import cmath
from collections.abc import Callable

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.boxes import overlap, share_inside
from rtbene_ros.results import Detection

UPRIGHT_SCORE = 0.98  # a proposal with this score is surely the right way up
_ELSEWHERE, _CUT_OFF = 0.1, 0.8  # overlap with another face, and share in the frame
_S3FD_FACE = 20  # pixels to which the narrowest face is shrunk for S3FD
_FACE_SIZE, _BELOW_EYES = 1.8, 0.35  # of a face's box, in distances between its outer eye corners


def by_s3fd(s3fd: Callable[[Image], Array], image: Image, min_face_width: int) -> list[Detection]:
    """Upright faces, down to that width in pixels."""
    zoom = min(_S3FD_FACE / min_face_width, 1.0)
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    rows = s3fd(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))
    return [Detection(row[:4] / zoom, 0.0, float(row[4])) for row in rows]


def by_localiser(localiser: EyeLocaliser, image: Image) -> list[Detection]:
    """At most one face, placed by its eyes."""
    if not (eyes := localiser.find(image)):
        return []
    below, half = 1j * eyes.line * _BELOW_EYES, abs(eyes.line) * _FACE_SIZE / 2
    middle = eyes.points.mean(axis=0) + np.array([below.real, below.imag])
    box = np.concatenate([middle - half, middle + half])
    return [Detection(box, cmath.phase(eyes.line), eyes.chance)]


def with_cut_off_face(
    localiser: EyeLocaliser, image: Image, found: list[Detection]
) -> list[Detection]:
    """Half a face passes for a whole one on its side, but its eyes tell the truth."""
    frame = np.array([[0, 0, image.shape[1], image.shape[0]]])
    for face in by_localiser(localiser, image):
        if face.score >= UPRIGHT_SCORE and share_inside(face.box, frame) < _CUT_OFF:
            return [face, *(it for it in found if overlap(face.box, it.box[None]) < _ELSEWHERE)]
    return found
