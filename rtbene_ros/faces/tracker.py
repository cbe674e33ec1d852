"""Who is who: the Hungarian method, on predicted motion and appearance."""

import math
import secrets
import string
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from rtbene_ros.faces.appearance import difference
from rtbene_ros.faces.mesh import Mesh, Region

# Limits on the difference in appearance.
_SAME_NEARBY = 0.19  # where the person could have moved to
_SAME_ANYWHERE = 0.16
_IN_DOUBT = 0.45  # under this, a stranger may be a hidden person who is still half covered
_DRIFT = 1.0  # per second, for at most _DRIFT_TIME: a face in view turns between two frames
_DRIFT_TIME = 0.2

_REACH = 0.8  # face sizes from the predicted place...
_SPEED = 4.0  # ...and this many more for each second unseen
_MOTION_COST = 0.05  # of a match at the edge of the reach, in units of appearance
_COAST_TIME = 0.5  # seconds over which the speed of an unseen face fades
_SMOOTHING_TIME = 0.03  # seconds over which speed is averaged
_PROBATION = 0.5  # seconds for which a face in doubt waits before it gets a new id
_SNAPSHOT_GAP = 0.25  # seconds between remembered appearances
_SNAPSHOTS = 16
_NO_MATCH = 1e6


def new_id() -> str:
    """A legal ROS name. There are 2e12, so cameras and restarts need no coordination."""
    tail = (secrets.choice(string.ascii_lowercase + string.digits) for _ in range(7))
    return secrets.choice(string.ascii_lowercase) + "".join(tail)


class Track:
    """One face over time. It has no id while it may still turn out to be somebody known."""

    def __init__(self, mesh: Mesh, time: float) -> None:
        self.id: str | None = None
        self.mesh = mesh
        self.visible = True
        self.born_at = self.seen_at = self._snapshot_at = time
        self._velocity = np.zeros(2)  # pixels per second
        self._snapshots = deque([mesh.appearance], maxlen=_SNAPSHOTS)

    def predict(self, time: float) -> Region:
        coasting = _COAST_TIME * -math.expm1((self.seen_at - time) / _COAST_TIME)
        return replace(self.mesh.region, centre=self.mesh.region.centre + self._velocity * coasting)

    def distance(self, mesh: Mesh, time: float) -> float:
        """How far a face is from where this one should be; 1 is as far as it could have got."""
        expected, found = self.predict(time), mesh.region
        sizes = math.dist(expected.centre, found.centre) / expected.size
        sizes += abs(math.log(found.size / expected.size))
        return sizes / (_REACH + _SPEED * (time - self.seen_at))

    def difference(self, mesh: Mesh) -> float:
        """How unlike this face another looks, at best."""
        latest = difference(self.mesh.appearance, mesh.appearance)
        if self.visible and latest < _SAME_ANYWHERE:
            return latest
        return min(latest, *(difference(old, mesh.appearance) for old in self._snapshots))

    def follow(self, mesh: Mesh, time: float) -> None:
        elapsed = time - self.seen_at
        if not self.visible:
            self._velocity = np.zeros(2)
        elif elapsed > 0:
            velocity = (mesh.region.centre - self.mesh.region.centre) / elapsed
            self._velocity += (velocity - self._velocity) * -math.expm1(-elapsed / _SMOOTHING_TIME)
        if time - self._snapshot_at >= _SNAPSHOT_GAP:
            self._snapshots.append(mesh.appearance)
            self._snapshot_at = time
        self.mesh, self.seen_at = mesh, time


Cost = Callable[[Track, Mesh, float], float]


class Tracker:
    def __init__(self, memory: float) -> None:
        self.tracks: list[Track] = []
        self._memory = memory
        self._time = -math.inf

    def update(self, meshes: list[Mesh], time: float) -> dict[str, Mesh]:
        """Give this frame's faces their ids. A face on probation is left out."""
        self.tracks = [track for track in self.tracks if time - track.seen_at <= self._memory]
        named = [track for track in self.tracks if track.id]
        unnamed = [track for track in self.tracks if not track.id]

        matches: dict[Track, Mesh] = {}
        for tracks, cost in ((named, _nearby), (named, _anywhere), (unnamed, _nearby)):
            free = [track for track in tracks if track not in matches]
            matches |= _assign(free, meshes, cost, time)
            meshes = [mesh for mesh in meshes if mesh not in matches.values()]
        for track, mesh in matches.items():
            track.follow(mesh, time)
        for track in self.tracks:
            track.visible = track in matches
        self.tracks = [track for track in self.tracks if track.id or track.visible]
        self.tracks += [Track(mesh, time) for mesh in meshes]

        # Waiting makes sense only in a video, where the next frame comes soon.
        can_wait = 0 < time - self._time < _PROBATION / 2
        self._time = time
        for track in self.tracks:
            if not (track.id or (can_wait and self._in_doubt(track, time))):
                track.id = new_id()
        return {track.id: track.mesh for track in self.tracks if track.id and track.visible}

    def _in_doubt(self, newcomer: Track, time: float) -> bool:
        return time - newcomer.born_at < _PROBATION and any(
            track.distance(newcomer.mesh, time) <= 1 and track.difference(newcomer.mesh) < _IN_DOUBT
            for track in self.tracks
            if not track.visible
        )


def _nearby(track: Track, mesh: Mesh, time: float) -> float:
    distance = track.distance(mesh, time)
    if distance > 1:
        return _NO_MATCH
    drift = _DRIFT * min(time - track.seen_at, _DRIFT_TIME) if track.visible else 0.0
    unlike = track.difference(mesh)
    return unlike + _MOTION_COST * distance if unlike < _SAME_NEARBY + drift else _NO_MATCH


def _anywhere(track: Track, mesh: Mesh, _time: float) -> float:
    unlike = track.difference(mesh)
    return unlike if unlike < _SAME_ANYWHERE else _NO_MATCH


def _assign(tracks: list[Track], meshes: list[Mesh], cost: Cost, time: float) -> dict[Track, Mesh]:
    if not tracks or not meshes:
        return {}
    costs = np.array([[cost(track, mesh, time) for mesh in meshes] for track in tracks])
    # A match that is left out costs little, so two poor matches cannot displace one good one.
    pairs = zip(*linear_sum_assignment(np.minimum(costs, _IN_DOUBT)), strict=True)
    return {tracks[row]: meshes[column] for row, column in pairs if costs[row, column] < _NO_MATCH}
