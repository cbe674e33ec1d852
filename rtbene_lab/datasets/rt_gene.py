"""RT-GENE (Fischer, Chang and Demiris, 2018), as published: a folder `sNNN_glasses` a person."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rtbene_lab.datasets.crops import GazeCrop
from rtbene_lab.datasets.eye_pairs import SIDE_NAMES, read_pairs
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tiles import Eye
from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import aimed_at, from_angles

_EYE_WIDTH = 0.5  # of a crop's


def load(folder: Path, split: Split) -> Iterator[Eye]:
    """Frames that lack an eye's image are skipped and counted."""
    for side, image, (person, forward, gaze) in read_pairs("RT-GENE", _frames(folder, split)):
        yield GazeCrop("", person, image, _EYE_WIDTH, side, forward, gaze).eye(paired=True)


def _frames(folder: Path, split: Split) -> Iterator[tuple[list[Path], tuple[str, Array, Array]]]:
    for labels in sorted(folder.rglob("s[0-9][0-9][0-9]_glasses/label_combined.txt")):
        person = labels.parent.name[1:4]
        if split_of("rt_gene", person) != split:
            continue
        for index, forward, gaze in _rows(labels):
            names = (f"inpainted/{side}/{side}_{index:06}_rgb.png" for side in SIDE_NAMES)
            yield [labels.parent / name for name in names], (person, forward, gaze)


def _rows(labels: Path) -> Iterator[tuple[int, Array, Array]]:
    """Each line is `index, [head yaw, head pitch], [gaze yaw, gaze pitch], time`.

    The gaze comes from glasses on the head, so it is turned into the camera's frame here.
    """
    for number, line in enumerate(labels.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip():
            continue
        try:
            index, *angles, _ = map(float, re.sub(r"[][,]", " ", line).split())
            forward, in_head = from_angles(np.asarray_chkfinite(angles).reshape(2, 2)[:, ::-1])
        except ValueError as error:
            raise RtbeneError(f"line {number} of {labels} is not an RT-GENE label") from error
        yield int(index), forward, in_head @ aimed_at(-forward, np.cross([0, 1, 0], -forward))
