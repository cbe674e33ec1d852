"""The ZJU Eyeblink clips, with blinks marked on every frame."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.media.reading import Source
from rtbene_ros.settings import LandmarkSettings
from rtbene_ros.training.datasets.finder import FaceFinder
from rtbene_ros.training.datasets.tables import number, read_table
from rtbene_ros.training.splits import Split, split_of
from rtbene_ros.training.tiles import Eye, eyes_of_face

_JUST_PARTED = 0.25  # assumed openness on the first frame after shut eyes
CAMERA = Camera.from_field_of_view(320, 240, LandmarkSettings().field_of_view)


@dataclass(frozen=True)
class Clip:
    video: Path
    person: str
    blink_ids: Array  # per frame; -1 outside a blink
    closed: Array
    repeat: Array  # whether a frame is a copy of the one before

    @property
    def blinks(self) -> list[tuple[int, int]]:
        """The first and last frame of each blink."""
        runs = (np.flatnonzero(self.blink_ids == name) for name in set(self.blink_ids) - {-1})
        return sorted((int(run[0]), int(run[-1])) for run in runs)


def clips(folder: Path, split: Split) -> list[Clip]:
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


def zju(data: Path, split: Split) -> Iterator[Eye]:
    """Frames on which the lids are on their way down or up are neither open nor closed."""
    finder = FaceFinder()
    for clip in clips(data / "blink/zju", split):
        finder.reset()
        labels = np.where(clip.closed, 1.0, np.where(clip.blink_ids < 0, 0.0, np.nan))
        for frame in Source(clip.video):
            face = finder.in_frame(frame.image, frame.time, CAMERA)
            if face and not clip.repeat[frame.index]:
                closed = labels[frame.index]
                parting = np.isnan(closed) and frame.index > 0 and clip.closed[frame.index - 1]
                for eye in eyes_of_face(face, clip.person, closed):
                    yield replace(eye, openness=_JUST_PARTED) if parting else eye
