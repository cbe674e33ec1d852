"""Pixels from the forms in which files and ROS cameras hold them.

`cv_bridge` is not used: its compiled part breaks under NumPy 2, and it misreads padded rows.
"""

import io
import warnings
from functools import cache
from typing import IO, Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, muted_libraries

MAX_SIDE = 16_384  # pixels; a 200 megapixel phone has 16,320

# Channels, and the conversion to BGR. OpenCV names Bayer patterns from the second row.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_ENCODINGS = {
    f"{name}{bits}": (f"u{bits // 8}", *layout)
    for name, layout in _LAYOUTS.items()
    for bits in (8, 16)
} | {
    "8UC1": ("u1", 1, cv2.COLOR_GRAY2BGR),
    "8UC3": ("u1", 3, None),
    "16UC1": ("u2", 1, cv2.COLOR_GRAY2BGR),
    "yuv422": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": ("u1", 2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": ("u1", 2, cv2.COLOR_YUV2BGR_YUY2),
}
_HALF_COLOUR = {"nv21": cv2.COLOR_YUV2BGR_NV21, "nv12": cv2.COLOR_YUV2BGR_NV12}
_DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}


def check_size(width: int, height: int) -> None:
    """Refuse a picture that is over the limit."""
    if max(width, height) > MAX_SIDE:
        raise RtbeneError(f"{width}x{height} is over the limit of {MAX_SIDE} pixels a side")


@cache
def know_heif() -> None:
    """Teach Pillow phones' photographs. This is slow, and few runs need it."""
    import pi_heif

    pi_heif.register_heif_opener()


def open_picture(file: IO[bytes]) -> PIL.Image.Image | None:
    """A picture of which only the header has been read, or None if the file is none."""
    if picture := _identify(file):
        return picture
    know_heif()
    return _identify(file)


def _identify(file: IO[bytes]) -> PIL.Image.Image | None:
    limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None  # ours is higher
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture = PIL.Image.open(file)
    except (OSError, ValueError):
        return None
    finally:
        PIL.Image.MAX_IMAGE_PIXELS = limit
    is_image = PIL.Image.MIME.get(picture.format or "", "").startswith("image/")
    return picture if is_image else None  # Pillow also knows HDF5, MPEG and PostScript


def decode_image(content: bytes) -> Image:
    """An encoded picture as upright 8-bit BGR."""
    damaged = RtbeneError("not an image, or a damaged one")
    if not (picture := open_picture(io.BytesIO(content))):
        raise damaged
    check_size(*picture.size)
    with muted_libraries():
        # OpenCV is faster, and keeps 16 bits. Pillow knows more formats.
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
        if (image := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is not None:
            return _eight_bits(image)
        try:
            upright = PIL.ImageOps.exif_transpose(picture) or picture
            return cv2.cvtColor(np.asarray(upright.convert("RGB")), cv2.COLOR_RGB2BGR)
        except Exception as error:  # each format fails in its own way
            raise damaged from error


def to_bgr(message: Any) -> Image:
    """From a `sensor_msgs` `Image` or `CompressedImage`."""
    if not hasattr(message, "encoding"):
        image = decode_image(bytes(message.data))
        return image[..., ::-1].copy() if message.format.endswith("compressed rgb8") else image
    encoding = message.encoding
    if encoding in _HALF_COLOUR:
        return cv2.cvtColor(_planes(message, 1.5), _HALF_COLOUR[encoding])
    if encoding == "nv24":
        return _from_nv24(message)
    if encoding not in _ENCODINGS:
        known = ", ".join([*_ENCODINGS, *_HALF_COLOUR, "nv24"])
        raise RtbeneError(f"the encoding {encoding[:40]!r} is not one of {known}")
    kind, channels, conversion = _ENCODINGS[encoding]
    if channels == 2 and message.width % 2:
        raise _misfit(message)
    pixels = _eight_bits(_pixels(message, kind, channels, message.height, message.step))
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def to_depth(message: Any) -> Image:
    """Metres, from a `sensor_msgs/Image`."""
    if message.encoding not in _DEPTHS:
        raise RtbeneError(f"the depth encoding {message.encoding[:40]!r} is not 16UC1 or 32FC1")
    pixels = _pixels(message, _DEPTHS[message.encoding], 1, message.height, message.step)
    return depth_in_metres(pixels[..., 0])


def depth_in_metres(depth: Image) -> Image:
    """From an H x W array of metres, or of 16-bit millimetres."""
    if getattr(depth, "ndim", 0) != 2 or not (depth.dtype == np.uint16 or depth.dtype.kind == "f"):
        raise RtbeneError("depth must be a 2D array of metres, or of 16-bit millimetres")
    return depth * np.float32(0.001) if depth.dtype == np.uint16 else depth


def _pixels(message: Any, kind: str, channels: int, rows: int, step: int) -> Image:
    check_size(message.width, message.height)
    stored = np.dtype((">" if message.is_bigendian else "<") + kind)
    used = message.width * channels * stored.itemsize
    if not (0 < used <= step and 0 < step * rows <= len(message.data)):
        raise _misfit(message)
    lines = np.frombuffer(message.data, np.uint8, step * rows).reshape(rows, step)[:, :used]
    values = np.ascontiguousarray(lines).view(stored).astype(kind, copy=False)
    return values.reshape(rows, message.width, channels)


def _planes(message: Any, heights: float) -> Image:
    """The brightness plane and the colour plane under it. Some drivers count both in `step`."""
    if message.width % 2 or message.height % 2:
        raise _misfit(message)
    rows, step = int(message.height * heights), message.step
    step = step if step * rows <= len(message.data) else int(step / heights)
    return _pixels(message, "u1", 1, rows, step)


def _from_nv24(message: Any) -> Image:
    planes, height = _planes(message, 3), message.height
    colour = planes[height:].reshape(height, message.width, 2)
    return cv2.cvtColor(np.dstack([planes[:height], colour[..., ::-1]]), cv2.COLOR_YCrCb2BGR)


def _misfit(message: Any) -> RtbeneError:
    return RtbeneError(
        f"{len(message.data)} bytes in rows of {message.step} are no "
        f"{message.width}x{message.height} {message.encoding} image"
    )


def _eight_bits(image: Image) -> Image:
    """Sensors put 8, 10, 12, 14 or 16 bits into 16; the brightest pixels tell which."""
    if image.dtype == np.uint8:
        return image
    if image.dtype != np.uint16:  # floats, from 0 to 1
        return cv2.convertScaleAbs(np.nan_to_num(image).astype(np.float32), alpha=255)
    brightest = int(np.percentile(image[::4, ::4], 99.9))  # not the hot ones
    bits = max(8, -(-brightest.bit_length() // 2) * 2)
    return np.minimum(image >> (bits - 8), 255).astype(np.uint8)
