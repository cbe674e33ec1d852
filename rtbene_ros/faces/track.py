"""One face over time: where it is going, and what it looks like."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from rtbene_ros.faces.appearance import CERTAIN, differences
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


class Track:
    def __init__(self, mesh: Mesh, time: float) -> None:
        self.id: str | None = None  # none while it may still turn out to be somebody known
        self.mesh = mesh
        self.visible = True
        self.detected = False  # whether the detector has ever agreed that this is a face
        self.doubted = False  # whether it has ever looked like somebody who is hidden
        self.born_at = self.seen_at = self._snapshot_at = time
        self._velocity = np.zeros(2)  # pixels per second
        self._snapshots = deque([mesh.appearance], maxlen=_SNAPSHOTS)
        self._usual_presence = mesh.presence
        self._last_good = mesh.region, self._velocity, time

    def predict(self, time: float) -> Region:
        coasting = _COAST_TIME * -math.expm1((self.seen_at - time) / _COAST_TIME)
        region, shift = self.mesh.region, self._velocity * coasting
        moving = math.hypot(*shift) > _TREMBLE * region.size
        return replace(region, centre=region.centre + shift) if moving else region

    def second_guess(self, time: float) -> Region | None:
        """Where the face was heading, if the fit has gone bad: it may have caught on an edge."""
        region, velocity, then = self._last_good
        if self.mesh.presence >= _CLEAR_VIEW * self._usual_presence or time - then > _COAST_TIME:
            return None
        guess = replace(region, centre=region.centre + velocity * (time - then))
        return None if guess.is_near(self.mesh.region, _APART) else guess

    def distance(self, mesh: Mesh, time: float) -> float:
        """How far a face is from where this one should be; 1 is as far as it could have got."""
        expected, found = self.predict(time), mesh.region
        places = (expected,) if self.visible else (expected, self.mesh.region)  # it may have turned
        sizes = min(math.dist(place.centre, found.centre) for place in places) / expected.size
        sizes += abs(math.log(found.size / expected.size))
        return sizes / (_REACH + _SPEED * (time - self.seen_at))

    def differences(self, mesh: Mesh) -> tuple[float, float]:
        """How unlike a face is to this one's last frame, and to its most similar clear view.

        The older views are compared only if the newest leaves a doubt.
        """
        for views in ([self._snapshots[-1]], self._snapshots):
            unlike = differences(np.array([self.mesh.appearance, *views]), mesh.appearance)
            if unlike[1] < CERTAIN:
                break
        return float(unlike[0]), float(unlike[1:].min())

    def follow(self, mesh: Mesh, time: float, crowded: bool) -> None:
        elapsed = time - self.seen_at
        if not self.visible:
            self._velocity = np.zeros(2)
        elif elapsed > 0:
            velocity = (mesh.region.centre - self.mesh.region.centre) / elapsed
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
