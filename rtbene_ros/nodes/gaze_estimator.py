"""subjects and subjects/blink -> subjects/gaze, subjects/direction, and the frames gaze_<id>."""

from typing import Any

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.geometry.directions import aimed_at, to_quaternion
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import BLINKS, DIRECTIONS, GAZES, PEOPLE, QUEUE, SUBJECTS
from rtbene_ros.nodes.convert import Look, eyes_of
from rtbene_ros.nodes.health import OK, WARN, Finding
from rtbene_ros.nodes.mount import Mount
from rtbene_ros.nodes.primitives import to_transform
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.profile_services import ProfileServices
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.people.profiles import PersonalProfiles
from rtbene_ros.results import Face, Gaze
from rtbene_ros.settings import GazeSettings, RuntimeSettings


class GazeEstimatorNode(BaseNode):
    """Runs `GazeEstimator`, and serves calibrations."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._estimator = GazeEstimator(self.declare(GazeSettings), self.declare(RuntimeSettings))
        self.on_change(GazeSettings, self._estimator.configure)
        self._mount = Mount(self)
        self._profiles = ProfileServices(self, self._estimator.profiles, self._mount.transforms)
        self._gazes, self._directions = self.output(GAZES), self.output(DIRECTIONS)
        personal = PersonalProfiles(self._estimator.profiles)
        self.follow(PEOPLE, lambda _, people: personal.update(people.in_view))
        self._tf = self.create_publisher(TFMessage, "/tf", QUEUE)
        self._matcher = self.combine(self._estimate, [SUBJECTS], [BLINKS])

    def _estimate(self, moment: Moment, parts: dict[str, Any]) -> None:
        subjects = parts[SUBJECTS.topic]
        faces = list(subjects.values())
        eyes = eyes_of(faces, parts.get(BLINKS.topic))
        camera_rotation = self._mount.camera_rotation(moment)
        gazes = self._estimator.process(faces, eyes, moment.time, camera_rotation)
        looks = map(Look.of, faces, eyes, gazes)
        self._gazes.publish(moment, dict(zip(subjects, looks, strict=True)))
        looks = map(Look.of, faces, eyes, self._estimator.or_heads(faces, gazes))
        self._directions.publish(moment, dict(zip(subjects, looks, strict=True)))

        if any(gazes) and self._tf.get_subscription_count():
            pairs = zip(faces, gazes, strict=True)
            frames = [_frame(moment.header, face, gaze) for face, gaze in pairs if gaze]
            self._tf.publish(TFMessage(transforms=frames))
        self._profiles.remember(moment, faces, gazes)
        self.health.count(moment)

    def check(self) -> list[Finding]:
        """Whether subjects and blinks arrive, the frames are known, and the profiles fit."""
        blinks = Finding("blinks", OK, "the eyes are checked")
        if self._matcher.silent:
            text = "no answer from the blink estimator, so gaze is not checked for closed eyes"
            blinks = Finding("blinks", WARN, text, "start blink_estimator")
        flow = self.health.flow("subjects", "subjects")
        return [flow, blinks, self._profiles.check(), *self._mount.transforms.check()]


def _frame(header: Header, face: Face, gaze: Gaze) -> TransformStamped:
    """An optical frame: z along the gaze, x to the subject's right."""
    turn = to_quaternion(aimed_at(gaze.direction, -face.head.left).T)
    return to_transform(header, f"gaze_{face.id}", gaze.origin, turn)
