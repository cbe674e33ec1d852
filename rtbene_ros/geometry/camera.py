"""A pinhole camera with OpenCV's lens distortion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.geometry.calibration_files import read_calibration


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, for images of `width` x `height`.

    camera = Camera(640, 480, fx=600, fy=600, cx=320, cy=240)
    camera = Camera.from_file("calibration.yaml")
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # k1 k2 p1 p2 [k3 [k4 k5 k6]]
    fisheye: bool = False  # if so, the distortion is k1 to k4 of the equidistant model

    def __post_init__(self) -> None:
        sizes = (self.width, self.height, self.fx, self.fy)
        if not np.isfinite([*sizes, self.cx, self.cy, *self.distortion]).all() or min(sizes) <= 0:
            raise RtbeneError("a camera needs finite values, and a positive size and focal length")
        if len(self.distortion) not in ((4,) if self.fisheye else (0, 4, 5, 8)):
            raise RtbeneError(f"{len(self.distortion)} distortion values fit no lens model")
        side = max(self.width, self.height)
        lens = 0.05 < self.fx / side < 1000 and 0.3 < self.fy / self.fx < 3
        centred = max(abs(self.cx), abs(self.cy)) < 20 * max(side, self.fx)
        if not (lens and centred and np.abs(self.distortion).max(initial=0) < 1e4):
            raise RtbeneError("no real lens has this focal length, centre and distortion")

    @classmethod
    @lru_cache(maxsize=8)
    def from_field_of_view(cls, width: int, height: int, diagonal_degrees: float) -> "Camera":
        """An ideal lens that sees this angle from corner to corner."""
        focal = math.hypot(width, height) / 2 / math.tan(math.radians(diagonal_degrees) / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @classmethod
    def from_ros(
        cls, width: int, height: int, k: Sequence[float], d: Sequence[float], model: str
    ) -> "Camera":
        """From the fields of a `CameraInfo`."""
        if any(d) and model not in ("plumb_bob", "rational_polynomial", "equidistant"):
            raise RtbeneError(f"the distortion model {model!r} is not supported")
        fx, _, cx, _, fy, cy, *last_row = map(float, k)
        if any(last_row[:2]):
            raise RtbeneError(
                "the camera matrix is transposed, as MATLAB's IntrinsicMatrix is; "
                "its last row must be 0, 0, 1"
            )
        fisheye, lens = model == "equidistant", tuple(map(float, d))
        if fisheye and not any(lens[4:]):  # some drivers pad it to five values
            lens = (*lens, 0.0, 0.0, 0.0, 0.0)[:4]
        if len(lens) in (12, 14) and not any(lens[8:]):  # as OpenCV pads it
            lens = lens[:8]
        lens = lens if fisheye or any(lens) else ()
        return cls(int(width), int(height), fx, fy, cx, cy, lens, fisheye)

    @classmethod
    def from_info(cls, info: Any, topic: str, width: int, height: int) -> "Camera | None":
        """From a `CameraInfo`, for images of that size on that topic. None if it is all zeros."""
        k, d, model = info.k, info.d, info.distortion_model
        if "rect" in topic.rpartition("image")[2] and info.p[0]:
            k, d, model = np.reshape(info.p, (3, 4))[:, :3].ravel(), (), ""
        if not k[0]:
            return None
        full = cls.from_ros(info.width or width, info.height or height, k, d, model)
        roi, across, down = info.roi, info.binning_x or 1, info.binning_y or 1
        return replace(
            full,
            width=(roi.width or full.width) // across,
            height=(roi.height or full.height) // down,
            fx=full.fx / across,
            fy=full.fy / down,
            cx=(full.cx - roi.x_offset) / across,
            cy=(full.cy - roi.y_offset) / down,
        ).resized(width, height)

    @classmethod
    def from_file(cls, path: str | Path) -> "Camera":
        """From a calibration as ROS, `ros2 topic echo`, OpenCV or Kalibr saves it."""
        info = read_calibration(Path(path).expanduser())
        with naming(path):
            width = (info.roi.width or info.width) // (info.binning_x or 1)
            height = (info.roi.height or info.height) // (info.binning_y or 1)
            if not (camera := cls.from_info(info, "", width, height)):
                raise RtbeneError("its focal length must be positive; calibrate the camera")
            return camera

    @cached_property
    def matrix(self) -> Array:
        """3 x 3, from rays to pixels."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])

    def resized(self, width: int, height: int) -> "Camera":
        """The same lens at another resolution.

        Pixels keep their shape. Where the aspect ratio differs, the picture is taken to span the
        same width and to be cut evenly at the top and bottom, as a webcam's 16:9 modes are.
        """
        if (width, height) == (self.width, self.height):
            return self
        scale = width / self.width
        cx = (self.cx - (self.width - 1) / 2) * scale + (width - 1) / 2
        cy = (self.cy - (self.height - 1) / 2) * scale + (height - 1) / 2
        fx, fy = self.fx * scale, self.fy * scale
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)

    def stretched(self, width: int, height: int) -> "Camera":
        """The same lens, after its whole picture has been stretched to this size."""
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        fx, fy = self.fx * across, self.fy * down
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)

    @cached_property
    def _bends(self) -> bool:
        return self.fisheye or any(self.distortion)

    def rays(self, pixels: Array) -> Array:
        """The points at z = 1 that N x 2 pixels show."""
        if not self._bends:
            return np.array([self._straight_ray(*pixel) for pixel in pixels.tolist()])
        rays = np.ones((len(pixels), 3))
        points = np.ascontiguousarray(pixels, dtype=float).reshape(-1, 1, 2)
        undistort: Any = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        rays[:, :2] = undistort(points, self.matrix, np.array(self.distortion)).reshape(-1, 2)
        return rays

    def _straight_ray(self, x: float, y: float) -> tuple[float, float, float]:
        return (x - self.cx) / self.fx, (y - self.cy) / self.fy, 1.0

    def project(self, points: Array) -> Array:
        """The pixels at which N x 3 points in front of the camera appear."""
        if self._bends:
            still, lens = np.zeros((3, 1)), np.array(self.distortion)
            points = np.ascontiguousarray(points, dtype=float).reshape(-1, 1, 3)
            project: Any = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
            return project(points, still, still, self.matrix, lens)[0].reshape(-1, 2)
        return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def around(self, pixel: Array, reach: float) -> tuple[Array, Array]:
        """A pixel's ray, and the 3 x 3 projection that agrees with this lens that far round it."""
        if not self._bends:
            return np.array(self._straight_ray(*pixel.tolist())), self.matrix
        pixels = pixel + reach * np.array([[0, 0], [-1, -1], [1, -1], [1, 1], [-1, 1]])
        rays = self.rays(pixels)
        corners = rays[1:, :2].astype(np.float32), pixels[1:].astype(np.float32)
        projection = cv2.getPerspectiveTransform(*corners)
        return rays[0], projection * np.sign(projection[2] @ rays[0])
