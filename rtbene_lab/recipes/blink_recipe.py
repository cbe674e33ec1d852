"""The compact blink network. Its outputs are the logits of closed, hidden and openness."""

import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets.tiles import EyeSet
from rtbene_lab.recipes.augment import augment, cover
from rtbene_lab.recipes.eye_net import EyeNet
from rtbene_lab.recipes.eye_recipe import EyeRecipe, Load, as_floats, draw_names, predict
from rtbene_lab.recipes.loop import Batch, Schedule
from rtbene_ros.arrays import Array
from rtbene_ros.geometry.patches import PatchSpec, network_input

_COVERED = 0.07  # share of the samples
_LEAST_OPEN, _SURELY_OPEN = 0.35, 0.1
_SEEN_FROM = np.radians(-42.0)  # head yaw beyond which an eye is behind the nose
# Each set's share of the samples, and the share of those that are closed.
_MIXTURE = {
    "zju": (0.18, 0.35),
    "cew": (0.18, 0.65),
    "renders": (0.25, 0.3),
    "mrl": (0.1, 0.5),
    "colour_eyes": (0.05, 0.55),
    "fairface": (0.14, 0.0),
    "columbia": (0.05, 0.0),
    "pointing04": (0.04, 0.0),
    "london": (0.01, 0.0),
    "rt_bene": (0.25, 0.35),
    "eyeblink8": (0.05, 0.35),
    "researchers_night": (0.15, 0.35),
    "talking_face": (0.01, 0.35),
}
TAUGHT = "zju", "cew"  # the kinds of picture that RT-BENE's networks are trained on


class BlinkRecipe(EyeRecipe):
    PATCH = PatchSpec(width=40, height=24, scale=950.0)
    SCHEDULE = Schedule(epochs=30, steps=1000, batch_size=128, learning_rate=3e-3, seed=0)
    SHARES = {name: share for name, (share, _) in _MIXTURE.items()}
    SCORED = ("zju", "cew", "mrl")

    def __init__(self, load: Load, names: list[str], scored: list[str]) -> None:
        super().__init__(load, names, scored)
        self._rows = {name: _open_and_closed_rows(eyes) for name, eyes in self.sets.items()}

    def build(self) -> nn.Module:
        return EyeNet(self.PATCH, widths=(8, 24, 40, 64), hidden=64, outputs=3, uses_head=False)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        patches, labels = [], []
        for name in draw_names(self.shares, rng, size):
            eyes = self.sets[name]
            rows = self._rows[name][-1 if rng.random() < _MIXTURE[name][1] else 0]
            row = rows[rng.integers(len(rows))]
            tile, closed = eyes.tile[row], eyes.closed[row]
            if rng.random() < _COVERED:
                tile = cover(tile, eyes.tile[rng.integers(len(eyes))], rng)
                labels.append((np.nan, 1.0, np.nan))
            else:
                labels.append((closed, 0.0, 0.0 if closed == 1 else eyes.openness[row]))
            patch = augment(tile, self.PATCH, rng, jitter=0.0015)
            patches.append(patch[:, ::-1] if rng.random() < 0.5 else patch)
        inputs = network_input(np.array(patches), self.PATCH, np.arange(size))
        return {"patches": as_floats(inputs), "labels": as_floats(np.array(labels))}

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        labels = batch["labels"]
        logits = network(batch["patches"], labels.new_zeros(len(labels), 2))
        # Of a real open eye's openness, only a lower limit is known.
        unmeasured = (labels[:, 0] < _SURELY_OPEN) & labels[:, 2].isnan()
        labels = labels.clone()
        labels[unmeasured, 2] = logits[unmeasured, 2].detach().sigmoid().clamp(min=_LEAST_OPEN)
        targets = labels.nan_to_num() * 0.99 + 0.005  # some labels are wrong
        losses = nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return torch.where(labels.isnan(), 0, losses).sum(dim=1).mean()

    def score(self, network: nn.Module) -> dict[str, float]:
        """Per cent of single eyes called wrongly."""
        scores = {}
        for name, eyes in self.held_out.items():
            wrong = (predict(network, eyes, self.PATCH)[:, 0] > 0) != eyes.closed
            scores[name] = 100 * wrong[~np.isnan(eyes.closed)].mean()
        return scores


def _open_and_closed_rows(eyes: EyeSet) -> list[Array]:
    """Those that the set has. Half-closed eyes count as open where their openness can be learnt."""
    useful = (eyes.head[:, 1] > _SEEN_FROM) & ~(np.isnan(eyes.closed) & np.isnan(eyes.openness))
    closed = eyes.closed > 0.5
    return [np.flatnonzero(useful & (closed == state)) for state in np.unique(closed[useful])]
