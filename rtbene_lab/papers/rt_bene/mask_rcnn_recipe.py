"""RT-BENE's segmentation: Mask R-CNN, on the compact network's samples."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import masks_to_boxes

from rtbene_lab.datasets.masks import ANYTHING, SKIN, MaskSet
from rtbene_lab.datasets.tiles import TILE, framing, reframe
from rtbene_lab.recipes.loop import Batch, Recipe, Schedule
from rtbene_lab.recipes.region_recipe import PATCH, RegionRecipe
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.patches import network_input
from rtbene_ros.results import EyePart
from rtbene_ros.runtime.architectures.layers import channels_first
from rtbene_ros.runtime.architectures.mask_rcnn import RegionRcnn
from rtbene_ros.runtime.eye_model import EyeModel

_MIN_PIXELS = 4  # of a part that is to be found
_TAUGHT = 2500  # eyes of each set and state that a teacher labels


def taught(rough: MaskSet, teacher: EyeModel) -> MaskSet:
    """Model-labelled masks, within what is known of each eye. They cover a patch, not the tile."""
    rng, closed = np.random.default_rng(0), rough.closed
    rows = (rng.permutation(np.flatnonzero(closed == state))[:_TAUGHT] for state in (False, True))
    rough = rough[np.concatenate(list(rows))]
    spec, network = teacher.members[0]
    patches = np.array([reframe(tile, spec) for tile in rough.tile])
    inputs = network_input(patches, spec, np.arange(len(rough))), np.zeros((len(rough), 2), "f")
    labels = []
    for maps, allowed in zip(network(*inputs)[0], rough.allowed, strict=True):
        size, edge = (TILE.width, TILE.height), cv2.BORDER_REPLICATE
        maps = cv2.warpAffine(maps[..., : len(EyePart)], framing(spec), size, borderMode=edge)
        labels.append(1 << np.where(_bits(allowed), maps, -np.inf).argmax(axis=-1))
    return replace(rough, allowed=np.array(labels, np.uint8))


def _bits(allowed: Image) -> Array:
    return (allowed[..., None] >> np.arange(len(EyePart), dtype=np.uint8) & 1).astype(bool)


class RcnnRecipe(RegionRecipe):
    """Mask R-CNN, from ImageNet's weights or from a model file. Every label must be certain."""

    SCHEDULE = Schedule(epochs=30, steps=1000, batch_size=16, learning_rate=6e-4, seed=0)
    optimiser, rate = Recipe.optimiser, Recipe.rate  # Muon would undo ImageNet's weights

    def __init__(
        self, sets: dict[str, MaskSet], backbone: str, width: int, start: Path | None
    ) -> None:
        super().__init__(sets)
        self._backbone, self._width, self._start = backbone, width, start

    def build(self) -> nn.Module:
        """A new network, or the one to fine-tune."""
        if not self._start:
            return RegionRcnn(PATCH, self._backbone, self._width, pretrained=True)
        network = getattr(EyeModel("regions", str(self._start)).members[0][1], "network", None)
        if not network:
            raise RtbeneError(f"{self._start} is not a file from `rtbene train mask-rcnn`")
        return network.train()

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """Torchvision's own, with each part of an eye as one object."""
        targets = []
        for allowed in batch["allowed"].masked_fill(batch["allowed"] == ANYTHING, SKIN):
            parts = torch.arange(1, len(EyePart), device=allowed.device)
            masks = allowed == 1 << parts[:, None, None]
            shown = masks.sum(dim=(1, 2)) >= _MIN_PIXELS
            targets.append({"labels": parts[shown], "masks": masks[shown].byte()})
            targets[-1]["boxes"] = _boxes(masks[shown])
        return sum(network.rcnn(list(channels_first(batch["patches"])), targets).values())  # type: ignore[operator, return-value]


def _boxes(masks: Tensor) -> Tensor:
    return masks_to_boxes(masks) + masks.new_tensor([0, 0, 1, 1], dtype=torch.float32)
