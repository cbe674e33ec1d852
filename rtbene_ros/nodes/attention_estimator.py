"""subjects/gaze, and the targets' TF frames -> subjects/attention."""

from std_msgs.msg import Header

from rtbene_ros.gaze.attention import AttentionEstimator
from rtbene_ros.msg import AttentionArray
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import GAZES, QUEUE
from rtbene_ros.nodes.convert import Look, from_attention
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
        self.follow(GAZES, self._estimate)

    def _aim(self, settings: TargetSettings) -> None:
        frames = settings.targets.replace(",", " ").split()
        if frames:
            require_tf2()
        self._frames = frames

    def _estimate(self, header: Header, looks: dict[str, Look]) -> None:
        poses = {frame: self._transforms.pose_of(frame, header) for frame in self._frames}
        targets = {frame: pose[1] for frame, pose in poses.items() if pose}
        people = [(name, look.origin, look.gaze) for name, look in looks.items()]
        self._estimator.settings = self._settings()
        found = self._estimator.process(people, self.time_of(header), targets)
        if self._attention.get_subscription_count():
            subjects = list(map(from_attention, looks, found))
            self._attention.publish(AttentionArray(header=header, subjects=subjects))

    def check(self) -> list[Finding]:
        return self._transforms.check()
