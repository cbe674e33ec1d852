"""The compact network behind both default models: one left eye's patch in, a few numbers out."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.runtime.architectures.layers import channels_first, channels_last, convolution


class EyeNet(nn.Module):
    """Plain 3 x 3 convolutions, which CPUs run fastest; each width after the first halves the size.

    With a `stride`, the first width has that many times fewer rows and columns than the patch.
    Nothing is pooled over the patch, since where the iris lies is the signal.
    """

    def __init__(
        self,
        patch: PatchSpec,
        widths: tuple[int, ...],
        hidden: int,
        outputs: int,
        uses_head: bool,
        stride: int = 1,
    ) -> None:
        super().__init__()
        self.input_shapes = (patch.height, patch.width, 1), (2,)
        layers = [*convolution(1, widths[0], stride, 2 * stride + 1)]
        if stride > 1:
            layers += convolution(widths[0], widths[0])
        for before, after in pairwise(widths):
            layers += [*convolution(before, after, 2), *convolution(after, after)]
        self.trunk = nn.Sequential(*layers)
        shrink = stride * 2 ** (len(widths) - 1)
        cells = -(-patch.width // shrink) * -(-patch.height // shrink)
        self.from_eye = nn.Linear(widths[-1] * cells, hidden)
        self.from_head = nn.Linear(2, hidden) if uses_head else None
        self.decide = nn.Sequential(
            nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
        )

    def forward(self, patches: Tensor, head_angles: Tensor) -> Tensor:
        """Takes standardised N x H x W x 1 patches and N x 2 head angles."""
        features = channels_last(self.trunk(channels_first(patches))).flatten(1)
        joined = self.from_eye(nn.functional.dropout(features, 0.1, self.training))
        with torch.autocast(patches.device.type, enabled=False):  # angles need all their digits
            joined = joined.float()
            if self.from_head:
                joined = joined + self.from_head(head_angles)
            return self.decide(joined)


class MeanOfTwo(nn.Module):
    """Two trained networks as one. Their errors on real eyes differ, and partly cancel."""

    def __init__(self, first: EyeNet, second: EyeNet) -> None:
        super().__init__()
        self.input_shapes, self.first, self.second = first.input_shapes, first, second
        with torch.no_grad():
            for values in (*first.decide[-1].parameters(), *second.decide[-1].parameters()):
                values.div_(2)

    def forward(self, patches: Tensor, head_angles: Tensor) -> Tensor:
        """As `EyeNet`'s."""
        return self.first(patches, head_angles) + self.second(patches, head_angles)
