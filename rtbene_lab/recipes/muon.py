"""Muon (Jordan and others, 2024) for convolutions too; torch's own takes only matrices."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from rtbene_lab.recipes.loop import Recipe, Schedule

_MOMENTUM = 0.95
_QUINTIC = 3.4445, -4.775, 2.0315  # its iteration takes every singular value to about 1
_AS_ADAM = 0.2  # the usual size of Adam's steps, so that one learning rate serves both


class Muon(AdamW):
    """`layers` move along their orthogonalised momentum, and the `rest` as in AdamW."""

    def __init__(
        self,
        layers: Iterable[nn.Parameter],
        rest: Iterable[nn.Parameter],
        rate: float,
        decay: float,
    ) -> None:
        groups = [{"params": rest, "weight_decay": 0}, {"params": layers, "weight_decay": decay}]
        super().__init__(groups, rate, fused=True)

    def step(self, closure: Any = None) -> Any:
        """One update, from the gradients that `closure` leaves."""
        loss = closure() if closure else None
        group = self.param_groups[1]
        with torch.no_grad():
            for weights in group["params"]:
                gradient, weights.grad = weights.grad, None  # which hides it from AdamW
                momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
                self.state[weights].setdefault("step", torch.zeros(()))  # AdamW asks on loading
                momentum.lerp_(gradient, 1 - _MOMENTUM)
                ahead = gradient.lerp(momentum, _MOMENTUM).flatten(1)
                size = group["lr"] * _AS_ADAM * math.sqrt(max(ahead.shape))
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(_orthogonal(ahead).view(weights.shape), alpha=size)
        super().step()
        return loss


class MuonRecipe(Recipe):
    """For our compact networks, which learn several times as fast with it as with AdamW."""

    def optimiser(self, network: nn.Module, schedule: Schedule) -> Optimizer:
        """Muon for all layers but the last."""
        layers = [it for it in network.parameters() if it.ndim > 1][:-1]
        rest = [it for it in network.parameters() if all(it is not other for other in layers)]
        return Muon(layers, rest, schedule.learning_rate, decay=0.05)

    def rate(self, progress: float) -> float:
        """Up quickly, and straight down to nothing."""
        return min(progress / 0.01, 1 - progress)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    a, b, c = _QUINTIC
    matrix = (matrix / (matrix.norm() + 1e-9)).bfloat16()
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=b, alpha=c), matrix, beta=a)
    return matrix
