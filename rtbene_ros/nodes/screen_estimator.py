"""subjects/gaze, and the screen's TF frame -> subjects/screen."""

from typing import Any

from std_msgs.msg import Header

from rtbene_ros.msg import ScreenPointArray
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import GAZES, QUEUE, SUBJECTS
from rtbene_ros.nodes.convert import from_screen_point, to_point
from rtbene_ros.nodes.health import Finding
from rtbene_ros.nodes.transforms import Transforms, require_tf2
from rtbene_ros.screen.estimator import ScreenEstimator
from rtbene_ros.screen.plane import Screen
from rtbene_ros.settings import RuntimeSettings, ScreenFrameSettings, ScreenSettings

_CORNERS = (0, 0), (1, 0), (1, 1), (0, 1)


class ScreenEstimatorNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(ScreenSettings, lambda new: self._estimator.configure(new))
        self._estimator: ScreenEstimator = ScreenEstimator(
            self._settings(), self.declare(RuntimeSettings)()
        )
        self._frame = self.declare(ScreenFrameSettings, _check_frame)
        _check_frame(self._frame())
        self._transforms = Transforms(self)
        self._points = self.create_publisher(ScreenPointArray, "subjects/screen", QUEUE)
        self.combine(self._estimate, [GAZES, *[SUBJECTS] * self._estimator.needs_faces])

    def _estimate(self, header: Header, parts: dict[str, Any]) -> None:
        if not self._points.get_subscription_count():
            return
        looks, frame = parts[GAZES.topic], self._frame().screen_frame
        pose = self._transforms.pose_of(frame, header) if frame else None
        message = ScreenPointArray(header=header)
        points: Any = [None] * len(looks)
        if pose or not frame:
            faces = list(parts.get(SUBJECTS.topic, {}).values())
            points = self._estimator.process([look.gaze for look in looks.values()], faces, pose)
            screen = Screen.of(self._settings(), pose)
            message.corners = [to_point(screen.place_of(*corner)) for corner in _CORNERS]
        message.subjects = list(map(from_screen_point, looks, points))
        self._points.publish(message)

    def check(self) -> list[Finding]:
        return self._transforms.check()


def _check_frame(settings: ScreenFrameSettings) -> None:
    if settings.screen_frame:
        require_tf2()
