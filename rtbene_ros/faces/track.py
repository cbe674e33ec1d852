"""One face over time: where it is going, and what it looks like."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.faces.appearance import CERTAIN, differences
from rtbene_ros.faces.fit import Fit, Region

_REACH = 0.8  # face sizes from the predicted place...
_SPEED = 4.0  # ...and this many more for each second unseen
_COAST_TIME = 0.5  # seconds over which the speed of an unseen face fades
_SMOOTHING_TIME = 0.03  # seconds over which speed is averaged
_TREMBLE = 0.02  # face sizes; predicting less motion than this would only amplify noise
_SNAPSHOT_GAP = 0.25  # seconds between remembered appearances
_SNAPSHOTS = 16
_CLEAR_VIEW = 0.85  # share of what usually shows of a face, at which it counts as uncovered


Place = tuple[list[float], float]  # a face's centre, and the log of its size


def place_of(fit: Fit) -> Place:
    """Where a fit lies, for `Track.distances`."""
    return fit.region.centre.tolist(), math.log(fit.region.size)


class Track:
    """Starts from a face's first fit. Times are in seconds."""

    def __init__(self, fit: Fit, time: float) -> None:
        self.id: str | None = None  # none while it may still turn out to be somebody known
        self.fit = fit
        self.region = fit.region  # where it was last seen, in the present image
        self.visible = True
        self.crowded = False  # whether it touched another face then
        self.detected = False  # whether the detector has ever agreed that this is a face
        self.doubted = False  # whether it has ever looked like somebody who is hidden
        self.suspected = False  # whether its id seems to have slipped to somebody else
        self.born_at = self.seen_at = self._snapshot_at = time
        self._velocity = 0j  # pixels per second, as x + iy
        self._snapshots = deque([fit], maxlen=_SNAPSHOTS)
        self._usually_clear = fit.clear

    def predict(self, time: float) -> Region:
        """Where the face should be by then."""
        region, shift = self.region, self._velocity * self._coasting(time)
        if abs(shift) <= _TREMBLE * region.size:
            return region
        return Region(region.centre + np.array([shift.real, shift.imag]), region.size, region.roll)

    def head_for(self, centre: Array, time: float) -> None:
        """The face has been spotted there, so its speed is other than was thought."""
        if time > self.seen_at:
            self._velocity = complex(*(centre - self.region.centre).tolist()) / self._coasting(time)

    def _coasting(self, time: float) -> float:
        return _COAST_TIME * -math.expm1((self.seen_at - time) / _COAST_TIME)

    def distances(self, places: Sequence[Place], time: float) -> list[float]:
        """How far faces are from where this one should be; 1 is as far as it could have got."""
        expected = self.predict(time)
        ahead, size = expected.centre.tolist(), expected.size
        gaps = [math.dist(ahead, centre) for centre, _ in places]
        if not self.visible:  # it may have turned back
            last = self.region.centre.tolist()
            gaps = [min(gap, math.dist(last, it[0])) for gap, it in zip(gaps, places, strict=True)]
        reach, scale = _REACH + _SPEED * (time - self.seen_at), math.log(size)
        pairs = zip(gaps, places, strict=True)
        return [(gap / size + abs(log_size - scale)) / reach for gap, (_, log_size) in pairs]

    def differences(self, fit: Fit) -> tuple[float, float]:
        """How unlike a face is to this one's last frame, and to its most similar clear view.

        The older views are compared only if the newest leaves a doubt.
        """
        for views in ([self._snapshots[-1]], self._snapshots):
            known = [it.appearance for it in (self.fit, *views)]
            last_frame, *clear_views = differences(known, fit.appearance)
            if clear_views[0] < CERTAIN:
                break
        return last_frame, min(clear_views)

    def follow(self, fit: Fit, time: float, crowded: bool) -> None:
        """Take this frame's fit. A `crowded` face touches another, so its looks are not kept."""
        elapsed = time - self.seen_at
        if not self.visible:
            self._velocity = 0j
        elif elapsed > 0:
            velocity = complex(*(fit.region.centre - self.region.centre).tolist()) / elapsed
            share = -math.expm1(-elapsed / _SMOOTHING_TIME)
            self._velocity = self._velocity + (velocity - self._velocity) * share
        self.fit, self.region, self.seen_at, self.crowded = fit, fit.region, time, crowded
        gap = min(_SNAPSHOT_GAP, (time - self.born_at) / 2)  # a new face is learnt quickly
        if time - self._snapshot_at >= gap and not crowded:
            if fit.clear >= _CLEAR_VIEW * self._usually_clear:
                self._snapshots.append(fit)
            self._usually_clear += (fit.clear - self._usually_clear) / 8
            self._snapshot_at = time
