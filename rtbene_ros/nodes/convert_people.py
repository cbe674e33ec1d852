"""The people stage's results to and from their message."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from std_msgs.msg import Header

from rtbene_ros import msg
from rtbene_ros.results import Identity


@dataclass(frozen=True)
class People:
    """What `subjects/people` says of one image."""

    in_view: Mapping[str, Identity] = field(default_factory=dict)  # by id
    known: Mapping[str, str | None] = field(default_factory=dict)  # names, by person


def from_people(people: People, header: Header) -> msg.PersonArray:
    """What is not known is empty."""
    subjects = [
        msg.Person(id=name, person=it.person or "", name=it.name or "", picture=it.picture)
        for name, it in people.in_view.items()
    ]
    names = [name or "" for name in people.known.values()]
    return msg.PersonArray(
        header=header, subjects=subjects, known=list(people.known), known_names=names
    )


def to_people(message: msg.PersonArray) -> People:
    """The reverse of `from_people`."""
    in_view = {
        it.id: Identity(it.person or None, it.name or None, it.picture) for it in message.subjects
    }
    names = (name or None for name in message.known_names)
    return People(in_view, dict(zip(message.known, names, strict=False)))
