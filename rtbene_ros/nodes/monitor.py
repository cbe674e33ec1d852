"""An ordinary subscriber that prints blinks and gaze, for `rtbene run`."""

import math

import numpy as np

from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.msg import BlinkEvent, Gaze, GazeArray
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import QUEUE
from rtbene_ros.nodes.convert import to_gaze
from rtbene_ros.results import EventKind

_PERIOD = 0.5  # seconds of image time between lines about gaze
_KINDS = {getattr(BlinkEvent, kind.name): kind.value.replace("_", " ") for kind in EventKind}
_REASONS = {
    Gaze.EYES_CLOSED: "eyes closed",
    Gaze.EYES_UNSEEN: "eyes not seen",
    Gaze.LIDS_MOVING: "lids moving",
}


class MonitorNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._origin: float | None = None
        self._printed_at = -math.inf
        self.create_subscription(GazeArray, "subjects/gaze", self._on_gaze, QUEUE)
        self.create_subscription(BlinkEvent, "subjects/blink_events", self._on_event, 10 * QUEUE)

    def _on_gaze(self, message: GazeArray) -> None:
        time = self.time_of(message.header)
        if abs(time - self._printed_at) >= _PERIOD:
            self._printed_at = time
            for text in [_describe(gaze) for gaze in message.subjects] or ["nobody in view"]:
                self._print(time, text)

    def _on_event(self, event: BlinkEvent) -> None:
        length = f"{event.duration * 1000:.0f} ms" + (" so far" if event.ongoing else "")
        self._print(self.time_of(event.header), f"{event.id}  {_KINDS[event.kind]}, {length}")

    def _print(self, time: float, text: str) -> None:
        self._origin = time if self._origin is None else self._origin
        print(f"{time - self._origin:7.2f} s  {text}", flush=True)


def _describe(message: Gaze) -> str:
    gaze = to_gaze(message)
    if not gaze:
        return f"{message.id}  no gaze: {_REASONS[message.status]}"
    pitch, yaw = np.degrees(to_angles(gaze.direction))
    return (
        f"{message.id}  gaze {abs(yaw):2.0f} deg to image {'left' if yaw > 0 else 'right'}, "
        f"{abs(pitch):2.0f} deg {'up' if pitch > 0 else 'down'}, "
        f"from {np.linalg.norm(gaze.origin):.2f} m"
    )
