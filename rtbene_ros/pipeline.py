"""The four stages in a row: image in, results out."""

import math
import time as clock
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.blink.estimator import BlinkEstimator
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.faces.extractor import LandmarkExtractor
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.media.reading import Frame, Source
from rtbene_ros.results import Result, Subject
from rtbene_ros.settings import (
    PIPELINE_SETTINGS,
    BlinkSettings,
    DetectorSettings,
    GazeSettings,
    LandmarkSettings,
    RuntimeSettings,
)


class Pipeline:
    """Follows the people in one stream of images.

    `camera` is the calibration; without one, `field_of_view` is assumed. The keywords are the
    fields of the groups in `rtbene_ros.settings`, such as `device`, `threads` and `gaze_model`.
    """

    def __init__(self, camera: Camera | None = None, **settings: Any) -> None:
        known = [item.name for group in PIPELINE_SETTINGS for item in fields(group)]
        if unknown := settings.keys() - known:
            raise RtbeneError(f"no setting {min(unknown)!r}; there are {', '.join(known)}")

        runtime = RuntimeSettings.among(settings)
        self.camera = camera
        self._blink = BlinkEstimator(BlinkSettings.among(settings), runtime)
        self._gaze = GazeEstimator(GazeSettings.among(settings), runtime)
        self._detector = FaceDetector(DetectorSettings.among(settings), runtime)
        self._landmarks = LandmarkExtractor(LandmarkSettings.among(settings), runtime)

    def reset(self) -> None:
        """Forget everybody, before an unrelated video or picture. Going back in time does too."""
        self._detector.reset()
        self._landmarks.reset()
        self._blink.reset()

    def process(self, image: Image, time: float | None = None) -> Result:
        """Take an 8-bit BGR, BGRA or grey image and its time in seconds (default: now)."""
        image = _as_bgr(image)
        time = clock.monotonic() if time is None else float(time)
        if not math.isfinite(time):
            raise RtbeneError(f"the image's time is {time}")
        proposals = self._detector.process(image, time)
        faces = self._landmarks.process(image, time, proposals, self.camera)
        readings, events = self._blink.process(faces, time)
        subjects = [
            Subject.of(face, reading, self._gaze.process(face, reading.eyes))
            for face, reading in zip(faces, readings, strict=True)
        ]
        return Result(time, subjects, events)

    def process_file(self, path: str | Path) -> Iterator[tuple[Frame, Result]]:
        """Each frame of a video or picture, from a fresh start. Its end also ends any closure."""
        self.reset()
        held = None
        try:
            for frame in Source(Path(path)):
                if held:
                    yield held
                held = frame, self.process(frame.image, frame.time)
        except RtbeneError:  # a damaged video keeps its good frames
            if held:
                yield held
            raise
        if held:
            held[1].events.extend(self._blink.finish() if held[0].index else [])
            yield held


def _as_bgr(image: Image) -> Image:
    if not isinstance(image, np.ndarray):
        raise RtbeneError(f"the image must be a NumPy array, not {type(image).__name__}")
    channels = image.shape[2:]
    shaped = image.ndim >= 2 and image.size and channels in ((), (1,), (3,), (4,))
    if image.dtype != np.uint8 or not shaped:
        raise RtbeneError(f"the image must be 8-bit BGR or grey, not {image.dtype} {image.shape}")
    if channels == (3,):
        return np.ascontiguousarray(image)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR if channels == (4,) else cv2.COLOR_GRAY2BGR)
