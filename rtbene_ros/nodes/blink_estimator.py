"""subjects -> subjects/blink and subjects/blink_events."""

from rtbene_ros.blink.estimator import BlinkEstimator
from rtbene_ros.msg import BlinkArray, BlinkEvent, SubjectArray
from rtbene_ros.nodes.base import NEWEST, QUEUE, BaseNode, Process
from rtbene_ros.nodes.convert import from_event, from_reading, to_face
from rtbene_ros.nodes.health import Finding
from rtbene_ros.settings import BlinkSettings, RuntimeSettings

_EVENT_QUEUE = 100  # a whole room can blink at once, and no event is repeated


class BlinkEstimatorNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(BlinkSettings)
        self._estimator = BlinkEstimator(self._settings(), self.declare(RuntimeSettings)())
        self._blinks = self.create_publisher(BlinkArray, "subjects/blink", QUEUE)
        self._events = self.create_publisher(BlinkEvent, "subjects/blink_events", _EVENT_QUEUE)
        self.listen(SubjectArray, "subjects", self._estimate, NEWEST)

    def _estimate(self, message: SubjectArray) -> None:
        faces = [to_face(subject) for subject in message.subjects]
        self._estimator.settings = self._settings()
        readings, events = self._estimator.process(faces, self.time_of(message.header))
        pairs = zip(faces, readings, strict=True)
        blinks = [from_reading(face.id, reading) for face, reading in pairs]
        self._blinks.publish(BlinkArray(header=message.header, subjects=blinks))
        for event in events:
            self._events.publish(from_event(event, message.header))
        self.health.count(message.header)

    def check(self) -> list[Finding]:
        return [self.health.flow("subjects", "subjects")]
