"""subjects/gaze, and the targets' TF frames -> subjects/attention."""

from rtbene_ros.gaze.attention import AttentionEstimator
from rtbene_ros.msg import AttentionArray, GazeArray
from rtbene_ros.nodes.base import NEWEST, QUEUE, BaseNode, Process
from rtbene_ros.nodes.convert import from_attention, from_xyz, to_gaze
from rtbene_ros.nodes.health import Finding
from rtbene_ros.nodes.transforms import Transforms, require_tf2
from rtbene_ros.settings import AttentionSettings, TargetSettings


class AttentionEstimatorNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(AttentionSettings)
        self._aim(self.declare(TargetSettings, self._aim)())
        self._estimator = AttentionEstimator(self._settings())
        self._transforms = Transforms(self)
        self._attention = self.create_publisher(AttentionArray, "subjects/attention", QUEUE)
        self.listen(GazeArray, "subjects/gaze", self._estimate, NEWEST)

    def _aim(self, settings: TargetSettings) -> None:
        frames = settings.targets.replace(",", " ").split()
        if frames:
            require_tf2()
        self._frames = frames

    def _estimate(self, message: GazeArray) -> None:
        poses = {frame: self._transforms.pose_of(frame, message.header) for frame in self._frames}
        targets = {frame: pose[1] for frame, pose in poses.items() if pose}
        people = [(gaze.id, from_xyz(gaze.origin), to_gaze(gaze)) for gaze in message.subjects]
        self._estimator.settings = self._settings()
        found = self._estimator.process(people, self.time_of(message.header), targets)
        subjects = [
            from_attention(gaze.id, it) for gaze, it in zip(message.subjects, found, strict=True)
        ]
        self._attention.publish(AttentionArray(header=message.header, subjects=subjects))

    def check(self) -> list[Finding]:
        return self._transforms.check()
