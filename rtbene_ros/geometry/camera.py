"""A pinhole camera with OpenCV's lens distortion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, for images of `width` x `height`."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # k1 k2 p1 p2 [k3 [k4 k5 k6]]

    def __post_init__(self) -> None:
        sizes = (self.width, self.height, self.fx, self.fy)
        if not np.isfinite([*sizes, self.cx, self.cy, *self.distortion]).all() or min(sizes) <= 0:
            raise RtbeneError("a camera needs finite values, and a positive size and focal length")
        if len(self.distortion) not in (0, 4, 5, 8):
            raise RtbeneError(f"distortion takes 4, 5 or 8 values, not {len(self.distortion)}")

    @classmethod
    def from_field_of_view(cls, width: int, height: int, diagonal_degrees: float) -> "Camera":
        focal = math.hypot(width, height) / 2 / math.tan(math.radians(diagonal_degrees) / 2)
        return cls(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)

    @classmethod
    def from_ros(
        cls, width: int, height: int, k: Sequence[float], d: Sequence[float], model: str
    ) -> "Camera":
        """From the fields of a `CameraInfo`."""
        if any(d) and model not in ("plumb_bob", "rational_polynomial"):
            raise RtbeneError(f"the distortion model {model!r} is not supported")
        fx, _, cx, _, fy, cy, *_ = map(float, k)
        return cls(int(width), int(height), fx, fy, cx, cy, tuple(map(float, d)) if any(d) else ())

    @classmethod
    def from_file(cls, path: str | Path) -> "Camera":
        """From the YAML file that ROS's `camera_calibration` writes."""
        try:
            about = yaml.safe_load(Path(path).expanduser().read_bytes())
            return cls.from_ros(
                about["image_width"],
                about["image_height"],
                about["camera_matrix"]["data"],
                about["distortion_coefficients"]["data"],
                about.get("distortion_model", "plumb_bob"),
            )
        except OSError as error:
            raise RtbeneError(f"cannot read the calibration {path}: {error.strerror}") from error
        except KeyError as error:
            raise RtbeneError(f"the calibration {path} has no {error}") from error
        except yaml.MarkedYAMLError as error:
            line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
            raise RtbeneError(f"{path} is not valid YAML: {line}{error.problem}") from error
        except (yaml.YAMLError, TypeError, ValueError) as error:
            raise RtbeneError(f"{path} is not a camera_info YAML file") from error

    @property
    def matrix(self) -> Array:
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
        return Camera(width, height, self.fx * scale, self.fy * scale, cx, cy, self.distortion)

    def rays(self, pixels: Array) -> Array:
        """The points at z = 1 that N x 2 pixels show."""
        rays = np.ones((len(pixels), 3))
        if any(self.distortion):
            points = np.ascontiguousarray(pixels, dtype=float).reshape(-1, 1, 2)
            lens = np.array(self.distortion)
            rays[:, :2] = cv2.undistortPoints(points, self.matrix, lens).reshape(-1, 2)
        else:
            rays[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return rays

    def project(self, points: Array) -> Array:
        """The pixels at which N x 3 points in front of the camera appear."""
        if any(self.distortion):
            still, lens = np.zeros(3), np.array(self.distortion)
            points = np.ascontiguousarray(points, dtype=float)
            return cv2.projectPoints(points, still, still, self.matrix, lens)[0].reshape(-1, 2)
        return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def pinhole_through(self, first: Array, second: Array) -> Array:
        """The 3 x 3 projection without distortion that agrees with this lens near two pixels."""
        if not any(self.distortion):
            return self.matrix
        across = (second - first)[::-1] * (1, -1)
        pixels = np.array([first, second, (first + second + across) / 2])
        return np.linalg.solve(self.rays(pixels), np.c_[pixels, np.ones(3)]).T
