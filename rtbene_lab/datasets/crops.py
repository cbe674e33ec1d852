"""Sets that come as single eyes: Columbia, MPIIGaze, MRL and the colour eyes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tables import MANIFEST, PEOPLE, vector
from rtbene_lab.datasets.tiles import Eye, apparent_width, patch_of_crop
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import INTO_LENS, from_angles, to_angles
from rtbene_ros.geometry.patches import LEFT, RIGHT, EyePatch

# As in 0001_2m_-15P_-10V_-10H_L.jpg: person, head yaw, gaze pitch and yaw, the image's side.
_COLUMBIA_NAME = re.compile(r"(\d+)_2m_(-?\d+)P_(-?\d+)V_(-?\d+)H_([LR])\.\w+")
_COLUMBIA_CORNERS = 0.035  # its crops are centred on the opening, which arches above the corners
MPIIGAZE_EYE_WIDTH = 50 / 60


@dataclass(frozen=True)
class GazeCrop:
    """An eye crop with measured gaze. Directions are in the crop's own optical frame."""

    file: str
    person: str
    image: Image
    eye_width: float  # share of the crop's width; the eye is in the middle
    side: int
    forward: Array
    gaze: Array
    corners_below: float = 0.0  # the crop's middle, as a share of its height

    def patch(self) -> EyePatch:
        """As a tile, which is mirrored for a right eye."""
        height, width = self.image.shape[:2]
        middle = (width - 1) / 2, (height - 1) / 2 + self.corners_below * height
        return patch_of_crop(self.image, middle, self.eye_width * width, self.side, self.forward)

    def eye(self, paired: bool) -> Eye:
        """That tile, with its labels turned into its frame."""
        patch = self.patch()
        gaze = to_angles(patch.rotation @ self.gaze)
        head, width = patch.head_angles, float(apparent_width(patch.head_angles[1]))
        return Eye(patch.image, self.person, head, gaze, closed=0.0, paired=paired, width=width)


def columbia_crops(archive: Archive) -> Iterator[GazeCrop]:
    """Everybody's crops, labelled by their names."""
    for name in archive.names:
        if not (parts := _COLUMBIA_NAME.fullmatch(Path(name).name)):
            raise RtbeneError(f"{name} in {archive.path} is not named like 0001_2m_0P_0V_0H_L.jpg")
        head_yaw, pitch, yaw = np.radians([float(part) for part in parts.groups()[1:4]])
        forward, gaze = from_angles(np.array([[0, -head_yaw], [pitch, -yaw]]))
        side = RIGHT if parts[5] == "L" else LEFT
        yield GazeCrop(
            name, parts[1], archive.image(name), 1 / 1.5, side, forward, gaze, _COLUMBIA_CORNERS
        )


def mpiigaze_crops(archive: Archive) -> Iterator[GazeCrop]:
    """The left eyes that `labels.csv` lists."""
    for row in archive.table("labels.csv", {**PEOPLE, **vector("face"), **vector("gaze")}):
        forward, gaze = (
            np.array([row[column] for column in vector(name)]) for name in ("face", "gaze")
        )
        image = archive.image(row["file"])
        yield GazeCrop(row["file"], row["person"], image, MPIIGAZE_EYE_WIDTH, LEFT, forward, gaze)


def columbia(data: Path, split: Split) -> Iterator[Eye]:
    """Pairs of open eyes, with measured gaze."""
    crops = columbia_crops(Archive.named(data, "gaze/columbia_eyes"))
    return (crop.eye(True) for crop in crops if split_of("columbia", crop.person) == split)


def mpiigaze(data: Path, split: Split) -> Iterator[Eye]:
    """The data folder's one person, as single left eyes with measured gaze."""
    crops = mpiigaze_crops(Archive.named(data, "gaze/mpiigaze_p00"))
    return (crop.eye(False) for crop in crops if split_of("mpiigaze", crop.person) == split)


def mrl(data: Path, split: Split) -> Iterator[Eye]:
    """Single infrared eyes, open or closed."""
    return _open_and_closed(Archive.named(data, "blink/mrl_subset"), "mrl", split)


def colour_eyes(data: Path, split: Split) -> Iterator[Eye]:
    """Single eyes in colour, open or closed."""
    return _open_and_closed(Archive.named(data, "blink/colour_eyes"), "colour_eyes", split)


def _open_and_closed(archive: Archive, dataset: str, split: Split) -> Iterator[Eye]:
    """Loosely framed crops of either side: the eye is a little low, and two thirds as wide."""
    for row in archive.table("manifest.csv", MANIFEST):
        if split_of(dataset, row["group"], row["split"]) == split:
            image = archive.image(row["file"])
            height, width = image.shape[:2]
            patch = patch_of_crop(image, (width / 2, height * 0.57), width * 0.66, LEFT, INTO_LENS)
            closed = float(row["label"] == "closed")
            yield Eye(patch.image, row["group"], patch.head_angles, closed=closed)
