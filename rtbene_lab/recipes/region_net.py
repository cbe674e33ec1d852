"""The compact segmentation network: a small U-Net on one left eye's patch."""

from itertools import pairwise

from torch import Tensor, nn

from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.results import EyePart
from rtbene_ros.runtime.architectures.layers import (
    channels_first,
    channels_last,
    convolution,
    enlarged,
)


class RegionNet(nn.Module):
    """For each pixel: a logit for each `EyePart`, and one that the pupil's centre lies there."""

    def __init__(self, patch: PatchSpec, widths: tuple[int, ...] = (16, 32, 48)) -> None:
        super().__init__()
        self.input_shapes = (patch.height, patch.width, 1), (2,)
        self.down = nn.ModuleList(
            nn.Sequential(convolution(before, after, 2), convolution(after, after))
            for before, after in pairwise((1, *widths))
        )
        self.bottom = convolution(widths[-1], widths[-1])
        self.narrow = nn.ModuleList(convolution(*pair, size=1) for pair in pairwise(widths[::-1]))
        self.up = nn.ModuleList(convolution(width, width) for width in widths[-2::-1])
        self.decide = nn.Conv2d(widths[0], len(EyePart) + 1, 1)

    def forward(self, patches: Tensor, _head_angles: Tensor | None = None) -> Tensor:
        """From N x H x W x 1 patches to N x H x W x 5 logits."""
        levels = [channels_first(patches)]
        for step in self.down:
            levels.append(step(levels[-1]))
        features = self.bottom(levels.pop())
        for narrow, step in zip(self.narrow, self.up, strict=True):
            skip = levels.pop()
            features = step(enlarged(narrow(features), skip) + skip)
        return channels_last(enlarged(self.decide(features).float(), levels[0]))
