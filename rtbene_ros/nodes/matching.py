"""Bringing together the messages that come from one image."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rtbene_ros.nodes.timing import Moment

PATIENCE = 1.0  # seconds, after which a part's sender is taken to be dead until it is heard again
_CAPACITY = 60  # images


@dataclass
class _Bundle:
    moment: Moment
    parts: dict[str, Any] = field(default_factory=dict)
    opened_at: float = field(default_factory=time.monotonic)


class StampMatcher:
    """Calls `finish` with an image's parts by name. Earlier images that lack one are dropped.

    The moment that it passes on is that of the first needed part.
    """

    def __init__(
        self,
        finish: Callable[[Moment, dict[str, Any]], None],
        needed: Sequence[str],
        awaited: Sequence[str] = (),
    ) -> None:
        self.needed, self.awaited, self._finish = set(needed), set(awaited), finish
        self._leading = needed[0]
        self.silent: set[str] = set()
        self._bundles: dict[tuple[int, int], _Bundle] = {}

    def add(self, name: str, moment: Moment, part: Any) -> None:
        """Where images share a stamp, the newer one's part takes the place of the older."""
        self.silent.discard(name)
        stamp = moment.header.stamp.sec, moment.header.stamp.nanosec
        bundle = self._bundles.get(stamp) or self._bundles.setdefault(stamp, _Bundle(moment))
        bundle.parts[name] = part
        if name == self._leading:
            bundle.moment = moment
        if self._is_whole(bundle):
            self._take(stamp)
        elif len(self._bundles) > _CAPACITY:
            self._give_up()

    def stop_waiting(self) -> None:
        """Call this a few times a second."""
        while self._bundles and time.monotonic() - self._oldest.opened_at > PATIENCE:
            self._give_up()

    @property
    def _oldest(self) -> _Bundle:
        return next(iter(self._bundles.values()))

    def _is_whole(self, bundle: _Bundle) -> bool:
        return bundle.parts.keys() >= self.needed | (self.awaited - self.silent)

    def _give_up(self) -> None:
        if self._oldest.parts.keys() >= self.needed:
            self.silent |= self.awaited - self._oldest.parts.keys()
        whole = [stamp for stamp, bundle in self._bundles.items() if self._is_whole(bundle)]
        if whole:
            self._take(whole[-1])
        else:
            del self._bundles[next(iter(self._bundles))]

    def _take(self, last: tuple[int, int]) -> None:
        while (stamp := next(iter(self._bundles))) != last:
            del self._bundles[stamp]
        bundle = self._bundles.pop(last)
        self._finish(bundle.moment, bundle.parts)
