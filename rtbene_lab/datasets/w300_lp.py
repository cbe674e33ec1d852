"""300W-LP (Zhu, Lei, Liu, Shi and Li, 2016), as published.

`AFW/NAME.jpg` has its points in `landmarks/AFW/NAME_pts.mat`. Those in the `.mat` beside a picture
belong to the photograph before it was turned, and the `_Flip` folders have none.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from rtbene_lab.datasets.outlines import Outlined
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.faces.mesh import DLIB_68
from rtbene_ros.geometry.directions import aimed_at
from rtbene_ros.geometry.head import fit_weak_perspective, mean_face
from rtbene_ros.io.encodings import decode_image

_MAX_TURN = np.radians(60)  # beyond it, one eye is behind the nose


def load(folder: Path, split: Split) -> Iterator[Outlined]:
    """All the poses of one photograph count as one person."""
    for labels in sorted(folder.glob("landmarks/*/*_pts.mat")):
        name = labels.name.removesuffix("_pts.mat")
        if split_of("w300_lp", name.rpartition("_")[0]) != split:
            continue
        try:
            points = np.asarray_chkfinite(loadmat(labels)["pts_2d"], float).reshape(68, 2) - 1
        except (MatReadError, KeyError, ValueError, IndexError) as error:
            raise RtbeneError(f"{labels} has no 68 points named pts_2d") from error
        rotation = fit_weak_perspective(mean_face()[DLIB_68[17:]], points[17:])[1]
        if -rotation[2, 0] > np.cos(_MAX_TURN):
            file = folder / labels.parent.name / f"{name}.jpg"
            with naming(file):
                image = decode_image(file.read_bytes())
            level = aimed_at(np.array([0.0, 0, 1]), rotation[:, 1])
            yield Outlined.of(image, points[36:48], level @ rotation[:, 0])
