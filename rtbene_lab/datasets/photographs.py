"""Sets of whole faces: CEW with LFW, FairFace, the London portraits and Pointing'04."""

import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.finder import FaceFinder, portrait_camera, with_margin
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tables import HEAD_POSES, MANIFEST, PEOPLE, one_of, vector
from rtbene_lab.datasets.tiles import Eye, eyes_of_face
from rtbene_lab.rendering.implants import implant_eyes, look_at_random
from rtbene_lab.rendering.renderer import renderer_of
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import INTO_LENS
from rtbene_ros.results import Face

# Whether each kind of hard eyes is closed.
HARD_LABELS = {"down": 0.0, "open": 0.0, "closed": 1.0, "hidden": np.nan, "unsure": np.nan}


@dataclass(frozen=True)
class Photograph:
    """A BGR picture of one face. `gaze` is a unit vector in the optical frame."""

    image: Image
    person: str
    closed: float  # NaN if unknown
    gaze: Array | None = None
    label: str = ""  # the set's own word for the eyes


Photographs = Callable[[Path, Split], Iterable[Photograph]]


def cew(data: Path, split: Split) -> Iterator[Photograph]:
    """CEW's closed eyes, and LFW's open ones."""
    archive = Archive.named(data, "blink/cew_faces")
    for row in archive.table("manifest.csv", MANIFEST):
        if split_of("cew", row["group"], row["split"]) == split:
            image = with_margin(archive.image(row["file"]))
            yield Photograph(image, row["group"], float(row["label"] == "closed"))


def fairface(data: Path, split: Split) -> Iterator[Photograph]:
    """The gaze is model-labelled, by Intel's network."""
    archive = Archive.named(data, "gaze/fairface_subset")
    for row in archive.table("labels.csv", {**PEOPLE, **vector("gaze")}):
        if split_of("fairface", row["person"], row["split"]) == split:
            gaze = np.array([row[column] for column in vector("gaze")])
            yield Photograph(with_margin(archive.image(row["file"])), row["person"], 0.0, gaze)


def hard_eyes(data: Path, split: Split) -> Iterator[Photograph]:
    """FairFace's faces whose eyes are easily taken for closed. They are model-labelled."""
    archive = Archive.named(data, "blink/fairface_hard_eyes")
    columns = {"file": str, "split": PEOPLE["split"], "label": one_of(*HARD_LABELS)}
    for row in archive.table("labels.csv", columns):
        if split_of("fairface", row["file"], row["split"]) == split:
            image, label = with_margin(archive.image(row["file"])), row["label"]
            yield Photograph(image, row["file"], HARD_LABELS[label], label=label)


def labelled(photographs: Photographs, label: str) -> Photographs:
    """Turn a loader of photographs into one of those with this label."""
    return lambda data, split: (it for it in photographs(data, split) if it.label == label)


def london(data: Path, split: Split) -> Iterator[Photograph]:
    """Sitters who pose facing the lens; their gaze was not measured."""
    archive = Archive.named(data, "gaze/london_faces")
    for name in archive.names:
        person = name.partition("_")[0]
        if name.endswith(".jpg") and split_of("london", person) == split:
            yield Photograph(archive.image(name), person, 0.0, INTO_LENS)


def fairface_turned(data: Path, split: Split) -> Iterator[Photograph]:
    """Faces in profile, or bowed. Nobody looked at their eyes, which are taken to be open."""
    archive = Archive.named(data, "gaze/fairface_turned")
    for row in archive.table("labels.csv", {"file": str, "split": PEOPLE["split"]}):
        if split_of("fairface", row["file"], row["split"]) == split:
            yield Photograph(with_margin(archive.image(row["file"])), row["file"], 0.0)


def pointing04(data: Path, split: Split, steep: bool = False) -> Iterator[Photograph]:
    """Turned heads of people who are awake: poses that show the eyes well, or the `steep` rest."""
    archive = Archive.named(data, "gaze/pointing04")
    for row in archive.table("labels.csv", HEAD_POSES):
        seen = abs(row["pan_deg"]) <= 60 and abs(row["tilt_deg"]) <= 30
        if seen != steep and split_of("pointing04", row["person"]) == split:
            yield Photograph(archive.image(row["file"]), row["person"], 0.0)


def implanted(
    photographs: Photographs,
    looks: int,
    choose_look: Callable[[Face, np.random.Generator], Array] = look_at_random,
) -> Photographs:
    """Turn a loader of photographs into one of the same faces with rendered eyes."""

    def implant(data: Path, split: Split, some: list[Photograph], lot: int) -> Iterator[Photograph]:
        finder, renderer = FaceFinder(), renderer_of(data / "eye_model")
        rng = np.random.default_rng([split == "val", lot])
        for photograph in some:
            image, camera = photograph.image, portrait_camera(photograph.image)
            if face := finder.in_portrait(image):
                for gaze in [choose_look(face, rng) for _ in range(looks)]:
                    changed, _ = implant_eyes(image, camera, face, gaze, renderer, rng)
                    yield Photograph(changed, photograph.person, 0.0, gaze)

    return lambda data, split: shared_out(partial(implant, data, split), photographs(data, split))


def write_implanted(data: Path, folder: Path, count: int) -> None:
    """Pictures, and `labels.csv` with each one's gaze. Their camera is `portrait_camera`."""
    if folder.exists() and any(folder.iterdir()):
        raise RtbeneError(f"will not write into {folder}: it is not empty")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(("file", "gaze_x", "gaze_y", "gaze_z"))
        for index, photograph in enumerate(islice(implanted(fairface, 1)(data, "train"), count)):
            (folder / f"{index:05}.png").write_bytes(cv2.imencode(".png", photograph.image)[1].data)
            table.writerow((f"{index:05}.png", *np.ravel(photograph.gaze).round(6)))  # type: ignore[arg-type]


def eyes_in(photographs: Photographs) -> Callable[[Path, Split], Iterator[Eye]]:
    """Turn a loader of photographs into a loader of their eyes."""
    return lambda data, split: shared_out(_eyes, photographs(data, split))


def _eyes(photographs: list[Photograph], _: int) -> Iterator[Eye]:
    finder = FaceFinder()
    for photograph in photographs:
        if face := finder.in_portrait(photograph.image):
            yield from eyes_of_face(face, photograph.person, photograph.closed, photograph.gaze)
