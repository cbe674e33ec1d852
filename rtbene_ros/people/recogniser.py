"""The people stage: says who each face is, from a few looks at it."""

import logging
import math
from collections.abc import Iterable, Sequence
from functools import cached_property

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.referee import Referee
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.people.descriptor import Describer, can_be_described
from rtbene_ros.people.gallery import Gallery, Person, best_match
from rtbene_ros.people.names import Names
from rtbene_ros.people.stillness import Stillness
from rtbene_ros.people.visit import Visit
from rtbene_ros.results import BlinkEvent, Face, Identity
from rtbene_ros.settings import PeopleSettings, RuntimeSettings

_log = logging.getLogger(__name__)

# Seconds.
_DECIDING_TIME = 0.75  # from the first good look, after which a face in doubt is somebody new
_JUST_GONE = 0.8
_TIDYING_GAP = 1.0
_TRACK_TIME = 31.0  # unseen; no id comes back after so long

_SECOND_THOUGHTS = 0.05  # more likeness, where a face was already taken for somebody else
_LOOKS_PER_SECOND = 50  # at most, for all faces together


class Recogniser(Referee):
    """Remembers the people in one stream of BGR images, and referees the tracker's doubts.

    With `numbered`, people are p1, p2, ... as they appear. Without, they have ids that are unique
    across cameras and restarts, and a named person's is permanent.

    Example:
        recogniser = Recogniser(PeopleSettings(), RuntimeSettings())
        for face_id, identity in recogniser.process(image, faces, time).items():
            print(face_id, identity.person, identity.name)
    """

    visits: dict[str, Visit]  # by id
    time: float  # of the last frame
    _tidied_at: float

    def __init__(
        self, settings: PeopleSettings, runtime: RuntimeSettings, numbered: bool = True
    ) -> None:
        self.settings, self._runtime, self._numbered = settings, runtime, numbered
        self.names = Names(settings.people_folder, lambda: self.describer.fingerprint)
        self._described: dict[bytes, Array | None] = {}  # on this frame, by landmarks
        self.reset()

    @cached_property
    def describer(self) -> Describer:
        """It is loaded when it is first needed."""
        return Describer(self._runtime)

    def configure(self, settings: PeopleSettings) -> None:
        """Use these settings from the next frame on. Turning recognition off forgets everybody."""
        before, self.settings = self.settings, settings
        if before.recognition != settings.recognition:
            self._forget_all()
        if before.picture_time != settings.picture_time:
            for visit in self.visits.values():
                visit.stillness = Stillness(self.time)

    def reset(self) -> None:
        """Forget everybody, but for what naming has stored, and number people from p1 again."""
        self._count = 0
        self._forget_all()

    def process(self, image: Image, faces: Sequence[Face], time: float) -> dict[str, Identity]:
        """The identities, by id, of the faces in the frame at this time, in seconds."""
        if time < self.time:
            self._forget_all()
        if time - self._tidied_at >= _TIDYING_GAP:
            self.tidy(time)
        most = math.ceil(min((time - self.time) * _LOOKS_PER_SECOND, len(faces)))
        self.time = time
        seen = [(face, self._visit_of(face)) for face in faces]
        for _, visit in sorted(seen, key=lambda it: -it[1].seen_at):
            visit.see(time)

        if self.settings.picture_time:
            for face, visit in [it for it in seen if it[1].stillness.due_at <= time][:most]:
                self._watch(image, face, visit.stillness)
        if self.settings.recognition:
            due = [it for it in seen if it[1].due_at <= time and not it[1].stillness.is_picture]
            if due:
                self._recognise(image, due, most)
        self._described.clear()
        return {face.id: self._identity(visit) for face, visit in seen}

    def saw(self, events: Iterable[BlinkEvent]) -> None:
        """Take the closures of people's eyes, which no picture has."""
        for event in events:
            if not (event.ongoing or event.lost) and (visit := self.visits.get(event.id)):
                visit.stillness.blinked(self.time)

    def known(self) -> dict[str, str | None]:
        """Everybody who is remembered, by their unique id, with their name."""
        return {person.key: person.name for person in self.gallery.people}

    def is_same(
        self, subject_id: str, image: Image, landmarks: Array, head: HeadPose, time: float
    ) -> bool | None:
        """By the descriptors that the id has had."""
        visit = self.visits.get(subject_id)
        if not (visit and visit.views.count and can_be_described(image, landmarks, head)):
            return None
        descriptor = self._describe(image, landmarks)
        return None if descriptor is None else visit.is_same(descriptor, head, time)

    def doubts(self, subject_id: str) -> bool:
        """Whether the last look at this id showed somebody else."""
        return subject_id in self.visits and self.visits[subject_id].is_in_doubt

    def person_of(self, subject_id: str) -> str | None:
        """Their unique id."""
        visit = self.visits.get(subject_id)
        return visit.person.key if visit and visit.person else None

    def tidy(self, time: float) -> None:
        """Forget whoever has been gone for too long by then, and take up changes of names."""
        is_first, self._tidied_at = self._tidied_at == -math.inf, time
        memory = self.settings.person_memory
        oldest = time - min(memory, _TRACK_TIME)
        self.visits = {name: it for name, it in self.visits.items() if it.seen_at >= oldest}
        self.gallery.forget_before(time - memory)
        if self.settings.recognition and (is_first or self.names.has_changed()):
            self.read_names()
        self._drop_the_forgotten()

    def read_names(self) -> None:
        """Take the named people from their files."""
        self.gallery.use_names(self.names.read_all())
        self._drop_the_forgotten()

    def assign(self, visit: Visit, person: Person) -> None:
        """Say who a face is. Somebody who is known from this visit alone merges into them."""
        if visit.person and visit.person is not person and visit.is_their_first:
            self.gallery.remove(visit.person)
        if visit.views not in person.visits:
            person.visits.append(visit.views)
        person.refresh()
        person.seen_at, visit.person = self.time, person
        if not person.number:
            self._count += 1
            person.number = self._count

    def _forget_all(self) -> None:
        """The numbers go on, so that none stands for two people in one stream."""
        self.gallery = Gallery()
        self.visits = {}
        self.time = -math.inf
        self._tidied_at = -math.inf

    def _drop_the_forgotten(self) -> None:
        for visit in self.visits.values():
            if visit.person and visit.person not in self.gallery.people:
                visit.start_over()

    def _visit_of(self, face: Face) -> Visit:
        if face.id not in self.visits:
            self.visits[face.id] = Visit(self.time)
        return self.visits[face.id]

    def _watch(self, image: Image, face: Face, stillness: Stillness) -> None:
        was_picture = stillness.is_picture
        stillness.watch(image, face.landmarks, self.time, self.settings.picture_time)
        if stillness.is_picture and not was_picture:
            _log.warning("%s shows no life, and is taken for a picture; see picture_time", face.id)

    def _recognise(self, image: Image, due: list[tuple[Face, Visit]], most: int) -> None:
        """Look at those who have waited the longest. New people are numbered from the left."""
        for face, visit in sorted(due, key=lambda it: it[1].due_at)[:most]:
            if not can_be_described(image, face.landmarks, face.head):
                visit.miss(self.time, is_hidden=False)
            elif (descriptor := self._describe(image, face.landmarks)) is None:
                visit.miss(self.time, is_hidden=True)
            else:
                visit.look(descriptor, face.head, self.time)
        for _, visit in sorted(due, key=lambda it: it[0].box[0]):
            if not visit.person or visit.is_their_first:
                self._decide(visit)

    def _describe(self, image: Image, landmarks: Array) -> Array | None:
        key = landmarks.tobytes()
        if key not in self._described:
            self._described[key] = self.describer.describe(image, landmarks)
        return self._described[key]

    def _decide(self, visit: Visit) -> None:
        """Nobody can be somebody who was in view beside them."""
        absent = self.gallery.gone_before(visit.began_at)
        if visit.views.count and absent:
            match = best_match(visit.views, absent)
            if match.person and match.surplus >= _further_proof(visit, match.person):
                self.assign(visit, match.person)
                return
            is_new = self.time >= visit.judged_from + (0 if match.is_nobody else _DECIDING_TIME)
        else:
            is_new = not absent
        if is_new and not visit.person:
            self.assign(visit, self.gallery.add())

    def _identity(self, visit: Visit) -> Identity:
        if visit.stillness.is_picture:
            return Identity(picture=True)
        if not (person := visit.person) or visit.is_in_doubt:
            return Identity()
        return Identity(f"p{person.number}" if self._numbered else person.key, person.name)


def _further_proof(visit: Visit, person: Person) -> float:
    """Had it been somebody who has only just gone, the tracker would have kept their id."""
    is_overruling = visit.person or visit.began_at - person.seen_at < _JUST_GONE
    return _SECOND_THOUGHTS if is_overruling else 0.0
