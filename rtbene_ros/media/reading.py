"""Videos, images and folders of them, as frames with timestamps."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, muted_libraries

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"}
_DEFAULT_RATE = 25.0  # frames a second, for a stream that states none
_LENGTH_SLACK = 0.5  # seconds by which a whole video may fall short of its stated length


@dataclass(frozen=True)
class Frame:
    index: int
    time: float  # seconds from the first frame
    image: Image


def list_files(path: Path) -> list[Path]:
    """A file itself, or the videos and images anywhere in a folder, hidden ones aside."""
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    if not files:
        raise RtbeneError(f"{path} holds no videos or images")
    return files


def decode_image(content: bytes) -> Image | None:
    """An encoded picture as upright 8-bit BGR, or None if it is not one."""
    with muted_libraries():
        return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None


class Source:
    """One video, or one image as a video of one frame. Iterating decodes it from the start."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.length: int | None = 1  # frames, if the file says
        self._rate = _DEFAULT_RATE
        if not path.is_file():
            raise RtbeneError(f"cannot read {path}: no such file")
        if not path.stat().st_size:
            raise RtbeneError(f"cannot read {path}: the file is empty")
        self._is_image = path.suffix.lower() in IMAGE_SUFFIXES
        if not self._is_image:
            with self._open() as video:
                stream = video.streams.video[0]
                self.length = stream.frames or None
                self._rate = float(stream.average_rate or _DEFAULT_RATE)
                self._duration = float((stream.duration or 0) * (stream.time_base or 0))

    def __iter__(self) -> Iterator[Frame]:
        return self._image_frames() if self._is_image else self._video_frames()

    def _image_frames(self) -> Iterator[Frame]:
        image = decode_image(self.path.read_bytes())
        if image is None:
            raise RtbeneError(f"cannot read {self.path}: not an image, or a damaged one")
        yield Frame(0, 0.0, image)

    def _video_frames(self) -> Iterator[Frame]:
        count, first, end = 0, None, 0.0
        with self._open() as video:
            try:
                for frame in video.decode(video=0):
                    stamp = count / self._rate if frame.pts is None else frame.time
                    first = stamp if first is None else first
                    image = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
                    yield Frame(count, stamp - first, np.ascontiguousarray(image))
                    count += 1
                    end = stamp - first + float((frame.duration or 0) * (frame.time_base or 0))
            except av.FFmpegError as error:
                raise RtbeneError(f"cannot read {self.path}: damaged at frame {count}") from error
        if not count:
            raise RtbeneError(f"cannot read {self.path}: it holds no frames")
        if self.length and count < self.length and end < self._duration - _LENGTH_SLACK:
            raise RtbeneError(f"cannot read {self.path}: cut short at frame {count}")

    def _open(self) -> av.container.InputContainer:
        try:
            video = av.open(str(self.path.absolute()))  # absolute, or "a:b.mp4" would be a URL
        except av.FFmpegError as error:
            damaged = isinstance(error, av.InvalidDataError | av.EOFError)
            cause = "not a video, or a damaged one" if damaged else error.strerror
            raise RtbeneError(f"cannot read {self.path}: {cause}") from error
        if not video.streams.video or video.format.name == "tty":  # FFmpeg plays text files
            video.close()
            raise RtbeneError(f"cannot read {self.path}: not a video")
        return video
