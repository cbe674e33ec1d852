"""Eyeblink8, Researcher's Night and Talking Face, in Fogelton and Benesova's `.tag` format.

None of them says who is who, so all the videos in one folder count as one person.
"""

from pathlib import Path

import numpy as np

from rtbene_lab.datasets.clips import Clip
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.reading import is_named_as_video

_FIELDS = 19
_MAX_FRAMES = 10_000_000


def clips(dataset: str, folder: Path, split: Split) -> list[Clip]:
    """The videos under a folder that have a `.tag` file beside them."""
    if not (tags := sorted(folder.rglob("[!.]*.tag"))):
        raise RtbeneError(f"{folder} holds no .tag files")
    folders = sorted({tag.parent for tag in tags})
    people = {tag: str(folders.index(tag.parent)) for tag in tags}
    return [_clip(tag, who) for tag, who in people.items() if split_of(dataset, who) == split]


def _clip(tag: Path, person: str) -> Clip:
    beside = (file for file in sorted(tag.parent.iterdir()) if file.stem == tag.stem)
    if not (video := next(filter(is_named_as_video, beside), None)):
        raise RtbeneError(f"{tag} has no video of the same name beside it")
    rows = read_tags(tag)
    columns = np.array([rows.get(frame, (-1, False, True)) for frame in range(max(rows) + 1)])
    return Clip(video, person, *columns.T)


def read_tags(path: Path) -> dict[int, tuple[int, bool, bool]]:
    """For each frame that is listed: its blink's id, whether both eyes are closed, or one hidden.

    The header is free text in any encoding, and the rows may start at any frame.
    """
    lines = [line.strip() for line in path.read_text("utf-8-sig", "replace").splitlines()]
    if "#start" not in lines:
        raise RtbeneError(f"{path} has no line #start; is it a blink annotation file?")
    rows, first = {}, lines.index("#start") + 1
    for number, line in enumerate(lines[first:], first + 1):
        if line == "#end":
            break
        if line:
            fields = [field.strip().upper() for field in line.split(":")]
            numbers = fields[0].isdecimal() and len(fields) == _FIELDS
            if not (
                numbers
                and int(fields[0]) < _MAX_FRAMES
                and fields[1].removeprefix("-").isdecimal()
                and set(fields[2:7]) <= set("XCN")
            ):
                raise RtbeneError(f"line {number} of {path} is not a frame's {_FIELDS} fields")
            rows[int(fields[0])] = int(fields[1]), fields[3:6:2] == ["C"] * 2, "N" in fields[4:7:2]
    if not rows:
        raise RtbeneError(f"{path} marks no frames")
    return rows
