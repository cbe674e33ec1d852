"""RT-BENE's blink network (Cortacero, Fischer and Demiris, 2019)."""

import timm
import torch
from torch import Tensor, nn

from rtbene_ros.geometry.patches import PatchSpec

SHALLOW = "shallow"  # the paper's baseline, in the manner of Anas, Henriquez and Matuszewski (2017)


def _shallow() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((1, 20), (20, 50)):
        layers += [nn.Conv2d(inputs, outputs, 5), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten())


class RtBeneNet(nn.Module):
    """Two streams that share their weights. If they are not `fused`, each eye gets its own say."""

    def __init__(
        self, patch: PatchSpec, backbone: str, fused: bool = True, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.options = {"backbone": backbone, "fused": fused}
        self.input_shapes = (patch.height, patch.width, 1), (2,)
        self.streams = 2 if fused else 1
        self.backbone = (
            _shallow()
            if backbone == SHALLOW
            else timm.create_model(backbone, pretrained=pretrained, in_chans=1, num_classes=0)
        )
        with torch.no_grad():
            features = self.backbone.eval()(torch.zeros(1, 1, patch.height, patch.width)).shape[1]
        self.narrow = nn.Sequential(
            nn.Linear(features, 512), nn.BatchNorm1d(512), nn.ReLU6(), nn.Dropout(0.6)
        )
        self.decide = nn.Linear(512 * self.streams, 1)
        self.train()

    def forward(self, patches: Tensor, _head_angles: Tensor | None = None) -> Tensor:
        """Takes N x H x W x 1 patches, a face's two in a row, and gives N x 1 logits of closed."""
        features = self.narrow(self.backbone(patches.permute(0, 3, 1, 2)))
        logits = self.decide(features.reshape(-1, self.decide.in_features)).float()
        return logits.repeat_interleave(self.streams, dim=0)
