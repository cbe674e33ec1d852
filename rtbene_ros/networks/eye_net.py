"""The compact network behind both default models: one left eye's patch in, a few numbers out."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from rtbene_ros.geometry.patches import PatchSpec


def _convolution(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    ]


class EyeNet(nn.Module):
    """Plain 3 x 3 convolutions, which CPUs run fastest; each width after the first halves the size.

    Nothing is pooled over the patch, since where the iris lies is the signal.
    """

    def __init__(
        self, patch: PatchSpec, widths: tuple[int, ...], hidden: int, outputs: int, uses_head: bool
    ) -> None:
        super().__init__()
        self.patch = patch
        layers = _convolution(1, widths[0], 1)
        for before, after in pairwise(widths):
            layers += _convolution(before, after, 2) + _convolution(after, after, 1)
        self.trunk = nn.Sequential(*layers)
        shrink = 2 ** (len(widths) - 1)
        cells = -(-patch.width // shrink) * -(-patch.height // shrink)
        self.from_eye = nn.Linear(widths[-1] * cells, hidden)
        self.from_head = nn.Linear(2, hidden) if uses_head else None
        self.decide = nn.Sequential(
            nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
        )

    def forward(self, patches: Tensor, head_angles: Tensor) -> Tensor:
        """Takes standardised N x H x W x 1 patches and N x 2 head angles."""
        features = self.trunk(patches.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)
        joined = self.from_eye(nn.functional.dropout(features, 0.1, self.training))
        with torch.autocast(patches.device.type, enabled=False):  # angles need all their digits
            joined = joined.float()
            if self.from_head:
                joined = joined + self.from_head(head_angles)
            return self.decide(joined)
