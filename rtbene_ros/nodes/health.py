"""What a node says of itself on /diagnostics and, once, in the log."""

import time
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from rtbene_ros.nodes.timing import Moment

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
SILENCE = 3.0  # seconds without input that count as a fault


@dataclass(frozen=True)
class Finding:
    """One line of a node's diagnostics. `level` is OK, WARN or ERROR."""

    part: str
    level: bytes
    text: str
    remedy: str = ""  # a finding that has one is logged
    values: dict[str, str] = field(default_factory=dict)


class Health:
    """Counts a node's frames, and publishes its findings."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: set[tuple[str, bytes, str]] = set()
        self._frames = 0
        self._latencies: list[float] = []
        self._frame_at = self._reported_at = time.monotonic()

    def begin(self) -> None:
        """Silence counts from here, and not from before the networks were loaded."""
        self._frame_at = time.monotonic()

    def count(self, moment: Moment) -> None:
        """One frame is done. Its latency counts from the image's stamp."""
        self._frames, self._frame_at = self._frames + 1, time.monotonic()
        if stamp := moment.stamp:
            self._latencies.append(self._node.get_clock().now().nanoseconds * 1e-9 - stamp)

    def flow(self, part: str, topic: str, remedy: str = "") -> Finding:
        """Whether frames are coming from a topic, how fast, and how late they leave."""
        now = time.monotonic()
        values = {"frames per second": f"{self._frames / max(now - self._reported_at, 1e-3):.1f}"}
        if self._latencies:
            values["latency, ms"] = f"{1000 * sum(self._latencies) / len(self._latencies):.1f}"
            values["worst latency, ms"] = f"{1000 * max(self._latencies):.1f}"
        if now - self._frame_at < SILENCE:
            return Finding(part, OK, "running", values=values)
        text = f"no usable {part} on {self._node.resolve_topic_name(topic)}"
        return Finding(part, ERROR, text, remedy, values)

    def report(self, findings: list[Finding] | None) -> None:
        """None is for a node that is not active."""
        if findings is None:
            findings = [Finding("state", WARN, "not active")]
            self.begin()
        self._frames, self._latencies, self._reported_at = 0, [], time.monotonic()
        if findings:
            message = DiagnosticArray(status=[self._status(finding) for finding in findings])
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._publisher.publish(message)
        for finding in findings:
            self.log(finding)

    def _status(self, finding: Finding) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=finding.level,
            name=f"{self._node.get_fully_qualified_name()}: {finding.part}",
            message=": ".join(filter(None, (finding.text, finding.remedy))),
            hardware_id=self._node.resolve_topic_name("image_raw"),
            values=[KeyValue(key=key, value=value) for key, value in finding.values.items()],
        )

    def log(self, finding: Finding) -> None:
        """A warning is logged once, and an error each time that it comes back."""
        if finding.level != ERROR:
            self._logged = {said for said in self._logged if said[:2] != (finding.part, ERROR)}
        said = finding.part, finding.level, finding.remedy
        if finding.remedy and said not in self._logged:
            self._logged.add(said)
            self._node.get_logger().warning(f"{finding.text}: {finding.remedy}")
