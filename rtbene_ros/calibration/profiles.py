"""Named profiles in a folder, and who has which."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from rtbene_ros.calibration.fit import GAINS, Profile
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.files import check_name, stored_json, user_folder, written_whole
from rtbene_ros.settings import EYE_DISTANCES

_log = logging.getLogger(__name__)
FORMAT_VERSION = 1


class Profiles:
    """The id "" stands for everybody who has no profile of their own."""

    def __init__(self, folder: str, model: str) -> None:
        self._folder = user_folder(folder, "profiles")
        self._model = model
        self.bound: dict[str, tuple[str, Profile]] = {}
        self._watchers: list[Callable[[Mapping[str, float]], None]] = []

    def watch(self, watcher: Callable[[Mapping[str, float]], None]) -> None:
        """Give `watcher` the `eye_distances`, now and whenever a binding changes.

        They set the scale of each head, and so are all that flows back to an earlier stage.
        """
        self._watchers.append(watcher)
        watcher(self.eye_distances)

    @property
    def eye_distances(self) -> dict[str, float]:
        """Metres by id. Zero where a profile has none, so that the default's does not stand in."""
        return {who: profile.eye_distance or 0.0 for who, (_, profile) in self.bound.items()}

    def of(self, subject: str) -> Profile | None:
        """The subject's own profile, or else everybody's."""
        binding = self.bound.get(subject) or self.bound.get("")
        return binding[1] if binding else None

    def bind(self, subject: str, name: str) -> None:
        """An empty name takes the profile away."""
        if name:
            self.bound[subject] = name, self._read(name)
        else:
            self.bound.pop(subject, None)
        self._tell_watchers()

    def save(self, name: str, profile: Profile) -> None:
        """Replaces one of that name, also for those who have it."""
        content = {"format": FORMAT_VERSION, "model": self._model, **asdict(profile)}
        del content["stale"]  # that follows from the model
        with written_whole(self.path_of(name)) as part:
            part.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n")
        self.bound |= {who: (name, profile) for who, old in self.bound.items() if old[0] == name}
        self._tell_watchers()

    def path_of(self, name: str) -> Path:
        """Where a profile is saved. A name that could lead out of the folder is refused."""
        return self._folder / f"{check_name(name, 'profile')}.json"

    def _tell_watchers(self) -> None:
        for watcher in self._watchers:
            watcher(self.eye_distances)

    def _read(self, name: str) -> Profile:
        with stored_json(self.path_of(name), "profile", FORMAT_VERSION) as about:
            terms = np.asarray_chkfinite([about[key] for key in ("offset", "gain", "lean")], float)
            offset, gain, lean = ((pitch, yaw) for pitch, yaw in terms.tolist())
            errors = float(about["error_before"]), float(about["error_after"])
            left, stale = float(about.get("error_left", 1)), about.get("model") != self._model
            profile = Profile(offset, gain, lean, about["eye_distance"], *errors, left, stale)
            check_eye_distance(profile.eye_distance)
            if min(gain) < GAINS[0] or max(gain) > GAINS[1] or not 0 <= left <= 1:
                raise ValueError(gain)
        if profile.stale:
            _log.warning("%s", stale_advice(name))
        return profile


def stale_advice(name: str) -> str:
    """What the user is told of a profile that is `stale`."""
    return (
        f"the profile {name} was made with another gaze network, "
        "so only its eye distance is used; calibrate again"
    )


def check_eye_distance(metres: float | None) -> None:
    """Refuse a distance between the pupils that no person has. None is for an unknown one."""
    low, high = EYE_DISTANCES
    if metres is not None and not low <= metres <= high:
        raise RtbeneError(f"eye_distance is {metres:g}; it must be {low} to {high} metres")
