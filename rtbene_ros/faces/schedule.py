"""When to search which view of the image, so that no frame pays for the whole search."""

import math
from dataclasses import dataclass
from itertools import cycle

from rtbene_ros.faces.views import View

MOST_TILES = 8  # that one frame pays for, unless it is the first
_TILE_PERIOD = 1.75  # each tile is searched this much less often than the whole image
_LONG_GAP = 0.9  # seconds between searches, after which the image may show anything
_EARLY = 1e-3  # seconds by which a stamp may fall short of a search's time


@dataclass(eq=False)
class Place:
    """A view, and what its searches have come to."""

    view: View
    due_at: float = -math.inf
    searches: int = 0  # that showed nobody plainly
    tried: int = 0  # quarter turns
    plain: bool = False  # whether its last search plainly showed somebody


class Schedule:
    """The views of the whole image take turns, and the tiles come round more slowly."""

    def __init__(self, views: list[View]) -> None:
        self.places = [Place(view) for view in views]
        self._wholes = [place for place in self.places if place.view.is_whole]
        self._tiles = [place for place in self.places if not place.view.is_whole]
        self._turns = cycle(self._wholes)
        self.due: list[Place] = []
        self.afresh = True  # whether everything is due, and nothing earlier counts
        self._searched_at = self._whole_at = -math.inf

    def take_turn(self, time: float, period: float) -> bool:
        """Whether anything is `due` at this time. The whole image is, every `period` seconds."""
        gap, whole_is_due = time - self._searched_at, time >= self._whole_at + period - _EARLY
        if gap > 0 and not whole_is_due and all(time < it.due_at - _EARLY for it in self._tiles):
            return False
        self._searched_at = time
        # Searching many tiles at once can itself take so long that the next gap is long too.
        is_first = not 0 < gap < math.inf
        self.afresh = is_first or (gap >= _LONG_GAP and len(self._tiles) <= MOST_TILES)
        self.due = []
        if self.afresh or whole_is_due:
            self.due += self._wholes if self.afresh else [next(self._turns)]
            self._whole_at = time
        self.due += self._take_tiles(time, period * _TILE_PERIOD)
        return True

    def _take_tiles(self, time: float, period: float) -> list[Place]:
        """Those that have waited longest."""
        if self.afresh:
            for turn, tile in enumerate(self._tiles, 1):
                tile.due_at = time + period * turn / len(self._tiles)
            return self._tiles
        waiting = [tile for tile in self._tiles if time >= tile.due_at - _EARLY]
        taken = sorted(waiting, key=lambda tile: tile.due_at)[:MOST_TILES]
        for tile in taken:
            tile.due_at = max(tile.due_at + period, time)
        return taken
