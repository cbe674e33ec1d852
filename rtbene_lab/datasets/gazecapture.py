"""GazeCapture (Krafka et al., 2016), as published: a folder of frames and JSON files a person."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.io.encodings import decode_image

BOX_FILES = "appleLeftEye", "appleRightEye", "appleFace"
GRID = 25


@dataclass(frozen=True, slots=True)
class Shot:
    """One frame. Points are centimetres from the camera: to the user's right, and up."""

    file: Path
    listed: str  # the authors' split: train, val or test
    device: str  # phone, tablet or laptop
    orientation: int  # the camera is 1 above the screen, 2 below, 3 to its left, 4 to its right
    point: Array
    screen: Array  # the least and the greatest point on it, as rows
    boxes: Array | None  # Apple's left eye, right eye and face; None unless all were found
    face_cells: Array  # the face's box on a 25 x 25 grid, from 0

    @property
    def person(self) -> str:
        """The name of its recording's folder."""
        return self.file.parents[1].name

    def image(self) -> Image:
        """Read from its file, as H x W x 3 BGR."""
        with naming(self.file):
            return decode_image(self.file.read_bytes())


def shots(root: Path) -> list[Shot]:
    """Every frame of every recording in a folder."""
    found: list[Shot] = []
    for info in sorted(root.glob("*/info.json")):
        try:
            found += _recording(info.parent)
        except (ValueError, KeyError, TypeError, IndexError) as error:
            raise RtbeneError(f"{info.parent} is not a whole GazeCapture recording") from error
    if not found:
        raise RtbeneError(f"{root} holds no GazeCapture recordings, such as 00002/info.json")
    return found


def _recording(folder: Path) -> Iterator[Shot]:
    def read(name: str) -> Any:
        return json.loads((folder / f"{name}.json").read_bytes())

    def columns(name: str, *keys: str) -> Array:
        table = read(name)
        return np.asarray_chkfinite([table[key] for key in keys], float).T

    info, names = read("info"), read("frames")
    kind = info["DeviceName"].lower()
    device = "laptop" if "laptop" in kind else "phone" if "phone" in kind else "tablet"
    dots = columns("dotInfo", "XCam", "YCam", "XPts", "YPts")
    screens = columns("screen", "W", "H", "Orientation")
    found = np.array([columns(name, *"XYWH", "IsValid") for name in (*BOX_FILES, "faceGrid")])
    found[:2, :, :2] += found[2, :, :2]  # eyes are measured from the face's corner
    found[3, :, :2] -= 1
    found[:, :, 2:4] += found[:, :, :2]
    turns = screens[:, 2].astype(int)
    extents = {
        turn: _extent(dots[turns == turn], screens[turns == turn][0, :2]) for turn in set(turns)
    }
    for name, dot, turn, boxes in zip(names, dots, turns, found.swapaxes(0, 1), strict=True):
        valid = boxes[:3, :4] if boxes[:, 4].all() else None
        about = info["Dataset"], device, int(turn)
        yield Shot(folder / "frames" / name, *about, dot[:2], extents[turn], valid, boxes[3, :4])


def _extent(dots: Array, size: Array) -> Array:
    """Each dot is given both on the screen and from the camera, which tells the camera's offset."""
    if np.ptp(dots[:, 2:], axis=0).min() < 1:
        return np.array([[-np.inf] * 2, [np.inf] * 2])
    ends = [np.polyval(np.polyfit(dots[:, 2 + it], dots[:, it], 1), (0, size[it])) for it in (0, 1)]
    return np.sort(ends).T
