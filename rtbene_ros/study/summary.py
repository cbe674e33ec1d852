"""One person's figures over a whole recording."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from rtbene_ros.blink.statistics import MIN_TIME
from rtbene_ros.study.episodes import Episode, EpisodeKind

LOOKS = (
    EpisodeKind.EYE_CONTACT,
    EpisodeKind.LOOK_AT_TARGET,
    EpisodeKind.LOOK_AT_PERSON,
    EpisodeKind.LOOK_AWAY,
)
_CLOSURES = EpisodeKind.BLINK, EpisodeKind.WINK, EpisodeKind.LONG_CLOSURE


@dataclass(frozen=True)
class Figures:
    """Of one kind of episode. Each is None if it would rest on under 10 s."""

    count: int
    share: float | None  # of the time with a gaze; closures have `perclos` instead
    mean_duration: float | None  # seconds; also None if there was none


@dataclass
class Summary:
    """Totals in seconds, and the figures that follow from them.

    print(summary.blink_rate, summary.of(EpisodeKind.LOOK_AT_TARGET, "road").share)
    """

    person: str
    first_seen: float
    last_seen: float
    time_seen: float = 0.0
    time_readable: float = 0.0  # with eyes that were read as open or closed
    time_closed: float = 0.0
    time_with_gaze: float = 0.0  # in looks, which last through blinks
    _counts: Counter[tuple[EpisodeKind, str]] = field(default_factory=Counter)
    _durations: dict[tuple[EpisodeKind, str], float] = field(default_factory=dict)

    def add(self, episodes: Iterable[Episode]) -> None:
        """Count these."""
        for episode in episodes:
            key = episode.group
            self._counts[key] += 1
            self._durations[key] = self._durations.get(key, 0.0) + episode.duration
            if episode.kind in LOOKS:
                self.time_with_gaze += episode.duration

    def of(self, kind: EpisodeKind, target: str = "") -> Figures:
        """`target` is for looks at a named target. Looks at all other people count together."""
        count, duration = self._counts[kind, target], self._durations.get((kind, target), 0.0)
        basis = self.time_readable if kind in _CLOSURES else self.time_with_gaze
        if basis < MIN_TIME:
            return Figures(count, None, None)
        share = None if kind in _CLOSURES else duration / basis
        return Figures(count, share, duration / count if count else None)

    @property
    def targets(self) -> list[str]:
        """The named targets that were looked at."""
        return sorted(target for _, target in self._counts if target)

    @property
    def blink_rate(self) -> float | None:
        """Blinks for each minute with readable eyes."""
        return self._per_second(60 * self._counts[EpisodeKind.BLINK, ""])

    @property
    def perclos(self) -> float | None:
        """The share of the time with readable eyes in which they were closed."""
        return self._per_second(self.time_closed)

    def _per_second(self, total: float) -> float | None:
        return total / self.time_readable if self.time_readable >= MIN_TIME else None
