"""What a model file says of itself, as JSON in its description field."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from rtbene_ros.geometry.face_patch import FacePatch
from rtbene_ros.geometry.paper_patches import GridPatch, LevelledPatch, TwoEyePatch
from rtbene_ros.geometry.patches import PatchSpec

FORMAT_VERSION = 2
Patch = PatchSpec | GridPatch | FacePatch
_KINDS: dict[str, type[Patch]] = {
    "normalised": PatchSpec,
    "levelled": LevelledPatch,
    "two-eye": TwoEyePatch,
    "grid": GridPatch,
    "face": FacePatch,
}


class NewerFormatError(Exception):
    """The file's format is beyond `FORMAT_VERSION`."""


@dataclass(frozen=True)
class Description:
    """A network's task, the patch that it wants, and how it was made."""

    task: str
    patch: Patch
    recipe: Mapping[str, Any] | None = None  # the command, its options, sets and schedule
    fingerprint: str | None = None  # of an earlier file that gives the same answers
    terms: str | None = None  # who may use it, as in `terms.py`

    def to_json(self) -> str:
        """The text for the file."""
        kind = next(name for name, cls in _KINDS.items() if cls is type(self.patch))
        about = {"format": FORMAT_VERSION, **asdict(self)}
        about["patch"] = {"kind": kind, **asdict(self.patch)}
        return json.dumps({key: value for key, value in about.items() if value is not None})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Description":
        """Raises ValueError, TypeError or KeyError for a text that is not ours."""
        about = json.loads(text)
        if about["format"] > FORMAT_VERSION:
            raise NewerFormatError(about["format"])
        read_patch = _patch_of_format_1 if about["format"] == 1 else _patch
        patch = read_patch(**about["patch"])
        return cls(about["task"], patch, *map(about.get, ("recipe", "fingerprint", "terms")))


def _patch(kind: str, **sizes: Any) -> Patch:
    return _KINDS[kind](**sizes)


def _patch_of_format_1(
    width: int, height: int, scale: float, eyes: int = 1, warped: bool = True, grid: int = 0
) -> Patch:
    if grid:
        return GridPatch(width, grid)
    if eyes == 2:
        return TwoEyePatch(width, height, scale)
    return PatchSpec(width, height, scale) if warped else LevelledPatch(width, height, scale)
