"""The face descriptor: a student that says of a damaged face what its teacher said of the whole."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

from rtbene_lab.datasets.identities import Identities
from rtbene_lab.recipes.face_damage import damaged, hidden
from rtbene_lab.recipes.loop import Batch, Recipe, Schedule
from rtbene_lab.recipes.muon import Muon
from rtbene_ros.geometry.face_patch import FacePatch, standardised
from rtbene_ros.runtime.architectures.layers import channels_first, channels_last, convolution

_REAL_SHARE = 0.2  # of the samples; the rest are blends
_HIDDEN_SHARE = 0.05
_RIVALS = 2048  # other faces, among which the student must pick out the one that it sees
_SHARPNESS = 16.0  # of that choice, per unit of cosine
_SHRINKAGE = 0.3  # of the mean variance, added to each before whitening


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(convolution(width, width), convolution(width, width)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.branch(features))


class DescriptorNet(nn.Module):
    """From N x H x W x 1 standardised patches to N x 257 values.

    The first 256 are compared by cosine. The last is the logit that the face is hidden.
    """

    def __init__(self, patch: FacePatch, widths: tuple[int, ...] = (32, 64, 128, 256)) -> None:
        super().__init__()
        self.input_shapes = ((patch.side, patch.side, 1),)
        layers: list[nn.Module] = [convolution(1, widths[0], 2, 5)]
        for before, after in pairwise(widths[:-1]):
            layers += [convolution(before, after, 2), _Residual(after)]
        layers.append(convolution(widths[-2], widths[-1], 2))
        self.trunk = nn.Sequential(*layers)
        self.describe = nn.Linear(widths[-1] * (patch.side // 2 ** len(widths)) ** 2, 257)

    def forward(self, patches: Tensor) -> Tensor:
        """The descriptors are not yet of unit length."""
        return self.describe(channels_last(self.trunk(channels_first(patches))).flatten(1))


class DescriptorRecipe(Recipe):
    """Distils the descriptors in a file from `rtbene label-faces`."""

    PATCH = FacePatch(side=48, left=0.14, top=0.25, extent=0.72)
    SCHEDULE = Schedule(epochs=16, steps=500, batch_size=128, learning_rate=4e-3, seed=0)

    def __init__(self, faces: Identities) -> None:
        self._faces = faces
        descriptors = torch.from_numpy(faces.descriptors).float()
        # What all faces have in common tells nobody apart.
        self._targets = functional.normalize(descriptors - descriptors.mean(dim=0))

    def build(self) -> nn.Module:
        """A new network, from scratch."""
        return DescriptorNet(self.PATCH)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        """Damaged patches, the teacher's descriptors of them, and those of other faces."""
        count = len(self._targets)
        rows = rng.integers(np.where(rng.random(size) < _REAL_SHARE, self._faces.real, count))
        tiles, is_hidden = self._faces.tiles[rows], rng.random(size) < _HIDDEN_SHARE
        for row in np.flatnonzero(is_hidden):
            tiles[row] = hidden(tiles[row], rng)
        patches = damaged(tiles, self.PATCH, rng)
        first = rng.integers(max(count - _RIVALS, 1))
        return {
            "patches": torch.from_numpy(standardised(patches)),
            "hidden": torch.from_numpy(is_hidden).float(),
            "targets": self._targets[rows],
            "rivals": self._targets[first : first + _RIVALS],
        }

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """The cosine to the teacher's descriptor, and how far that stands above the rivals'."""
        outputs = network(batch["patches"]).float()
        found = functional.normalize(outputs[:, :-1])
        own = (found * batch["targets"]).sum(dim=1)
        all_scores = torch.cat([own[:, None], (found @ batch["rivals"].T).float()], dim=1)
        choice = (all_scores * _SHARPNESS).logsumexp(dim=1) - own * _SHARPNESS
        misses = (1 - own + choice / _SHARPNESS) * (1 - batch["hidden"])
        hiding = functional.binary_cross_entropy_with_logits(outputs[:, -1], batch["hidden"])
        return misses.mean() + 0.3 * hiding

    def optimiser(self, network: nn.Module, schedule: Schedule) -> Optimizer:
        """Muon for the convolutions."""
        kernels = [it for it in network.parameters() if it.ndim == 4]
        rest = [it for it in network.parameters() if it.ndim != 4]
        return Muon(kernels, rest, schedule.learning_rate, decay=0.05)

    def finish(self, network: nn.Module) -> nn.Module:
        """Whiten the descriptors, for fewer false matches.

        A student is surest of a few traits that many people share, such as age, and these would
        outweigh all the rest.
        """
        assert isinstance(network, DescriptorNet)
        rng, layer = np.random.default_rng(0), network.cpu().eval().describe
        torch.manual_seed(0)
        photographs = torch.arange(self._faces.real).repeat(2).split(128)
        with torch.no_grad():
            patches = (
                damaged(self._faces.tiles[rows.numpy()], self.PATCH, rng) for rows in photographs
            )
            found = torch.cat([network(torch.from_numpy(standardised(it))) for it in patches])[
                :, :-1
            ]
            variances, axes = torch.linalg.eigh(found.T.cov())
            whitening = (axes / (variances + _SHRINKAGE * variances.mean()).sqrt()).T
            layer.bias[:-1] = whitening @ (layer.bias[:-1] - found.mean(dim=0))
            layer.weight[:-1] = whitening @ layer.weight[:-1]
        return network

    def score(self, network: nn.Module) -> dict[str, float]:
        """None: `rtbene evaluate people` scores it."""
        return {}
