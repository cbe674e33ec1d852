"""The gaze networks. Their outputs are pitch, yaw and the log of their expected error.

Samples come in twos from one person. Beside each one's error, the difference between their errors
is punished: that keeps the answer moving as far as the eye does, where the person's own bias would
make a lone guess shrink toward the mean.
"""

import math
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets.tiles import EyeSet, other_row
from rtbene_lab.recipes.augment import augment, redirect, side_lit, with_reflection
from rtbene_lab.recipes.eye_net import EyeNet, MeanOfTwo
from rtbene_lab.recipes.eye_recipe import EyeRecipe, Load, as_floats, draw_names, predict
from rtbene_lab.recipes.hardships import through_poor_camera, with_glare
from rtbene_lab.recipes.loop import Batch, Run, Schedule
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.directions import degrees_between, from_angles
from rtbene_ros.geometry.patches import PatchSpec, network_input

# Pitch and yaw. Landmark networks disagree on the head's pitch, so little may hang on it.
_HEAD_NOISE = np.radians([14.0, 6.0])
_JITTER = 0.0016  # metres
_OPENING_DRIFT = np.array([0.003, 0.007])  # metres across and down, for each radian of a look
_REDIRECTED, _REDIRECTION = 0.5, np.radians(7.0)  # share of the real eyes, and the spread
_AS_THEY_ARE = ("renders", "implants", "columbia")  # on Columbia it raised the error
_MEASURED = ("columbia", "rt_gene", "mpiigaze")  # only these can teach how real people differ
_DIFFERENCE_SHARE, _MEASURED_DIFFERENCE_SHARE = 0.7, 0.3  # of the loss
_MODEL_LABEL_WEIGHT = 0.5
_SIDE_LIT, _REFLECTING, _GLARING, _POOR = 0.2, 0.2, 0.03, 0.12  # shares of the eyes
_EVEN_BIN, _EVENNESS = np.radians(10.0), 0.5  # see `_evenly`
_STEEPEST = np.radians(55.0)  # down; the eye is then a slit, as a smiling one is

MODEL_LABELLED = "fairface", "cew", "pointing04", "zju", "london", "hard_open", "hard_down"


class GazeRecipe(EyeRecipe):
    """The compact network."""

    PATCH = PatchSpec(width=48, height=32, scale=1200.0)
    SCHEDULE = Schedule(epochs=16, steps=1000, batch_size=128, learning_rate=2e-3, seed=0)
    SHARES = {
        "renders": 0.48,
        "implants": 0.1,
        "columbia": 0.2,
        "rt_gene": 0.3,
        "mpiigaze": 0.3,
        "fairface": 0.2,
        "hard_open": 0.02,
        "hard_down": 0.02,
        "cew": 0.02,
        "pointing04": 0.02,
        "zju": 0.02,
        "london": 0.01,
    }
    SCORED = ("columbia", "mpiigaze_p00", "london", "rt_gene", "mpiigaze")
    start: Run | None = None  # a finished run to go on from
    beside: Run | None = None  # one whose answers are averaged with the new network's

    def __init__(self, load: Load, names: list[str], scored: list[str]) -> None:
        super().__init__(load, names, scored)
        self._twins = {name: _Twins(eyes, name) for name, eyes in self.sets.items()}

    def build(self) -> nn.Module:
        """A new network, from scratch or from `start`."""
        return self._network(self.start)

    def finish(self, network: nn.Module) -> nn.Module:
        """Joined with the network of `beside`, if there is one."""
        return (
            MeanOfTwo(cast(EyeNet, network), self._network(self.beside)) if self.beside else network
        )

    def _network(self, run: Run | None) -> EyeNet:
        network = EyeNet(self.PATCH, (32, 64, 96), hidden=160, outputs=3, uses_head=True, stride=2)
        return run.restore(network) if run else network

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
        patches = np.array([self._patch(tile, shift, name, rng) for tile in tiles])
        return network_input(patches, self.PATCH, np.arange(len(tiles))[::-1])[0], gaze

    def _patch(self, tile: Image, shift: Array, name: str, rng: np.random.Generator) -> Image:
        if rng.random() < _SIDE_LIT:
            tile = side_lit(tile, rng)
        if rng.random() < _REFLECTING:
            tile = with_reflection(tile, rng)
        patch = augment(tile, self.PATCH, rng, _JITTER, shift)
        if name in _MEASURED:  # they look near the lens, and would teach that all ruined eyes do
            return patch
        if rng.random() < _GLARING:
            patch, _ = with_glare(patch, rng)
        return through_poor_camera(patch, rng) if rng.random() < _POOR else patch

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
        scores: dict[str, float] = {}
        for name, eyes in self.held_out.items():
            predicted = from_angles(predict(network, eyes, self.PATCH)[:, :2])
            scores[name] = degrees_between(predicted, from_angles(eyes.gaze)).mean()
        return scores


def _evenly(gazes: Array) -> Array:
    """The chance to draw each row, such that rare directions come up more often.

    A network that is in doubt answers with the direction that it has seen most.
    """
    cells = np.round(gazes / _EVEN_BIN)
    _, cell_of, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    weights = (counts[cell_of.ravel()] + 0.002 * len(gazes)) ** -_EVENNESS
    return weights / weights.sum()


class _Twins:
    """Draws two open, labelled eyes of one person."""

    def __init__(self, eyes: EyeSet, name: str) -> None:
        self._rows = np.flatnonzero((eyes.closed == 0) & (eyes.gaze[:, 0] > -_STEEPEST))
        self._up_to = _evenly(eyes.gaze[self._rows]).cumsum()
        self._other_eye = name in MODEL_LABELLED
        self._keys = list(zip(eyes.person.tolist(), eyes.partners % 2 * eyes.paired, strict=True))
        self._same_eye: dict[object, list[int]] = {}
        for row in self._rows.tolist():
            self._same_eye.setdefault(self._keys[row], []).append(row)

    def draw(self, rng: np.random.Generator) -> tuple[int, int]:
        row = self._rows[self._up_to.searchsorted(rng.uniform(0, self._up_to[-1]))]
        if self._other_eye:
            return row, other_row(row)
        rows = self._same_eye[self._keys[row]]
        return row, rows[(rows.index(row) + rng.integers(1, max(len(rows), 2))) % len(rows)]
