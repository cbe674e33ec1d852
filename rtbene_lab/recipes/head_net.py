"""The compact head network: one small view of a face in, the columns of `head_outputs` out."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from rtbene_ros.faces.head_outputs import COLUMNS, POINTS, SIDE, SPAN, TURN
from rtbene_ros.faces.mesh import DLIB_68
from rtbene_ros.geometry.head import FACE_MIDDLE, FRONTAL, mean_face
from rtbene_ros.runtime.architectures.layers import channels_first, channels_last, convolution

_WIDTHS, _LAST_WIDTH, _HIDDEN = (32, 64, 96), 128, 320


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*convolution(width, width), *convolution(width, width)[:2])

    def forward(self, image: Tensor) -> Tensor:
        return torch.relu(image + self.layers(image))


class HeadNet(nn.Module):
    """Plain convolutions, which CPUs run fastest. It starts as the mean face, seen squarely."""

    input_shapes = ((SIDE, SIDE, 3),)

    def __init__(self) -> None:
        super().__init__()
        first = _WIDTHS[0]
        layers = [nn.Conv2d(3, first, 6, 4, 1, bias=False), nn.BatchNorm2d(first), nn.ReLU()]
        layers.append(convolution(first, first))
        for before, after in pairwise(_WIDTHS):
            layers += [convolution(before, after, 2), _Residual(after)]
        self.trunk = nn.Sequential(*layers, convolution(_WIDTHS[-1], _LAST_WIDTH, 2))
        self.gather = nn.Linear(_LAST_WIDTH * 9, _HIDDEN)
        self.decide = nn.Linear(_HIDDEN, COLUMNS)
        points = ((mean_face()[DLIB_68] - FACE_MIDDLE) @ FRONTAL.T)[:, :2] / SPAN
        with torch.no_grad():
            self.decide.weight.zero_()
            self.decide.bias.zero_()
            self.decide.bias[POINTS] = torch.tensor(points.ravel())
            self.decide.bias[TURN.stop - 1] = 1

    def forward(self, views: Tensor) -> Tensor:
        """Takes standardised N x H x W x 3 views."""
        features = channels_last(self.trunk(channels_first(views))).flatten(1)
        with torch.autocast(views.device.type, enabled=False):  # places need all their digits
            return self.decide(torch.relu(self.gather(features.float())))
