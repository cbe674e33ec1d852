"""Who looks at what, and for how long."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

from rtbene_ros.arrays import Array
from rtbene_ros.gaze.targets import Point, Target, Zone
from rtbene_ros.geometry.directions import angles_of
from rtbene_ros.results import Attention, Gaze, TargetKind
from rtbene_ros.settings import AttentionSettings

_CAMERA_RADIUS, _HEAD_RADIUS = 0.03, 0.1  # metres
_SIGMAS_IN_68 = 1.51  # the radius that holds 68% of a round normal distribution
_ELSEWHERE = 3.0  # per steradian: how likely a look at nothing known is, beside one at a target
_WITHIN = _ELSEWHERE * math.e**2  # the same for a large target's middle; its edge then has a half
_NEGLIGIBLE = 20.0  # as the exponent of a density
_GO_ON = 3 / 7  # a look lasts while it has this share of the likeliest target's probability
MAX_GAP = 0.61  # seconds without a gaze that a look outlasts, as in a blink

_Target = tuple[TargetKind, str]
_NOTHING: _Target = TargetKind.NOTHING, ""


@dataclass
class _Look:
    target: _Target
    began_at: float
    seen_at: float
    probability: float


class AttentionEstimator:
    """Follows each person's look at the camera, at the others, and at named targets."""

    def __init__(self, settings: AttentionSettings) -> None:
        self.settings = settings
        self.reset()

    def configure(self, settings: AttentionSettings) -> None:
        """Use these settings from the next frame on."""
        self.settings = settings

    def reset(self) -> None:
        """Forget all looks."""
        self._looks: dict[str, _Look] = {}

    def process(
        self,
        people: Sequence[tuple[str, Array, Gaze | None]],
        time: float,
        targets: Mapping[str, Array | Target],
    ) -> list[Attention]:
        """What each person looks at. Takes their id, place and gaze, and the time in seconds.

        A place is metres in the optical frame. A target is a `Point`, a `Zone`, or a bare place.
        """
        self._looks = {
            name: look for name, look in self._looks.items() if 0 <= time - look.seen_at <= MAX_GAP
        }
        places = {(TargetKind.CAMERA, ""): ([0.0, 0.0, 0.0], _CAMERA_RADIUS)}
        for name, place, _ in people:
            places[TargetKind.PERSON, name] = place.tolist(), _HEAD_RADIUS
        zones = {}
        for name, target in targets.items():
            if isinstance(target, Zone):
                zones[TargetKind.OBJECT, name] = target
            else:
                point = target if isinstance(target, Point) else Point(*target.tolist())
                radius = self.settings.target_radius if point.radius is None else point.radius
                places[TargetKind.OBJECT, name] = [point.x, point.y, point.z], radius
        for name, _, gaze in people:
            if gaze:
                others = {key: it for key, it in places.items() if key != (TargetKind.PERSON, name)}
                chances = _probabilities(gaze, others)
                self._update(name, _with_zones(gaze, zones, chances) if zones else chances, time)

        found = {name: self._report(name, time) for name, _, _ in people}
        watching = {name: it.target for name, it in found.items() if it.kind is TargetKind.PERSON}
        return [
            replace(it, mutual=True) if watching.get(watching.get(name, "")) == name else it
            for name, it in found.items()
        ]

    def _update(self, name: str, chances: dict[_Target, float], time: float) -> None:
        look, best = self._looks.get(name), max(chances, key=chances.__getitem__)
        if (
            look
            and look.target != _NOTHING
            and chances.get(look.target, 0) > _GO_ON * chances[best]
        ):
            target = look.target
        else:
            target = best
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
        if along > 0:
            distance = math.dist((x, y, z), origin)
            size_variance = (math.asin(min(radius / distance, 1)) / 2) ** 2
            variance = own_variance + size_variance
            if (fall := (1 - along / distance) / variance) < _NEGLIGIBLE:
                # A target that fills much of the view draws more looks than a small one.
                weight = max(1, _WITHIN * math.tau * size_variance)
                densities[target] = weight * math.exp(-fall) / (math.tau * variance)
    total = sum(densities.values())
    return {target: density / total for target, density in densities.items()}


def _with_zones(
    gaze: Gaze, zones: dict[_Target, Zone], others: dict[_Target, float]
) -> dict[_Target, float]:
    """The zones take their chances first, the smallest first. The others share what is left."""
    pitch, yaw = map(math.degrees, angles_of(*gaze.direction.tolist()))
    error = NormalDist(0, math.degrees(gaze.uncertainty) / _SIGMAS_IN_68)
    chances, left = {}, 1.0
    for target, zone in sorted(zones.items(), key=lambda item: item[1].area):
        chances[target] = left * error.cdf(zone.margin(yaw, pitch))
        left -= chances[target]
    return chances | {target: left * chance for target, chance in others.items()}
