"""subjects/gaze, and the screen's TF frame -> subjects/screen."""

from typing import Any

from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import GAZES, SCREEN, SUBJECTS, Channel
from rtbene_ros.nodes.convert import ScreenResult
from rtbene_ros.nodes.health import Finding
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.settings import ScreenFrameSettings
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.nodes.transforms import Transforms
from rtbene_ros.screen.estimator import ScreenEstimator
from rtbene_ros.screen.plane import Screen
from rtbene_ros.settings import RuntimeSettings, ScreenSettings

_CORNERS = (0, 0), (1, 0), (1, 1), (0, 1)


class ScreenEstimatorNode(BaseNode):
    """Runs `ScreenEstimator`, while anybody subscribes."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(ScreenSettings)
        self._estimator = ScreenEstimator(self._settings, self.declare(RuntimeSettings))
        self.on_change(ScreenSettings, self._configure)
        self._transforms = Transforms(self)
        self._place(self.declare(ScreenFrameSettings))
        self.on_change(ScreenFrameSettings, self._place)
        self._points = self.output(SCREEN)
        needed: list[Channel[Any]] = [GAZES, SUBJECTS] if self._estimator.needs_faces else [GAZES]
        self.combine(self._estimate, needed)

    def _configure(self, settings: ScreenSettings) -> None:
        self._estimator.configure(settings)
        self._settings = settings

    def _place(self, settings: ScreenFrameSettings) -> None:
        self._transforms.expect([settings.screen_frame])
        self._frame = settings.screen_frame

    def _estimate(self, moment: Moment, parts: dict[str, Any]) -> None:
        if not self._points.is_wanted:
            return
        looks = parts[GAZES.topic]
        pose = self._transforms.pose_of(self._frame, moment) if self._frame else None
        if self._frame and not pose:
            self._points.publish(moment, ScreenResult(dict.fromkeys(looks), corners=[]))
            return
        faces = list(parts.get(SUBJECTS.topic, {}).values())
        points = self._estimator.process([look.gaze for look in looks.values()], faces, pose)
        screen = Screen.of(self._settings, pose)
        corners = [screen.place_of(*corner) for corner in _CORNERS]
        self._points.publish(moment, ScreenResult(dict(zip(looks, points, strict=True)), corners))

    def check(self) -> list[Finding]:
        return self._transforms.check()
