"""Who looks at what, and for how long."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from rtbene_ros.arrays import Array
from rtbene_ros.gaze.targets import Point, Target, Zone
from rtbene_ros.geometry.directions import angles_of
from rtbene_ros.results import Attention, Gaze, TargetKind
from rtbene_ros.settings import AttentionSettings

_CAMERA_RADIUS, _HEAD_RADIUS = 0.03, 0.1  # metres
_SIGMAS_IN_68 = 1.51  # the radius that holds 68% of a round normal distribution
_ELSEWHERE = 3.0  # per steradian: how likely a look at nothing known is, beside one at a target
_LEAST_ELSEWHERE = 0.8  # for a wide uncertainty, which would otherwise never choose a target
_WITHIN = _ELSEWHERE * math.e**2  # the same for a large target's middle; its edge then has a half
# The most uncertainty with which eye contact begins, and with which it goes on.
_CONTACT_BEGINS, _CONTACT_LASTS = math.radians(9.5), math.radians(12.5)
_NEGLIGIBLE = 10.0  # as the exponent of a density
_GO_ON = 3 / 7  # a look lasts while it has this share of the likeliest target's probability
MAX_GAP = 0.61  # seconds without a gaze that a look outlasts, as in a blink

_Target = tuple[TargetKind, str]
_Ball = tuple[_Target, list[float], float]  # with its place and radius, in metres
_NOTHING: _Target = TargetKind.NOTHING, ""
_CAMERA: _Target = TargetKind.CAMERA, ""


@dataclass
class _Look:
    target: _Target
    began_at: float
    seen_at: float
    probability: float
    by_head: bool
    is_contact: bool  # at the camera, and sure enough


class AttentionEstimator:
    """Follows each person's look at the camera, at the others, and at named targets.

    Example:
        estimator = AttentionEstimator(AttentionSettings())
        (look,) = estimator.process([("ada", gaze.origin, gaze)], 0.0, {"cup": Point(0, 0.3, 0.4)})
    """

    def __init__(self, settings: AttentionSettings) -> None:
        self.settings = settings
        self.pictures: Collection[str] = ()  # ids of posters, which neither look nor are looked at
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
            name: look
            for name, look in self._looks.items()
            if 0 <= time - look.seen_at <= MAX_GAP and name not in self.pictures
        }
        living = [person for person in people if person[0] not in self.pictures]
        balls: list[_Ball] = [(_CAMERA, [0.0, 0.0, 0.0], _CAMERA_RADIUS)]
        for name, place, _ in living:
            balls.append(((TargetKind.PERSON, name), place.tolist(), _HEAD_RADIUS))
        zones = {}
        for name, target in targets.items():
            if isinstance(target, Zone):
                zones[TargetKind.OBJECT, name] = target
            else:
                point = target if isinstance(target, Point) else Point(*target.tolist())
                radius = self.settings.target_radius if point.radius is None else point.radius
                balls.append(((TargetKind.OBJECT, name), [point.x, point.y, point.z], radius))
        for row, (name, _, gaze) in enumerate(living, 1):
            if gaze:
                chances = _probabilities(gaze, balls[:row] + balls[row + 1 :])
                if zones:
                    chances = _with_zones(gaze, zones, chances)
                self._update(name, gaze, chances, time)
        in_view = {name for name, _, _ in living}
        return [self._report(name, time, in_view) for name, _, _ in people]

    def _update(self, name: str, gaze: Gaze, chances: dict[_Target, float], time: float) -> None:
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
        limit = _CONTACT_LASTS if look and look.is_contact else _CONTACT_BEGINS
        is_contact = target == _CAMERA and gaze.uncertainty < limit
        self._looks[name] = _Look(target, began_at, time, chances[target], gaze.by_head, is_contact)

    def _report(self, name: str, time: float, in_view: set[str]) -> Attention:
        if not (look := self._looks.get(name)):
            return Attention(TargetKind.UNKNOWN, "", 0.0, 0.0)
        kind, target = look.target
        if look.target == _CAMERA and not look.is_contact:
            kind = TargetKind.FACING
        answer = (
            self._looks.get(target) if kind is TargetKind.PERSON and target in in_view else None
        )
        mutual = bool(answer and answer.target == (TargetKind.PERSON, name))
        return Attention(kind, target, look.probability, time - look.began_at, mutual, look.by_head)


def _probabilities(gaze: Gaze, balls: list[_Ball]) -> dict[_Target, float]:
    """Each target spreads over its own size and the gaze's uncertainty, and all compete."""
    origin, (across, down, ahead) = gaze.origin.tolist(), gaze.direction.tolist()
    (x0, y0, z0), own_variance = origin, (gaze.uncertainty / _SIGMAS_IN_68) ** 2
    densities = {_NOTHING: _elsewhere(own_variance)}
    least_cosine = 1 - _NEGLIGIBLE * own_variance
    for target, place, radius in balls:
        x, y, z = place
        along = (x - x0) * across + (y - y0) * down + (z - z0) * ahead
        # In a crowd, most are far from the ray.
        if along > 0 and along + 2 * radius > least_cosine * (distance := math.dist(place, origin)):
            size_variance = (math.asin(min(radius / distance, 1)) / 2) ** 2
            variance = own_variance + size_variance
            fall = (1 - along / distance) / variance
            # A target that fills much of the view draws more looks than a small one.
            weight = max(1, _WITHIN * math.tau * size_variance)
            densities[target] = weight * math.exp(-fall) / (math.tau * variance)
    total = sum(densities.values())
    return {target: density / total for target, density in densities.items()}


def _elsewhere(variance: float) -> float:
    """The density of looks at nothing known. A target within the uncertainty is to outweigh it."""
    at_the_rim = math.exp(-(_SIGMAS_IN_68**2) / 2) / (math.tau * variance) if variance else math.inf
    return min(max(at_the_rim, _LEAST_ELSEWHERE), _ELSEWHERE)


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
