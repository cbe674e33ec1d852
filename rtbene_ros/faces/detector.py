"""The detection stage: when to search where, so that no frame pays for the whole search."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.blazeface import BlazeFace, View, centred, merge, plan_views
from rtbene_ros.faces.face_alignment import load_s3fd
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.boxes import centre, longer_side, overlap, share_inside
from rtbene_ros.results import Detection
from rtbene_ros.settings import DetectorSettings, RuntimeSettings

_STEP_BACK = 2.0  # a face that fills the frame shows only in a view this much larger
_TILE_PERIOD = 1.75  # each tile is searched this much less often than the whole image
_WIDEST_IN_TILE = 0.15  # share of the image; a tile would show only a part of a wider face
UPRIGHT_SCORE = 0.98  # a proposal with this score is surely the right way up
_ELSEWHERE, _CUT_OFF = 0.1, 0.8  # overlap with another face, and share in the frame
_FOLLOW_UP = 3  # every so many searches of the whole image, their own movements count too
_IN_PLACE = 0.85  # overlap of a face's box from one search to the next
_NEAR = 0.1  # share of the image: the whole view finds such a face without fail
_FIGURE = np.array([[-0.8, -1.2, 0.8, 0.7], [-1.8, 0.5, 1.8, 4]])  # head and trunk, in face sizes
_LONG_GAP = 0.9  # seconds between searches, after which all is searched at once
_PLAIN_SCORE = 0.75  # a face on its side or its head seldom scores this
_TURNED_SCORE = 0.6  # asked of a turned view, where most finds are false
_S3FD_FACE = 20  # pixels to which the narrowest face is shrunk for S3FD
_FACE_SIZE, _BELOW_EYES = 1.8, 0.35  # of a face's box, in distances between its outer eye corners


@dataclass
class _Place:
    view: View
    due_at: float = -math.inf
    searches: int = 0
    tried: int = 0  # quarter turns
    plain: bool = False  # whether its last search plainly showed somebody


class FaceDetector:
    def __init__(self, settings: DetectorSettings, runtime: RuntimeSettings) -> None:
        self.settings = settings
        self._blazeface, self._at_once = None, None
        self._localiser = EyeLocaliser(runtime)
        if settings.detector == "blazeface":
            self._blazeface = BlazeFace(runtime)
        elif settings.detector == "s3fd":
            self._s3fd, self._at_once = load_s3fd(runtime), self._by_s3fd
        else:
            self._at_once = self._by_localiser
        self.reset()

    def configure(self, settings: DetectorSettings) -> None:
        """Use these settings from the next frame on."""
        self.settings = settings

    def reset(self) -> None:
        self._plan, self._places = (0, 0, 0), [_Place(View(0, 0, 0))]
        self._due: list[_Place] = []
        self._searched_at, self._afresh = -math.inf, True
        self._near_faces = np.empty((0, 4))
        self._near_people: list[Array] = []  # boxes round those who stay in place
        self._whole_searches = 0
        self._helpful = 0  # the quarter turns that last showed somebody

    def process(self, image: Image, time: float) -> list[Detection]:
        """The faces in those parts of the image whose search is due."""
        return self.search(image) if self.take_turn(image, time) else []

    def take_turn(self, image: Image, time: float) -> bool:
        """Whether a search is due at this image time. If so, call `search`."""
        plan = image.shape[1], image.shape[0], self.settings.min_face_width
        period = 1 / self.settings.detection_rate
        if plan != self._plan:
            self.reset()
            self._plan, views = plan, plan_views(*plan)
            self._places = [_Place(view) for view in (views if self._blazeface else views[:1])]
        whole, *tiles = self._places
        whole.due_at = min(whole.due_at, self._searched_at + period)  # the rate may have risen
        gap = time - self._searched_at
        if gap > 0 and all(time < place.due_at - 1e-3 for place in self._places):
            return False
        self._searched_at, self._afresh = time, not 0 < gap < _LONG_GAP
        self._due = [it for it in self._places if self._afresh or time >= it.due_at - 1e-3]
        if whole in self._due:
            whole.due_at = time + period
        period *= _TILE_PERIOD
        for turn, tile in enumerate(tiles, 1):
            if self._afresh:
                tile.due_at = time + period * turn / len(tiles)
            elif tile in self._due:
                tile.due_at = max(tile.due_at + period, time)
        return True

    def search(self, image: Image) -> list[Detection]:
        if self._at_once:
            return [face for face in self._at_once(image) if face.score >= self.settings.min_score]
        assert self._blazeface
        if self._afresh:
            self._blazeface.forget()
        search = partial(self._blazeface.search, image, min_score=self.settings.min_score)
        found = merge(np.concatenate([self._search_upright(search, it) for it in self._due]))
        if any(place.plain for place in self._places):
            return found

        # Nobody is plainly there: the face may fill the frame, or the camera lie on its side.
        for place, quarters in self._other_tries():
            if quarters:
                turned = merge(search(replace(place.view, quarters=quarters)))
                turned = [face for face in turned if face.score >= _TURNED_SCORE]
                found += turned
                self._helpful = quarters if turned else self._helpful
            elif place is self._places[0] and not found:
                found = merge(search(centred(*self._plan[:2], place.view.side * _STEP_BACK)))
                if found and found[0].score >= _PLAIN_SCORE:
                    break
        # Half a face passes for a whole one on its side, but its eyes tell the truth.
        for eyes in self._by_localiser(image) if self._afresh else ():
            shown = share_inside(eyes.box, np.array([[0, 0, *self._plan[:2]]]))
            if eyes.score >= UPRIGHT_SCORE and shown < _CUT_OFF:
                others = (it for it in found if overlap(eyes.box, it.box[None]) < _ELSEWHERE)
                found = [eyes, *others]
        return found

    def _search_upright(self, search: Callable[..., Array], place: _Place) -> Array:
        """A newcomer changes more than the figures of those who are there, and is watched for."""
        whole = self._places[0]
        self._whole_searches += place is whole
        watchful = not self._afresh and (place is not whole or self._whole_searches % _FOLLOW_UP)
        rows = search(place.view, self._near_people if watchful else ())
        plain, widths = rows[:, 0] >= _PLAIN_SCORE, (rows[:, 3] - rows[:, 1]) / whole.view.side
        place.plain = bool(plain.any())
        if place is not whole:
            return rows[widths < _WIDEST_IN_TILE]
        faces = np.array([it.box for it in merge(rows[plain & (widths > _NEAR)])]).reshape(-1, 4)
        if not np.array_equal(faces, self._near_faces):  # else it is the last answer again
            staying = (it for it in faces if (overlap(it, self._near_faces) > _IN_PLACE).any())
            self._near_people = [
                np.tile(centre(box), 2) + part * longer_side(box)
                for box in staying
                for part in _FIGURE
            ]
            self._near_faces = faces
        return rows

    def _other_tries(self) -> list[tuple[_Place, int]]:
        """A video tries one turn each time, and every second time the one that last helped."""
        if self._afresh:
            return [(place, quarters) for quarters in range(4) for place in self._due]
        tries = []
        for place in self._due:
            place.searches += 1
            again = place.searches % 2 and self._helpful
            place.tried = (place.tried + (not again)) % 4
            tries.append((place, again or place.tried))
        return tries

    def _by_s3fd(self, image: Image) -> list[Detection]:
        zoom = min(_S3FD_FACE / self.settings.min_face_width, 1.0)
        small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        rows = self._s3fd(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))
        return [Detection(row[:4] / zoom, 0.0, float(row[4])) for row in rows]

    def _by_localiser(self, image: Image) -> list[Detection]:
        if not (eyes := self._localiser.find(image)):
            return []
        below, half = 1j * eyes.line * _BELOW_EYES, abs(eyes.line) * _FACE_SIZE / 2
        middle = eyes.points.mean(axis=0) + np.array([below.real, below.imag])
        box = np.concatenate([middle - half, middle + half])
        return [Detection(box, cmath.phase(eyes.line), eyes.chance)]
