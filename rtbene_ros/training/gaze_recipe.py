"""The compact gaze network. Its outputs are pitch, yaw and the log of its expected error.

Renders and Columbia have true labels. FairFace's are a teacher's, and overshoot, so they are
blended with the network's own answer from both eyes undamaged; alone, that drifts toward the mean.
The London portraits are left out: a network learns to answer "into the lens" to their lighting.
"""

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
from rtbene_ros.training.tiles import EyeSet, reframe

_HEAD_NOISE = np.radians([6.0, 4.0])  # pitch and yaw: about the error of the head pose
_MODEL_LABEL_WEIGHT = 0.5


class GazeRecipe(Recipe):
    PATCH = PatchSpec(width=48, height=32, scale=1200.0)
    SCHEDULE = Schedule(epochs=30, steps=1000, batch_size=128, learning_rate=3e-3, seed=0)
    # Each set's share of the samples, and how far its own labels count against the network's.
    MIXTURE = {"renders": (0.6, 1.0), "columbia": (0.2, 1.0), "fairface": (0.2, 0.4)}
    SCORED = ("columbia", "mpiigaze", "london")

    def __init__(self, load: Callable[[str, Split], EyeSet], without: list[str]) -> None:
        self._shares = {name: mix[0] for name, mix in self.MIXTURE.items() if name not in without}
        self._sets = {name: load(name, "train") for name in self._shares}
        self._rows = {name: np.flatnonzero(eyes.closed == 0) for name, eyes in self._sets.items()}
        self._held_out = {name: load(name, "val") for name in self.SCORED}

    def build(self) -> nn.Module:
        return EyeNet(self.PATCH, widths=(16, 32, 64, 96), hidden=128, outputs=3, uses_head=True)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        patches, heads, gazes, trusts, clean_patches, clean_heads = [], [], [], [], [], []
        for name in draw_names(self._shares, rng, size):
            eyes, rows, trust = self._sets[name], self._rows[name], self.MIXTURE[name][1]
            row = rows[rng.integers(len(rows))]
            patches.append(augment(eyes.tile[row], self.PATCH, rng, jitter=0.001))
            heads.append(eyes.head[row] + rng.normal(0, _HEAD_NOISE))
            gazes.append(eyes.gaze[row])
            trusts.append(trust)
            for eye in (row, row ^ 1) if trust < 1 else ():  # this eye, then the face's other
                clean_patches.append(reframe(eyes.tile[eye], self.PATCH))
                clean_heads.append(eyes.head[eye])
        batch = {
            "patches": as_input(patches),
            "heads": as_floats(heads),
            "gazes": as_floats(gazes),
            "trusts": as_floats(np.array(trusts)),
        }
        if clean_patches:
            batch |= {
                "clean_patches": as_input(clean_patches),
                "clean_heads": as_floats(clean_heads),
            }
        return batch

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        targets, unsure = batch["gazes"].clone(), batch["trusts"] < 1
        if unsure.any():
            own = _both_eyes(network, batch["clean_patches"], batch["clean_heads"])
            targets[unsure] = own.lerp(targets[unsure], batch["trusts"][unsure, None])
        outputs = network(batch["patches"], batch["heads"])
        misses, log_error = (outputs[:, :2] - targets).norm(dim=1), outputs[:, 2]
        # Least where exp(log_error) is the mean miss. It does not steer the angles.
        doubt = misses.detach() * torch.exp(-log_error) + log_error
        weights = torch.where(unsure, _MODEL_LABEL_WEIGHT, 1.0)
        return (weights * (10 * misses + 0.3 * doubt)).mean()

    def score(self, network: nn.Module) -> dict[str, float]:
        """Mean error of single eyes, in degrees."""
        scores = {}
        for name, eyes in self._held_out.items():
            predicted = from_angles(predict(network, eyes, self.PATCH)[:, :2])
            scores[name] = degrees_between(predicted, from_angles(eyes.gaze)).mean()
        return scores


def _both_eyes(network: nn.Module, patches: Tensor, heads: Tensor) -> Tensor:
    """The joint angles of each pair of patches, in the frame of the pair's first."""
    with torch.no_grad():
        outputs = network.eval()(patches, heads).reshape(-1, 2, 3)
    network.train()
    torch.clear_autocast_cache()  # or the next pass reuses weights that were cast without gradients
    outputs[:, 1, 1] *= -1  # the other eye's patch is this one's mirror image
    return (outputs[..., :2] * torch.softmax(-2 * outputs[..., 2:], dim=1)).sum(dim=1)
