"""BlazeFace on the views that are due: upright, and otherwise if that shows nobody."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.blazeface import BlazeFace, merge
from rtbene_ros.faces.schedule import Place, Schedule
from rtbene_ros.faces.sitters import Sitters
from rtbene_ros.results import Detection

_STEP_BACK = 2.0  # a face that fills the frame shows only in a view this much larger
_WIDEST_IN_TILE = 0.15  # share of the image; a tile would show only a part of a wider face
_FOLLOW_UP = 3  # every so many searches of the whole image, the sitters' movements count too
_NEAR = 0.1  # share of the image: the whole view finds such a face without fail
_PLAIN_SCORE = 0.75  # a face on its side or its head seldom scores this
_TURNED_SCORE = 0.6  # asked of a turned view, where most finds are false

_Search = Callable[..., Array]  # `BlazeFace.search`, on one image


class ViewSearch:
    """The searches of one stream of images, at the times of its schedule."""

    def __init__(self, blazeface: BlazeFace, schedule: Schedule) -> None:
        self._blazeface, self._schedule = blazeface, schedule
        self._sitters = Sitters()
        self._whole_searches = 0
        self._helpful = 0  # the quarter turns that last showed somebody

    @property
    def sees_somebody(self) -> bool:
        """Whether any view plainly showed an upright face when it was last searched."""
        return any(place.plain for place in self._schedule.places)

    def search(self, image: Image, min_score: float) -> list[Detection]:
        """The faces in the views that are due."""
        if self._schedule.afresh:
            self._blazeface.forget()
        search = partial(self._blazeface.search, image, min_score=min_score)
        rows = [self._upright(search, place, max(image.shape)) for place in self._schedule.due]
        found = merge(np.concatenate(rows))
        return found if self.sees_somebody else self._look_further(search, found)

    def _upright(self, search: _Search, place: Place, side: int) -> Array:
        is_whole, ignored = place.view.is_whole, self._sitters.figures
        self._whole_searches += is_whole
        if self._schedule.afresh or (is_whole and self._whole_searches % _FOLLOW_UP == 0):
            ignored = []
        rows = search(place.view, ignored)
        plain, widths = rows[:, 0] >= _PLAIN_SCORE, (rows[:, 3] - rows[:, 1]) / side
        place.plain = bool(plain.any())
        if not is_whole:
            return rows[widths < _WIDEST_IN_TILE]
        near = merge(rows[plain & (widths > _NEAR)])
        self._sitters.update(np.array([face.box for face in near]).reshape(-1, 4))
        return rows

    def _look_further(self, search: _Search, found: list[Detection]) -> list[Detection]:
        """The camera may lie on its side, or the face fill the frame."""
        for place, quarters in self._other_tries():
            if quarters:
                turned = merge(search(place.view.turned(quarters)))
                turned = [face for face in turned if face.score >= _TURNED_SCORE]
                if turned:
                    found += turned
                    self._helpful = quarters
            elif place is self._schedule.places[0] and not found:
                found = merge(search(place.view.widened(_STEP_BACK)))
                if found and found[0].score >= _PLAIN_SCORE:
                    break
        return found

    def _other_tries(self) -> list[tuple[Place, int]]:
        """A video tries one turn each time, and every second time the one that last helped."""
        if self._schedule.afresh:
            return [(place, quarters) for quarters in range(4) for place in self._schedule.due]
        tries = []
        for place in self._schedule.due:
            place.searches += 1
            if self._helpful and place.searches % 2:
                tries.append((place, self._helpful))
            else:
                place.tried = (place.tried + 1) % 4
                tries.append((place, place.tried))
        return tries
