"""A screen in the camera's optical frame."""

from dataclasses import dataclass

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.results import ScreenPoint
from rtbene_ros.settings import ScreenSettings

Pose = tuple[Array, Array]  # a frame's rotation and place
_FACING_THE_VIEWER = np.diag([-1.0, 1, -1])
_GRAZING = 0.05  # the sine of the flattest ray that counts as meeting the plane


@dataclass(frozen=True)
class Screen:
    """Its frame is at the picture's top left: x right, y down and z into it, as viewers see it."""

    rotation: Array
    corner: Array
    size: tuple[float, float]  # metres
    resolution: tuple[int, int]

    @classmethod
    def of(cls, settings: ScreenSettings, pose: Pose | None = None) -> "Screen":
        """Without a pose, the camera sits in the screen's plane and looks out of it."""
        left = settings.screen_width / 2 + settings.camera_right
        pose = pose or (_FACING_THE_VIEWER, np.array([left, settings.camera_above, 0.0]))
        size = settings.screen_width, settings.screen_height
        return cls(*pose, size, (settings.screen_columns, settings.screen_rows))

    def place_of(self, across: float, down: float) -> Array:
        """The point at these shares of the width and the height."""
        return self.corner + self.rotation @ (across * self.size[0], down * self.size[1], 0)

    def meet(self, origin: Array, direction: Array) -> ScreenPoint | None:
        """None for a ray from behind the screen, or one that leads away from it."""
        x, y, z = ((origin - self.corner) @ self.rotation).tolist()
        across, down, into = (direction @ self.rotation).tolist()
        if z >= 0 or into < _GRAZING:
            return None
        reach, (width, height), (columns, rows) = -z / into, self.size, self.resolution
        x, y = x + reach * across, y + reach * down
        pixels = x / width * columns, y / height * rows
        inside = 0 <= x < width and 0 <= y < height
        return ScreenPoint((x, y), pixels, inside, origin + reach * direction)
