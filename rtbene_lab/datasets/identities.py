"""Faces with the teacher's descriptors: real ones, and many more that are blended from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit
from tqdm import tqdm

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.finder import FaceFinder
from rtbene_lab.datasets.splits import Split
from rtbene_lab.evaluation.descriptor_peer import IntelDescriptor
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import unit
from rtbene_ros.geometry.face_patch import KEY_POINTS, cut_square, key_points, similarity
from rtbene_ros.runtime.files import written_whole

TILE = 72  # pixels along the stored square
_SIDE = IntelDescriptor.SIDE
_SETS = photographs.fairface, photographs.hard_eyes, photographs.london
_MOST_ASIDE = 0.13  # of the nose from the square's middle: further than a face is described
_ALIKE_POSES = 400  # a face is blended with one of so many, whose key points lie nearest
_RESHAPING = 1.6  # pixels: the spread of a smooth warp, which makes another face of a blend
_PIXELS = np.dstack(np.meshgrid(*[np.arange(_SIDE, dtype=np.float32)] * 2))
_MakeTeacher = Callable[[], IntelDescriptor]


@dataclass(frozen=True)
class Identities:
    """The first `real` rows are photographs, and the rest are blends."""

    tiles: Image  # N x TILE x TILE grey, with the face at `KEY_POINTS`
    descriptors: Array  # N x 256
    real: int

    @classmethod
    def read(cls, path: Path) -> "Identities":
        """From a file of `write_identities`."""
        try:
            with np.load(path) as stored:
                return cls(stored["tiles"], stored["descriptors"], int(stored["real"]))
        except (OSError, ValueError, KeyError) as error:
            raise RtbeneError(f"{path} is not a file from `rtbene label-faces`") from error


def write_identities(data: Path, make_teacher: _MakeTeacher, output: Path, count: int) -> None:
    """Label `count` faces of the training people: each photograph, and then blends."""
    make_teacher()  # a missing one is told at once
    squares, places = squares_of(data, "train", count)
    work = partial(_labelled, make_teacher, _Blender(np.array(squares), places))
    rows = tqdm(shared_out(work, range(count), lot=3600), "labelling", count, disable=None)
    tiles, descriptors = map(np.array, zip(*rows, strict=True))
    with written_whole(output) as part, part.open("wb") as file:
        np.savez(file, tiles=tiles, descriptors=descriptors.astype(np.float16), real=len(squares))


def _labelled(
    make_teacher: _MakeTeacher, blender: "_Blender", rows: list[int], _: int
) -> Iterator[tuple[Image, Array]]:
    teacher = make_teacher()
    for row in rows:
        if row < len(blender.squares):
            square = blender.squares[row]
            descriptor = unit(teacher.describe(square) + teacher.describe(square[:, ::-1]))
        else:
            square = blender.blend(np.random.default_rng(row))
            descriptor = teacher.describe(square)
        grey = cv2.cvtColor(square, cv2.COLOR_BGR2GRAY)
        yield cv2.resize(grey, (TILE, TILE), interpolation=cv2.INTER_AREA), descriptor


def squares_of(data: Path, split: Split, most: int) -> tuple[list[Image], Array]:
    """The teacher's square of each face, and where its key points lie there: N x 5 x 2 shares."""
    faces = shared_out(_squares, chain(*(load(data, split) for load in _SETS)))
    found = list(tqdm(islice(faces, most), "finding faces", disable=None))
    return [square for square, _ in found], np.array([place for _, place in found])


def _squares(pictures: list[photographs.Photograph], _: int) -> Iterator[tuple[Image, Array]]:
    finder = FaceFinder()
    for picture in pictures:
        if face := finder.in_portrait(picture.image):
            points = key_points(face.landmarks)
            place = cv2.transform(points[None], similarity(points, KEY_POINTS))[0]
            if abs(place[2, 0] - 0.5) < _MOST_ASIDE:
                yield cut_square(picture.image, points, KEY_POINTS, _SIDE), place


class _Blender:
    """Makes people who do not exist, from two faces in nearly the same pose."""

    def __init__(self, squares: Image, places: Array) -> None:
        mirrored = places[:, [1, 0, 2, 4, 3]] * (-1, 1) + (1, 0)
        self.squares = squares
        poses = np.concatenate([places, mirrored]).reshape(-1, 10)
        self._alike = KDTree(poses).query(poses, min(_ALIKE_POSES, len(poses)))[1]

    def _square(self, row: int) -> Image:
        """The photographs, and then their mirror images."""
        mirrored, row = divmod(row, len(self.squares))
        return self.squares[row, :, :: 1 - 2 * mirrored]

    def blend(self, rng: np.random.Generator) -> Image:
        row = int(rng.integers(len(self._alike)))
        first, second = self._square(row), self._square(rng.choice(self._alike[row]))
        second = second * (_lighting(first) / _lighting(second))

        field: Array = rng.normal(0, 1, (rng.integers(3, 7), 2)).astype(np.float32)
        field = np.hstack([field, field[:, :1]])  # the same on both sides, as a face is
        field = cv2.resize(field, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
        share = expit(field * np.float32(rng.uniform(0.5, 6)))[..., None]
        blended = cv2.convertScaleAbs(first + share * (second - first))
        across, down = cv2.split(_reshaping(rng))
        return cv2.remap(blended, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def _lighting(square: Image) -> Array:
    coarse = cv2.resize(square, (2, 2), interpolation=cv2.INTER_AREA).astype(np.float32)
    return cv2.resize(coarse + 10, (_SIDE, _SIDE))


def _reshaping(rng: np.random.Generator) -> Array:
    moves = rng.normal(0, _RESHAPING, (7, 7, 2)).astype(np.float32)
    moves += moves[:, ::-1] * (-1, 1)
    return _PIXELS + cv2.resize(moves / 2**0.5, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
