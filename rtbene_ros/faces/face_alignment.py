"""S3FD and FAN, from Bulat and Tzimiropoulos's `face-alignment`, which downloads their weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError, require_extra
from rtbene_ros.runtime.network import choose_device
from rtbene_ros.settings import RuntimeSettings

_ENLARGED = 3  # FAN answers in whole pixels
_FACE_BOX = np.array([0.22, 0.17, 0.78, 0.83])  # as S3FD would draw it in a view, in its sides


@contextmanager
def _loading(runtime: RuntimeSettings) -> Iterator[str]:
    require_extra("face-alignment", "face_alignment", "torch")
    import torch

    torch.set_num_threads(runtime.threads)
    try:
        yield choose_device(runtime.device)
    except OSError as error:
        raise RtbeneError(
            f"face-alignment could not download its weights ({error}); "
            f"copy them from another machine to {torch.hub.get_dir()}/checkpoints"
        ) from error


def load_s3fd(runtime: RuntimeSettings) -> Callable[[Image], Array]:
    """From an RGB image to rows of left, top, right, bottom and score."""
    with _loading(runtime) as device:
        from face_alignment.detection.sfd import FaceDetector

        detector = FaceDetector(device, filter_threshold=0.05)
    return lambda rgb: np.reshape(detector.detect_from_image(rgb), (-1, 5))


def load_fan(runtime: RuntimeSettings) -> Callable[[Image], tuple[Array, Array]]:
    """From an RGB view of a face to its 68 points and the peaks of their heat maps."""
    with _loading(runtime) as device:
        from face_alignment import FaceAlignment, LandmarksType

        # This type's points stay on the same spots of a face that turns.
        fan = FaceAlignment(
            LandmarksType.TWO_HALF_D, device=device, flip_input=False, compile=False
        )

    def read(rgb: Image) -> tuple[Array, Array]:
        large = cv2.resize(rgb, None, fx=_ENLARGED, fy=_ENLARGED)
        boxes = [_FACE_BOX * len(large)]
        (points,), (peaks,), _ = fan.get_landmarks_from_image(
            large, boxes, return_landmark_score=True
        )
        return (points + 0.5) / _ENLARGED - 0.5, peaks

    return read
