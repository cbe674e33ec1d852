"""subjects/gaze, and the screen's TF frame -> subjects/screen."""

from typing import Any

from std_msgs.msg import Header

from rtbene_ros.msg import GazeArray, ScreenPointArray, SubjectArray
from rtbene_ros.nodes.base import QUEUE, BaseNode, Process
from rtbene_ros.nodes.convert import from_screen_point, to_face, to_gaze, to_point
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
        inputs: dict[str, type] = {"subjects/gaze": GazeArray}
        inputs |= {"subjects": SubjectArray} if self._estimator.needs_faces else {}
        self.combine(self._estimate, inputs)

    def _estimate(self, header: Header, parts: dict[str, Any]) -> None:
        if not self._points.get_subscription_count():
            return
        people, frame = parts["subjects/gaze"].subjects, self._frame().screen_frame
        pose = self._transforms.pose_of(frame, header) if frame else None
        message = ScreenPointArray(header=header)
        points: Any = [None] * len(people)
        if pose or not frame:
            faces = list(map(to_face, parts["subjects"].subjects)) if "subjects" in parts else []
            points = self._estimator.process(list(map(to_gaze, people)), faces, pose)
            screen = Screen.of(self._settings(), pose)
            message.corners = [to_point(screen.place_of(*corner)) for corner in _CORNERS]
        message.subjects = [
            from_screen_point(it.id, at) for it, at in zip(people, points, strict=True)
        ]
        self._points.publish(message)

    def check(self) -> list[Finding]:
        return self._transforms.check()


def _check_frame(settings: ScreenFrameSettings) -> None:
    if settings.screen_frame:
        require_tf2()
