"""The product's own face stages, for cutting training eyes out of whole pictures."""

import cv2
import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.faces.extractor import LandmarkExtractor
from rtbene_ros.geometry.boxes import centre
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.results import Face, Subject
from rtbene_ros.settings import DetectorSettings, LandmarkSettings, RuntimeSettings

PORTRAIT_FIELD_OF_VIEW = 12.0  # degrees: a face cut from a photograph was seen from afar


def portrait_camera(image: Image) -> Camera:
    """The camera that is assumed for a photograph of one face."""
    return Camera.from_field_of_view(image.shape[1], image.shape[0], PORTRAIT_FIELD_OF_VIEW)


def webcam(image: Image) -> Camera:
    """The camera that the product assumes for an uncalibrated image."""
    return Camera.from_field_of_view(*image.shape[1::-1], LandmarkSettings.field_of_view)


def with_margin(image: Image) -> Image:
    """A tightly cropped face with room round it, as the face models expect."""
    margin = max(image.shape) // 4
    return cv2.copyMakeBorder(image, *(margin,) * 4, cv2.BORDER_CONSTANT, value=(110, 110, 110))


def nearest_to_middle[Person: (Face, Subject)](people: list[Person], image: Image) -> Person | None:
    """Whoever a portrait is of, or None if it shows nobody."""
    middle = np.array(image.shape[1::-1]) / 2
    return min(people, key=lambda person: np.hypot(*centre(person.box) - middle), default=None)


class FaceFinder:
    """Of our networks it runs only the head's, so the others can be trained on what it finds."""

    def __init__(self) -> None:
        runtime = RuntimeSettings(device="cpu")
        self._detector = FaceDetector(DetectorSettings(), runtime, cut_off_faces=False)
        self._landmarks = LandmarkExtractor(LandmarkSettings(), runtime)

    def reset(self) -> None:
        """Forget everybody, before another video."""
        self._detector.reset()
        self._landmarks.reset()

    def in_frame(self, image: Image, time: float, camera: Camera) -> Face | None:
        """The face nearest to the middle of a video's next frame."""
        proposals = self._detector.process(image, time)
        return nearest_to_middle(self._landmarks.process(image, time, proposals, camera), image)

    def in_portrait(self, image: Image) -> Face | None:
        """The face nearest to the middle of a single BGR photograph."""
        self.reset()
        return self.in_frame(image, 0.0, portrait_camera(image))
