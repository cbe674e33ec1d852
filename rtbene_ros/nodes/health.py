"""Says on /diagnostics, and in the log, whether images are coming."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

_SILENCE = 3.0  # seconds without an image that count as a fault


class Health:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._frames = self._subjects = 0
        self._calibrated = False
        self._frame_at = self._reported_at = time.monotonic()
        node.create_timer(1.0, self._report)

    def count_frame(self, subjects: int, calibrated: bool) -> None:
        self._frames += 1
        self._subjects, self._calibrated, self._frame_at = subjects, calibrated, time.monotonic()

    def _report(self) -> None:
        now, node = time.monotonic(), self._node
        topic = node.resolve_topic_name("image_raw")
        if now - self._frame_at > _SILENCE:
            level, text = DiagnosticStatus.ERROR, f"no usable images on {topic}"
            remedy = "start the camera, or remap image_raw to its topic"
            node.get_logger().warning(f"{text}: {remedy}", throttle_duration_sec=30)
        elif not self._calibrated:
            level, text = DiagnosticStatus.WARN, "no calibration: the field of view is assumed"
        else:
            level, text = DiagnosticStatus.OK, "running"
        rate = self._frames / max(now - self._reported_at, 1e-3)
        values = {"frames per second": f"{rate:.1f}", "subjects": str(self._subjects)}
        status = DiagnosticStatus(
            level=level,
            name=f"{node.get_fully_qualified_name()}: images",
            message=text,
            hardware_id=topic,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = node.get_clock().now().to_msg()
        self._publisher.publish(message)
        self._frames, self._reported_at = 0, now
