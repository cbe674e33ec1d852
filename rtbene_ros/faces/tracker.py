"""Which face has which id: the Hungarian method, on predicted motion and appearance.

A network fits half a face, or parts of two, as gladly as a whole one. So its word alone never
starts an id, and of two fits in one place the one that better continues a known face is kept.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from rtbene_ros.arrays import Array
from rtbene_ros.faces.appearance import CERTAIN
from rtbene_ros.faces.fit import PLAINLY_CLEAR, Fit
from rtbene_ros.faces.track import Place, Track, place_of
from rtbene_ros.geometry.boxes import overlap
from rtbene_ros.ids import new_id

# Differences in appearance, which are also the costs of matches.
_SAME_ANYWHERE = 0.15
_SAME_NEARBY = 0.175  # where the person could have moved to
_SAME_JUST_NOW = 0.19  # there, and too soon for somebody else to have taken their place
_JUST_NOW = 0.9  # seconds
_SAME_AS_LAST_FRAME = 0.17  # for a face in view that turns, or is being covered...
_DRIFT = 1.0  # ...and this much more for each second between the frames...
_TURN_DRIFT = 0.5  # ...and for each radian that it turns...
_MAX_DRIFT = 0.2  # ...up to this
_LAST_FRAME_COST = 0.15  # since likeness to the last frame alone can slide over to a neighbour
_MOTION_COST = 0.05  # of a match at the edge of the reach
_JUMP, _JUMP_IN_GREY = 0.2, 0.13  # more may be a cut to a stranger
_RECOGNISED = 0.2  # the cost of a match that the judge vouches for
_IN_DOUBT = 0.45  # under this, a newcomer may be a hidden person who looks a little different
_NO_MATCH = 0.6  # low, so that two poor matches cannot displace one good one

_SAME_PLACE = 0.3  # overlap above which two fits cannot both be faces in view
_AGREES = 0.35  # overlap at which a detection confirms a fit
_PROBATION = 0.6  # seconds for which a face in doubt waits before it gets a new id


Judge = Callable[[str, Fit], bool | None]  # whether a fit is the face of an id, if that can be told


class Tracker:
    """Keeps a `Track` for each person, until they have been unseen for `memory` seconds."""

    def __init__(self, memory: float) -> None:
        self.tracks: list[Track] = []
        self.memory = memory
        self._time = -math.inf

    def update(
        self,
        fits: list[Fit],
        detections: Sequence[Array],
        time: float,
        unchanged: Mapping[Fit, Track] | None = None,
        judge: Judge = lambda *_: None,
    ) -> dict[str, Fit]:
        """Give ids to this frame's fits, with the detector's boxes if it has searched.

        `unchanged` are those of the fits that look just as a track's last one did. The `judge`
        is asked about a face within reach that has been away or whose looks have jumped,
        and overrules the colours.
        """
        tracks = [track for track in self.tracks if track.visible or self._remembers(track, time)]
        pairs = dict(unchanged or {})
        for named in (True, False):
            if rest := [fit for fit in fits if fit not in pairs]:
                taken = set(pairs.values())
                free = [it for it in tracks if bool(it.id) is named and it not in taken]
                pairs |= _match(free, rest, time, judge)
        rest = sorted((fit for fit in rest if fit not in pairs), key=lambda fit: -fit.presence)
        kept, crowded = _one_for_each_place([*pairs, *rest])

        seen: dict[Track, None] = {}  # a set that keeps its order
        for fit in kept:
            if track := pairs.get(fit):
                track.follow(fit, time, fit in crowded)
            else:
                track = Track(fit, time)
            if not track.id and detections:
                track.detected |= bool(overlap(fit.box, np.array(detections)).max() > _AGREES)
            seen[track] = None
        hidden = [track for track in tracks if track.id and track not in seen]
        self.tracks = [it for it in dict.fromkeys([*tracks, *seen]) if it.id or it in seen]
        for track in self.tracks:
            track.visible = track in seen

        # Waiting makes sense only in a video, where the next frame comes soon.
        can_wait = 0 < time - self._time < _PROBATION / 2
        self._time = time
        for track in seen:
            is_new = not track.id and track.detected
            if is_new and not (can_wait and _in_doubt(track, hidden, crowded, judge)):
                track.id = new_id()
        return {track.id: track.fit for track in self.tracks if track.id and track.visible}

    def _remembers(self, track: Track, time: float) -> bool:
        return time - track.seen_at <= self.memory


def _match(tracks: list[Track], fits: list[Fit], time: float, judge: Judge) -> dict[Fit, Track]:
    """The best assignment, its cheapest pair first."""
    if not tracks or not fits:
        return {}
    places = list(map(place_of, fits))
    rows = [_costs(track, fits, places, time, judge) for track in tracks]
    if len(tracks) == len(fits) == 1:
        return {fits[0]: tracks[0]} if rows[0][0] < _NO_MATCH else {}
    costs = np.array(rows)
    costs[costs > costs.min(axis=0) + _MOTION_COST] = _NO_MATCH  # it is plainly somebody else's
    pairs = sorted(zip(*linear_sum_assignment(costs), strict=True), key=lambda pair: costs[pair])
    return {fits[column]: tracks[row] for row, column in pairs if costs[row, column] < _NO_MATCH}


def _costs(
    track: Track, fits: list[Fit], places: list[Place], time: float, judge: Judge
) -> list[float]:
    """Faces out of reach are compared only if none within it is certain: crowds stay cheap."""
    distances = track.distances(places, time)
    nearby = _SAME_JUST_NOW if time - track.seen_at < _JUST_NOW else _SAME_NEARBY
    costs = [_NO_MATCH] * len(fits)
    for column in sorted(range(len(fits)), key=distances.__getitem__):
        distance = distances[column]
        if distance > 1 and min(costs) < CERTAIN:
            break
        last_frame, clear_view = track.differences(fits[column])
        motion = _MOTION_COST * min(distance, 1)
        if clear_view < (nearby if distance <= 1 else _SAME_ANYWHERE):
            costs[column] = clear_view + motion
        elif (
            track.visible and distance <= 1 and last_frame < _frame_limit(track, fits[column], time)
        ):
            costs[column] = last_frame + _LAST_FRAME_COST + motion
        has_jumped = min(last_frame, clear_view) > _jump_of(fits[column])
        is_open = has_jumped or track.suspected or time - track.seen_at >= _JUST_NOW
        if track.id and distance <= 1 and (is_open or costs[column] == _NO_MATCH):
            verdict = judge(track.id, fits[column])
            if verdict:
                costs[column] = min(costs[column], _RECOGNISED + motion)
            elif verdict is False and not track.crowded:  # or a neighbour may be in the way
                costs[column] = _NO_MATCH
    return costs


def _jump_of(fit: Fit) -> float:
    return _JUMP_IN_GREY if fit.appearance.is_grey else _JUMP


def _frame_limit(track: Track, fit: Fit, time: float) -> float:
    """How much a face in view may change from one frame to the next."""
    elapsed, turn = time - track.seen_at, math.dist(track.fit.head.forward, fit.head.forward)
    drift = min(_DRIFT * elapsed + _TURN_DRIFT * turn, _MAX_DRIFT) if elapsed < _PROBATION else 0.0
    return _SAME_AS_LAST_FRAME + drift


def _one_for_each_place(fits: list[Fit]) -> tuple[list[Fit], set[Fit]]:
    """The first fit in each place, and which of those touch another."""
    if len(fits) < 2:
        return fits, set()
    boxes = np.array([fit.box for fit in fits])
    shared = overlap(boxes[:, None], boxes)
    kept, crowded = dict.fromkeys(fits), set()
    for row, column in np.argwhere(np.tril(shared, -1) > _SAME_PLACE).tolist():
        if fits[column] in kept:
            kept.pop(fits[row], None)
    for row, column in np.argwhere(np.tril(shared, -1) > 0).tolist():
        if fits[row] in kept and fits[column] in kept:
            crowded |= {fits[row], fits[column]}
    return list(kept), crowded


def _in_doubt(newcomer: Track, hidden: list[Track], crowded: set[Fit], judge: Judge) -> bool:
    """Whether this may be somebody known who is still coming out from behind something."""
    fit, time = newcomer.fit, newcomer.seen_at
    near = [track for track in hidden if track.distances([place_of(fit)], time)[0] <= 1]
    if near and fit in crowded:
        return True
    newcomer.doubted |= any(_may_be(track, fit, judge) for track in near)
    return newcomer.doubted and time - newcomer.born_at < _PROBATION


def _may_be(hidden: Track, fit: Fit, judge: Judge) -> bool:
    if hidden.id and (verdict := judge(hidden.id, fit)) is not None:
        return verdict
    return fit.clear < PLAINLY_CLEAR or hidden.differences(fit)[1] < _IN_DOUBT
