"""Every set of eyes by name, and where a user's copies of them are."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rtbene_lab.datasets import (
    clips,
    crops,
    lowered_lids,
    mpiigaze,
    photographs,
    rt_bene,
    rt_gene,
    tagged,
    zju,
)
from rtbene_lab.datasets.renders import read_renders
from rtbene_lab.datasets.splits import Split, fold_of
from rtbene_lab.datasets.tiles import Eye, EyeSet
from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.runtime.files import written_whole

Loader = Callable[[Path, Split], Iterator[Eye]]

IN_DATA_FOLDER: dict[str, Loader] = {
    "cew": photographs.eyes_in(photographs.cew),
    "colour_eyes": crops.colour_eyes,
    "columbia": crops.columbia,
    "fairface": photographs.eyes_in(photographs.fairface),
    "fairface_turned": photographs.eyes_in(photographs.fairface_turned),
    **{
        f"hard_{label}": photographs.eyes_in(photographs.labelled(photographs.hard_eyes, label))
        for label in photographs.HARD_LABELS
    },
    "implants": photographs.eyes_in(photographs.implanted(photographs.fairface, looks=2)),
    "london": photographs.eyes_in(photographs.london),
    "lowered_lids": lowered_lids.fairface,
    "mpiigaze_p00": crops.mpiigaze,
    "mrl": crops.mrl,
    "pointing04": photographs.eyes_in(photographs.pointing04),
    "pointing04_steep": photographs.eyes_in(partial(photographs.pointing04, steep=True)),
    "shut_lids": lowered_lids.others,
    "zju": clips.eyes_in(zju.in_data_folder),
}
TAGGED: dict[str, clips.Clips] = {
    name: partial(tagged.clips, name) for name in ("eyeblink8", "researchers_night", "talking_face")
}
AS_PUBLISHED: dict[str, Loader] = {
    "mpiigaze": mpiigaze.load,
    "rt_bene": rt_bene.load,
    "rt_gene": rt_gene.load,
    **{name: clips.eyes_in(videos) for name, videos in TAGGED.items()},
}
CLIPS = {"zju": zju.in_data_folder, **TAGGED}
SPLITS: tuple[Split, Split] = "train", "val"


@dataclass(frozen=True)
class Catalogue:
    """`elsewhere` has the renders' file, and the folders of sets as their authors publish them.

    The folder `cache` keeps the eyes that were cut, for later runs with the same head network.
    """

    data: Path | None = None
    elsewhere: Mapping[str, Path | None] = field(default_factory=dict)
    cache: Path | None = None

    def path_of(self, name: str) -> Path | None:
        """Where a set lies, or None if it is not at hand."""
        in_data_folder = name in (*IN_DATA_FOLDER, "eye_seg", "unity_eyes", "hard_eyes")
        return self.data if in_data_folder else self.elsewhere.get(name)

    def load(self, name: str, split: Split, fold: int | None = None) -> EyeSet:
        """With a fold, its people are the held-out ones."""
        if fold is not None and name != "renders":
            eyes, folds = self.with_folds(name)
            eyes = eyes[(folds >= 0) & ((folds == fold) == (split == "val"))]
        else:
            eyes = self.read(name, split)
        if not len(eyes):
            raise RtbeneError(f"{self.path_of(name)} holds no {split} eyes of {name}")
        return eyes

    def with_folds(self, name: str) -> tuple[EyeSet, Array]:
        """Everybody's eyes and the fold of each, with -1 for none."""
        parts = {split: eyes for split in SPLITS if len(eyes := self.read(name, split))}
        if not parts:
            raise RtbeneError(f"{self.path_of(name)} holds no eyes of {name}")
        folds = (fold_of(name, who, split) for split, it in parts.items() for who in it.person)
        return EyeSet.joined([*parts.values()]), np.array([-1 if k is None else k for k in folds])

    def read(self, name: str, split: Split) -> EyeSet:
        """One split's eyes, of which there may be none."""
        if not (path := self.path_of(name)):
            where = "the data folder" if name in IN_DATA_FOLDER else f"--{name.replace('_', '-')}"
            raise RtbeneError(f"{name} needs {where}")
        if name == "renders":
            return read_renders(path)
        if not self.cache:
            return _cut(name, path, split)
        made_from = f"{path.resolve()} {EyeModel('head', '').fingerprint}"
        file = self.cache / f"{name}.{split}.{zlib.crc32(made_from.encode()):08x}.npz"
        if not file.exists():
            with written_whole(file) as part, part.open("wb") as stream:
                np.savez(stream, **vars(_cut(name, path, split)))
        with np.load(file) as stored:
            return EyeSet(**stored)


def _cut(name: str, path: Path, split: Split) -> EyeSet:
    found = (IN_DATA_FOLDER | AS_PUBLISHED)[name](path, split)
    return EyeSet.of(tqdm(found, f"{name} ({split})", unit=" eyes", disable=None))
