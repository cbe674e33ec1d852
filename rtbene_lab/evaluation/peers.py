"""MediaPipe Face Landmarker and Intel's gaze network, called as their makers document."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import unit


def _library(name: str, model: Path) -> Any:
    """Neither is a dependency of ours."""
    if not model.is_file():
        raise RtbeneError(f"cannot read the peer's model {model}: no such file")
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise RtbeneError(f"comparing with the peers needs the package {name}") from error


def compiled(file: Path, bfloat16: bool = False) -> Any:
    """A peer's network, run by OpenVINO on one thread."""
    hints = {"INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32", "INFERENCE_NUM_THREADS": 1}
    return _library("openvino", file).Core().compile_model(file, "CPU", hints)


@dataclass(frozen=True)
class PeerFace:
    """What MediaPipe finds of one face."""

    mesh: Array  # pixels
    forward: Array
    looks: Array  # that direction's x and y, the eight eyeLook scores, and a one


class MediaPipe:
    """Blendshapes and head pose are on, and it is told the number of faces."""

    def __init__(self, peers: Path, faces: int = 1, video: bool = True) -> None:
        model = peers / "face_landmarker.task"
        self._library = _library("mediapipe", model)
        vision = self._library.tasks.vision
        options = vision.FaceLandmarkerOptions(
            base_options=self._library.tasks.BaseOptions(model_asset_path=str(model)),
            running_mode=vision.RunningMode.VIDEO if video else vision.RunningMode.IMAGE,
            num_faces=faces,
            output_face_blendshapes=True,
            output_facial_transformation_matrixes=True,
        )
        self._landmarker = vision.FaceLandmarker.create_from_options(options)
        self._video = video

    def process(self, bgr: Image, time: float = 0.0) -> Any:
        """Its own result for an image at a time in seconds."""
        image = self._library.Image(
            self._library.ImageFormat.SRGB, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        )
        if self._video:
            return self._landmarker.detect_for_video(image, round(time * 1000))
        return self._landmarker.detect(image)

    def blink_score(self, bgr: Image, time: float = 0.0) -> float:
        """The mean of the two eyes' scores; NaN with no face."""
        return next((score for _, score in self.blink_scores(bgr, time)), np.nan)

    def blink_scores(self, bgr: Image, time: float) -> Iterator[tuple[tuple[float, float], float]]:
        """That score for each face, after its nose's place as shares of the picture's sides."""
        found = self.process(bgr, time)
        for points, shapes in zip(found.face_landmarks, found.face_blendshapes, strict=True):
            scores = [it.score for it in shapes if "eyeBlink" in it.category_name]
            yield (points[1].x, points[1].y), float(np.mean(scores))

    def face(self, bgr: Image, time: float = 0.0) -> PeerFace | None:
        """The first face, with its direction in our optical frame."""
        found = self.process(bgr, time)
        if not found.face_landmarks:
            return None
        mesh = np.array([(point.x, point.y) for point in found.face_landmarks[0]])
        forward = found.facial_transformation_matrixes[0][:3, 2] * (1, -1, -1)
        looks = [
            item.score for item in found.face_blendshapes[0] if "eyeLook" in item.category_name
        ]
        return PeerFace(mesh * bgr.shape[1::-1], forward, np.array([*forward[:2], *looks, 1]))

    def close(self) -> None:
        """Stop its threads."""
        self._landmarker.close()


class IntelGaze:
    """Averaged with its mirror image, which removes its lean to one side."""

    EYE_SQUARE = 1.8  # times the distance between the eye's corners

    def __init__(self, peers: Path) -> None:
        self._gaze = compiled(peers / "gaze-estimation-adas-0002.xml")
        self._head = compiled(peers / "head-pose-estimation-adas-0001.xml")

    def of_eyes(self, image_left: Image, image_right: Image, head_degrees: Array) -> Array:
        """A unit direction in the optical frame. The head's angles are yaw, pitch and roll."""
        plain = self._run(image_left, image_right, head_degrees)
        mirrored = self._run(image_right[:, ::-1], image_left[:, ::-1], head_degrees * (-1, 1, -1))
        return unit(plain + mirrored * (-1, 1, 1))

    def of_face(self, image: Image, mesh: Array) -> Array:
        """`mesh` is MediaPipe's points, in pixels."""
        low, high = mesh.min(axis=0), mesh.max(axis=0)
        angles = self._head(_blob(_square(image, (low + high) / 2, 1.2 * (high - low).max())))
        head = np.array([angles[f"angle_{axis}_fc"].item() for axis in "ypr"])
        image_left, image_right = (
            _square(image, (mesh[a] + mesh[b]) / 2, self.EYE_SQUARE * np.hypot(*mesh[a] - mesh[b]))
            for a, b in ((33, 133), (362, 263))
        )
        return self.of_eyes(image_left, image_right, head)

    def _run(self, image_left: Image, image_right: Image, head_degrees: Array) -> Array:
        inputs = {
            "left_eye_image": _blob(image_left),
            "right_eye_image": _blob(image_right),
            "head_pose_angles": head_degrees[None].astype(np.float32),
        }
        return unit(self._gaze(inputs)[0][0]) * (1, -1, 1)


def _square(image: Image, centre: Array, side: float) -> Image:
    return cv2.getRectSubPix(image, (round(side), round(side)), centre.tolist())


def _blob(image: Image) -> Array:
    return cv2.dnn.blobFromImage(np.ascontiguousarray(image), size=(60, 60))
