"""Everybody who is remembered, and which of them a face is."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import unit
from rtbene_ros.ids import new_id
from rtbene_ros.people.names import Named

# Likenesses.
SAME = 0.61  # above this, two visits are one person's...
_MARGIN = 0.05  # ...unless somebody else is within this
_COMMON = 0.415  # a face that is like others too needs this, and half the runner-up's likeness
_ONE_VIEW = 0.03  # more for a single view
_FEW, _CROWD = 20, 0.06  # and this more for each tenfold of so many people
_DOUBT = 0.12  # this far under `SAME`, further views may still reach it
STRANGER = 0.3  # under this, two views are not one person's

MOST_PEOPLE = 500  # without a name; whoever has been gone the longest makes room
_VISITS = 8  # of one person


class Views:
    """The descriptors of one visit, of which only the sum and the last few are kept."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Array = np.zeros(256, np.float32)
        self._sum = self.mean
        self._recent: deque[Array] = deque(maxlen=4)

    def add(self, descriptor: Array, weight: float = 1.0) -> None:
        """Take one more."""
        self.count += 1
        self._recent.append(descriptor)
        self._sum = self._sum + weight * descriptor
        self.mean = unit(self._sum)

    def likeness(self, descriptor: Array) -> float:
        """To the mean or to a recent view, whichever is greater."""
        return float((np.array([self.mean, *self._recent]) @ descriptor).max())


@dataclass(eq=False)
class Person:
    """One who is in view, was so lately, or has a name."""

    key: str = field(default_factory=new_id)
    stored: Named | None = None
    number: int = 0  # in order of appearance; 0 until then
    seen_at: float = -math.inf
    visits: deque[Views] = field(default_factory=lambda: deque(maxlen=_VISITS))
    descriptor: Array | None = None  # of all their views together, as of `refresh`

    @property
    def name(self) -> str | None:
        """The one that a user gave."""
        return self.stored.name if self.stored else None

    @property
    def views(self) -> list[Array]:
        """Those that are stored, and then one for each visit."""
        stored = list(self.stored.views) if self.stored else []
        return stored + [visit.mean for visit in self.visits if visit.count]

    def refresh(self) -> None:
        """Call this when their views have changed."""
        views = self.views
        self.descriptor = unit(np.sum(views, axis=0)) if views else None


@dataclass(frozen=True)
class Match:
    """The likeliest of some people. A face that is neither them nor nobody is in doubt."""

    person: Person | None
    surplus: float  # of likeness, over what it takes
    is_nobody: bool

    @property
    def is_sure(self) -> bool:
        """Whether it is them."""
        return self.surplus >= 0


class Gallery:
    """Holds the people. Times are in seconds."""

    def __init__(self) -> None:
        self.people: list[Person] = []

    def named(self, name: str) -> Person | None:
        """Whoever has this name."""
        return next((person for person in self.people if person.name == name), None)

    def gone_before(self, time: float) -> list[Person]:
        """Those who have a descriptor, and were last seen earlier."""
        return [it for it in self.people if it.descriptor is not None and it.seen_at < time]

    def add(self) -> Person:
        """Somebody new."""
        unnamed = [person for person in self.people if not person.stored]
        if len(unnamed) >= MOST_PEOPLE:
            self.remove(min(unnamed, key=lambda person: person.seen_at))
        self.people.append(Person())
        return self.people[-1]

    def remove(self, person: Person) -> None:
        """Forget one, if that has not happened yet."""
        self.people = [it for it in self.people if it is not person]

    def forget_before(self, time: float) -> None:
        """Those who were last seen earlier. Of a named person, what is stored stays."""
        self.people = [it for it in self.people if it.stored or it.seen_at >= time]
        for person in self.people:
            if person.seen_at < time and person.visits:
                person.visits.clear()
                person.refresh()

    def use_names(self, stored: list[Named]) -> None:
        """These are all the named people now. Whoever has lost their name is forgotten."""
        known = {person.key: person for person in self.people}
        self.people = [person for person in self.people if not person.stored]
        for named in stored:
            person = known.pop(named.key, None) or Person(named.key)
            person.stored = named
            person.refresh()
            if person not in self.people:
                self.people.append(person)


def best_match(views: Views, candidates: list[Person]) -> Match:
    """Of people who each have a descriptor.

    Few views need a greater likeness, and so do many people, among whom a lookalike is likelier.
    """
    if not candidates:
        return Match(None, surplus=-math.inf, is_nobody=True)
    scores = np.array([person.descriptor for person in candidates]) @ views.mean
    best, runner_up = np.sort([-1, *scores])[::-1][:2].tolist()
    needed = SAME + _ONE_VIEW / views.count + _CROWD * max(math.log10(len(scores) / _FEW), 0)
    surplus = best - max(needed, runner_up + _MARGIN, _COMMON + runner_up / 2)
    return Match(candidates[int(scores.argmax())], surplus, is_nobody=best < SAME - _DOUBT)
