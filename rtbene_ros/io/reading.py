"""Videos, images and folders of them, as frames with timestamps."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.encodings import check_size, decode_image

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"}
BAG_SUFFIXES = {".bag", ".db3", ".mcap"}
_DEFAULT_RATE = 25.0  # frames a second, for a stream that states none
_LENGTH_SLACK = 0.5  # seconds by which a whole video may fall short of its stated length


@dataclass(frozen=True)
class Frame:
    index: int
    time: float  # seconds from the first frame
    image: Image
    camera: Camera | None = None  # a bag may have one


def list_files(path: Path) -> list[Path]:
    """A file or a bag itself, or the videos, images and bags in a folder, hidden ones aside."""
    if not path.is_dir() or is_bag(path):
        return [path]
    found = [
        item
        for item in sorted(path.rglob("*"))
        if not any(part.startswith(".") for part in item.relative_to(path).parts)
    ]
    bags = {item for item in found if is_bag(item)}
    pictures = IMAGE_SUFFIXES | VIDEO_SUFFIXES
    files = [
        item
        for item in found
        if (item in bags and item.parent not in bags)
        or (item.suffix.lower() in pictures and item.is_file())
    ]
    if not files:
        raise RtbeneError(f"{path} holds no videos or images")
    return files


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").is_file() and any(map(is_bag, path.glob("*.*")))
    return path.suffix.lower() in BAG_SUFFIXES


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
        with naming(self.path):
            image = decode_image(self.path.read_bytes())
        yield Frame(0, 0.0, image)

    def _video_frames(self) -> Iterator[Frame]:
        count, first, end = 0, None, 0.0
        with self._open() as video:
            try:
                for frame in video.decode(video=0):
                    with naming(self.path):
                        check_size(frame.width, frame.height)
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
