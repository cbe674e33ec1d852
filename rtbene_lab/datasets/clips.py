"""Videos with blinks marked on every frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rtbene_lab.datasets.finder import FaceFinder, webcam
from rtbene_lab.datasets.splits import Split
from rtbene_lab.datasets.tiles import Eye, eyes_of_face
from rtbene_ros.arrays import Array
from rtbene_ros.io.reading import Source

_JUST_PARTED = 0.25  # assumed openness on the first frame after shut eyes


@dataclass(frozen=True)
class Clip:
    video: Path
    person: str
    blink_ids: Array  # per frame; -1 outside a blink
    closed: Array  # 1 where both eyes are fully closed
    useless: Array  # whether a frame is a copy of the one before, or shows no marked eyes

    @property
    def blinks(self) -> list[tuple[int, int]]:
        """The first and last frame of each blink."""
        runs = (np.flatnonzero(self.blink_ids == name) for name in set(self.blink_ids) - {-1})
        return sorted((int(run[0]), int(run[-1])) for run in runs)

    @property
    def labels(self) -> Array:
        """1 for closed and 0 for open. Lids on their way down or up are uncertain: NaN."""
        return np.where(self.closed, 1.0, np.where(self.blink_ids < 0, 0.0, np.nan))


Clips = Callable[[Path, Split], list[Clip]]


def eyes_in(clips: Clips) -> Callable[[Path, Split], Iterator[Eye]]:
    """Turn a loader of clips into a loader of their eyes."""

    def load(path: Path, split: Split) -> Iterator[Eye]:
        finder = FaceFinder()
        for clip in clips(path, split):
            finder.reset()
            labels = clip.labels
            for frame, useless in zip(Source(clip.video), clip.useless, strict=False):
                face = finder.in_frame(frame.image, frame.time, webcam(frame.image))
                if face and not useless:
                    closed = labels[frame.index]
                    parting = np.isnan(closed) and frame.index > 0 and clip.closed[frame.index - 1]
                    for eye in eyes_of_face(face, clip.person, closed):
                        yield replace(eye, openness=_JUST_PARTED) if parting else eye

    return load
