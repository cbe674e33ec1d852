"""subjects and subjects/blink -> subjects/gaze, and the frames gaze_<id>."""

from typing import Any

from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.geometry.directions import aimed_at, to_quaternion
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import BLINKS, GAZES, QUEUE, SUBJECTS
from rtbene_ros.nodes.convert import Look, eyes_of, to_transform
from rtbene_ros.nodes.health import OK, WARN, Finding
from rtbene_ros.nodes.profile_services import ProfileServices
from rtbene_ros.nodes.transforms import Transforms, require_tf2
from rtbene_ros.settings import GazeSettings, MountSettings, RuntimeSettings


class GazeEstimatorNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        settings = self.declare(GazeSettings, self._configure)
        self._estimator = GazeEstimator(settings(), self.declare(RuntimeSettings)())
        self._mount = self.declare(MountSettings, _check_mount)
        _check_mount(self._mount())
        self._transforms = Transforms(self)
        self._profiles = ProfileServices(self, self._estimator.profiles, self._transforms)
        self._gazes = self.output(GAZES)
        self._tf = self.create_publisher(TFMessage, "/tf", QUEUE)
        self._matcher = self.combine(self._estimate, [SUBJECTS], [BLINKS])

    def _configure(self, settings: GazeSettings) -> None:
        self._estimator.configure(settings)
        self._profiles.announce()

    def _estimate(self, header: Header, parts: dict[str, Any]) -> None:
        faces = list(parts[SUBJECTS.topic].values())
        eyes, time = eyes_of(faces, parts.get(BLINKS.topic)), self.time_of(header)
        fixed = self._mount().fixed_frame
        pose = self._transforms.pose_of(fixed, header) if fixed else None
        gazes = self._estimator.process(faces, eyes, time, pose[0].T if pose else None)
        looks = map(Look.of, faces, eyes, gazes)
        self._gazes.publish(header, {face.id: it for face, it in zip(faces, looks, strict=True)})

        frames, watched = [], self._tf.get_subscription_count()
        for face, gaze in zip(faces, gazes, strict=True):
            if gaze and watched:  # an optical frame: z along the gaze, x to the subject's right
                turn = to_quaternion(aimed_at(gaze.direction, -face.head.left).T)
                frames.append(to_transform(header, f"gaze_{face.id}", gaze.origin, turn))
        if frames:
            self._tf.publish(TFMessage(transforms=frames))
        self._profiles.remember(header, time, faces, gazes)
        self.health.count(header)

    def check(self) -> list[Finding]:
        blinks = Finding("blinks", OK, "the eyes are checked")
        if self._matcher.silent:
            text = "no answer from the blink estimator, so gaze is not checked for closed eyes"
            blinks = Finding("blinks", WARN, text, "start blink_estimator")
        return [self.health.flow("subjects", "subjects"), blinks, *self._transforms.check()]


def _check_mount(settings: MountSettings) -> None:
    if settings.fixed_frame:
        require_tf2()
