import csv
import os
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest

pytest.importorskip("lightning", reason="`make test-lab` installs what the laboratory needs")

_SETS = {
    "blink": "cew_faces colour_eyes eye_seg fairface_hard_eyes mrl_subset",
    "gaze": "columbia_eyes fairface_subset fairface_turned london_faces mpiigaze_p00 pointing04"
    " webcam_dots",
}
_ROWS = 6  # of each split and label in a table
_PEOPLE = {"columbia_eyes": ("0001", "0031", "0032"), "london_faces": ("001", "002", "003", "006")}


def few_rows(name, rows):
    if name == "pointing04":
        rows = [row for row in rows if int(row["person"]) <= 3 and int(row["pan_deg"]) in (-30, 0)]
        return rows[::4]
    if name == "webcam_dots":
        return rows[-32:]
    groups = defaultdict(list)
    for row in rows:
        groups[row.get("split"), row.get("label")].append(row)
    count = 80 if name == "mpiigaze_p00" else _ROWS
    return [row for group in groups.values() for row in group[:: len(group) // count or 1]]


def copy_a_part(source, target):
    """Unpacks some of a zip file's pictures, with their rows of its tables."""
    with zipfile.ZipFile(source) as archive:
        people = _PEOPLE.get(source.stem, ())
        wanted = {name for name in archive.namelist() if name.startswith(people)}
        target.mkdir(parents=True)
        for table in (name for name in archive.namelist() if name.endswith(".csv")):
            reader = csv.DictReader(archive.read(table).decode().splitlines())
            rows = [it for it in reader if it["file"] in wanted] if people else list(reader)
            rows = rows if people else few_rows(source.stem, rows)
            with (target / table).open("w", newline="") as file:
                writer = csv.DictWriter(file, reader.fieldnames)
                writer.writeheader()
                writer.writerows(rows)
            wanted |= {row[column] for row in rows for column in ("file", "mask") if column in row}
        archive.extractall(target, wanted & set(archive.namelist()))


@pytest.fixture(scope="session")
def little_data(data, tmp_path_factory):
    """A data folder with a few samples of each set."""
    root = tmp_path_factory.mktemp("data")
    (root / "eye_model").symlink_to(data / "eye_model")
    for folder, names in _SETS.items():
        for name in names.split():
            copy_a_part(data / folder / f"{name}.zip", root / folder / name)
    for clip in ("train/01_FNN", "train/02_FNN", "val/04_FNN"):
        for suffix in (".mp4", ".csv"):
            file = Path("blink/zju", clip + suffix)
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).symlink_to(data / file)
    return root


@pytest.fixture(scope="session")
def peers():
    """The teachers' folder. Their library reports usage, so run such a test without a network."""
    pytest.importorskip("openvino")
    if "RTBENE_PEERS" not in os.environ:
        pytest.skip("RTBENE_PEERS does not name the peers' models")
    return Path(os.environ["RTBENE_PEERS"])
