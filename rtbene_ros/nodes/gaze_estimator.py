"""subjects and subjects/blink -> subjects/gaze, and the frames gaze_<id>."""

from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.geometry.directions import aimed_at
from rtbene_ros.msg import BlinkArray, GazeArray, SubjectArray
from rtbene_ros.nodes.base import QUEUE, BaseNode, Process
from rtbene_ros.nodes.convert import from_gaze, to_face, to_reading, to_transform
from rtbene_ros.nodes.matching import Bundle, StampMatcher
from rtbene_ros.settings import GazeSettings, RuntimeSettings

_BLINK_WAIT = 0.5  # seconds, after which the gaze goes out with the eyes unchecked


class GazeEstimatorNode(BaseNode):
    NAME = "gaze_estimator"

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._estimator = GazeEstimator(self.declare(GazeSettings), self.declare(RuntimeSettings))
        self._matcher = StampMatcher()
        self._gazes = self.create_publisher(GazeArray, "subjects/gaze", QUEUE)
        self._tf = self.create_publisher(TFMessage, "/tf", QUEUE)
        self.create_subscription(SubjectArray, "subjects", self._on_subjects, QUEUE)
        self._blinks = self.create_subscription(BlinkArray, "subjects/blink", self._on_blink, QUEUE)
        self.create_timer(_BLINK_WAIT / 2, self._on_timer)

    def _on_subjects(self, message: SubjectArray) -> None:
        bundle = self._matcher.add(message.header, "subjects", message)
        if "blink" in bundle.parts or not self.count_publishers(self._blinks.topic_name):
            self._finish(bundle)

    def _on_blink(self, message: BlinkArray) -> None:
        bundle = self._matcher.add(message.header, "blink", message)
        if "subjects" in bundle.parts:
            self._finish(bundle)

    def _finish(self, bundle: Bundle) -> None:
        # Earlier images are those that the blink estimator dropped; their eyes may be closed.
        self._estimate(self._matcher.take_until(bundle)[-1])

    def _on_timer(self) -> None:
        for bundle in self._matcher.take_older_than(_BLINK_WAIT):
            if "subjects" in bundle.parts:
                self._estimate(bundle)

    def _estimate(self, bundle: Bundle) -> None:
        message, blink = bundle.parts["subjects"], bundle.parts.get("blink")
        if not blink:
            text = "no answer from the blink estimator: gaze is not checked for closed eyes"
            self.get_logger().warning(text, throttle_duration_sec=30)
        states = {item.id: to_reading(item).eyes for item in blink.subjects} if blink else {}
        gazes, frames = [], []
        for face in map(to_face, message.subjects):
            gaze = self._estimator.process(face, states.get(face.id))
            gazes.append(from_gaze(face, states.get(face.id), gaze))
            if gaze:  # an optical frame: z along the gaze, x to the subject's right
                turn = Rotation.from_matrix(aimed_at(gaze.direction, -face.head.left).T).as_quat()
                frames.append(to_transform(message.header, f"gaze_{face.id}", gaze.origin, turn))
        self._gazes.publish(GazeArray(header=message.header, subjects=gazes))
        if frames:
            self._tf.publish(TFMessage(transforms=frames))
