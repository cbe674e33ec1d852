"""Gaze profiles that follow a person from one id to the next."""

import logging
from collections.abc import Mapping

from rtbene_ros.calibration.profiles import Profiles
from rtbene_ros.errors import RtbeneError
from rtbene_ros.results import Identity

_log = logging.getLogger(__name__)


class PersonalProfiles:
    """Whoever comes back gets the profile that they had, or else the one of their name."""

    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        self._in_view: Mapping[str, Identity] = {}
        self._last: dict[str, tuple[str, str | None]] = {}  # id and name, by person

    def reset(self) -> None:
        """Call this when `person` starts to stand for other people."""
        self._in_view, self._last = {}, {}

    def update(self, identities: Mapping[str, Identity]) -> None:
        """Take a frame's identities, by id."""
        if identities == self._in_view:
            return
        self._in_view = identities
        for subject, identity in identities.items():
            if identity.person and self._last.get(identity.person) != (subject, identity.name):
                self._hand_over(subject, identity.person, identity.name)
        wanted = identities.keys() | self._profiles.bound
        self._last = {person: last for person, last in self._last.items() if last[0] in wanted}

    def _hand_over(self, subject: str, person: str, name: str | None) -> None:
        earlier, _ = self._last.get(person, (subject, None))
        self._last[person] = subject, name
        bound = self._profiles.bound
        profile = bound[earlier][0] if earlier in bound else None
        if earlier != subject and profile:
            self._profiles.bind(earlier, "")
        if not profile and name and self._profiles.path_of(name).exists():
            profile = name
        if profile and subject not in self._profiles.bound:
            try:
                self._profiles.bind(subject, profile)
            except RtbeneError as error:
                _log.warning("%s goes without a profile: %s", name or person, error)
