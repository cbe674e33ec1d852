"""The compact gaze network. Its outputs are pitch, yaw and the log of its expected error."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from rtbene_ros.geometry.directions import degrees_between, from_angles
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.networks.eye_net import EyeNet
from rtbene_ros.training.augment import augment
from rtbene_ros.training.eye_recipe import as_floats, as_input, draw_names, predict
from rtbene_ros.training.loop import Batch, Recipe, Schedule
from rtbene_ros.training.splits import Split
from rtbene_ros.training.tiles import EyeSet

_HEAD_NOISE = np.radians([6.0, 4.0])  # pitch and yaw: about the error of the head pose


class GazeRecipe(Recipe):
    PATCH = PatchSpec(width=48, height=32, scale=1200.0)
    SCHEDULE = Schedule(epochs=30, steps=1000, batch_size=128, learning_rate=3e-3, seed=0)
    # Each set's share of the samples, and the trust in its labels' pitch and yaw.
    MIXTURE = {
        "renders": (0.55, (1.0, 1.0)),
        "columbia": (0.2, (1.0, 1.0)),
        "fairface": (0.23, (0.3, 0.6)),
        "london": (0.02, (1.0, 1.0)),
    }
    SCORED = ("columbia", "mpiigaze", "london", "fairface")

    def __init__(self, load: Callable[[str, Split], EyeSet], without: list[str]) -> None:
        self._shares = {name: mix[0] for name, mix in self.MIXTURE.items() if name not in without}
        sets = {name: load(name, "train") for name in self._shares}
        self._sets = {name: eyes[~np.isnan(eyes.gaze[:, 0])] for name, eyes in sets.items()}
        self._held_out = {name: load(name, "val") for name in self.SCORED}

    def build(self) -> nn.Module:
        return EyeNet(self.PATCH, widths=(16, 32, 64, 96), hidden=128, outputs=3, uses_head=True)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        patches, heads, gazes, trusts = [], [], [], []
        for name in draw_names(self._shares, rng, size):
            eyes = self._sets[name]
            row = rng.integers(len(eyes))
            patches.append(augment(eyes.tile[row], self.PATCH, rng, jitter=0.001))
            heads.append(eyes.head[row] + rng.normal(0, _HEAD_NOISE))
            gazes.append(eyes.gaze[row])
            trusts.append(np.array(self.MIXTURE[name][1]))
        return {
            "patches": as_input(patches),
            "heads": as_floats(heads),
            "gazes": as_floats(gazes),
            "trusts": as_floats(trusts),
        }

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        outputs = network(batch["patches"], batch["heads"])
        misses, log_error = outputs[:, :2] - batch["gazes"], outputs[:, 2]
        # Least where exp(log_error) is the mean miss. It does not steer the angles.
        doubt = misses.detach().norm(dim=1) * torch.exp(-log_error) + log_error
        return (10 * (misses * batch["trusts"]).norm(dim=1) + 0.3 * doubt).mean()

    def score(self, network: nn.Module) -> dict[str, float]:
        """Mean error of single eyes, in degrees."""
        scores = {}
        for name, eyes in self._held_out.items():
            predicted = from_angles(predict(network, eyes, self.PATCH)[:, :2])
            scores[name] = degrees_between(predicted, from_angles(eyes.gaze)).mean()
        return scores
