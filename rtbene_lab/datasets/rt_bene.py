"""RT-BENE (Cortacero, Fischer and Demiris, 2019), as published: label files beside eye folders."""

from collections.abc import Iterator
from pathlib import Path

from rtbene_lab.datasets.eye_pairs import SIDE_NAMES, read_pairs
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tables import Columns, number, one_of, read_table
from rtbene_lab.datasets.tiles import Eye, patch_of_crop
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import INTO_LENS

_SUBJECTS: Columns = {
    "id": int,
    "labels": str,
    "left": str,
    "right": str,
    "use": one_of("training", "validation", "discarded"),
    "fold": int,
}


def load(folder: Path, split: Split) -> Iterator[Eye]:
    """Uncertain frames are left out. Those that lack an eye's image are skipped and counted."""
    for side, image, (person, closed) in read_pairs("RT-BENE", _frames(folder, split)):
        height, width = image.shape[:2]
        middle = (width - 1) / 2, (height - 1) / 2
        patch = patch_of_crop(image, middle, width / 2, side, INTO_LENS)
        yield Eye(patch.image, person, patch.head_angles, closed=closed, paired=True)


def _frames(folder: Path, split: Split) -> Iterator[tuple[list[Path], tuple[str, float]]]:
    table = folder / "rt_bene_subjects.csv"
    for subject in read_table(table.read_bytes(), str(table), _SUBJECTS, header=False):
        person = str(subject["id"])
        if subject["use"] == "discarded" or split_of("rt_bene", person) != split:
            continue
        for name, closed in read_labels(folder / subject["labels"]).items():
            files = [folder / subject[side] / name.replace("left", side) for side in SIDE_NAMES]
            yield files, (person, closed)


def read_labels(path: Path) -> dict[str, float]:
    """Early releases list an uncertain frame a second time, as open; it stays uncertain."""
    labels: dict[str, set[float]] = {}
    columns: Columns = {"file": str, "label": number}
    for row in read_table(path.read_bytes(), str(path), columns, header=False):
        if row["label"] not in (0, 0.5, 1):
            raise RtbeneError(f"{path} labels {row['file']} {row['label']:g}, not 0, 0.5 or 1")
        labels.setdefault(row["file"], set()).add(row["label"])
    if not labels:
        raise RtbeneError(f"{path} holds no labels")
    return {name: min(found) for name, found in labels.items() if found in ({0}, {1})}
