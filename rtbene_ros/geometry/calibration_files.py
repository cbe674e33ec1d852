"""A calibration file as the fields of a `CameraInfo`, whichever program saved it."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2

from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.yaml_files import numbers, parse_yaml, read_small

_OPENCV_STARTS = "<", "%YAML:"  # its XML, and its dialect of YAML
_KALIBR_MODELS = {"radtan": "plumb_bob", "equi": "equidistant", "none": ""}
_ROI = "x_offset", "y_offset", "width", "height"


def read_calibration(path: Path) -> SimpleNamespace:
    """`width`, `height`, `k`, `d`, `distortion_model`, `roi`, `binning_x` and `binning_y`."""
    with naming(path):
        content = read_small(path)
        text = content.decode("utf-8-sig", errors="replace").lstrip()
        about = _parse_opencv(text) if text.startswith(_OPENCV_STARTS) else parse_yaml(content)
        try:
            about = {key.lower(): value for key, value in about.items()}  # ROS 1 echoes K and D
            if "cam0" in about:
                about = _from_kalibr(about)
            elif "k" not in about:
                about = _from_matrices(about)
            return _info(about)
        except KeyError as error:
            raise RtbeneError(f"it has no {error}") from error
        except (AttributeError, TypeError) as error:
            raise RtbeneError("not a camera_info, OpenCV or Kalibr calibration") from error


def _parse_opencv(text: str) -> Any:
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return _contents(storage.root())
    except (cv2.error, SystemError) as error:
        raise RtbeneError("not a file that OpenCV reads, or a damaged one") from error


def _contents(node: cv2.FileNode) -> Any:
    if node.isMap():
        names = node.keys()
        return {name: _contents(node.getNode(name)) for name in names}
    if node.isSeq():
        return [_contents(node.at(index)) for index in range(node.size())]
    return node.real() if node.isReal() or node.isInt() else node.string()


def _from_matrices(about: dict[str, Any]) -> dict[str, Any]:
    """ROS's `camera_calibration` and OpenCV use the same names."""
    width, height = about["image_width"], about["image_height"]
    lens = about["distortion_coefficients"]
    d = numbers("distortion_coefficients", lens["data"])
    model = about.get("distortion_model", "plumb_bob")
    if model == "plumb_bob" and lens.get("cols") == "5" and any(d[5:]):
        raise RtbeneError(f"plumb_bob has 5 distortion values, not {len(d)}; write 0.5, not 0,5")
    if "fisheye_model" in about:
        model = "equidistant" if _whole(about, "fisheye_model") else "plumb_bob"
    elif "dt" in lens and len(d) == 4 and "distortion_model" not in about:
        raise RtbeneError("four distortion values fit two lens models; add fisheye_model, 1 or 0")
    return {
        "width": width,
        "height": height,
        "k": about["camera_matrix"]["data"],
        "d": d,
        "distortion_model": model,
    }


def _from_kalibr(about: dict[str, Any]) -> dict[str, Any]:
    if "cam1" in about:
        raise RtbeneError("it has several cameras; keep only the one in use, as cam0")
    camera = about["cam0"]
    if camera["camera_model"] != "pinhole":
        raise RtbeneError(f"the camera model {camera['camera_model']!r} is not supported")
    fx, fy, cx, cy = numbers("intrinsics", camera["intrinsics"], 4)
    width, height = numbers("resolution", camera["resolution"], 2)
    model = _KALIBR_MODELS.get(camera["distortion_model"], camera["distortion_model"])
    d = numbers("distortion_coeffs", camera["distortion_coeffs"], 4) if model else []
    return {
        "width": width,
        "height": height,
        "k": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
        "d": [*d, 0.0],  # it has no k3
        "distortion_model": model,
    }


def _info(about: dict[str, Any]) -> SimpleNamespace:
    about = {"binning_x": 0, "binning_y": 0, "roi": dict.fromkeys(_ROI, 0), **about}
    return SimpleNamespace(
        **{name: _whole(about, name) for name in ("width", "height", "binning_x", "binning_y")},
        k=numbers("the camera matrix", about["k"], 9),
        d=numbers("the distortion", about["d"]),
        distortion_model=about["distortion_model"],
        roi=SimpleNamespace(**{name: _whole(about["roi"], name) for name in _ROI}),
    )


def _whole(about: dict[str, Any], name: str) -> int:
    (value,) = numbers(name, [about[name]], 1)
    if value < 0 or not value.is_integer():
        raise RtbeneError(f"{name} must be a whole number, not {about[name]}")
    return int(value)
