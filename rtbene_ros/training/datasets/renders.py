"""Rendered eyes, in the file that `rtbene render` writes."""

import zipfile
from pathlib import Path

import cv2
import numpy as np
from tqdm import trange

from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.training.rendering import EyeRenderer, random_scene
from rtbene_ros.training.tiles import EyeSet

_LABELS = ("gaze", "face", "closure", "opening_mm", "iris_visible")
_FULLY_OPEN_MM = 10.0


def write_renders(eye_model: Path, output: Path, count: int, seed: int) -> None:
    if not (eye_model / "model.npz").is_file():
        raise RtbeneError(f"{eye_model} is not the eye model's folder: it has no model.npz")
    renderer, rng = EyeRenderer(eye_model), np.random.default_rng(seed)
    columns: dict[str, list[object]] = {name: [] for name in ("image", *_LABELS)}
    with written_whole(output) as part, part.open("wb") as file:
        for _ in trange(count, unit=" eyes", disable=None):
            eye = renderer.render(random_scene(rng))
            columns["image"].append(cv2.cvtColor(eye.image, cv2.COLOR_BGR2GRAY))
            for name in _LABELS:
                columns[name].append(np.float32(getattr(eye, name)))
        np.savez(file, **columns)  # type: ignore[arg-type]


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
        person=np.full(len(image), "render"),
        head=to_angles(face),
        gaze=np.where(is_open[:, None], to_angles(gaze), np.nan),
        closed=np.select([is_shut, is_open], [1.0, 0.0], np.nan),
        openness=np.minimum(opening / _FULLY_OPEN_MM, 1),
    )
