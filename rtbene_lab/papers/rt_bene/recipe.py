"""RT-BENE's training: weighted cross-entropy on plain patches."""

import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets.tiles import EyeSet
from rtbene_lab.recipes.loop import Batch, FiniteRecipe, Schedule
from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.paper_patches import LevelledPatch
from rtbene_ros.geometry.patches import EYE_WIDTH, network_input
from rtbene_ros.runtime.architectures.rt_bene import RtBeneNet


def is_labelled(pairs: EyeSet) -> Array:
    """Whether each eye's state is certain, and its partner's the same."""
    return pairs.closed == pairs.closed[pairs.partners]


def class_weights(closed: Array) -> Array:
    """Of an open and of a closed sample, so that the two classes count alike."""
    counts = np.bincount(closed.astype(int), minlength=2)
    if not counts.all():
        raise RtbeneError("training needs both open and closed eyes")
    return len(closed) / (2 * counts)


class RtBeneRecipe(FiniteRecipe):
    """A sample is a pair of eyes whose state is certain."""

    PATCH = LevelledPatch(width=60, height=36, scale=30 / EYE_WIDTH)
    SCHEDULE = Schedule(epochs=15, steps=0, batch_size=64, learning_rate=1e-3, seed=0)

    def __init__(self, eyes: EyeSet, backbone: str, fused: bool = True) -> None:
        eyes = eyes.in_pairs()
        eyes = eyes[is_labelled(eyes)]
        self._backbone, self._fused = backbone, fused
        self._patches = np.array([patch.image for patch in eyes.patches(self.PATCH)])
        self._closed, self._weights = eyes.closed, class_weights(eyes.closed)

    def __len__(self) -> int:
        return len(self._closed) // 2

    def build(self) -> nn.Module:
        """A new network, on ImageNet's weights."""
        return RtBeneNet(self.PATCH, self._backbone, self._fused, pretrained=True)

    def take(self, rows: Array, rng: np.random.Generator) -> Batch:
        """Both eyes of each of these pairs, without augmentation."""
        rows = np.stack([2 * rows, 2 * rows + 1], axis=1).ravel()
        closed = self._closed[rows]
        return {
            "patches": torch.from_numpy(network_input(self._patches[rows], self.PATCH, rows)),
            "closed": torch.tensor(closed, dtype=torch.float32),
            "weights": torch.tensor(self._weights[closed.astype(int)], dtype=torch.float32),
        }

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """Cross-entropy, in which the two classes count alike."""
        logits = network(batch["patches"])[:, 0]
        return nn.functional.binary_cross_entropy_with_logits(
            logits, batch["closed"], batch["weights"]
        )

    def score(self, network: nn.Module) -> dict[str, float]:
        """None: the experiments score the finished networks."""
        return {}
