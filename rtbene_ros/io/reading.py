"""A video or a picture, as frames with times. Pillow and FFmpeg decide what a file is."""

import logging
import mimetypes
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import PIL.Image

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.clock import FileClock, in_turn
from rtbene_ros.io.encodings import check_size, decode_image, know_heif, open_picture

_log = logging.getLogger(__name__)
_DEFAULT_RATE = 25.0  # frames a second, for a stream that states none
_LENGTH_SLACK = 0.5  # seconds by which a whole video may fall short of its stated length
_NO_FOOTAGE = "not a video or a picture, or a damaged one"
_TEXT_CODECS = "ansi", "bintext", "xbin", "idf"  # FFmpeg plays text files


@dataclass(frozen=True)
class Frame:
    """One picture of a source: upright, 8-bit BGR, with square pixels."""

    index: int
    time: float  # seconds from the first frame
    image: Image
    camera: Camera | None = None  # a bag may have one
    stamp: tuple[int, int] | None = None  # a bag's own, in seconds and nanoseconds
    stored_size: tuple[int, int] | None = None  # width and height, if the file's pixels are oblong

    def fitted(self, camera: Camera | None) -> Camera | None:
        """A calibration of the stored pixels as one of `image`. Without any, the frame's own."""
        if camera and (camera.width, camera.height) == self.stored_size:
            return camera.stretched(self.image.shape[1], self.image.shape[0])
        return camera or self.camera


class NoFootageError(RtbeneError):
    """The file is no video or picture, and its name does not say that it is one."""


class Source:
    """One video, or one picture as a video of one frame. Iterating decodes it from the start.

    A damaged video gives every frame that can be read, and then raises `RtbeneError`.

        for frame in Source(Path("clip.mp4")):
            print(frame.index, frame.time, frame.image.shape)
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.length: int | None = 1  # frames, as far as the file says
        try:
            with naming(path):
                if not path.is_file():
                    raise RtbeneError("no such file")
                if not path.stat().st_size:
                    raise RtbeneError("the file is empty")
                self.is_picture = not is_named_as_video(path) and _is_picture(path)
                if not self.is_picture:
                    with _open_video(path) as video:
                        self.length = _Decoder(video).length
        except RtbeneError as error:
            if is_named_as_video(path) or is_named_as_picture(path) or not path.exists():
                raise
            raise NoFootageError(str(error)) from error

    def __iter__(self) -> Iterator[Frame]:
        with naming(self.path):
            if self.is_picture:
                yield Frame(0, 0.0, decode_image(self.path.read_bytes()))
            else:
                yield from self._video_frames()

    def _video_frames(self) -> Iterator[Frame]:
        with _open_video(self.path) as video:
            decoder = _Decoder(video)
            clock = FileClock(self.path, decoder.period)
            for index, (frame, stamp, arrival) in enumerate(in_turn(decoder, decoder.look_ahead)):
                image, stored_size = _upright(frame, decoder.pixel_shape)
                yield Frame(index, clock.time(stamp, arrival), image, stored_size=stored_size)
            decoder.check()


class _Decoder:
    """Goes on past damage, and keeps count of it."""

    def __init__(self, video: av.container.InputContainer) -> None:
        self._video = video
        self._stream = stream = _moving_pictures(video)[0]
        codec = stream.codec_context
        self.period = 1 / float(stream.guessed_rate or stream.average_rate or _DEFAULT_RATE)
        self.pixel_shape = float(stream.sample_aspect_ratio or 1)  # width over height
        self.look_ahead = 8 if codec.has_b_frames else 0
        self._tick = stream.time_base or 0  # in older PyAVs, the last frames have none of their own
        # An AVI's header counts ticks as frames, and only that count outlives a cut.
        counted = float(stream.frames * self._tick)
        self._stated = max((video.duration or 0) / av.time_base, counted)
        self.length = stream.frames or round(self._stated / self.period) or None
        self._count, self._reached = 0, 0.0
        self._damaged_at: int | None = None

    def __iter__(self) -> Iterator[tuple[av.VideoFrame, float | None]]:
        for packet in self._packets():
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                self._note_damage()
                continue
            for frame in frames:
                if frame.is_corrupt:
                    self._note_damage()
                self._count += 1
                yield frame, None if frame.pts is None else float(frame.pts * self._tick)

    def _packets(self) -> Iterator[Any]:
        """The video's, and then None, which empties the decoder."""
        try:
            for packet in self._video.demux():  # sound too, since the stated length may be its
                if not packet.size:
                    continue
                end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                self._reached = max(self._reached, float(end * (packet.time_base or 0)))
                if packet.stream_index == self._stream.index:
                    if packet.is_corrupt:
                        self._note_damage()
                    yield packet
        except av.FFmpegError:
            self._note_damage()
        yield None

    def _note_damage(self) -> None:
        if self._damaged_at is None:
            self._damaged_at = self._count

    def check(self) -> None:
        """After the last frame, raise if any is missing."""
        if not self._count:
            raise RtbeneError("it is damaged, or holds no frames")
        if self._reached < self._stated - max(_LENGTH_SLACK, 2 * self.period):
            raise RtbeneError(f"cut short at frame {self._count}")
        if self._damaged_at is not None:
            raise RtbeneError(
                f"damaged at frame {self._damaged_at}; {self._count} frames were read"
            )


def is_named_as_video(path: Path) -> bool:
    """Whether the system knows the name's ending as a video's."""
    return media_type(path).startswith("video/")


def media_type(path: Path) -> str:
    """What the system takes the name's ending for, such as "text/csv"; empty if nothing."""
    return mimetypes.guess_type(f"a{path.suffix}")[0] or ""


def is_named_as_picture(path: Path) -> bool:
    """Whether Pillow knows the name's ending as a picture's."""
    know_heif()
    kind = PIL.Image.registered_extensions().get(path.suffix.lower(), "")
    return PIL.Image.MIME.get(kind, "").startswith("image/")


def _is_picture(path: Path) -> bool:
    """Pillow's word, but for what FFmpeg plays: animations, and JPEGs in a row."""
    with path.open("rb") as file:
        if not (picture := open_picture(file)):
            if is_named_as_picture(path):
                raise RtbeneError("not an image, or a damaged one")
            return False
        if picture.format == "JPEG":
            return is_named_as_picture(path)
        if getattr(picture, "is_animated", False):
            if picture.format in ("GIF", "PNG"):
                return False
            if picture.format != "MPO":  # a phone's second picture is a preview or a gain map
                _log.warning("%s holds several pictures; only the first is read", path)
        return True


def _open_video(path: Path) -> av.container.InputContainer:
    try:
        # Absolute, or "a:b.mp4" would be a URL. A playlist may name no other source than files.
        options = {"protocol_whitelist": "file"}
        video = av.open(str(path.absolute()), container_options=options)
    except av.FFmpegError as error:
        if isinstance(error, PermissionError):
            raise
        raise RtbeneError(_NO_FOOTAGE) from error
    if not _moving_pictures(video):
        video.close()
        raise RtbeneError(_NO_FOOTAGE)
    return video


def _moving_pictures(video: av.container.InputContainer) -> list[av.VideoStream]:
    """Its streams, but for a song's cover and for text."""
    return [
        stream
        for stream in video.streams.video
        if stream.codec_context
        and stream.codec_context.name not in _TEXT_CODECS
        and not stream.disposition & av.stream.Disposition.attached_pic
    ]


def _upright(frame: av.VideoFrame, pixel_shape: float) -> tuple[Image, tuple[int, int] | None]:
    """The picture as a player shows it, and its upright size before any stretching."""
    width, height = frame.width, frame.height
    shown = round(width * max(pixel_shape, 1)), round(height / min(pixel_shape, 1))
    check_size(*shown)
    image: Image = frame.to_ndarray(format="bgr24")
    turns, stored_size = round(frame.rotation / 90), None
    if shown != (width, height):
        image = cv2.resize(image, shown, interpolation=cv2.INTER_CUBIC)
        stored_size = (height, width) if turns % 2 else (width, height)
    return np.ascontiguousarray(np.rot90(image, turns)), stored_size
