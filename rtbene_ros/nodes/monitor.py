"""An ordinary subscriber that prints blinks and gaze, for `rtbene run`."""

import math

import numpy as np

from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.io.clock import FrameClock
from rtbene_ros.msg import BlinkEvent, Gaze, GazeArray
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import EVENTS, GAZES
from rtbene_ros.nodes.convert import to_gaze
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment

_PERIOD = 0.5  # seconds of image time between lines about gaze
_KINDS = {
    BlinkEvent.BLINK: "blink",
    BlinkEvent.WINK: "wink",
    BlinkEvent.LONG_CLOSURE: "long closure",
    BlinkEvent.LOST_CLOSURE: "long closure",
}
_REASONS = {
    Gaze.EYES_CLOSED: "eyes closed",
    Gaze.EYES_UNSEEN: "eyes not seen",
    Gaze.LIDS_MOVING: "lids moving",
}


class MonitorNode(BaseNode):
    """Each line begins with the seconds since the first image."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._frames = FrameClock()
        self._origin: float | None = None
        self._time, self._printed_at = 0.0, -math.inf
        self.create_subscription(GazeArray, GAZES.topic, self._on_gaze, GAZES.depth)
        self.create_subscription(BlinkEvent, EVENTS.topic, self._on_event, EVENTS.depth)

    def _on_gaze(self, message: GazeArray) -> None:
        time = Moment.arriving(message.header, self._frames).time
        if self._origin is None:
            self._origin = time
        self._time = time - self._origin
        if abs(self._time - self._printed_at) >= _PERIOD:
            self._printed_at = self._time
            for text in [_describe(gaze) for gaze in message.subjects] or ["nobody in view"]:
                self._print(text)

    def _on_event(self, event: BlinkEvent) -> None:
        length = f"{event.duration * 1000:.0f} ms"
        if event.ongoing:
            length += " so far"
        elif event.kind == BlinkEvent.LOST_CLOSURE:
            length += " or more: the eyes were not seen to reopen"
        self._print(f"{event.id}  {_KINDS[event.kind]}, {length}")

    def _print(self, text: str) -> None:
        print(f"{self._time:7.2f} s  {text}", flush=True)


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
