"""Faces with six points round each eye, for the localiser. All but the rendered are model-labelled.

The face mesh gives the corners and the head's direction. Its lids do not close, so those come from
the segmentation network.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets import photographs, zju
from rtbene_lab.datasets.finder import FaceFinder, portrait_camera
from rtbene_lab.datasets.photographs import Photograph
from rtbene_lab.datasets.splits import Split
from rtbene_lab.rendering.implants import implant_eyes, look_at_random
from rtbene_lab.rendering.renderer import renderer_of
from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.localiser import cut_view, view_matrix
from rtbene_ros.geometry.directions import aimed_at
from rtbene_ros.io.reading import Source
from rtbene_ros.regions.estimator import RegionEstimator
from rtbene_ros.results import EYE_OUTLINES, Face
from rtbene_ros.settings import RegionSettings, RuntimeSettings

SIDE, SPAN = 224, 64  # pixels of a picture, and between the outer corners in it
_CLOSING, _IMPLANTS = 0.4, 2000  # share of the rendered eyes whose lids are not at rest
_FRAME_STEP = 4


@dataclass(frozen=True)
class Outlined:
    """A grey picture with the eyes level and in its middle."""

    image: Image
    points: Array  # landmarks 36 to 47
    forward: Array  # x and y of the face's direction

    @classmethod
    def of(cls, image: Image, points: Array, forward: Array) -> "Outlined":
        """`forward` is seen from a camera that is aimed at the face and level with its eyes."""
        across = complex(*points[9] - points[0]) * SIDE / SPAN
        matrix = view_matrix(points.mean(axis=0), across, SIDE)
        back = cv2.invertAffineTransform(matrix)
        grey = cut_view(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), matrix, SIDE)
        return cls(grey, points @ back[:, :2].T + back[:, 2], forward[:2])


def lid_points(corners: Array, region: Array, to_image: Array, closed: bool) -> Array:
    """Six points from an eye's corners, image left first, and a mask of its opening or eyelid."""
    lines = []
    for share in (1 / 3, 2 / 3):
        x, y, w = np.linalg.solve(to_image, (*corners[0] + share * (corners[1] - corners[0]), 1))
        rows = np.flatnonzero(region[:, int(np.clip(round(x / w), 0, region.shape[1] - 1))])
        top, bottom = (rows[0] - 0.5, rows[-1] + 0.5) if len(rows) else (y / w, y / w)
        if closed:  # the lids meet low on the eyelid
            top = bottom = top + 0.8 * (bottom - top)
        lines.append([[x / w, top], [x / w, bottom]])
    (p2, p6), (p3, p5) = cv2.perspectiveTransform(np.array(lines), to_image)
    return np.array([corners[0], p2, p3, corners[1], p5, p6])


def _outlined(image: Image, face: Face, eyes: list[tuple[Array, Array, bool]]) -> Outlined:
    left, right = (
        lid_points(face.landmarks[rows][::3], *eye)
        for rows, eye in zip(EYE_OUTLINES, eyes, strict=True)
    )
    forward = aimed_at(face.head.position, face.head.left) @ face.head.forward
    return Outlined.of(image, np.concatenate([right, left]), forward)


def _zju_frames(data: Path, split: Split) -> Iterator[Photograph]:
    for clip in zju.in_data_folder(data, split):
        for frame, closed in zip(Source(clip.video), clip.closed, strict=True):
            if closed or frame.index % _FRAME_STEP == 0:
                yield Photograph(frame.image, clip.person, float(closed))


_REAL = {
    "cew": photographs.cew,
    "fairface": photographs.fairface,
    "hard_eyes": photographs.hard_eyes,
    "pointing04": photographs.pointing04,
    "zju": _zju_frames,
}


def real(name: str, data: Path, split: Split, regions: Path) -> Iterator[Outlined]:
    """The faces of a set in the data folder, with points model-labelled by the file `regions`."""
    return shared_out(partial(_segmented, regions), _REAL[name](data, split))


def _segmented(regions: Path, faces: list[Photograph], _: int) -> Iterator[Outlined]:
    finder = FaceFinder()
    segmenter = RegionEstimator(
        RegionSettings(region_model=str(regions)), RuntimeSettings(device="cpu")
    )
    for photograph in faces:
        if face := finder.in_portrait(photograph.image):
            (parts,) = segmenter.process([face], [None])
            eyes = [(it.mask > 0, it.to_image, it.closed) for it in (parts.left, parts.right) if it]
            yield _outlined(photograph.image, face, eyes)


def rendered(data: Path, split: Split) -> Iterator[Outlined]:
    """Rendered eyes in FairFace's faces, with their exact lids."""
    faces = islice(photographs.fairface(data, split), _IMPLANTS)
    return shared_out(partial(_implanted, data, split), faces)


def _implanted(data: Path, split: Split, faces: list[Photograph], lot: int) -> Iterator[Outlined]:
    finder, renderer = FaceFinder(), renderer_of(data / "eye_model")
    rng = np.random.default_rng([split == "val", lot])
    for photograph in faces:
        if face := finder.in_portrait(photograph.image):
            closure = min(rng.uniform(0.2, 1.3), 1.0) if rng.random() < _CLOSING else 0.0
            scene = photograph.image, portrait_camera(photograph.image), face
            image, masks = implant_eyes(*scene, look_at_random(face, rng), renderer, rng, closure)
            yield _outlined(image, face, [(mask > 0, to_image, False) for mask, to_image in masks])
