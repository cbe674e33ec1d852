"""A V4L2 webcam."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, muted_libraries


def device_of(source: str) -> str | None:
    """The device that a source names, or None if it is a file."""
    source = f"/dev/video{source}" if source.isdecimal() else source
    return source if source.startswith("/dev/") and not Path(source).is_file() else None


def open_webcam(device: str, width: int, height: int) -> cv2.VideoCapture:
    try:
        Path(device).open("rb", buffering=0).close()
    except OSError as error:
        raise RtbeneError(f"cannot open the camera {device}: {error.strerror}") from error
    with muted_libraries():
        capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    if not capture.isOpened():
        raise RtbeneError(f"cannot open the camera {device}: it is busy, or it is no camera")
    # Over USB 2, only MJPEG reaches the full frame rate at large sizes.
    capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    return capture


@contextmanager
def live_frames(source: str, width: int, height: int) -> Iterator[Iterator[tuple[Image, float]]]:
    """A webcam's images as they come, with the machine's time."""
    if not (device := device_of(source)):
        raise RtbeneError(f"{source} is no camera; name a device such as /dev/video0")
    capture = open_webcam(device, width, height)

    def frames() -> Iterator[tuple[Image, float]]:
        while (grabbed := capture.read())[0]:
            yield grabbed[1], time.monotonic()

    try:
        yield frames()
    finally:
        capture.release()
