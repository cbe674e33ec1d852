"""Who looks at what, and for how long."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rtbene_ros.arrays import Array
from rtbene_ros.results import Attention, Gaze, TargetKind
from rtbene_ros.settings import AttentionSettings

_CAMERA_RADIUS, _HEAD_RADIUS = 0.03, 0.1  # metres
_SIGMAS_IN_68 = 1.51  # the radius that holds 68% of a round normal distribution
_ELSEWHERE = 3.0  # per steradian: how likely a look at nothing known is, beside one at a target
_NEGLIGIBLE = 20.0  # as the exponent of a density
_BEGIN, _GO_ON = 0.5, 0.3  # probabilities
_MAX_GAP = 0.61  # seconds without a gaze that a look outlasts, as in a blink

_Target = tuple[TargetKind, str]
_NOTHING: _Target = TargetKind.NOTHING, ""


@dataclass
class _Look:
    target: _Target
    began_at: float
    seen_at: float
    probability: float


class AttentionEstimator:
    def __init__(self, settings: AttentionSettings) -> None:
        self.settings = settings
        self.reset()

    def reset(self) -> None:
        self._looks: dict[str, _Look] = {}

    def process(
        self,
        people: Sequence[tuple[str, Array, Gaze | None]],
        time: float,
        targets: Mapping[str, Array],
    ) -> list[Attention]:
        """Takes each person's id, place and gaze, and further places in the optical frame."""
        self._looks = {
            name: look for name, look in self._looks.items() if 0 <= time - look.seen_at <= _MAX_GAP
        }
        places = {(TargetKind.CAMERA, ""): ([0.0, 0.0, 0.0], _CAMERA_RADIUS)}
        for name, place, _ in people:
            places[TargetKind.PERSON, name] = place.tolist(), _HEAD_RADIUS
        for name, place in targets.items():
            places[TargetKind.OBJECT, name] = place.tolist(), self.settings.target_radius
        for name, _, gaze in people:
            if gaze:
                self._update(name, _probabilities(gaze, places), time)

        found = {name: self._report(name, time) for name, _, _ in people}
        watching = {name: it.target for name, it in found.items() if it.kind is TargetKind.PERSON}
        return [
            replace(it, mutual=True) if watching.get(watching.get(name, "")) == name else it
            for name, it in found.items()
        ]

    def _update(self, name: str, chances: dict[_Target, float], time: float) -> None:
        look, best = self._looks.get(name), max(chances, key=chances.__getitem__)
        if look and look.target != _NOTHING and chances.get(look.target, 0) > _GO_ON:
            target = look.target
        else:
            target = best if chances[best] > _BEGIN else _NOTHING
        began_at = look.began_at if look and look.target == target else time
        self._looks[name] = _Look(target, began_at, time, chances[target])

    def _report(self, name: str, time: float) -> Attention:
        if look := self._looks.get(name):
            return Attention(*look.target, look.probability, time - look.began_at)
        return Attention(TargetKind.UNKNOWN, "", 0.0, 0.0)


def _probabilities(
    gaze: Gaze, places: dict[_Target, tuple[list[float], float]]
) -> dict[_Target, float]:
    """Each target spreads over its own size and the gaze's uncertainty, and all compete."""
    densities = {_NOTHING: _ELSEWHERE}
    origin, (across, down, ahead) = gaze.origin.tolist(), gaze.direction.tolist()
    (x0, y0, z0), own_variance = origin, (gaze.uncertainty / _SIGMAS_IN_68) ** 2
    for target, ((x, y, z), radius) in places.items():
        along = (x - x0) * across + (y - y0) * down + (z - z0) * ahead
        if along > 0 and (distance := math.dist((x, y, z), origin)) > radius:  # not the own head
            variance = own_variance + (radius / distance / 2) ** 2
            if (fall := (1 - along / distance) / variance) < _NEGLIGIBLE:
                densities[target] = math.exp(-fall) / (math.tau * variance)
    total = sum(densities.values())
    return {target: density / total for target, density in densities.items()}
