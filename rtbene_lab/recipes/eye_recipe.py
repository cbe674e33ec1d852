"""What the blink and gaze recipes share: a mixture of eye sets, and running a network on tiles."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets.splits import Split
from rtbene_lab.datasets.tiles import EyeSet, reframe
from rtbene_lab.recipes.loop import Schedule
from rtbene_lab.recipes.muon import MuonRecipe
from rtbene_ros.arrays import Array
from rtbene_ros.geometry.patches import PatchSpec, network_input

Load = Callable[[str, Split], EyeSet]


class EyeRecipe(MuonRecipe):
    """Loads the training eyes of the sets in `names`, and the held-out eyes of those `scored`."""

    PATCH: ClassVar[PatchSpec]
    SCHEDULE: ClassVar[Schedule]
    SHARES: ClassVar[dict[str, float]]  # how often each set is drawn from, where it is at hand
    SCORED: ClassVar[tuple[str, ...]]

    def __init__(self, load: Load, names: list[str], scored: list[str]) -> None:
        self.shares = {name: self.SHARES[name] for name in names}
        self.sets = {name: load(name, "train") for name in names}
        self.held_out = {name: load(name, "val") for name in scored}


def draw_names(shares: Mapping[str, float], rng: np.random.Generator, count: int) -> list[str]:
    """The set of each of `count` samples."""
    weights = np.array(list(shares.values()))
    return rng.choice(list(shares), count, p=weights / weights.sum()).tolist()


def as_floats(values: Array | list[Array]) -> Tensor:
    """As a float32 tensor."""
    return torch.from_numpy(np.array(values, np.float32))


def predict(network: nn.Module, eyes: EyeSet, spec: PatchSpec) -> Array:
    """A row of the network's outputs for each eye."""
    device = next(network.parameters()).device
    patches = np.array([reframe(tile, spec) for tile in eyes.tile])
    inputs = network_input(patches, spec, eyes.partners), eyes.head
    batches = (as_floats(values).to(device).split(256) for values in inputs)
    return torch.cat(list(map(network, *batches))).cpu().numpy()
