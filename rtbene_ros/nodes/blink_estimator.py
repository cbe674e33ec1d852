"""subjects -> subjects/blink, subjects/blink_statistics and subjects/blink_events."""

from dataclasses import replace

from rtbene_ros.blink.estimator import BlinkEstimator
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import BLINKS, EVENTS, HEADS, STATISTICS, SUBJECTS
from rtbene_ros.nodes.health import Finding
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment, shifted
from rtbene_ros.results import BlinkEvent, Face
from rtbene_ros.settings import BlinkSettings, RuntimeSettings


class BlinkEstimatorNode(BaseNode):
    """Runs `BlinkEstimator`. As in `Pipeline`, the end of the input ends every closure."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._estimator = BlinkEstimator(self.declare(BlinkSettings), self.declare(RuntimeSettings))
        self.on_change(BlinkSettings, self._estimator.configure)
        self._blinks = self.output(BLINKS)
        self._statistics = self.output(STATISTICS)
        self._events = self.output(EVENTS)
        self._people = self.latest_people()
        self._heads = self.latest(HEADS, {})
        self.follow(SUBJECTS, self._estimate)

    def _estimate(self, moment: Moment, faces: dict[str, Face]) -> None:
        whole = list(map(self._with_eyes_seen, faces.values()))
        found, events = self._estimator.process(whole, moment.time, self._people())
        self._announce(events, moment)
        self.health.count(moment)
        readings = dict(zip(faces, found, strict=True))
        self._blinks.publish(moment, readings)
        self._statistics.publish(moment, {name: it.statistics for name, it in readings.items()})

    def _with_eyes_seen(self, face: Face) -> Face:
        """A `Subject` message has no field for them."""
        if face.head.eyes_seen or not (head := self._heads().get(face.id)):
            return face
        return replace(face, head=replace(face.head, eyes_seen=head.eyes_seen))

    def on_input_ended(self, last: Moment) -> None:
        self._announce(self._estimator.finish(), last)

    def _announce(self, events: list[BlinkEvent], moment: Moment) -> None:
        for event in events:
            self._events.publish(moment, shifted(event, moment.to_stamps(self.get_clock())))

    def check(self) -> list[Finding]:
        return [self.health.flow("subjects", "subjects")]
