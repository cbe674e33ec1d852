"""subjects and subjects/blink -> subjects/eye_regions, if the parameter `eye_regions` is set."""

from typing import Any

from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import BLINKS, REGIONS, SUBJECTS
from rtbene_ros.nodes.convert import eyes_of
from rtbene_ros.nodes.health import Finding
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.regions.estimator import RegionEstimator
from rtbene_ros.settings import RegionSettings, RuntimeSettings


class EyeSegmenterNode(BaseNode):
    """Runs `RegionEstimator`. Unless that is asked for, it has no topics and loads no network."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        settings, runtime = self.declare(RegionSettings), self.declare(RuntimeSettings)
        self._wanted = settings.eye_regions
        if self._wanted:
            self._estimator = RegionEstimator(settings, runtime)
            self._regions = self.output(REGIONS)
            self.combine(self._segment, [SUBJECTS], [BLINKS])

    def _segment(self, moment: Moment, parts: dict[str, Any]) -> None:
        subjects = parts[SUBJECTS.topic]
        faces = list(subjects.values())
        found = self._estimator.process(faces, eyes_of(faces, parts.get(BLINKS.topic)))
        self.health.count(moment)
        self._regions.publish(moment, dict(zip(subjects, found, strict=True)))

    def check(self) -> list[Finding]:
        return [self.health.flow("subjects", "subjects")] if self._wanted else []
