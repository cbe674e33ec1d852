"""MPIIGaze (Zhang, Sugano, Fritz and Bulling, 2015), as published: its normalised eye images."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets.crops import MPIIGAZE_EYE_WIDTH, GazeCrop
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tiles import Eye
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.patches import SIDES

_SUBSET = "Evaluation Subset/sample list for eye image"


def load(folder: Path, split: Split) -> Iterator[Eye]:
    """Training takes every frame. Validation takes the evaluation subset, if it is there."""
    for file in sorted(folder.rglob("Normalized/p[0-9][0-9]/day[0-9][0-9].mat")):
        person = file.parent.name
        if split_of("mpiigaze", person) != split:
            continue
        subset = file.parents[3] / _SUBSET / f"{person}.txt"
        listed = split == "val" and subset.is_file()
        wanted = set(subset.read_text("utf-8-sig", "replace").split()) if listed else None
        try:
            frames = list(_frames(file))
        except (MatReadError, OSError, ValueError, KeyError, TypeError, IndexError) as error:
            raise RtbeneError(f"{file} is not one of MPIIGaze's normalised days") from error
        for pair in frames:
            if wanted is None or pair[0].file in wanted:
                yield from (crop.eye(paired=True) for crop in pair)


def _frames(file: Path) -> Iterator[list[GazeCrop]]:
    day = loadmat(file, simplify_cells=True)  # which drops the first axis of a day with one frame
    sides = day["data"]["left"], day["data"]["right"]
    images = [side["image"].reshape(-1, 36, 60) for side in sides]
    gazes = [side["gaze"].reshape(-1, 3) for side in sides]
    # The head's z axis points into it.
    forwards = [
        Rotation.from_rotvec(side["pose"].reshape(-1, 3)).apply([0, 0, -1]) for side in sides
    ]
    for row, name in enumerate(np.atleast_1d(day["filenames"])):
        yield [
            GazeCrop(
                f"{file.stem}/{name}",
                file.parent.name,
                cv2.cvtColor(np.ascontiguousarray(images[side][row]), cv2.COLOR_GRAY2BGR),
                MPIIGAZE_EYE_WIDTH,
                side,
                forwards[side][row],
                gazes[side][row],
            )
            for side in SIDES
        ]
