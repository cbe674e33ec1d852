"""One face over time: where it is going, and what it looks like."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.faces.appearance import CERTAIN, differences
from rtbene_ros.faces.carrying import Anchor
from rtbene_ros.faces.mesh import Mesh, Region

_REACH = 0.8  # face sizes from the predicted place...
_SPEED = 4.0  # ...and this many more for each second unseen
_COAST_TIME = 0.5  # seconds over which the speed of an unseen face fades
_SMOOTHING_TIME = 0.03  # seconds over which speed is averaged
_TREMBLE = 0.02  # face sizes; predicting less motion than this would only amplify noise
_SNAPSHOT_GAP = 0.25  # seconds between remembered appearances
_SNAPSHOTS = 16
_CLEAR_VIEW = 0.7  # share of its usual presence at which a face counts as uncovered...
_GOOD_FIT = 0.9  # ...and at which its motion is trusted
_APART = 0.1  # face sizes


Place = tuple[list[float], float]  # a face's centre, and the log of its size


def place_of(mesh: Mesh) -> Place:
    """Where a fit lies, for `Track.distances`."""
    return mesh.region.centre.tolist(), math.log(mesh.region.size)


class Track:
    """Starts from a face's first fit. Times are in seconds."""

    def __init__(self, mesh: Mesh, time: float) -> None:
        self.id: str | None = None  # none while it may still turn out to be somebody known
        self.mesh = mesh
        self.anchor: Anchor | None = None  # only in a crowd
        self.visible = True
        self.detected = False  # whether the detector has ever agreed that this is a face
        self.doubted = False  # whether it has ever looked like somebody who is hidden
        self.born_at = self.seen_at = self._snapshot_at = time
        self._velocity = 0j  # pixels per second, as x + iy
        self._snapshots = deque([mesh.appearance], maxlen=_SNAPSHOTS)
        self._usual_presence = mesh.presence
        self._last_good = mesh.region, self._velocity, time

    def predict(self, time: float) -> Region:
        """Where the face should be by then."""
        coasting = _COAST_TIME * -math.expm1((self.seen_at - time) / _COAST_TIME)
        region, shift = self.mesh.region, self._velocity * coasting
        if abs(shift) <= _TREMBLE * region.size:
            return region
        return Region(_moved(region.centre, shift), region.size, region.roll)

    def second_guess(self, time: float) -> Region | None:
        """Where the face was heading, if the fit has gone bad: it may have caught on an edge."""
        region, velocity, then = self._last_good
        if self.mesh.presence >= _CLEAR_VIEW * self._usual_presence or time - then > _COAST_TIME:
            return None
        guess = replace(region, centre=_moved(region.centre, velocity * (time - then)))
        return None if guess.is_near(self.mesh.region, _APART) else guess

    def distances(self, places: Sequence[Place], time: float) -> list[float]:
        """How far faces are from where this one should be; 1 is as far as it could have got."""
        expected = self.predict(time)
        ahead, size = expected.centre.tolist(), expected.size
        gaps = [math.dist(ahead, centre) for centre, _ in places]
        if not self.visible:  # it may have turned back
            last = self.mesh.region.centre.tolist()
            gaps = [min(gap, math.dist(last, it[0])) for gap, it in zip(gaps, places, strict=True)]
        reach, scale = _REACH + _SPEED * (time - self.seen_at), math.log(size)
        pairs = zip(gaps, places, strict=True)
        return [(gap / size + abs(log_size - scale)) / reach for gap, (_, log_size) in pairs]

    def differences(self, mesh: Mesh) -> tuple[float, float]:
        """How unlike a face is to this one's last frame, and to its most similar clear view.

        The older views are compared only if the newest leaves a doubt.
        """
        if mesh.appearance is self.mesh.appearance:  # it was carried on from there
            return 0.0, 0.0
        for views in ([self._snapshots[-1]], self._snapshots):
            last_frame, *clear_views = differences([self.mesh.appearance, *views], mesh.appearance)
            if clear_views[0] < CERTAIN:
                break
        return last_frame, min(clear_views)

    def follow(self, mesh: Mesh, time: float, crowded: bool) -> None:
        """Take this frame's fit. A `crowded` face touches another, so its looks are not kept."""
        elapsed = time - self.seen_at
        if not self.visible:
            self._velocity = 0j
        elif elapsed > 0:
            velocity = complex(*(mesh.region.centre - self.mesh.region.centre).tolist()) / elapsed
            share = -math.expm1(-elapsed / _SMOOTHING_TIME)
            self._velocity = self._velocity + (velocity - self._velocity) * share
        self.mesh, self.seen_at = mesh, time
        if mesh.presence >= _GOOD_FIT * self._usual_presence:
            self._last_good = mesh.region, self._velocity, time
        gap = min(_SNAPSHOT_GAP, (time - self.born_at) / 2)  # a new face is learnt quickly
        if time - self._snapshot_at >= gap and not crowded:
            if mesh.presence >= _CLEAR_VIEW * self._usual_presence:
                self._snapshots.append(mesh.appearance)
            self._usual_presence += (mesh.presence - self._usual_presence) / 8
            self._snapshot_at = time


def _moved(centre: Array, shift: complex) -> Array:
    return centre + np.array([shift.real, shift.imag])
