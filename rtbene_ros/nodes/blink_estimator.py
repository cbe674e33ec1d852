"""subjects -> subjects/blink and subjects/blink_events."""

from std_msgs.msg import Header

from rtbene_ros.blink.estimator import BlinkEstimator
from rtbene_ros.msg import BlinkEvent
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import BLINKS, SUBJECTS
from rtbene_ros.nodes.convert import from_event
from rtbene_ros.nodes.health import Finding
from rtbene_ros.results import Face
from rtbene_ros.settings import BlinkSettings, RuntimeSettings

_EVENT_QUEUE = 100  # a whole room can blink at once, and no event is repeated


class BlinkEstimatorNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(BlinkSettings)
        self._estimator = BlinkEstimator(self._settings(), self.declare(RuntimeSettings)())
        self._blinks = self.output(BLINKS)
        self._events = self.create_publisher(BlinkEvent, "subjects/blink_events", _EVENT_QUEUE)
        self.follow(SUBJECTS, self._estimate)

    def _estimate(self, header: Header, faces: dict[str, Face]) -> None:
        self._estimator.settings = self._settings()
        readings, events = self._estimator.process(list(faces.values()), self.time_of(header))
        for event in events:
            self._events.publish(from_event(event, header))
        self.health.count(header)
        self._blinks.publish(header, dict(zip(faces, readings, strict=True)))

    def check(self) -> list[Finding]:
        return [self.health.flow("subjects", "subjects")]
