"""Every set of eyes by name, and where a user's copies of them are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from rtbene_ros.errors import RtbeneError
from rtbene_ros.training.datasets import crops, mpiigaze, photographs, rt_gene, zju
from rtbene_ros.training.datasets.renders import read_renders
from rtbene_ros.training.splits import Split
from rtbene_ros.training.tiles import Eye, EyeSet

Loader = Callable[[Path, Split], Iterator[Eye]]

IN_DATA_FOLDER: dict[str, Loader] = {
    "cew": photographs.eyes_in(photographs.cew),
    "colour_eyes": crops.colour_eyes,
    "columbia": crops.columbia,
    "fairface": photographs.eyes_in(photographs.fairface),
    "implants": photographs.eyes_in(photographs.implanted(photographs.fairface, looks=2)),
    "london": photographs.eyes_in(photographs.london),
    "mpiigaze_p00": crops.mpiigaze,
    "mrl": crops.mrl,
    "pointing04": photographs.eyes_in(photographs.pointing04),
    "zju": zju.zju,
}
AS_PUBLISHED: dict[str, Loader] = {"mpiigaze": mpiigaze.load, "rt_gene": rt_gene.load}


@dataclass(frozen=True)
class Catalogue:
    data: Path | None = None
    renders: Path | None = None
    rt_gene: Path | None = None
    mpiigaze: Path | None = None

    def path_of(self, name: str) -> Path | None:
        return self.data if name in IN_DATA_FOLDER else getattr(self, name)

    def load(self, name: str, split: Split) -> EyeSet:
        path = self.path_of(name)
        assert path
        if name == "renders":
            return read_renders(path)
        found = (IN_DATA_FOLDER | AS_PUBLISHED)[name](path, split)
        eyes = EyeSet.of(tqdm(found, f"{name} ({split})", unit=" eyes", disable=None))
        if not len(eyes):
            raise RtbeneError(f"{path} holds no {split} eyes of {name}")
        return eyes
