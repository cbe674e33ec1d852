"""Stretches of time in which a person did one thing, and the rules that find them."""

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum

from rtbene_ros.settings import EpisodeSettings

_ROUNDING = 1e-3  # seconds; three frames at 30 a second last 0.1 s, however they were stamped


class EpisodeKind(Enum):
    """The four looks exclude each other. Mutual gaze lies within a look at a person."""

    BLINK = "blink"
    WINK = "wink"
    LONG_CLOSURE = "long_closure"
    FIXATION = "fixation"
    EYE_CONTACT = "eye_contact"  # a look into the camera
    LOOK_AT_TARGET = "look_at_target"
    LOOK_AT_PERSON = "look_at_person"
    LOOK_AWAY = "look_away"  # at none of those
    MUTUAL_GAZE = "mutual_gaze"
    UNREADABLE = "unreadable"  # the face was seen, and its eyes could not be read


@dataclass(frozen=True)
class Episode:
    """What one person did from `start` to `end`, in seconds."""

    person: str
    kind: EpisodeKind
    start: float
    end: float
    target: str = ""  # the target's name, or the other person
    cut: bool = False  # its end was not seen; `end` is when it was last seen going on
    direction: tuple[float, float] | None = None  # a fixation's mean yaw and pitch, in degrees

    @property
    def duration(self) -> float:
        """In seconds."""
        return self.end - self.start

    @property
    def group(self) -> tuple[EpisodeKind, str]:
        """What it is counted under: each named target apart, and all other people together."""
        return self.kind, self.target if self.kind is EpisodeKind.LOOK_AT_TARGET else ""


@dataclass(frozen=True)
class Run[Label: Hashable]:
    """From the first frame with a label to the first with the next, or to the last if `cut`."""

    label: Label
    start: float
    end: float
    cut: bool


class Runs[Label: Hashable]:
    """Cuts labelled frames into runs. One under `least` seconds joins the run before it."""

    def __init__(self, least: float) -> None:
        self._least = least - _ROUNDING
        self._held: tuple[Label, float] | None = None  # each is a label, and when it began
        self._latest: tuple[Label, float] | None = None
        self.seen_at = -math.inf

    def update(self, time: float, label: Label) -> list[Run[Label]]:
        """Take a frame, and give the run that is now known to have ended."""
        ended = []
        if self._latest and time - self._latest[1] >= self._least:
            if self._held and self._held[0] != self._latest[0]:
                ended.append(Run(*self._held, self._latest[1], cut=False))
                self._held = None
            self._held = self._held or self._latest
        if not self._latest or self._latest[0] != label:
            self._latest = label, time
        self.seen_at = time
        return ended

    @property
    def ongoing(self) -> list[Run[Label]]:
        """The run that is under way, as if it were cut now."""
        return [Run(*self._held, self.seen_at, cut=True)] if self._held else []

    def finish(self) -> list[Run[Label]]:
        """Cut the run that is under way."""
        ended, self._held, self._latest = self.ongoing, None, None
        return ended


class _Cluster:
    """The extent and the mean of some directions."""

    def __init__(self, time: float, yaw: float, pitch: float) -> None:
        self.start = self.end = time
        self._extent = yaw, yaw, pitch, pitch
        self._count, self._yaws, self._pitches = 1, yaw, pitch

    def take(self, time: float, yaw: float, pitch: float, limit: float) -> bool:
        """Add a direction, unless the dispersion would then be over the limit."""
        left, right, low, high = self._extent
        left, right, low, high = min(left, yaw), max(right, yaw), min(low, pitch), max(high, pitch)
        if (right - left) + (high - low) > limit:
            return False
        self.end, self._extent = time, (left, right, low, high)
        self._count += 1
        self._yaws += yaw
        self._pitches += pitch
        return True

    @property
    def mean(self) -> tuple[float, float]:
        return self._yaws / self._count, self._pitches / self._count


class Fixations:
    """One person's fixations, by Salvucci and Goldberg's dispersion rule (I-DT), frame by frame."""

    def __init__(self, person: str, settings: EpisodeSettings) -> None:
        self._person, self._settings = person, settings
        self._window: deque[tuple[float, float, float]] = deque()
        self._fixation: _Cluster | None = None

    def update(self, time: float, yaw: float, pitch: float) -> list[Episode]:
        """Take a frame's gaze in degrees, and give the fixation that it ends."""
        limit = self._settings.max_dispersion
        if self._fixation and self._fixation.take(time, yaw, pitch, limit):
            return []
        ended = self.finish(cut=False) if self._fixation else []
        window = self._window
        window.append((time, yaw, pitch))
        while window and time - window[0][0] >= self._settings.min_fixation - _ROUNDING:
            cluster = _Cluster(*window.popleft())
            if all(cluster.take(*sample, limit) for sample in window):
                self._fixation = cluster
                window.clear()
        return ended

    def finish(self, cut: bool = True) -> list[Episode]:
        """End the fixation that is under way, as when the gaze is lost."""
        found, self._fixation = self._fixation, None
        self._window.clear()
        if not found:
            return []
        times = found.start, found.end
        return [Episode(self._person, EpisodeKind.FIXATION, *times, cut=cut, direction=found.mean)]
