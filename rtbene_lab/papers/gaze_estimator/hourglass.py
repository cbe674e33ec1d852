"""GazeEstimator's eye localiser: an hourglass of Bulat and Tzimiropoulos's (2017) blocks."""

import torch
from torch import Tensor, nn

from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.runtime.architectures.layers import (
    channels_first,
    channels_last,
    convolution,
    enlarged,
)

POINTS = 12


class _Block(nn.Module):
    """Hierarchical, parallel and multi-scale: three convolutions in a row, all of them kept."""

    def __init__(self, width: int) -> None:
        super().__init__()
        half, quarter = width // 2, width // 4
        sizes = (width, half), (half, quarter), (quarter, quarter)
        self.steps = nn.ModuleList(convolution(*size) for size in sizes)

    def forward(self, features: Tensor) -> Tensor:
        scales = [features]
        for step in self.steps:
            scales.append(step(scales[-1]))
        return torch.cat(scales[1:], dim=1) + features


class _Level(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.skip = _Block(width)
        inner = _Level(width, depth - 1) if depth > 1 else _Block(width)
        self.lower = nn.Sequential(nn.MaxPool2d(2), _Block(width), inner)

    def forward(self, features: Tensor) -> Tensor:
        return self.skip(features) + enlarged(self.lower(features), features)


class Hourglass(nn.Module):
    """At a quarter of the picture's size: a heat map for each point, and where the face points.

    The weights are real numbers: on a CPU, binary ones would be no faster.
    """

    def __init__(self, patch: PatchSpec, width: int = 32) -> None:
        super().__init__()
        self.input_shapes = ((patch.height, patch.width, 1),)
        self.layers = nn.Sequential(
            convolution(1, width // 2, 2, size=5),
            convolution(width // 2, width, 2),
            _Level(width, depth=3),
            _Block(width),
            nn.Conv2d(width, POINTS + 2, 1),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        """From N x H x W x 1 pictures to N x H/4 x W/4 x 14 maps."""
        return channels_last(self.layers(channels_first(pictures)).float())
