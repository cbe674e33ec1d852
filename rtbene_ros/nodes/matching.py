"""Bringing together the messages that come from one image."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from std_msgs.msg import Header

PATIENCE = 1.0  # seconds, after which a part's sender is taken to be dead until it is heard again
_CAPACITY = 60  # images


@dataclass
class _Bundle:
    header: Header
    parts: dict[str, Any] = field(default_factory=dict)
    opened_at: float = field(default_factory=time.monotonic)


class StampMatcher:
    """Calls `finish` with an image's parts by name. Earlier images that lack one are dropped."""

    def __init__(
        self,
        finish: Callable[[Header, dict[str, Any]], None],
        needed: Iterable[str],
        awaited: Iterable[str] = (),
    ) -> None:
        self.needed, self.awaited, self._finish = set(needed), set(awaited), finish
        self.silent: set[str] = set()
        self._bundles: dict[tuple[int, int], _Bundle] = {}

    def add(self, header: Header, name: str, part: Any) -> None:
        self.silent.discard(name)
        stamp = header.stamp.sec, header.stamp.nanosec
        bundle = self._bundles.get(stamp) or self._bundles.setdefault(stamp, _Bundle(header))
        bundle.parts[name] = part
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
        self._finish(bundle.header, bundle.parts)
