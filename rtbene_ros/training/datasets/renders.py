"""Rendered eyes, in the file that `rtbene render` writes.

Rows come in fours: one person's left eye and mirrored right eye, in one look and in another.
"""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.training.rendering import EyeRenderer, Scene, another_look, other_eye, random_scene
from rtbene_ros.training.tiles import EyeSet

_LABELS = ("gaze", "face", "closure", "opening_mm", "iris_visible")
_FULLY_OPEN_MM = 10.0


def write_renders(eye_model: Path, output: Path, count: int, seed: int) -> None:
    """`count` eyes, rounded up to whole people."""
    renderer, rows = EyeRenderer(eye_model), []
    with written_whole(output) as part, part.open("wb") as file:
        for person in trange(-(-count // 4), unit=" people", disable=None):
            for eye in map(renderer.render, _scenes(seed, person)):
                grey = cv2.cvtColor(eye.image, cv2.COLOR_BGR2GRAY)
                labels = {name: np.float32(getattr(eye, name)) for name in (*_LABELS, "pupil")}
                rows.append({"image": grey, "mask": eye.mask, **labels})
        columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        np.savez(file, **columns)  # type: ignore[arg-type]


def _scenes(seed: int, person: int) -> Iterator[Scene]:
    rng = np.random.default_rng([seed, person])
    first = random_scene(rng)
    for look in (first, another_look(first, rng)):
        yield look
        yield other_eye(look, np.random.default_rng([seed, person, 1]))


def read_renders(path: Path) -> EyeSet:
    """Labels that the picture does not settle, such as the gaze of a hidden iris, are unknown."""
    try:
        with np.load(path) as file:
            image, gaze, face, closure, opening, iris = (file[name] for name in ("image", *_LABELS))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise RtbeneError(f"{path} is not a file written by `rtbene render`") from error
    is_shut, is_open = (closure > 0.85) & (opening < 1.5), (opening > 3.5) & (iris > 0.15)
    return EyeSet(
        tile=image,
        person=np.arange(len(image)) // 4,
        head=to_angles(face),
        gaze=np.where(is_open[:, None], to_angles(gaze), np.nan),
        closed=np.select([is_shut, is_open], [1.0, 0.0], np.nan),
        openness=np.minimum(opening / _FULLY_OPEN_MM, 1),
        paired=np.full(len(image), True),
    )
