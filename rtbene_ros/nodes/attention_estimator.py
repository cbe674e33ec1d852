"""subjects/gaze and subjects/direction, and the targets' TF frames -> subjects/attention."""

from typing import Any

from rtbene_ros.gaze.attention import AttentionEstimator
from rtbene_ros.gaze.targets import read_targets
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import ATTENTION, DIRECTIONS, GAZES
from rtbene_ros.nodes.health import Finding
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.settings import TargetSettings
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.nodes.transforms import Transforms
from rtbene_ros.results import pictures_among
from rtbene_ros.settings import AttentionSettings


class AttentionEstimatorNode(BaseNode):
    """Runs `AttentionEstimator`, with the targets in a file and those that TF knows."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._estimator = AttentionEstimator(self.declare(AttentionSettings))
        self.on_change(AttentionSettings, self._estimator.configure)
        self._transforms = Transforms(self)
        self._aim(self.declare(TargetSettings))
        self.on_change(TargetSettings, self._aim)
        self._attention = self.output(ATTENTION)
        self._people = self.latest_people()
        self.combine(self._estimate, [GAZES], [DIRECTIONS])

    def _aim(self, settings: TargetSettings) -> None:
        listed = read_targets(settings.targets_file) if settings.targets_file else {}
        self._transforms.expect(settings.frames)
        self._listed, self._frames = listed, settings.frames

    def _estimate(self, moment: Moment, parts: dict[str, Any]) -> None:
        looks = parts.get(DIRECTIONS.topic, parts[GAZES.topic])  # a bag may hold only the gazes
        poses = {frame: self._transforms.pose_of(frame, moment) for frame in self._frames}
        targets = {frame: pose.position for frame, pose in poses.items() if pose}
        people = [(name, look.origin, look.gaze) for name, look in looks.items()]
        self._estimator.pictures = pictures_among(self._people())
        found = self._estimator.process(people, moment.time, {**self._listed, **targets})
        self._attention.publish(moment, dict(zip(looks, found, strict=True)))

    def check(self) -> list[Finding]:
        """Whether the targets' frames are known."""
        return self._transforms.check()
