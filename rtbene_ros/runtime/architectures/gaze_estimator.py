"""GazeEstimator and its baseline. Both give centimetres from the camera: user's right, and up.

`width` is the channels of the first convolution. At 64 both have their papers' size.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from rtbene_ros.geometry.paper_patches import GridPatch
from rtbene_ros.runtime.architectures.layers import channels_first, convolution


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU())


def _halving(inputs: int, outputs: int) -> nn.Module:
    """A 1 x 1 convolution of stride 2. In one step, narrow ones crash torch's CPU backward pass."""
    return nn.Sequential(nn.MaxPool2d(1, 2), convolution(inputs, outputs, size=1)[:2])


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.long = nn.Sequential(
            convolution(inputs, outputs, stride), convolution(outputs, outputs)[:2]
        )
        self.short = nn.Identity() if stride == 1 else _halving(inputs, outputs)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(self.long(features) + self.short(features))


class GazeEstimatorNet(nn.Module):
    """Liu, Lee and Rajan's (2019). The eyes share a ResNet-18; the face is not seen."""

    def __init__(self, patch: GridPatch, width: int = 64) -> None:
        super().__init__()
        self.options = {"width": width}
        picture, grid = (patch.side, patch.side, 3), (patch.grid**2,)
        self.input_shapes = picture, picture, grid, grid
        widths = [width * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
        blocks = (_Residual(*pair) for pair in pairwise(widths))
        self.resnet = nn.Sequential(
            convolution(3, width, 2, size=7), nn.MaxPool2d(3, 2, 1), *blocks
        )
        self.grids = nn.ModuleList(_dense(patch.grid**2, 2 * width) for _ in range(2))
        self.eyes = nn.ModuleList(_dense(10 * width, 128) for _ in range(2))
        self.decide = nn.Linear(256, 2)

    def forward(self, left: Tensor, right: Tensor, left_grid: Tensor, right_grid: Tensor) -> Tensor:
        """From N x H x W x 3 pictures and N flattened grids to N x 2 centimetres."""
        eyes = []
        for side, (patch, grid) in enumerate(((left, left_grid), (right, right_grid))):
            features = self.resnet(channels_first(patch)).mean(dim=(2, 3))
            eyes.append(self.eyes[side](torch.cat([features, self.grids[side](grid)], dim=1)))
        return self.decide(torch.cat(eyes, dim=1)).float()


def _alexnet(width: int) -> nn.Module:
    first, second, third = width * 3 // 2, width * 4, width * 6

    def pooled() -> list[nn.Module]:
        return [nn.ReLU(), nn.MaxPool2d(3, 2), nn.LocalResponseNorm(5)]

    return nn.Sequential(
        *(nn.Conv2d(3, first, 11, 4), *pooled()),
        *(nn.Conv2d(first, second, 5, padding=2, groups=2), *pooled()),
        *(nn.Conv2d(second, third, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(third, width, 1), nn.ReLU(), nn.Flatten()),
    )


class ITracker(nn.Module):
    """The baseline (Krafka et al., 2016): both eyes, the face, and the face's place on a grid."""

    def __init__(self, patch: GridPatch, width: int = 64) -> None:
        super().__init__()
        self.options = {"width": width}
        picture = patch.side, patch.side, 3
        self.input_shapes = picture, picture, picture, (patch.grid**2,)
        self.eye, self.face = _alexnet(width), _alexnet(width)
        features = self.eye(torch.zeros(1, 3, patch.side, patch.side)).shape[1]
        self.from_eyes = _dense(2 * features, 128)
        self.from_face = nn.Sequential(_dense(features, 128), _dense(128, 64))
        self.from_grid = nn.Sequential(_dense(patch.grid**2, 256), _dense(256, 128))
        self.decide = nn.Sequential(_dense(128 + 64 + 128, 128), nn.Linear(128, 2))
        for layer in self.modules():  # with no batch norm, torch's own start lets the signal fade
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, left: Tensor, right: Tensor, face: Tensor, grid: Tensor) -> Tensor:
        """From N x H x W x 3 pictures and N flattened grids to N x 2 centimetres."""
        eyes = torch.cat([self.eye(channels_first(eye)) for eye in (left, right)], dim=1)
        parts = self.from_eyes(eyes), self.from_face(self.face(channels_first(face)))
        return self.decide(torch.cat([*parts, self.from_grid(grid)], dim=1)).float()
