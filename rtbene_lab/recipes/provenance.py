"""The terms that a network's data, teachers and backbone put on it."""

from collections.abc import Iterable
from pathlib import Path

from rtbene_lab.datasets.terms import OPEN_SETS, is_marked_open
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.runtime.terms import OPEN, RESEARCH


def terms_from(
    only_open: bool,
    sets: Iterable[str] = (),
    networks: Iterable[EyeModel | None] = (),
    backbone: str = "",
    recordings: Iterable[Path] = (),
) -> str:
    """`networks` are those of ours that teach it, start it, or cut its pictures.

    Others' teachers are fixed in the recipes, and all are under permissive licences. A backbone
    never is open: timm's have learnt from ImageNet, which is for non-commercial research.
    """
    restricted = [f"the set {name}" for name in sets if name not in OPEN_SETS]
    restricted += [f"the network {it.path}" for it in networks if it and not it.is_open]
    restricted += [f"the recordings in {it}" for it in recordings if not is_marked_open(it)]
    if backbone:
        restricted.append(f"the pretrained backbone {backbone}")
    if restricted and only_open:
        raise RtbeneError(f"an open network may not learn from {', or '.join(restricted)}")
    return RESEARCH if restricted else OPEN
