"""Who is held out. Every loader asks here, so no training or labelling sees these people."""

from collections.abc import Callable
from typing import Literal

from rtbene_ros.errors import RtbeneError

Split = Literal["train", "val"]

# Takes a person's name and the split that the set's own manifest gives them, if it has one.
_HELD_OUT: dict[str, Callable[[str, str], bool]] = {
    "zju": lambda person, _: int(person) % 4 == 0,
    "columbia": lambda person, _: int(person) >= 31 and int(person) != 48,
    "london": lambda person, _: int(person) % 3 == 0,
    "pointing04": lambda person, _: int(person) % 3 == 0,
    "mpiigaze": lambda person, _: int(person[1:]) % 3 == 0,
    "rt_gene": lambda person, _: int(person) in (0, 14, 15, 16),  # as its authors do
    "cew": lambda _, listed: listed == "val",
    "colour_eyes": lambda _, listed: listed == "val",
    "fairface": lambda _, listed: listed == "val",
    "mrl": lambda _, listed: listed == "val",
}


def split_of(dataset: str, person: str, listed: str = "") -> Split:
    try:
        return "val" if _HELD_OUT[dataset](person, listed) else "train"
    except ValueError as error:
        raise RtbeneError(f"{person!r} is not how {dataset} numbers its people") from error
