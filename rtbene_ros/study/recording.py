"""One recording's records, as named people and their episodes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rtbene_ros.gaze.attention import AttentionEstimator
from rtbene_ros.gaze.heading import head_gaze
from rtbene_ros.gaze.targets import Target
from rtbene_ros.geometry.directions import from_quaternion
from rtbene_ros.io.records import Record, events_of
from rtbene_ros.results import Attention, Gaze, TargetKind
from rtbene_ros.settings import AttentionSettings
from rtbene_ros.study.episodes import Episode
from rtbene_ros.study.observer import Observer, Sighting, yaw_and_pitch
from rtbene_ros.study.people import Cast
from rtbene_ros.study.summary import Summary


@dataclass(frozen=True)
class Seen:
    """One person on one frame: the record's subject, and what a study takes from it."""

    track: str
    subject: Record
    sighting: Sighting


class Output:
    """A table or a page that is made from the recordings, one after another."""

    def add_frame(self, record: Record, people: list[Seen]) -> None:
        """Take a frame."""

    def add_episodes(self, source: str, episodes: list[Episode]) -> None:
        """Take episodes that have ended."""

    def end_recording(self, source: str, summaries: list[Summary]) -> None:
        """Take the figures of the recording whose frames and episodes have all been given."""


class Retargeting:
    """Finds the looks again from the stored gaze, for other targets than the run had."""

    def __init__(self, targets: Mapping[str, Target], settings: AttentionSettings) -> None:
        self._targets, self._estimator = targets, AttentionEstimator(settings)

    def looks(self, time: float, subjects: list[Record]) -> list[Attention]:
        """One for each subject of a frame."""
        people = [(it["id"], np.array(it["head"]["position"]), _gaze(it)) for it in subjects]
        self._estimator.pictures = [it["id"] for it in subjects if it.get("picture")]
        return self._estimator.process(people, time, self._targets)


class Recording:
    """Hands each frame of one source, and what follows from it, to the outputs."""

    def __init__(
        self,
        source: str,
        cast: Cast,
        observer: Observer,
        retargeting: Retargeting | None,
        outputs: list[Output],
    ) -> None:
        self._source, self._cast, self._observer = source, cast, observer
        self._retargeting, self._outputs = retargeting, outputs

    def add(self, record: Record) -> None:
        """Take the next frame."""
        cast, time = self._cast, record["time"]
        people = cast.people_in(record)
        subjects = list(people.values())
        looks = self._retargeting.looks(time, subjects) if self._retargeting else None
        seen = []
        for index, (person, subject) in enumerate(people.items()):
            look = looks[index] if looks else _attention(subject.get("attention"))
            if subject["id"] in cast.pictures:
                look = None
            gaze = yaw_and_pitch(*subject["gaze"]["direction"]) if subject["gaze"] else None
            sighting = Sighting(person, subject["eyes"]["closed"], gaze, self._named(look, person))
            seen.append(Seen(cast.track(subject["id"]), subject, sighting))
        events = [replace(it, id=name) for it in events_of(record) if (name := cast.person(it.id))]
        episodes = self._observer.update(time, [it.sighting for it in seen], events)
        for output in self._outputs:
            output.add_frame(record, seen)
            output.add_episodes(self._source, episodes)

    def finish(self) -> None:
        """After the last frame."""
        episodes, summaries = self._observer.finish(), self._observer.summaries()
        for output in self._outputs:
            output.add_episodes(self._source, episodes)
            output.end_recording(self._source, summaries)

    def _named(self, look: Attention | None, own_name: str) -> Attention | None:
        """A look at somebody who was dropped, or at a picture, is a look away."""
        if not look or look.kind is not TargetKind.PERSON:
            return look
        other = self._cast.person(look.target)
        if other and other != own_name and look.target not in self._cast.pictures:
            return replace(look, target=other)
        return replace(look, kind=TargetKind.NOTHING, target="", mutual=False)


def _gaze(subject: Record) -> Gaze | None:
    """The head's direction where that stood in for the eyes'."""
    if (subject.get("attention") or {}).get("by_head"):
        head = subject["head"]
        return head_gaze(np.array(head["position"]), from_quaternion(*head["orientation"])[:, 0])
    if not (fields := subject["gaze"]):
        return None
    direction = np.array(fields["direction"])
    return Gaze(np.array(fields["origin"]), direction, fields["uncertainty"], direction)


def _attention(fields: Record | None) -> Attention | None:
    if not fields:
        return None
    values = fields["target"], fields["probability"], fields["duration"], fields["mutual"]
    return Attention(TargetKind(fields["kind"]), *values, fields.get("by_head", False))
