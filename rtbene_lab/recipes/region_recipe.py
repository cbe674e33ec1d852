"""The compact segmentation network."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets import eye_seg, via
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.masks import MaskSet, from_state, labels_in
from rtbene_lab.datasets.renders import read_rendered_masks
from rtbene_lab.datasets.tiles import framing
from rtbene_lab.recipes.augment import damage, random_framing
from rtbene_lab.recipes.eye_recipe import as_floats, draw_names
from rtbene_lab.recipes.loop import Batch, Schedule
from rtbene_lab.recipes.muon import MuonRecipe
from rtbene_lab.recipes.region_net import RegionNet
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import EYE_WIDTH, PatchSpec, network_input, pixel_places
from rtbene_ros.results import EyePart
from rtbene_ros.runtime.architectures.layers import channels_first

PATCH = PatchSpec(width=60, height=36, scale=30 / EYE_WIDTH)
# Each set's share of the samples. Those that have no masks give closed and open eyes alike.
_WITH_MASKS = {"renders": 0.42, "eye_seg": 0.14, "unity_eyes": 0.06, "via": 0.3}
WITHOUT_MASKS = {
    "zju": 0.16,
    "cew": 0.14,
    "mrl": 0.03,
    "fairface": 0.06,
    "lowered_lids": 0.06,
    "hard_closed": 0.02,
    "hard_open": 0.015,
    "hard_down": 0.015,
}
SHARES = _WITH_MASKS | WITHOUT_MASKS
_CLOSED_SHARE = {"renders": 0.15, "zju": 0.35, "lowered_lids": 0.8}


def load_masks(catalogue: Catalogue, name: str) -> MaskSet:
    """A set's training eyes. One `WITHOUT_MASKS` gets rough ones, from each eye's state."""
    path = catalogue.path_of(name)
    assert path
    if name in WITHOUT_MASKS:
        return from_state(catalogue.load(name, "train"))
    if name == "renders":
        return read_rendered_masks(path)
    if name == "via":
        return via.load(path)
    return eye_seg.load(path, "train", "real" if name == "eye_seg" else "synthetic")


class RegionRecipe(MuonRecipe):
    """The compact network."""

    SCHEDULE = Schedule(epochs=10, steps=1000, batch_size=64, learning_rate=4e-3, seed=0)

    def __init__(self, sets: dict[str, MaskSet]) -> None:
        self._sets, self._shares = sets, {name: SHARES[name] for name in sets}
        self._rows = {}  # of each set's open eyes and then its closed ones, where it has them
        for name, eyes in sets.items():
            closed = eyes.closed
            self._rows[name] = [np.flatnonzero(closed == state) for state in np.unique(closed)]

    def build(self) -> nn.Module:
        """A new network, from scratch."""
        return RegionNet(PATCH)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        """Damaged patches, the parts that each pixel allows, and the pupils' pixels or NaN."""
        samples = (self._sample(name, rng) for name in draw_names(self._shares, rng, size))
        patches, allowed, pupils = map(np.array, zip(*samples, strict=True))
        return {
            "patches": as_floats(network_input(patches, PATCH, np.arange(size))),
            "allowed": torch.from_numpy(allowed),
            "pupils": as_floats(pupils),
        }

    def _sample(self, name: str, rng: np.random.Generator) -> tuple[Image, Image, Array]:
        eyes = self._sets[name]
        rows = self._rows[name][-1 if rng.random() < _CLOSED_SHARE.get(name, 0.5) else 0]
        row = rows[rng.integers(len(rows))]
        distort, shift = random_framing(rng, jitter=0.0015)
        distort[:, 0] *= rng.choice((-1, 1))  # the side of some sets' eyes is unknown
        to_tile = framing(PATCH, distort, shift)
        allowed = labels_in(eyes.allowed[row], PATCH, to_tile)
        pupil = cv2.invertAffineTransform(to_tile) @ (*eyes.pupil[row], 1)
        return damage(eyes.tile[row], PATCH, rng, distort, shift), allowed, pupil

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """The chance of the parts that each pixel allows, and the pupil's distance."""
        maps, known = channels_first(network(batch["patches"])), ~batch["pupils"][:, 0].isnan()
        parts = torch.arange(len(EyePart), dtype=torch.uint8, device=maps.device)[:, None, None]
        allowed = batch["allowed"][:, None] >> parts & 1
        chances = (maps[:, :-1].contiguous().softmax(dim=1) * allowed).sum(dim=1)
        heat = maps[known, -1].flatten(1).softmax(dim=1)
        places = maps.new_tensor(pixel_places(*maps.shape[2:]))
        misses = ((heat[..., None] * places).sum(dim=1) - batch["pupils"][known]).norm(dim=1)
        spreads = (heat * torch.cdist(batch["pupils"][known], places)).sum(dim=1)
        return -10 * (chances + 1e-4).log().mean() + (misses + 0.1 * spreads).sum() / len(maps)

    def score(self, network: nn.Module) -> dict[str, float]:
        """None: `rtbene evaluate regions` scores it."""
        return {}
