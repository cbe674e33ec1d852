"""S3FD and FAN, from Bulat and Tzimiropoulos's `face-alignment`, which downloads their weights."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError, require_extra
from rtbene_ros.runtime.devices import checked_device, noise
from rtbene_ros.runtime.terms import RESEARCH, admit
from rtbene_ros.settings import RuntimeSettings

_ENLARGED = 3  # FAN answers in whole pixels
_FACE_BOX = np.array([0.22, 0.17, 0.78, 0.83])  # as S3FD would draw it in a view, in its sides


def _load(
    build: Callable[[str], Any], network_of: Callable[[Any], Any], runtime: RuntimeSettings
) -> Any:
    """`build` makes one of its objects on a device, and `network_of` finds the module in that."""
    require_extra("face-alignment", "face_alignment", "torch")
    import torch

    torch.set_num_threads(runtime.threads)
    build = cache(build)

    @torch.inference_mode()
    def answers_on(device: str) -> list[Array]:
        (picture,) = noise([(3, 256, 256)], 1)
        outputs = network_of(build(device))(torch.from_numpy(picture).to(device))
        return [output.cpu().numpy() for output in outputs]

    try:
        return build(checked_device(runtime.device, answers_on))
    except OSError as error:
        raise RtbeneError(
            f"face-alignment could not download its weights ({error}); "
            f"copy them from another machine to {torch.hub.get_dir()}/checkpoints"
        ) from error


def load_s3fd(runtime: RuntimeSettings) -> Callable[[Image], Array]:
    """From an RGB image to rows of left, top, right, bottom and score."""

    def build(device: str) -> Any:
        from face_alignment.detection.sfd import FaceDetector

        return FaceDetector(device, filter_threshold=0.05)

    admit("S3FD", RESEARCH, runtime)  # as is WIDER FACE, its data
    detector = _load(build, attrgetter("face_detector"), runtime)
    return lambda rgb: np.reshape(detector.detect_from_image(rgb), (-1, 5))


def load_fan(runtime: RuntimeSettings) -> Callable[[Image], tuple[Array, Array]]:
    """From an RGB view of a face to its 68 points and the peaks of their heat maps."""

    def build(device: str) -> Any:
        from face_alignment import FaceAlignment, LandmarksType

        kind = LandmarksType.TWO_HALF_D  # its points stay on the same spots of a face that turns
        return FaceAlignment(kind, device=device, flip_input=False, compile=False)

    admit("FAN", RESEARCH, runtime)  # as is 300W-LP, its data
    fan = _load(build, attrgetter("face_alignment_net"), runtime)

    def read(rgb: Image) -> tuple[Array, Array]:
        large = cv2.resize(rgb, None, fx=_ENLARGED, fy=_ENLARGED)
        boxes = [_FACE_BOX * len(large)]
        (points,), (peaks,), _ = fan.get_landmarks_from_image(
            large, boxes, return_landmark_score=True
        )
        return (points + 0.5) / _ENLARGED - 0.5, peaks

    return read
