"""Real faces at varied places before varied screens, written in GazeCapture's layout."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.catalogue import SPLITS
from rtbene_lab.datasets.finder import FaceFinder, portrait_camera
from rtbene_lab.datasets.gazecapture import BOX_FILES, GRID
from rtbene_lab.datasets.terms import mark_as_open
from rtbene_lab.rendering import EyeRenderer
from rtbene_lab.rendering.implants import implant_eyes
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import aimed_at, degrees_between, unit
from rtbene_ros.results import EYE_OUTLINES, Face
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.runtime.terms import OPEN
from rtbene_ros.screen.estimator import TO_OPTICAL, TRAINING_CAMERA
from rtbene_ros.screen.inputs import square_around
from rtbene_ros.settings import GazeSettings, RuntimeSettings

# Upright: the least and greatest point of the screen in centimetres, and the distances in metres.
_DEVICES = {
    "phone": ([[-2.9, -11.4], [2.9, -1.0]], (0.2, 0.42)),
    "tablet": ([[-7.4, -20.8], [7.4, -1.1]], (0.26, 0.5)),
    "laptop": ([[-17.2, -20.4], [17.2, -1.0]], (0.35, 0.75)),
}
_TURNS = {
    1: np.eye(2),
    2: -np.eye(2),
    3: np.array([[0, 1], [-1, 0]]),
    4: np.array([[0, -1], [1, 0]]),
}
_POINTS_PER_CM = 60
_EYE_REACH, _TRIES = 35.0, 30  # degrees from the head's direction; places tried for a frame
_MOSTLY = 0.85  # share of a face that must be in the frame for a face detector to find it


@dataclass(frozen=True)
class Placement:
    """A portrait's face, moved to `position` before `camera`."""

    camera: Camera
    position: Array
    rotation: Array  # from directions in the portrait to the camera's
    warp: Array  # from the portrait's pixels

    @classmethod
    def of(
        cls, image: Image, face: Face, camera: Camera, position: Array, roll: float
    ) -> "Placement":
        """`position` is in metres, and `roll` in radians."""
        before = aimed_at(face.head.position, np.array([1.0, 0, 0]))
        after = aimed_at(position, np.array([np.cos(roll), np.sin(roll), 0]))
        further = np.diag([1, 1, np.linalg.norm(position) / np.linalg.norm(face.head.position)])
        warp = (
            camera.matrix
            @ after.T
            @ further
            @ before
            @ np.linalg.inv(portrait_camera(image).matrix)
        )
        return cls(camera, position, after.T @ before, warp)

    def show(self, image: Image) -> Image:
        """The portrait as that camera sees it."""
        size = self.camera.width, self.camera.height
        return cv2.warpPerspective(image, self.warp, size, borderMode=cv2.BORDER_REPLICATE)


def write_screen_scenes(data: Path, folder: Path, count: int | None, real_eyes: bool) -> None:
    """For each face, two frames with rendered eyes, or one with its own, model-labelled."""
    if folder.exists() and any(folder.iterdir()):
        raise RtbeneError(f"will not write into {folder}: it is not empty")
    finder, rng = FaceFinder(), np.random.default_rng(int(real_eyes))
    source = (
        GazeEstimator(GazeSettings(smoothing=0), RuntimeSettings(device="cpu", weights=OPEN))
        if real_eyes
        else EyeRenderer(data / "eye_model")
    )
    for split in SPLITS:
        for photograph in tqdm(islice(photographs.fairface(data, split), count), disable=None):
            if face := finder.in_portrait(photograph.image):
                device = "laptop" if real_eyes else str(rng.choice(list(_DEVICES)))
                look = source if isinstance(source, EyeRenderer) else _look_of(face, source)
                frames = _frames(photograph.image, face, device, look, rng)
                info = {"Dataset": "train" if split == "train" else "test", "DeviceName": device}
                _write(
                    folder / photograph.person, info, list(islice(frames, 1 if real_eyes else 2))
                )
    if EyeModel("head", "").is_open:
        mark_as_open(folder)


def _look_of(face: Face, teacher: GazeEstimator) -> Array:
    (gaze,) = teacher.process([face], [None], 0.0)
    return gaze.measured if gaze else face.head.forward


def _frames(
    image: Image, face: Face, device: str, look: EyeRenderer | Array, rng: np.random.Generator
) -> Iterator[tuple[Image, dict[str, dict[str, Any]]]]:
    corners, distances = _DEVICES[device]
    for _ in range(_TRIES):
        turn = 1 if device == "laptop" else int(rng.integers(1, 5))
        low, high = np.sort(np.array(corners) @ _TURNS[turn], axis=0)
        upright = device != "laptop" and turn < 3
        camera = Camera.from_field_of_view(480, 640, 70.0) if upright else TRAINING_CAMERA
        pixel = (0.5 + rng.uniform(-0.27, 0.33, 2) - (0.03, 0)) * (camera.width, camera.height)
        position = camera.rays(pixel[None])[0] * rng.uniform(*distances)
        place = Placement.of(image, face, camera, position, rng.normal(0, 0.08))
        if isinstance(look, EyeRenderer):
            dot = low + rng.random(2) * (high - low)
            gaze = unit(dot @ TO_OPTICAL - position) @ place.rotation
            if degrees_between(gaze, face.head.forward) < _EYE_REACH:
                changed, _ = implant_eyes(image, portrait_camera(image), face, gaze, look, rng)
                yield place.show(changed), _labels(face, place, dot, low, high, turn)
        elif (gaze := place.rotation @ look)[2] < 0:
            dot = -100 * (position - gaze * position[2] / gaze[2])[:2]
            if (low - 8 < dot).all() and (dot < high + 8).all():
                yield place.show(image), _labels(face, place, dot, low, high, turn)


def _labels(
    face: Face, place: Placement, dot: Array, low: Array, high: Array, turn: int
) -> dict[str, dict[str, Any]]:
    points = cv2.perspectiveTransform(face.landmarks[None], place.warp)[0]
    size = np.tile((place.camera.width, place.camera.height), 2)
    boxes = np.array([square_around(points[rows]) for rows in (*EYE_OUTLINES, slice(17, 68))])
    inside = np.clip(boxes[2], 0, size)
    valid = int((inside[2:] - inside[:2]).prod() > _MOSTLY * (boxes[2, 2:] - boxes[2, :2]).prod())
    boxes = np.vstack([boxes, np.round(boxes[2] / size * GRID) + 1])
    boxes[:, 2:] -= boxes[:, :2]
    boxes[:2, :2] -= boxes[2, :2]
    labels = {
        name: {**dict(zip("XYWH", (box * valid).tolist(), strict=True)), "IsValid": valid}
        for name, box in zip((*BOX_FILES, "faceGrid"), boxes, strict=True)
    }
    (width, height), (x, y) = (
        np.array([high - low, (dot[0] - low[0], high[1] - dot[1])]) * _POINTS_PER_CM
    )
    labels["screen"] = {"W": width, "H": height, "Orientation": turn}
    labels["dotInfo"] = {"XPts": x, "YPts": y, "XCam": dot[0], "YCam": dot[1]}
    return labels


def _write(
    folder: Path, info: dict[str, str], frames: list[tuple[Image, dict[str, dict[str, Any]]]]
) -> None:
    if not frames:
        return
    (folder / "frames").mkdir(parents=True)
    names = [f"{index:05}.jpg" for index in range(len(frames))]
    files: dict[str, Any] = defaultdict(lambda: defaultdict(list), frames=names, info=info)
    for name, (image, labels) in zip(names, frames, strict=True):
        (folder / "frames" / name).write_bytes(cv2.imencode(".jpg", image)[1].data)
        for file, values in labels.items():
            for key, value in values.items():
                files[file][key].append(value)
    for file, content in files.items():
        (folder / f"{file}.json").write_text(json.dumps(content))
