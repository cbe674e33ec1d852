"""Follows everybody in one recording or live stream, and finds their episodes and figures."""

import math
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass

from rtbene_ros.blink.statistics import MAX_FRAME_TIME
from rtbene_ros.gaze.attention import MAX_GAP
from rtbene_ros.geometry.directions import angles_of
from rtbene_ros.results import Attention, BlinkEvent, Gaze, Result, TargetKind
from rtbene_ros.settings import EpisodeSettings
from rtbene_ros.study.episodes import Episode, EpisodeKind, Fixations, Run, Runs
from rtbene_ros.study.summary import Summary

LOOK_KINDS = {
    TargetKind.CAMERA: EpisodeKind.EYE_CONTACT,
    TargetKind.OBJECT: EpisodeKind.LOOK_AT_TARGET,
    TargetKind.PERSON: EpisodeKind.LOOK_AT_PERSON,
    TargetKind.NOTHING: EpisodeKind.LOOK_AWAY,
}
_Label = tuple[EpisodeKind, str] | None  # None for a run that is no episode


@dataclass(frozen=True)
class Sighting:
    """What a study needs of one person on one frame."""

    person: str
    closed: bool | None
    gaze: tuple[float, float] | None  # yaw and pitch in degrees
    attention: Attention | None

    @classmethod
    def of(
        cls, person: str, closed: bool | None, gaze: Gaze | None, attention: Attention | None
    ) -> "Sighting":
        """From the stages' results."""
        angles = yaw_and_pitch(*gaze.direction.tolist()) if gaze else None
        return cls(person, closed, angles, attention)


def yaw_and_pitch(x: float, y: float, z: float) -> tuple[float, float]:
    """Of a direction in the optical frame, in degrees: positive to image left, and upwards."""
    pitch, yaw = angles_of(x, y, z)
    return math.degrees(yaw), math.degrees(pitch)


class _Follower:
    """One person."""

    def __init__(self, person: str, time: float, settings: EpisodeSettings) -> None:
        self.summary = Summary(person, time, time)
        self._fixations = Fixations(person, settings)
        self._looks: Runs[_Label] = Runs(settings.min_look)
        self._mutual: Runs[_Label] = Runs(settings.min_look)
        self._unreadable: Runs[_Label] = Runs(0.0)

    def see(self, time: float, elapsed: float, seen: Sighting) -> list[Episode]:
        summary = self.summary
        summary.last_seen = time
        summary.time_seen += elapsed
        summary.time_readable += elapsed if seen.closed is not None else 0.0
        summary.time_closed += elapsed if seen.closed else 0.0
        unreadable = (EpisodeKind.UNREADABLE, "") if seen.closed is None else None
        runs = self._unreadable.update(time, unreadable)
        if (look := seen.attention) and look.kind in LOOK_KINDS and (seen.gaze or look.by_head):
            runs += self._looks.update(time, (LOOK_KINDS[look.kind], look.target))
            mutual = (EpisodeKind.MUTUAL_GAZE, look.target) if look.mutual else None
            runs += self._mutual.update(time, mutual)
        fixations = self._fixations
        ended = fixations.update(time, *seen.gaze) if seen.gaze else fixations.finish()
        return ended + self._episodes(runs)

    def expire(self, time: float) -> list[Episode]:
        """Cut what has not been seen for longer than a blink."""
        stale = (it for it in self._all_runs if time - it.seen_at > MAX_GAP)
        ended = self._episodes(run for runs in stale for run in runs.finish())
        return ended + self._fixations.finish() if self.is_gone(time) else ended

    def is_gone(self, time: float) -> bool:
        return time - self.summary.last_seen > MAX_GAP

    def so_far(self) -> Summary:
        summary = deepcopy(self.summary)
        summary.add(self._episodes(run for runs in self._all_runs for run in runs.ongoing))
        return summary

    @property
    def _all_runs(self) -> tuple[Runs[_Label], ...]:
        return self._looks, self._mutual, self._unreadable

    def _episodes(self, runs: Iterable[Run[_Label]]) -> list[Episode]:
        person = self.summary.person
        return [
            Episode(person, run.label[0], run.start, run.end, run.label[1], run.cut)
            for run in runs
            if run.label
        ]


class Observer:
    """Gives each episode once, soon after its end, and keeps each person's totals.

    Somebody who has not been seen for `memory` seconds is forgotten, so that a live stream can
    run for ever.

        observer = Observer()
        for _, result in pipeline.process_file("clip.mp4"):
            for episode in observer.process(result):
                print(episode.person, episode.kind, episode.duration)
        last_episodes = observer.finish()
        print([summary.blink_rate for summary in observer.summaries()])
    """

    def __init__(self, settings: EpisodeSettings | None = None, memory: float = math.inf) -> None:
        self._settings, self._memory = settings or EpisodeSettings(), memory
        self._people: dict[str, _Follower] = {}
        self._present: dict[str, _Follower] = {}
        self._time = -math.inf

    def process(self, result: Result) -> list[Episode]:
        """Take a frame from `Pipeline`. People are named by their ids."""
        seen = [Sighting.of(it.id, it.eyes.closed, it.gaze, it.attention) for it in result.subjects]
        return self.update(result.time, seen, result.events)

    def update(
        self, time: float, seen: Iterable[Sighting], events: Iterable[BlinkEvent] = ()
    ) -> list[Episode]:
        """Take a frame at a time in seconds, and give the episodes that are now known."""
        ended = self.finish() if time < self._time else self._expire(time)
        elapsed, self._time = min(max(time - self._time, 0.0), MAX_FRAME_TIME), time
        found = []
        for sighting in seen:
            person, is_new = sighting.person, sighting.person not in self._people
            if is_new:
                self._forget(time)
                self._people[person] = _Follower(person, time, self._settings)
            self._present[person] = follower = self._people[person]
            found += follower.see(time, 0.0 if is_new else elapsed, sighting)
        return ended + self._counted(found) + self.add_events(events)

    def add_events(self, events: Iterable[BlinkEvent]) -> list[Episode]:
        """Take blinks, winks and long closures that come apart from their frames."""
        return self._counted(
            [
                Episode(it.id, EpisodeKind(it.kind.value), it.start, it.end, cut=it.lost)
                for it in events
                if not it.ongoing
            ]
        )

    def finish(self) -> list[Episode]:
        """Cut all that is under way, when a recording ends."""
        return self._expire(math.inf)

    def summaries(self) -> list[Summary]:
        """Everybody's figures so far, in order of appearance. Looks under way count."""
        return [follower.so_far() for follower in self._people.values()]

    def _expire(self, time: float) -> list[Episode]:
        ended = [episode for it in self._present.values() for episode in it.expire(time)]
        self._present = {name: it for name, it in self._present.items() if not it.is_gone(time)}
        return self._counted(ended)

    def _forget(self, time: float) -> None:
        if self._memory < math.inf:
            self._people = {
                name: follower
                for name, follower in self._people.items()
                if name in self._present or abs(time - follower.summary.last_seen) <= self._memory
            }

    def _counted(self, episodes: list[Episode]) -> list[Episode]:
        for episode in episodes:
            if follower := self._people.get(episode.person):
                follower.summary.add([episode])
        return episodes
