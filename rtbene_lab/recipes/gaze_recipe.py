"""The gaze networks. Their outputs are pitch, yaw and the log of their expected error.

Samples come in twos from one person. Beside each one's error, the difference between their errors
is punished: that keeps the answer moving as far as the eye does, where the person's own bias would
make a lone guess shrink toward the mean.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets.tiles import EyeSet, other_row
from rtbene_lab.recipes.augment import augment, redirect
from rtbene_lab.recipes.eye_net import EyeNet
from rtbene_lab.recipes.eye_recipe import EyeRecipe, Load, as_floats, draw_names, predict
from rtbene_lab.recipes.loop import Batch, Schedule
from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import degrees_between, from_angles
from rtbene_ros.geometry.patches import PatchSpec, network_input

_HEAD_NOISE = np.radians([6.0, 4.0])  # pitch and yaw: about the error of the head pose
_JITTER = 0.0016  # metres
_OPENING_DRIFT = np.array([0.003, 0.007])  # metres across and down, for each radian of a look
_REDIRECTED, _REDIRECTION = 0.5, np.radians(7.0)  # share of the real eyes, and the spread
_AS_THEY_ARE = ("renders", "implants", "columbia")  # on Columbia it raised the error
_MEASURED = ("columbia", "rt_gene", "mpiigaze")  # only these can teach how real people differ
_DIFFERENCE_SHARE, _MEASURED_DIFFERENCE_SHARE = 0.7, 0.3  # of the loss
_MODEL_LABEL_WEIGHT = 0.5

MODEL_LABELLED = ("fairface", "cew", "pointing04", "zju", "london")


class GazeRecipe(EyeRecipe):
    """The compact network."""

    PATCH = PatchSpec(width=48, height=32, scale=1200.0)
    SCHEDULE = Schedule(epochs=40, steps=1000, batch_size=128, learning_rate=3e-3, seed=0)
    SHARES = {
        "renders": 0.48,
        "implants": 0.1,
        "columbia": 0.2,
        "rt_gene": 0.3,
        "mpiigaze": 0.3,
        "fairface": 0.15,
        "cew": 0.02,
        "pointing04": 0.02,
        "zju": 0.02,
        "london": 0.01,
    }
    SCORED = ("columbia", "mpiigaze_p00", "london", "rt_gene", "mpiigaze")

    def __init__(self, load: Load, names: list[str], scored: list[str]) -> None:
        super().__init__(load, names, scored)
        self._twins = {name: _Twins(eyes, name) for name, eyes in self.sets.items()}

    def build(self) -> nn.Module:
        """A new network, from scratch."""
        return EyeNet(self.PATCH, widths=(16, 32, 64, 96), hidden=128, outputs=3, uses_head=True)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        """Twins in neighbouring rows, with head and gaze as pitch and yaw in radians."""
        patches, heads, gazes = [], [], []
        names = draw_names(self.shares, rng, math.ceil(size / 2))
        for name in names:
            eyes = self.sets[name]
            for row in self._twins[name].draw(rng):
                patch, gaze = self._damaged(eyes, row, name, rng)
                patches.append(patch)
                heads.append(eyes.head[row] + rng.normal(0, _HEAD_NOISE))
                gazes.append(gaze)
        return {
            "patches": as_floats(patches),
            "heads": as_floats(heads),
            "gazes": as_floats(gazes),
            "modelled": torch.tensor([name in MODEL_LABELLED for name in names]),
            "measured": torch.tensor([name in _MEASURED for name in names]),
        }

    def _damaged(
        self, eyes: EyeSet, row: int, name: str, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The network's input for one row, and its gaze."""
        tiles, gaze = eyes.tile[self._rows_shown(eyes, row, rng)], eyes.gaze[row]
        if name not in _AS_THEY_ARE and rng.random() < _REDIRECTED:
            lift = np.clip(rng.normal(0, _REDIRECTION), -2 * _REDIRECTION, 2 * _REDIRECTION)
            tiles = np.array([redirect(tile, lift) for tile in tiles])
            gaze = gaze + np.array([lift, 0])
        # Landmarks and other people's crops follow the opening by any amount, so the place of the
        # iris in the patch must tell nothing. Columbia's crops already follow it fully.
        follow = rng.uniform(-0.2, 1.2)
        if name == "columbia":
            follow -= 1
        shift = -follow * _OPENING_DRIFT * (gaze - eyes.head[row])[::-1]
        patches = np.array([augment(tile, self.PATCH, rng, _JITTER, shift) for tile in tiles])
        return network_input(patches, self.PATCH, np.arange(len(tiles))[::-1])[0], gaze

    def _rows_shown(self, eyes: EyeSet, row: int, rng: np.random.Generator) -> list[int]:
        """The eyes that the network sees of one sample."""
        return [row]

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """Each eye's miss, the difference between twins' misses, and the expected error's fit."""
        outputs = network(batch["patches"], batch["heads"]).reshape(-1, 2, 3)
        errors, log_error = outputs[..., :2] - batch["gazes"].reshape(-1, 2, 2), outputs[..., 2]
        misses = errors.norm(dim=2)
        # Least where exp(log_error) is the mean miss. It does not steer the angles.
        doubt = misses.detach() * torch.exp(-log_error) + log_error
        # A model-labelled eye's twin is the face's other eye, whose patch is its mirror image.
        mirror = torch.where(batch["modelled"][:, None], errors.new_tensor([1, -1]), 1)
        difference = (errors[:, 0] - errors[:, 1] * mirror).norm(dim=1, keepdim=True)
        weights = torch.where(batch["modelled"][:, None], _MODEL_LABEL_WEIGHT, 1.0)
        share = torch.where(
            batch["measured"][:, None], _MEASURED_DIFFERENCE_SHARE, _DIFFERENCE_SHARE
        )
        return (weights * (self._angle_loss(misses, difference, share) + 0.3 * doubt)).mean()

    def _angle_loss(self, misses: Tensor, difference: Tensor, share: Tensor) -> Tensor:
        return 10 * misses.lerp(difference, share)

    def score(self, network: nn.Module) -> dict[str, float]:
        """Mean error for each eye, in degrees."""
        scores = {}
        for name, eyes in self.held_out.items():
            predicted = from_angles(predict(network, eyes, self.PATCH)[:, :2])
            scores[name] = degrees_between(predicted, from_angles(eyes.gaze)).mean()
        return scores


class _Twins:
    """Draws two open, labelled eyes of one person."""

    def __init__(self, eyes: EyeSet, name: str) -> None:
        self._rows = np.flatnonzero((eyes.closed == 0) & ~np.isnan(eyes.gaze[:, 0]))
        self._other_eye = name in MODEL_LABELLED
        self._keys = list(zip(eyes.person.tolist(), eyes.partners % 2 * eyes.paired, strict=True))
        self._same_eye: dict[object, list[int]] = {}
        for row in self._rows.tolist():
            self._same_eye.setdefault(self._keys[row], []).append(row)

    def draw(self, rng: np.random.Generator) -> tuple[int, int]:
        row = self._rows[rng.integers(len(self._rows))]
        if self._other_eye:
            return row, other_row(row)
        rows = self._same_eye[self._keys[row]]
        return row, rows[(rows.index(row) + rng.integers(1, max(len(rows), 2))) % len(rows)]
