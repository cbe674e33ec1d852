"""Rendered eyes, in the file that `rtbene render` writes.

Rows come in fours: one person's left eye and mirrored right eye, in one look and in another.
"""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets.masks import EYELID, IRIS, SCLERA, SKIN, MaskSet
from rtbene_lab.datasets.tiles import TILE, EyeSet, apparent_width
from rtbene_lab.rendering import (
    EyeRenderer,
    Scene,
    another_look,
    look_down,
    other_eye,
    random_scene,
)
from rtbene_lab.rendering.renderer import renderer_of
from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.geometry.patches import EYE_WIDTH
from rtbene_ros.results import FULLY_OPEN
from rtbene_ros.runtime.files import written_whole

_LABELS = ("gaze", "face", "closure", "opening_mm", "iris_visible")
_LOOKS_DOWN = 0.5  # share of the second looks
_SHUT = 0.85  # closure
_LEAST_IRIS = 0.15  # share that shows


def write_renders(eye_model: Path, output: Path, count: int, seed: int) -> None:
    """`count` eyes, rounded up to whole people."""
    eyes = shared_out(partial(_rows, eye_model, seed), range(-(-count // 4)), lot=500)
    with written_whole(output) as part, part.open("wb") as file:
        rows = list(tqdm(eyes, total=count, unit=" eyes", disable=None))
        columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        np.savez(file, **columns)  # type: ignore[arg-type]


def _rows(eye_model: Path, seed: int, people: list[int], _: int) -> Iterator[dict[str, object]]:
    renderer = renderer_of(eye_model)
    for scene in (it for person in people for it in _scenes(seed, person)):
        eye = renderer.render(scene)
        grey = cv2.cvtColor(eye.image, cv2.COLOR_BGR2GRAY)
        labels = {name: np.float32(getattr(eye, name)) for name in (*_LABELS, "pupil")}
        yield {"image": grey, "mask": eye.mask, "eyelid": _eyelid(renderer, scene), **labels}


def _eyelid(renderer: EyeRenderer, scene: Scene) -> Array:
    """On a shut eye, the skin that covers what shows at rest."""
    if scene.closure <= _SHUT:
        return np.full((TILE.height, TILE.width), False)
    return renderer.render(replace(scene, closure=0.0, gaze=scene.head)).mask > 0


def _scenes(seed: int, person: int) -> Iterator[Scene]:
    rng = np.random.default_rng([seed, person])
    first = random_scene(rng)
    second = look_down if rng.random() < _LOOKS_DOWN else another_look
    for look in (first, second(first, rng)):
        yield look
        yield other_eye(look, np.random.default_rng([seed, person, 1]))


def _columns(path: Path, *names: str) -> list[Array]:
    try:
        with np.load(path) as file:
            return [file[name] for name in names]
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise RtbeneError(f"{path} is not a file written by `rtbene render`") from error


def read_rendered_masks(path: Path) -> MaskSet:
    """Shut eyes of which no eyelid shows are left out."""
    eyes = read_renders(path)
    mask, eyelid, pupil, iris = _columns(path, "mask", "eyelid", "pupil", "iris_visible")
    eyelid &= (eyes.closed == 1)[:, None, None]
    allowed = np.where(eyelid, EYELID, np.array([SKIN, SCLERA, IRIS, IRIS], np.uint8)[mask])
    pupil = np.where(iris[:, None] > _LEAST_IRIS, pupil, np.nan)
    masks = MaskSet(eyes.tile, allowed.astype(np.uint8), pupil, eyes.person)
    return masks[(eyes.closed != 1) | eyelid.any(axis=(1, 2))]


def read_renders(path: Path) -> EyeSet:
    """Labels that the picture does not settle, such as the gaze of a hidden iris, are unknown."""
    image, gaze, face, closure, opening, iris = _columns(path, "image", *_LABELS)
    is_shut, is_open = (closure > _SHUT) & (opening < 1.5), (opening > 3.5) & (iris > _LEAST_IRIS)
    looks_down = (closure == 0) & (opening > 2)  # or has narrow eyes
    return EyeSet(
        tile=image,
        person=np.arange(len(image)) // 4,
        head=to_angles(face),
        gaze=np.where(is_open[:, None], to_angles(gaze), np.nan),
        closed=np.select([is_shut, is_open | looks_down], [1.0, 0.0], np.nan),
        openness=np.minimum(opening / (1000 * FULLY_OPEN), 1),
        paired=np.full(len(image), True),
        width=apparent_width(to_angles(face)[:, 1]),
        aspect=opening / 1000 / EYE_WIDTH,
    )
