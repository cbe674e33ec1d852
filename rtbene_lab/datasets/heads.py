"""Photographs of heads from the open sets, model-labelled by the mesh, OpNet and YuNet."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.dense_mesh import DenseMesh
from rtbene_lab.datasets.finder import with_margin
from rtbene_lab.datasets.photographs import Photograph
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tables import PEOPLE
from rtbene_lab.evaluation.head_peers import OpNet, YuNet
from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.mesh import DLIB_68
from rtbene_ros.geometry.head import (
    RIGID_POINTS,
    fit_similarity,
    head_template,
    mean_face,
    roll_of,
)

SCALE = 560.0  # pixels per metre at which a head is kept
_RADIUS = 0.099  # metres of an average head that OpNet's size stands for
_UNSTEADY = math.radians(5)  # OpNet's spread over views, beyond which a face is left out
# Where the mesh is believed: it is sure, the face is not in profile, and OpNet agrees.
_SURE, _PROFILE, _DISAGREES, _ELSEWHERE = 5.0, math.radians(58), math.radians(11), 0.006
_MESH_SHARE = 0.3  # of the rotation


@dataclass(frozen=True)
class Head:
    """One face, as a camera sees it from afar."""

    image: Image
    points: Array  # 68 x 2 pixels; the mean face's, posed, unless they are `exact`
    rotation: Array
    scale: float  # pixels per metre of an average head
    exact: bool
    eyes_hidden: bool = False
    shape: Array | None = None  # the mesh's 468 x 3 pixels, for turning it


def _fairface(name: str, data: Path, split: Split) -> Iterator[Photograph]:
    archive = Archive.named(data, name)
    columns = {"file": str, "split": PEOPLE["split"]} | ({"label": str} if "hard" in name else {})
    for row in archive.table("labels.csv", columns):
        if split_of("fairface", row["file"], row["split"]) == split:
            image = archive.image(row["file"])
            yield Photograph(image, row["file"], np.nan, label=row.get("label", ""))


def _pointing04(data: Path, split: Split) -> Iterator[Photograph]:
    yield from photographs.pointing04(data, split)
    yield from photographs.pointing04(data, split, steep=True)


SETS: dict[str, Callable[[Path, Split], Iterator[Photograph]]] = {
    "fairface": partial(_fairface, "gaze/fairface_subset"),
    "fairface_turned": partial(_fairface, "gaze/fairface_turned"),
    "hard_eyes": partial(_fairface, "blink/fairface_hard_eyes"),
    "london": photographs.london,
    "pointing04": _pointing04,
}


class HeadTeachers:
    """`peers` is the folder of YuNet and OpNet."""

    def __init__(self, peers: Path) -> None:
        self._yunet, self._opnet, self._mesh = YuNet(peers), OpNet(peers), DenseMesh()

    def label(self, photograph: Photograph) -> Head | None:
        """None if no face is found, or its rotation is in doubt."""
        image = with_margin(photograph.image)
        if not (face := self._yunet.best_face(image)):
            return None
        seen, spread = self._opnet.steadied(image, face[0])
        if spread > _UNSTEADY:
            return None
        rotation, scale = seen.rotation, seen.size / _RADIUS
        shape, presence = self._mesh.fit(image, face[0], roll_of(rotation))
        mesh_scale, mesh_rotation, origin = fit_similarity(head_template(), shape[RIGID_POINTS])
        gap = Rotation.from_matrix(rotation.T @ mesh_rotation)
        exact = bool(
            presence > _SURE
            and abs(rotation[2, 1]) < math.sin(_PROFILE)
            and gap.magnitude() < _DISAGREES
            and math.dist(origin[:2], seen.place) < _ELSEWHERE * scale
        )
        if exact:
            rotation, scale = rotation @ (gap**_MESH_SHARE).as_matrix(), (scale + mesh_scale) / 2
        else:
            shape = scale * mean_face() @ rotation.T + (*seen.place, 0)

        shape[:, :2] -= (len(image) - len(photograph.image)) / 2
        zoom = min(SCALE / scale, 1.0)
        small = cv2.resize(photograph.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        shape = (shape + 0.5) * zoom - 0.5
        points, hidden = shape[DLIB_68, :2], photograph.label == "hidden"
        return Head(small, points, rotation, scale * zoom, exact, hidden, shape if exact else None)


def load_heads(peers: Path, data: Path, name: str, split: Split) -> list[Head]:
    """Those faces of one of the `SETS` on which the teachers are steady."""
    heads = shared_out(partial(_labelled, peers), SETS[name](data, split), lot=50)
    return list(tqdm(heads, f"{name} ({split})", unit=" faces", disable=None))


def _labelled(peers: Path, faces: list[Photograph], _: int) -> Iterator[Head]:
    return filter(None, map(_teachers_in(peers).label, faces))


@cache
def _teachers_in(peers: Path) -> HeadTeachers:
    return HeadTeachers(peers)
