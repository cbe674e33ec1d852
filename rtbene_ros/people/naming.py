"""Giving people names, and taking them away."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.faces.extractor import LandmarkExtractor
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.people.descriptor import can_be_described
from rtbene_ros.people.gallery import STRANGER, Person, Views, best_match
from rtbene_ros.people.names import Named
from rtbene_ros.people.recogniser import Recogniser
from rtbene_ros.settings import DetectorSettings, LandmarkSettings, RuntimeSettings

MOST_VIEWS = 16  # that are stored of one person; the oldest make room
_CLEAR_VIEW = "it must face the camera, uncovered, and be at least 40 pixels wide"


class Naming:
    """Stores the descriptor of whoever is named, so that they are known in every later run.

    Example:
        naming.name_subject("Ada", subject.id)
        naming.name_pictures("Ben", ["ben.jpg"], cv2.imread)
        naming.forget("Ada")
    """

    def __init__(self, recogniser: Recogniser, runtime: RuntimeSettings) -> None:
        self._recogniser, self._runtime = recogniser, runtime

    def listed(self) -> list[str]:
        """The names, in alphabetical order."""
        return self._recogniser.names.listed()

    def forget(self, name: str) -> None:
        """Delete the name's file, and all that is remembered of that person's face."""
        self._recogniser.names.forget(name)
        if self._recogniser.settings.recognition:
            self._recogniser.read_names()

    def name_subject(self, name: str, subject_id: str) -> None:
        """Name somebody who is in view or just was. Giving a name again adds today's looks."""
        recogniser = self._recogniser
        named = self._bearer_of(name)
        if not (visit := recogniser.visits.get(subject_id)):
            raise RtbeneError(f"nobody in view has the id {subject_id!r}")
        if not visit.views.count or visit.is_in_doubt:
            raise RtbeneError(f"the face of {subject_id} has not been seen well: {_CLEAR_VIEW}")
        if visit.person and visit.person.name not in (None, name):
            raise RtbeneError(
                f"this is {visit.person.name}; to rename them, forget that name first"
            )
        if named and named is not visit.person and named.seen_at >= visit.began_at:
            raise RtbeneError(f"{name} is somebody else, who was in view beside {subject_id}")
        person = named or visit.person or Person()
        recogniser.assign(visit, self._store(name, person, [visit.views.mean]))

    def name_pictures(
        self, name: str, pictures: Sequence[Any], read: Callable[[Any], Image]
    ) -> None:
        """Name the only face in each picture, of which `read` makes a BGR image."""
        named = self._bearer_of(name)
        if not 0 < len(pictures) <= MOST_VIEWS:
            raise RtbeneError(f"give 1 to {MOST_VIEWS} pictures, not {len(pictures)}")
        labels = [
            str(picture) if isinstance(picture, str | Path) else f"picture {number}"
            for number, picture in enumerate(pictures, 1)
        ]
        seen, descriptors = Views(), self._describe(zip(labels, map(read, pictures), strict=True))
        for label, descriptor in zip(labels, descriptors, strict=True):
            if seen.count and seen.likeness(descriptor) < STRANGER:
                raise RtbeneError(f"{label} shows somebody else than {labels[0]}")
            seen.add(descriptor)
        match = best_match(seen, self._recogniser.gallery.gone_before(np.inf))
        known = match.person if match.is_sure else None
        if known and known.name not in (None, name):
            raise RtbeneError(f"this is {known.name}; to rename them, forget that name first")
        self._store(name, named or known or Person(), descriptors)

    def _bearer_of(self, name: str) -> Person | None:
        recogniser = self._recogniser
        if not recogniser.settings.recognition:
            raise RtbeneError("recognition is turned off, so nobody can be named")
        has_file = recogniser.names.path_of(name).exists()
        recogniser.read_names()
        person = recogniser.gallery.named(name)
        if has_file and not person:
            raise RtbeneError(f"the file of {name} cannot be used; forget that name first")
        return person

    def _store(self, name: str, person: Person, descriptors: list[Array]) -> Person:
        earlier = list(person.stored.views) if person.stored else []
        if earlier and (np.array(descriptors) @ np.array(earlier).T).max() < STRANGER:
            raise RtbeneError(f"{name} is somebody else; choose another name, or forget that one")
        views = np.array([*earlier, *descriptors][-MOST_VIEWS:])
        self._recogniser.names.save(Named(name, person.key, views))
        self._recogniser.read_names()
        stored = self._recogniser.gallery.named(name)
        assert stored
        return stored

    def _describe(self, pictures: Iterable[tuple[str, Image]]) -> list[Array]:
        """With face stages of its own, so that those in view keep their ids."""
        detector = FaceDetector(DetectorSettings(), self._runtime)
        extractor = LandmarkExtractor(LandmarkSettings(), self._runtime)
        descriptors = []
        for label, image in pictures:
            detector.reset()
            extractor.reset()
            camera = Camera.from_field_of_view(*image.shape[1::-1], LandmarkSettings.field_of_view)
            faces = extractor.process(image, 0.0, detector.process(image, 0.0), camera)
            if len(faces) != 1:
                raise RtbeneError(f"{label} shows {len(faces)} faces; give a picture of one")
            descriptor = None
            if can_be_described(image, faces[0].landmarks, faces[0].head):
                descriptor = self._recogniser.describer.describe(image, faces[0].landmarks)
            if descriptor is None:
                raise RtbeneError(f"the face in {label} is not seen well: {_CLEAR_VIEW}")
            descriptors.append(descriptor)
        return descriptors
