"""An H.264 video that keeps its frames' timing."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.files import written_whole

_TICKS = 1000  # per second
_PAUSE = 500  # ticks between one source's last frame and the next one's first


class VideoWriter:
    def __init__(self, container: av.container.OutputContainer) -> None:
        self._container = container
        self._stream = container.add_stream("libx264", options={"preset": "veryfast"})
        self._codec = self._stream.codec_context
        self._codec.time_base = Fraction(1, _TICKS)
        self._origin = 0  # the tick at which time is zero
        self._tick: int | None = None

    def write(self, image: Image, time: float) -> None:
        """The first frame sets the size. A time that goes back starts a new scene."""
        tick = round(time * _TICKS) + self._origin
        if self._tick is None:
            self._codec.height, self._codec.width = (side + side % 2 for side in image.shape[:2])
        if self._tick is None or tick <= self._tick:
            start = 0 if self._tick is None else self._tick + _PAUSE
            self._origin, tick = self._origin + start - tick, start
        fitted = _letterboxed(image, self._codec.width, self._codec.height)
        frame = av.VideoFrame.from_ndarray(fitted, format="bgr24")
        frame.pts = self._tick = tick
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> bool:
        """Flush the encoder, and say whether there was any frame."""
        if self._tick is not None:
            self._container.mux(self._stream.encode())
        return self._tick is not None


@contextmanager
def video_writer(path: Path) -> Iterator[VideoWriter]:
    """The file appears when the block succeeds, provided that a frame was written."""
    if path.suffix.lower() not in (".mp4", ".mkv", ".mov"):
        raise RtbeneError(f"cannot write {path}: name an .mp4, .mkv or .mov file")
    with written_whole(path) as part:
        with av.open(str(part), "w") as container:
            writer = VideoWriter(container)
            yield writer
            has_frames = writer.finish()
        if not has_frames:
            part.unlink()


def _letterboxed(image: Image, width: int, height: int) -> Image:
    if image.shape[:2] == (height, width):
        return image
    zoom = min(width / image.shape[1], height / image.shape[0])
    return cv2.warpAffine(image, np.array([[zoom, 0, 0], [0, zoom, 0]]), (width, height))
