"""The landmark node's other half: subjects/people, and the services that name people."""

import time
from functools import partial
from typing import Any

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.encodings import decode_image
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import EVENTS, PEOPLE
from rtbene_ros.nodes.convert_people import People
from rtbene_ros.nodes.health import OK, SILENCE, Finding
from rtbene_ros.nodes.services import chosen_subject, serve
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.people.naming import Naming
from rtbene_ros.people.recogniser import Recogniser
from rtbene_ros.results import Face, Identity, pictures_among
from rtbene_ros.settings import PeopleSettings, RuntimeSettings
from rtbene_ros.srv import ForgetPerson, ListPeople, NamePerson


class PeopleTopics:
    """Runs `Recogniser` beside the tracker, since both need the whole image."""

    def __init__(self, node: BaseNode, runtime: RuntimeSettings) -> None:
        self.recogniser = Recogniser(node.declare(PeopleSettings), runtime, numbered=False)
        node.on_change(PeopleSettings, self.recogniser.configure)
        self._naming = Naming(self.recogniser, runtime)
        self._people = node.output(PEOPLE)
        self._in_view: dict[str, Identity] = {}
        self._published_at = time.monotonic()
        node.follow(EVENTS, lambda _, event: self.recogniser.saw([event]), EVENTS.depth)
        node.create_service(NamePerson, "subjects/name_person", partial(serve, self._name))
        node.create_service(ForgetPerson, "subjects/forget_person", partial(serve, self._forget))
        node.create_service(ListPeople, "subjects/list_people", self._list)
        node.every(1.0, self._forget_without_images)

    def publish(self, moment: Moment, image: Image, faces: list[Face]) -> dict[str, Identity]:
        """Say who these are, by id."""
        self._in_view = self.recogniser.process(image, faces, moment.time)
        self._published_at = time.monotonic()
        self._people.publish(moment, People(self._in_view, self.recogniser.known()))
        return self._in_view

    def check(self) -> Finding:
        """It names the faces that are taken for pictures."""
        pictures = pictures_among(self._in_view)
        text = f"{len(self.recogniser.gallery.people)} remembered"
        return Finding("people", OK, text, values={"pictures": ", ".join(pictures)})

    def _forget_without_images(self) -> None:
        if (silence := time.monotonic() - self._published_at) > SILENCE:
            self._in_view = {}
            self.recogniser.tidy(self.recogniser.time + silence)

    def _name(self, request: Any, _response: Any) -> None:
        if not request.pictures:
            living = [name for name, it in self._in_view.items() if not it.picture]
            among = list(self._in_view) if request.id else living or list(self._in_view)
            self._naming.name_subject(request.name, chosen_subject(request.id, among))
            return
        if request.id:
            raise RtbeneError("give an id or pictures, not both")
        self._naming.name_pictures(request.name, request.pictures, _decoded)

    def _forget(self, request: Any, _response: Any) -> None:
        self._naming.forget(request.name)

    def _list(self, _request: Any, response: Any) -> Any:
        response.names = self._naming.listed()
        return response


def _decoded(picture: Any) -> Image:
    return decode_image(bytes(picture.data))
