"""subjects and subjects/blink -> subjects/eye_regions, if the parameter `eye_regions` is set."""

from typing import Any

from std_msgs.msg import Header

from rtbene_ros.msg import EyeRegionsArray
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import BLINKS, QUEUE, SUBJECTS
from rtbene_ros.nodes.convert import eyes_of, from_regions
from rtbene_ros.nodes.health import Finding
from rtbene_ros.regions.estimator import RegionEstimator
from rtbene_ros.settings import RegionSettings, RuntimeSettings


class EyeSegmenterNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        settings, runtime = self.declare(RegionSettings)(), self.declare(RuntimeSettings)()
        self._wanted = settings.eye_regions
        if self._wanted:
            self._estimator = RegionEstimator(settings, runtime)
            self._regions = self.create_publisher(EyeRegionsArray, "subjects/eye_regions", QUEUE)
            self.combine(self._segment, [SUBJECTS], [BLINKS])

    def _segment(self, header: Header, parts: dict[str, Any]) -> None:
        faces = list(parts[SUBJECTS.topic].values())
        found = self._estimator.process(faces, eyes_of(faces, parts.get(BLINKS.topic)))
        subjects = [
            from_regions(face.id, it, header) for face, it in zip(faces, found, strict=True)
        ]
        self._regions.publish(EyeRegionsArray(header=header, subjects=subjects))
        self.health.count(header)

    def check(self) -> list[Finding]:
        return [self.health.flow("subjects", "subjects")] if self._wanted else []
