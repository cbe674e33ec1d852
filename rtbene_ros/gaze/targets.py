"""Things to look at that stay where they are relative to the camera."""

import math
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.yaml_files import numbers, parse_yaml, read_small

_MAX_RADIUS = 5.0  # metres


@dataclass(frozen=True)
class Point:
    """A ball, in metres in the optical frame: x right, y down, z away from the lens.

    Without a `radius` it has the setting `target_radius`.
    """

    x: float
    y: float
    z: float
    radius: float | None = None

    def __post_init__(self) -> None:
        if not math.isfinite(math.hypot(self.x, self.y, self.z)):
            raise RtbeneError("a point must be finite")
        if not 0 <= (self.radius or 0) <= _MAX_RADIUS:
            raise RtbeneError(f"a radius is in metres, from 0 to {_MAX_RADIUS:g}")


@dataclass(frozen=True)
class Zone:
    """The directions of gaze from the least to the most yaw and pitch, in degrees.

    Zero is against the camera's axis. Yaw is positive to image left, and pitch upwards.
    """

    yaw: tuple[float, float]
    pitch: tuple[float, float]

    def __post_init__(self) -> None:
        for name, (least, most), limit in zip(
            ("yaw", "pitch"), astuple(self), (180, 90), strict=True
        ):
            if not -limit <= least < most <= limit:
                raise RtbeneError(
                    f"{name} is {least:g} to {most:g}; it must rise, within ±{limit} degrees"
                )

    @property
    def area(self) -> float:
        """In square degrees."""
        return (self.yaw[1] - self.yaw[0]) * (self.pitch[1] - self.pitch[0])

    def margin(self, yaw: float, pitch: float) -> float:
        """The degrees by which a direction is inside; negative if it is outside."""
        (least_yaw, most_yaw), (least_pitch, most_pitch) = self.yaw, self.pitch
        return min(yaw - least_yaw, most_yaw - yaw, pitch - least_pitch, most_pitch - pitch)


Target = Point | Zone


def read_targets(path: str | Path) -> dict[str, Target]:
    """The targets in a YAML file, by name.

    interviewer: {point: [0.6, 0, 0.1], radius: 0.15}
    road: {yaw: [-15, 15], pitch: [-10, 10]}
    """
    with naming(path):
        about = parse_yaml(read_small(Path(path).expanduser()))
        if not isinstance(about, dict) or not about:
            raise RtbeneError("it names no targets; write lines such as `cup: {point: [0, 0, 1]}`")
        return {name: to_target(name, fields) for name, fields in about.items()}


def to_target(name: str, fields: Any) -> Target:
    """From the fields that a file of targets has for one."""
    keys = set(fields) if isinstance(fields, dict) else set()
    try:
        if not name.strip() or not name.isprintable():
            raise RtbeneError("it needs a name")
        if keys == {"yaw", "pitch"}:
            least_yaw, most_yaw = numbers("yaw", fields["yaw"], 2)
            least_pitch, most_pitch = numbers("pitch", fields["pitch"], 2)
            return Zone((least_yaw, most_yaw), (least_pitch, most_pitch))
        if keys in ({"point"}, {"point", "radius"}):
            radius = numbers("radius", [fields["radius"]], 1) if "radius" in keys else []
            return Point(*numbers("point", fields["point"], 3), *radius)
        raise RtbeneError("give it `point` and perhaps `radius`, or `yaw` and `pitch`")
    except RtbeneError as error:
        raise RtbeneError(f"the target {name!r}: {error}") from error


def fields_of(target: Target) -> dict[str, Any]:
    """The inverse of `to_target`."""
    if isinstance(target, Zone):
        return {"yaw": list(target.yaw), "pitch": list(target.pitch)}
    size = {} if target.radius is None else {"radius": target.radius}
    return {"point": [target.x, target.y, target.z], **size}
