"""Who is held out. Every loader asks here, so no training or labelling sees these people."""

import zlib
from collections.abc import Callable
from typing import Literal

from rtbene_ros.errors import RtbeneError

Split = Literal["train", "val"]
FOLDS = range(3)

# Takes a person's name and the split that the set's own manifest gives them, if it has one.
_HELD_OUT: dict[str, Callable[[str, str], bool]] = {
    "zju": lambda person, _: int(person) % 4 == 0,
    "columbia": lambda person, _: int(person) >= 31 and int(person) != 48,
    "mpiigaze": lambda person, _: int(person[1:]) % 3 == 0,
    "rt_gene": lambda person, _: int(person) in (0, 14, 15, 16),  # as its authors do...
    "rt_bene": lambda person, _: int(person) in (0, 11, 15, 16),  # ...and these
    "w300_lp": lambda person, _: zlib.crc32(person.encode()) % 10 == 0,
    "gazecapture": lambda _, listed: listed != "train",
    **dict.fromkeys(
        ("london", "pointing04", "eyeblink8", "researchers_night", "talking_face"),
        lambda person, _: int(person) % 3 == 0,
    ),
    **dict.fromkeys(
        ("cew", "colour_eyes", "eye_seg", "fairface", "mrl"), lambda _, listed: listed == "val"
    ),
}
_RT_BENE_FOLDS = (1, 2, 8, 10), (3, 4, 7, 9), (5, 12, 13, 14)


def split_of(dataset: str, person: str, listed: str = "") -> Split:
    try:
        return "val" if _HELD_OUT[dataset](person, listed) else "train"
    except ValueError as error:
        raise RtbeneError(f"{person!r} is not how {dataset} numbers its people") from error


def fold_of(dataset: str, person: str, split: Split) -> int | None:
    """For cross-validation. Fold 0 is the held-out people, and the rest are halved.

    RT-BENE has its authors' folds, in which its held-out people have no part.
    """
    if dataset == "rt_bene":
        return next((fold for fold in FOLDS if int(person) in _RT_BENE_FOLDS[fold]), None)
    if split == "val":
        return 0
    return 2 - (int(person) if person.isdigit() else zlib.crc32(person.encode())) % 2
