"""MediaPipe Face Landmarker and Intel's gaze network, called as their makers document."""

from pathlib import Path

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import unit


class MediaPipe:
    """Blendshapes and head pose are on, and it is told the number of faces."""

    def __init__(self, peers: Path, faces: int = 1, video: bool = True) -> None:
        options = vision.FaceLandmarkerOptions(
            base_options=BaseOptions(model_asset_path=str(peers / "face_landmarker.task")),
            running_mode=vision.RunningMode.VIDEO if video else vision.RunningMode.IMAGE,
            num_faces=faces,
            output_face_blendshapes=True,
            output_facial_transformation_matrixes=True,
        )
        self._landmarker = vision.FaceLandmarker.create_from_options(options)
        self._video = video

    def process(self, bgr: Image, time: float = 0.0) -> vision.FaceLandmarkerResult:
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
        if self._video:
            return self._landmarker.detect_for_video(image, round(time * 1000))
        return self._landmarker.detect(image)

    def blink_score(self, bgr: Image, time: float = 0.0) -> float:
        """The mean of the two eyes' scores; NaN with no face."""
        for shapes in self.process(bgr, time).face_blendshapes:
            return np.mean([item.score for item in shapes if "eyeBlink" in item.category_name])
        return np.nan

    def close(self) -> None:
        self._landmarker.close()


class IntelGaze:
    """Averaged with its mirror image, which removes its lean to one side."""

    EYE_SQUARE = 1.8  # times the distance between the eye's corners

    def __init__(self, peers: Path) -> None:
        import openvino

        core, exact = openvino.Core(), {"INFERENCE_PRECISION_HINT": "f32"}
        self._gaze = core.compile_model(peers / "gaze-estimation-adas-0002.xml", "CPU", exact)
        self._head = core.compile_model(peers / "head-pose-estimation-adas-0001.xml", "CPU", exact)

    def of_eyes(self, image_left: Image, image_right: Image, head_degrees: Array) -> Array:
        plain = self._run(image_left, image_right, head_degrees)
        mirrored = self._run(image_right[:, ::-1], image_left[:, ::-1], head_degrees * (-1, 1, -1))
        return unit(plain + mirrored * (-1, 1, 1))

    def of_face(self, image: Image, mesh: Array) -> Array:
        """`mesh` is MediaPipe's points, in pixels."""
        low, high = mesh.min(axis=0), mesh.max(axis=0)
        angles = self._head(_blob(_square(image, (low + high) / 2, 1.2 * (high - low).max())))
        head = np.array([angles[f"angle_{axis}_fc"].item() for axis in "ypr"])
        eyes = (
            _square(image, (mesh[a] + mesh[b]) / 2, self.EYE_SQUARE * np.hypot(*mesh[a] - mesh[b]))
            for a, b in ((33, 133), (362, 263))
        )
        return self.of_eyes(*eyes, head)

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
