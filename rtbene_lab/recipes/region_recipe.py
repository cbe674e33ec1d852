"""The two segmentation networks."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets import eye_seg, via
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.masks import ANYTHING, EYELID, SKIN, MaskSet, from_state, labels_in
from rtbene_lab.datasets.renders import read_rendered_masks
from rtbene_lab.datasets.tiles import TILE, framing, reframe
from rtbene_lab.recipes.augment import damage, random_framing
from rtbene_lab.recipes.eye_recipe import as_floats, draw_names
from rtbene_lab.recipes.loop import Batch, Recipe, Schedule
from rtbene_lab.recipes.region_net import RegionNet
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.patches import EYE_WIDTH, PatchSpec, network_input, pixel_places
from rtbene_ros.results import EyePart
from rtbene_ros.runtime.architectures.layers import channels_first
from rtbene_ros.runtime.eye_model import EyeModel

PATCH = PatchSpec(width=60, height=36, scale=30 / EYE_WIDTH)
# Each set's share of the samples. Those that have no masks give closed and open eyes alike.
_WITH_MASKS = {"renders": 0.42, "eye_seg": 0.14, "unity_eyes": 0.06, "via": 0.3}
_WITHOUT = {"zju": 0.16, "cew": 0.14, "fairface": 0.05, "mrl": 0.03}
SHARES = _WITH_MASKS | _WITHOUT
_CLOSED_SHARE = {"renders": 0.15, "zju": 0.35}
_MIN_PIXELS = 4  # of a part that Mask R-CNN is to find
_TAUGHT = 2500  # eyes of each set and state that a teacher labels


def load_masks(catalogue: Catalogue, name: str, teacher: EyeModel | None) -> MaskSet:
    path = catalogue.path_of(name)
    assert path
    if name in _WITHOUT:
        rough = from_state(catalogue.load(name, "train"))
        return _taught(rough, teacher) if teacher else rough
    if name in ("renders", "via"):
        return read_rendered_masks(path) if name == "renders" else via.load(path)
    return eye_seg.load(path, "train", "real" if name == "eye_seg" else "synthetic")


def _is_closed(eyes: MaskSet) -> Array:
    return (eyes.allowed == EYELID).any(axis=(1, 2))


def _taught(rough: MaskSet, teacher: EyeModel) -> MaskSet:
    """Model-labelled masks, within what is known of each eye. They cover a patch, not the tile."""
    rng, closed = np.random.default_rng(0), _is_closed(rough)
    rows = (rng.permutation(np.flatnonzero(closed == state))[:_TAUGHT] for state in (False, True))
    rough = rough[np.concatenate(list(rows))]
    spec, network = teacher.members[0]
    patches = np.array([reframe(tile, spec) for tile in rough.tile])
    inputs = network_input(patches, spec, np.arange(len(rough))), np.zeros((len(rough), 2), "f")
    labels = []
    for maps, allowed in zip(network(*inputs)[0], rough.allowed, strict=True):
        size = TILE.width, TILE.height
        maps = cv2.warpAffine(maps[..., : len(EyePart)], framing(spec), size, borderMode=1)
        labels.append(1 << np.where(_bits(allowed), maps, -np.inf).argmax(axis=-1))
    return replace(rough, allowed=np.array(labels, np.uint8))


def _bits(allowed: Image) -> Array:
    return (allowed[..., None] >> np.arange(len(EyePart), dtype=np.uint8) & 1).astype(bool)


class RegionRecipe(Recipe):
    """The compact network."""

    SCHEDULE = Schedule(epochs=16, steps=1000, batch_size=64, learning_rate=4e-3, seed=0)

    def __init__(self, sets: dict[str, MaskSet]) -> None:
        self._sets, self._shares = sets, {name: SHARES[name] for name in sets}
        self._rows = {
            name: [np.flatnonzero(closed == state) for state in np.unique(closed)]
            for name, closed in zip(sets, map(_is_closed, sets.values()), strict=True)
        }

    def build(self) -> nn.Module:
        return RegionNet(PATCH)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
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
        return {}


class RcnnRecipe(RegionRecipe):
    """Mask R-CNN, from ImageNet's weights or from a model file. Every label must be certain."""

    SCHEDULE = Schedule(epochs=30, steps=1000, batch_size=16, learning_rate=6e-4, seed=0)

    def __init__(
        self, sets: dict[str, MaskSet], backbone: str, width: int, start: Path | None
    ) -> None:
        super().__init__(sets)
        self._backbone, self._width, self._start = backbone, width, start

    def build(self) -> nn.Module:
        from rtbene_ros.runtime.architectures.region_rcnn import RegionRcnn

        if not self._start:
            return RegionRcnn(PATCH, self._backbone, self._width, pretrained=True)
        network = getattr(EyeModel("regions", str(self._start)).members[0][1], "network", None)
        if not network:
            raise RtbeneError(f"{self._start} is not a file from `rtbene train mask-rcnn`")
        return network.train()

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        targets = []
        for allowed in batch["allowed"].masked_fill(batch["allowed"] == ANYTHING, SKIN):
            parts = torch.arange(1, len(EyePart), device=allowed.device)
            masks = allowed == 1 << parts[:, None, None]
            shown = masks.sum(dim=(1, 2)) >= _MIN_PIXELS
            targets.append({"labels": parts[shown], "masks": masks[shown].byte()})
            targets[-1]["boxes"] = _boxes(masks[shown])
        return sum(network.rcnn(list(channels_first(batch["patches"])), targets).values())  # type: ignore[operator, return-value]


def _boxes(masks: Tensor) -> Tensor:
    from torchvision.ops import masks_to_boxes

    return masks_to_boxes(masks) + masks.new_tensor([0, 0, 1, 1], dtype=torch.float32)
