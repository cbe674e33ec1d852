"""RT-GENE's training."""

from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from rtbene_lab.datasets.tiles import EyeSet, other_row
from rtbene_lab.recipes.gaze_recipe import GazeRecipe
from rtbene_lab.recipes.loop import Recipe
from rtbene_ros.geometry.paper_patches import TwoEyePatch
from rtbene_ros.runtime.architectures.rt_gene import TwoEyeNet

_ALONE = 0.15  # share of the samples in which the network gets one eye twice


class RtGeneRecipe(GazeRecipe):
    """Our gaze recipe with the paper's network, its patch and its squared error."""

    PATCH = TwoEyePatch(width=60, height=36, scale=1070.0)
    SCHEDULE = replace(GazeRecipe.SCHEDULE, batch_size=64, learning_rate=1e-3)
    backbone: str  # its name in timm
    optimiser, rate = Recipe.optimiser, Recipe.rate  # Muon would undo ImageNet's weights

    def build(self) -> nn.Module:
        """A new network, on ImageNet's weights."""
        return TwoEyeNet(self.PATCH, self.backbone, pretrained=True)

    def _rows_shown(self, eyes: EyeSet, row: int, rng: np.random.Generator) -> list[int]:
        both = eyes.paired[row] and rng.random() > _ALONE
        return [row, other_row(row)] if both else [row]

    def _angle_loss(self, misses: Tensor, difference: Tensor, share: Tensor) -> Tensor:
        return 40 * misses**2
