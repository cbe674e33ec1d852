"""The ZJU Eyeblink clips, each with a table of its frames."""

from pathlib import Path

import numpy as np

from rtbene_lab.datasets.clips import Clip
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tables import number, read_table
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.reading import Source


def clips(folder: Path, split: Split) -> list[Clip]:
    """The videos under a folder, whose names start with their person's number."""
    found = []
    for video in sorted(folder.rglob("[0-9][0-9]_*.mp4")):
        person = video.name[:2]
        if split_of("zju", person) == split:
            labels, names = video.with_suffix(".csv"), ("blink_id", "closed", "repeat")
            rows = read_table(labels.read_bytes(), str(labels), dict.fromkeys(names, number))
            if len(rows) != Source(video).length:
                raise RtbeneError(f"{labels} needs one row for each frame of {video.name}")
            columns = ([int(row[name]) for row in rows] for name in names)
            found.append(Clip(video, person, *map(np.array, columns)))
    if not found:
        raise RtbeneError(f"{folder} holds no ZJU clips of {split} people, such as 04_FNN.mp4")
    return found


def in_data_folder(data: Path, split: Split) -> list[Clip]:
    """Those in the data folder."""
    return clips(data / "blink/zju", split)
