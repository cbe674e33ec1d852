"""An H.264 video that keeps its frames' timing, and plays however its writing ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from rtbene_ros.arrays import Image
from rtbene_ros.runtime.files import (
    MARK,
    check_suffix,
    check_writable,
    refuse_foreign,
    writing,
    written_whole,
)

_TICKS = 1000  # per second
_PAUSE = 500  # ticks between one source's last frame and the next one's first

# Each half second goes to the disk as a piece that plays without the index at the file's end.
_PIECES = {
    "movflags": "hybrid_fragmented+empty_moov",  # the second writes our mark at once
    "frag_duration": "500000",
    "flush_packets": "1",
}
_CLUSTERS = {"cluster_time_limit": "500", "flush_packets": "1"}
_OPTIONS = {".mp4": _PIECES, ".mkv": _CLUSTERS, ".mov": _PIECES}
_ENCODER = {
    "preset": "ultrafast",
    "x264-params": "cabac=1:deblock=0,0:crf=25",  # files as small as veryfast's, in half the time
    "tune": "zerolatency",  # it holds no frames back
}
VIDEO_FORMATS = tuple(_OPTIONS)


class VideoWriter:
    """Use it through `video_writer`."""

    def __init__(self, path: Path) -> None:
        self.path, self.frames = path, 0
        self._container: av.container.OutputContainer | None = None
        self._closed = False
        self._origin = 0  # the tick at which time is zero
        self._tick = -_PAUSE

    def write(self, image: Image, time: float) -> None:
        """Add a BGR image at a time in seconds. A time that goes back starts a new scene.

        The first frame sets the size. If the disk fails, this raises `RtbeneError` once, and drops
        all later frames; the earlier ones play.
        """
        if self._closed:
            return
        with writing(self.path):
            try:
                self._write(image, time)
            except OSError:
                with suppress(OSError):
                    self._close()
                raise

    def close(self) -> None:
        """End the file."""
        with writing(self.path):
            self._close()

    def _write(self, image: Image, time: float) -> None:
        tick = round(time * _TICKS) + self._origin
        if not self._container or tick < self._tick or not time:
            start = self._tick + _PAUSE
            self._origin, tick = self._origin + start - tick, start
        self._container = self._container or self._open(*image.shape[:2])
        stream = self._container.streams.video[0]
        fitted = _letterboxed(image, stream.codec_context.width, stream.codec_context.height)
        planes: Image = cv2.cvtColor(fitted, cv2.COLOR_BGR2YUV_I420)  # far faster than FFmpeg's
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts = self._tick = max(tick, self._tick + 1)
        self._container.mux(stream.encode(frame))
        self.frames += 1

    def _open(self, height: int, width: int) -> av.container.OutputContainer:
        options = _OPTIONS[self.path.suffix.lower()]
        container = av.open(str(self.path.absolute()), "w", container_options=options)
        container.metadata["comment"] = MARK
        codec = container.add_stream("libx264", options=_ENCODER).codec_context
        codec.time_base = Fraction(1, _TICKS)
        codec.height, codec.width = height + height % 2, width + width % 2
        return container

    def _close(self) -> None:
        container, self._container, self._closed = self._container, None, True
        if container:
            container.close()


@contextmanager
def video_writer(path: Path) -> Iterator[VideoWriter]:
    """Record to an .mp4, .mkv or .mov file, from the first frame on.

    It replaces only a video that it wrote itself. If the process is killed, the last half second
    is lost.

        with video_writer(Path("out.mp4")) as video:
            video.write(image, time=0.0)
    """
    check_suffix(path, *VIDEO_FORMATS)
    refuse_foreign(path)
    check_writable(path)
    writer = VideoWriter(path)
    try:
        yield writer
    finally:
        writer.close()


def save_picture(image: Image, path: Path) -> None:
    """Write a BGR image as a PNG or a JPEG, by its name, with our mark."""
    about = PngInfo()
    about.add_text("Software", MARK)
    with written_whole(path) as part:
        picture = PIL.Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
        picture.save(part, pnginfo=about, comment=MARK, quality=92)


def _letterboxed(image: Image, width: int, height: int) -> Image:
    if image.shape[:2] == (height, width):
        return image
    zoom = min(width / image.shape[1], height / image.shape[0])
    return cv2.warpAffine(image, np.array([[zoom, 0, 0], [0, zoom, 0]]), (width, height))
