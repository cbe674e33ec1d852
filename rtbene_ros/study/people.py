"""Who is who in a recording: numbers by order of appearance, and a user's corrections."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePath

import numpy as np

from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.geometry.boxes import overlap
from rtbene_ros.io.records import Record
from rtbene_ros.yaml_files import parse_yaml, read_small

DROP = "drop"  # in a file of corrections, in place of a name
_SAME_FACE = 0.3  # the overlap of two boxes


@dataclass(frozen=True)
class Correction:
    """Call `person` by another `name`, or with None leave them out. Equal names merge.

    `source` is a recording's path, or the end of it, and may have wildcards. Empty: all. With
    `follows`, `name` is another person, whose own correction then holds for both.

        [Correction("p1", "Anna", "a.mp4"), Correction("p3", "Anna", "a.mp4")]
    """

    person: str
    name: str | None
    source: str = ""
    follows: bool = False

    def __post_init__(self) -> None:
        names = [self.person] if self.name is None else [self.person, self.name]
        if not all(isinstance(it, str) and it.strip() and it.isprintable() for it in names):
            raise RtbeneError(f"cannot correct {self.person!r} to {self.name!r}: each needs a name")

    @property
    def people(self) -> set[str]:
        """Those who must be in the recording."""
        return {self.person, self.name} if self.follows and self.name else {self.person}

    def is_for(self, source: str) -> bool:
        """Whether it applies to this recording."""
        if not (ending := PurePath(self.source).parts):
            return True
        path = PurePath(source)
        return path.parts[-len(ending) :] == ending or path.match(self.source)


def read_corrections(path: str | Path) -> list[Correction]:
    """From a YAML file of recordings, such as `a.mp4: {p1: Anna, p2: drop, p3: Anna}`."""
    with naming(path):
        about = parse_yaml(read_small(Path(path).expanduser()))
        if not isinstance(about, dict) or not all(isinstance(it, dict) for it in about.values()):
            raise RtbeneError("write a line for each recording, such as `a.mp4: {p1: Anna}`")
        return [
            Correction(person, None if str(name).lower() == DROP else name, source)
            for source, names in about.items()
            for person, name in names.items()
        ]


class Roll:
    """Who the ids of one recording turn out to be, from a first pass over its records."""

    def __init__(self) -> None:
        self._people: dict[str, str] = {}  # by id
        self._names: dict[str, str] = {}  # by person
        self._lifeless: set[str] = set()  # as last said
        self._alive: set[str] = set()

    def add(self, record: Record) -> None:
        """What is said later counts for the earlier frames too."""
        self._alive.update(blink["id"] for blink in record.get("blinks", ()))
        in_view = {subject.get("person") for subject in record["subjects"]}
        for subject in record["subjects"]:
            if subject.get("picture"):
                self._lifeless.add(subject["id"])
            if person := subject.get("person"):
                self._lifeless.discard(subject["id"])
                self._people[subject["id"]] = person
                self._names[person] = subject.get("name") or self._names.get(person, person)
            elif self._people.get(subject["id"]) in in_view - {None}:  # another face is theirs
                del self._people[subject["id"]]

    @property
    def known(self) -> dict[str, str]:
        """The name or number of each id that has one."""
        return {subject: self._names[person] for subject, person in self._people.items()}

    @property
    def pictures(self) -> set[str]:
        """The ids that ended as pictures, and never blinked."""
        return self._lifeless - self._alive


class Tracks:
    """Numbers one recording's tracks p1, p2, ... as they appear; on one frame, from the left.

    `known` has the `person` of those ids for which the result file gives one.
    """

    def __init__(self, known: Mapping[str, str] | None = None) -> None:
        self.names: dict[str, str] = {}  # by id
        self.order: dict[str, int] = {}
        self._known = known or {}
        taken = set(self._known.values())
        self._free = (f"p{number}" for number in count(1) if f"p{number}" not in taken)

    def add(self, record: Record) -> None:
        """Name those who are new on this frame."""
        new = [subject for subject in record["subjects"] if subject["id"] not in self.names]
        for subject in sorted(new, key=lambda it: it["box"]):
            self.names[subject["id"]] = self._known.get(subject["id"]) or next(self._free)
            self.order[subject["id"]] = len(self.order)


class Captions:
    """What a video calls each id, as its frames come: the name or number that the tables have.

    With `recognition`, somebody is "?" until it is known who they are.
    """

    def __init__(self, recognition: bool) -> None:
        self._tracks = None if recognition else Tracks()
        self._names: dict[str, str] = {}

    def of(self, record: Record) -> Mapping[str, str]:
        """Take the next frame."""
        if self._tracks:
            self._tracks.add(record)
            return self._tracks.names
        self._names = {
            it["id"]: it.get("name") or it["person"] or self._names.get(it["id"], "?")
            for it in record["subjects"]
        }
        return self._names


class Cast:
    """One recording's people, after the corrections. `pictures` are the ids of posters."""

    def __init__(self, source: str, roll: Roll, corrections: Iterable[Correction]) -> None:
        self._source, self._tracks = source, Tracks(roll.known)
        self.pictures = roll.pictures
        self._corrections = [it for it in corrections if it.is_for(source)]
        self._renamed: dict[str, str | None] = {}
        for it in sorted(self._corrections, key=lambda it: it.follows):
            name = self._renamed.get(it.name, it.name) if it.follows and it.name else it.name
            if self._renamed.setdefault(it.person, name) != name:
                raise RtbeneError(f"{it.person} in {source} is corrected in two ways")

    def track(self, subject_id: str) -> str:
        """Its name before the corrections."""
        return self._tracks.names[subject_id]

    def person(self, subject_id: str) -> str | None:
        """None for somebody who was dropped, or never seen."""
        track = self._tracks.names.get(subject_id)
        return self._renamed.get(track, track) if track else None

    def people_in(self, record: Record) -> dict[str, Record]:
        """A frame's subjects, by person, in order of appearance."""
        self._tracks.add(record)
        people: dict[str, Record] = {}
        for subject in sorted(record["subjects"], key=lambda it: self._tracks.order[it["id"]]):
            person = self.person(subject["id"])
            if person and (first := people.setdefault(person, subject)) is not subject:
                self._check_same_face(first, subject, record["frame"])
        return people

    @property
    def used(self) -> set[Correction]:
        """The corrections whose person has appeared."""
        seen = set(self._tracks.names.values())
        return {it for it in self._corrections if it.people <= seen}

    def _check_same_face(self, first: Record, second: Record, frame: int) -> None:
        if overlap(np.array(first["box"]), np.array([second["box"]]))[0] < _SAME_FACE:
            raise RtbeneError(
                f"{self.track(first['id'])} and {self.track(second['id'])} cannot be one person: "
                f"both are on frame {frame} of {self._source}"
            )
