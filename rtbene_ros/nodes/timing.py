"""Which image a result belongs to, and when that image was taken."""

import time as clock
from dataclasses import dataclass, replace

from rclpy.clock import Clock
from std_msgs.msg import Header

from rtbene_ros.io.clock import FrameClock
from rtbene_ros.nodes.primitives import to_seconds
from rtbene_ros.results import BlinkEvent


@dataclass(frozen=True)
class Moment:
    """An image's header, which its results carry, and its time in seconds, which stages go by.

    The time is the stamp, unless `FrameClock` had to mend that.
    """

    header: Header
    time: float

    @classmethod
    def arriving(cls, header: Header, frames: FrameClock) -> "Moment":
        """For a message that has just come. `frames` is the clock of its topic."""
        return cls(header, frames.time(to_seconds(header.stamp), clock.monotonic()))

    @property
    def stamp(self) -> float:
        """The header's, in seconds."""
        return to_seconds(self.header.stamp)

    def to_stamps(self, ours: Clock) -> float:
        """Seconds to add to a time, to have it on the clock of the stamps.

        A camera that stamps nothing has no clock but the node's, `ours`.
        """
        if self.time and not self.stamp:
            return to_seconds(ours.now().to_msg()) - self.time
        return self.stamp - self.time

    def in_frame(self, frame: str) -> "Moment":
        """The same moment under another frame id."""
        if frame == self.header.frame_id:
            return self
        return Moment(Header(stamp=self.header.stamp, frame_id=frame), self.time)


def shifted(event: BlinkEvent, seconds: float) -> BlinkEvent:
    """The same event on another clock."""
    return replace(event, start=event.start + seconds, end=event.end + seconds)
