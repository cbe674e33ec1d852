"""Bringing together the messages that come from one image."""

import time
from dataclasses import dataclass, field
from typing import Any

from std_msgs.msg import Header

_CAPACITY = 30  # images


@dataclass
class Bundle:
    """Messages by name."""

    parts: dict[str, Any] = field(default_factory=dict)
    opened_at: float = field(default_factory=time.monotonic)


class StampMatcher:
    def __init__(self) -> None:
        self._bundles: dict[tuple[int, int], Bundle] = {}

    def add(self, header: Header, name: str, part: Any) -> Bundle:
        """File a part under its image's stamp, and return all that has come for that image."""
        bundle = self._bundles.setdefault((header.stamp.sec, header.stamp.nanosec), Bundle())
        bundle.parts[name] = part
        if len(self._bundles) > _CAPACITY:
            del self._bundles[next(iter(self._bundles))]
        return bundle

    def take_until(self, last: Bundle) -> list[Bundle]:
        """Remove and return a bundle and the earlier ones, whose missing parts will not come."""
        taken: list[Bundle] = []
        while not taken or taken[-1] is not last:
            taken.append(self._bundles.pop(next(iter(self._bundles))))
        return taken

    def take_older_than(self, seconds: float) -> list[Bundle]:
        limit = time.monotonic() - seconds
        old = [bundle for bundle in self._bundles.values() if bundle.opened_at <= limit]
        return self.take_until(old[-1]) if old else []
