"""What the blink and gaze recipes share: a mixture of eye sets, and running a network on tiles."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.patches import PatchSpec, standardise
from rtbene_ros.training.datasets import crops, photographs, zju
from rtbene_ros.training.splits import Split
from rtbene_ros.training.tiles import Eye, EyeSet, reframe

LOADERS: dict[str, Callable[[Path, Split], Iterator[Eye]]] = {
    "cew": photographs.eyes_in(photographs.cew),
    "colour_eyes": crops.colour_eyes,
    "columbia": crops.columbia,
    "fairface": photographs.eyes_in(photographs.fairface),
    "london": photographs.eyes_in(photographs.london),
    "mpiigaze": crops.mpiigaze,
    "mrl": crops.mrl,
    "pointing04": photographs.eyes_in(photographs.pointing04),
    "zju": zju.zju,
}


def load_eyes(name: str, data: Path, split: Split) -> EyeSet:
    eyes = EyeSet.of(
        tqdm(LOADERS[name](data, split), f"{name} ({split})", unit=" eyes", disable=None)
    )
    if not len(eyes):
        raise RtbeneError(f"{data} holds no {split} eyes of {name}")
    return eyes


def draw_names(shares: Mapping[str, float], rng: np.random.Generator, count: int) -> list[str]:
    weights = np.array(list(shares.values()))
    return rng.choice(list(shares), count, p=weights / weights.sum()).tolist()


def as_input(patches: list[Array]) -> Tensor:
    return torch.from_numpy(standardise(np.array(patches)))


def as_floats(values: Array | list[Array]) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32))


def predict(network: nn.Module, eyes: EyeSet, spec: PatchSpec) -> Array:
    device = next(network.parameters()).device
    patches = as_input([reframe(tile, spec) for tile in eyes.tile]).to(device).split(256)
    heads = as_floats(eyes.head).to(device).split(256)
    return torch.cat(list(map(network, patches, heads))).cpu().numpy()
