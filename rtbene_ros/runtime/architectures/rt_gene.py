"""RT-GENE's gaze network (Fischer, Chang and Demiris, 2018)."""

import timm
import torch
from torch import Tensor, nn

from rtbene_ros.geometry.patches import PatchSpec


def _layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU())


class _EyeStream(nn.Module):
    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            backbone, pretrained=pretrained, in_chans=1, features_only=True, out_indices=(-1,)
        )
        self.widen = _layer(self.backbone.feature_info.channels()[-1], 1024)  # type: ignore[union-attr, operator]

    def forward(self, eye: Tensor) -> Tensor:
        return self.widen(self.backbone(eye)[-1].mean(dim=(2, 3)))


class TwoEyeNet(nn.Module):
    """Each eye has an ImageNet backbone of its own, and the head joins before the last layers.

    Beside the paper's pitch and yaw it gives the log of its expected error, as `EyeNet` does.
    """

    def __init__(self, patch: PatchSpec, backbone: str, pretrained: bool = False) -> None:
        super().__init__()
        self.options = {"backbone": backbone}
        self.input_shapes = (patch.height, patch.width, 2), (2,)
        self.streams = nn.ModuleList(_EyeStream(backbone, pretrained) for _ in range(2))
        self.join = _layer(2048, 512)
        self.decide = nn.Sequential(nn.Linear(512 + 2, 256), nn.ReLU(), nn.Linear(256, 3))

    def forward(self, patches: Tensor, head_angles: Tensor) -> Tensor:
        """Takes N x H x W x 2 patches, the left eye and then the right, and N x 2 head angles."""
        eyes = patches.permute(0, 3, 1, 2).split(1, dim=1)
        streams = [stream(eye) for stream, eye in zip(self.streams, eyes, strict=True)]
        joined = self.join(torch.cat(streams, dim=1))
        with torch.autocast(patches.device.type, enabled=False):  # angles need all their digits
            return self.decide(torch.cat([joined.float(), head_angles], dim=1))
