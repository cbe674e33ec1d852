"""Sets of whole faces: CEW with LFW, FairFace, the London portraits and Pointing'04."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import INTO_LENS
from rtbene_ros.training.datasets.archive import Archive
from rtbene_ros.training.datasets.finder import FaceFinder, with_margin
from rtbene_ros.training.splits import Split, split_of
from rtbene_ros.training.tiles import Eye, eyes_of_face


@dataclass(frozen=True)
class Photograph:
    image: Image
    person: str
    closed: float  # NaN if unknown
    gaze: Array | None = None


def cew(data: Path, split: Split) -> Iterator[Photograph]:
    archive = Archive.named(data, "blink/cew_faces")
    for row in archive.table("manifest.csv"):
        if split_of("cew", row["group"], row["split"]) == split:
            image = with_margin(archive.image(row["file"]))
            yield Photograph(image, row["group"], float(row["label"] == "closed"))


def fairface(data: Path, split: Split) -> Iterator[Photograph]:
    """The gaze is model-labelled, by Intel's network."""
    archive = Archive.named(data, "gaze/fairface_subset")
    for row in archive.table("labels.csv"):
        if split_of("fairface", row["person"], row["split"]) == split:
            gaze = np.array([float(row[f"gaze_{axis}"]) for axis in "xyz"])
            yield Photograph(with_margin(archive.image(row["file"])), row["person"], 0.0, gaze)


def london(data: Path, split: Split) -> Iterator[Photograph]:
    """Sitters who pose facing the lens; their gaze was not measured."""
    archive = Archive.named(data, "gaze/london_faces")
    for name in archive.names:
        person = name.partition("_")[0]
        if name.endswith(".jpg") and split_of("london", person) == split:
            yield Photograph(archive.image(name), person, 0.0, INTO_LENS)


def pointing04(data: Path, split: Split) -> Iterator[Photograph]:
    """Turned heads. The eyes are taken to be open, at poses that let them be seen."""
    archive = Archive.named(data, "gaze/pointing04")
    for row in archive.table("labels.csv"):
        seen = abs(int(row["pan_deg"])) <= 60 and abs(int(row["tilt_deg"])) <= 30
        if seen and split_of("pointing04", row["person"]) == split:
            yield Photograph(archive.image(row["file"]), row["person"], 0.0)


def eyes_in(
    photographs: Callable[[Path, Split], Iterable[Photograph]],
) -> Callable[[Path, Split], Iterator[Eye]]:
    """Turn a loader of photographs into a loader of their eyes."""

    def load(data: Path, split: Split) -> Iterator[Eye]:
        finder = FaceFinder()
        for photograph in photographs(data, split):
            if face := finder.in_portrait(photograph.image):
                yield from eyes_of_face(face, photograph.person, photograph.closed, photograph.gaze)

    return load
