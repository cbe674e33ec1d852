"""A V4L2 webcam."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import cv2

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, muted_libraries

_MAX_DAMAGED = 30  # frames in a row, after which the device is taken to have stopped


def device_of(source: str) -> str | None:
    """The device that a source names, or None if it is a file."""
    source = f"/dev/video{source}" if source.isdecimal() else source
    return source if source.startswith("/dev/") and not Path(source).is_file() else None


class Webcam:
    """An open device, which is asked for images of this many pixels."""

    def __init__(self, device: str, width: int, height: int) -> None:
        try:
            Path(device).open("rb", buffering=0).close()
        except OSError as error:
            raise RtbeneError(f"cannot open the camera {device}: {error.strerror}") from error
        with muted_libraries():
            self._capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise RtbeneError(f"cannot open the camera {device}: it is busy, or it is no camera")
        # Over USB 2, only MJPEG reaches the full frame rate at large sizes.
        self._capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)

    def __iter__(self) -> Iterator[Image]:
        """BGR images, until the device stops. A damaged buffer costs its own frame.

        OpenCV waits for 10 s before it gives a stalled device up.
        """
        damaged = 0
        while damaged < _MAX_DAMAGED and self._capture.grab():
            decoded = False
            with suppress(cv2.error):  # for an empty buffer
                decoded, image = self._capture.retrieve()
            damaged = 0 if decoded else damaged + 1
            if decoded:
                yield image

    def close(self) -> None:
        """Switch the camera off."""
        self._capture.release()


@contextmanager
def live_frames(source: str, width: int, height: int) -> Iterator[Iterator[tuple[Image, float]]]:
    """A webcam's images as they come, with the machine's time."""
    if not (device := device_of(source)):
        raise RtbeneError(f"{source} is no camera; name a device such as /dev/video0")
    with closing(Webcam(device, width, height)) as webcam:
        yield ((image, time.monotonic()) for image in webcam)
