"""The compact blink network. Its outputs are the logits of closed, unreadable and openness."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets.terms import OPEN_SETS
from rtbene_lab.datasets.tiles import EyeSet, reframe
from rtbene_lab.recipes import hardships
from rtbene_lab.recipes.augment import cluttered, random_framing, relight
from rtbene_lab.recipes.eye_net import EyeNet
from rtbene_lab.recipes.eye_recipe import EyeRecipe, Load, as_floats, draw_names, predict
from rtbene_lab.recipes.loop import Batch, Schedule
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import PatchSpec, network_input


@dataclass(frozen=True)
class _Part:
    """One set's part in the mixture."""

    share: float  # of the samples
    closed: float = 0.0  # share of those that are closed
    least_open: float = 0.4  # of a real open eye's openness, only this lower limit is known
    unreadable: float = 0.0  # before any damage; NaN if nobody looked


_MIXTURE = {
    "zju": _Part(0.15, closed=0.35),
    "cew": _Part(0.18, closed=0.7),
    "renders": _Part(0.22, closed=0.3),
    "lowered_lids": _Part(0.07, closed=0.6),
    "shut_lids": _Part(0.02, closed=1.0, unreadable=np.nan),
    "mrl": _Part(0.06, closed=0.5),
    "colour_eyes": _Part(0.04, closed=0.55),
    "fairface": _Part(0.08),
    "fairface_turned": _Part(0.025, least_open=0.25, unreadable=np.nan),
    "hard_down": _Part(0.09, least_open=0.25),
    "hard_open": _Part(0.065, least_open=0.3),
    "hard_closed": _Part(0.03, closed=1.0),
    "hard_hidden": _Part(0.035, unreadable=1.0),
    "columbia": _Part(0.02),
    "pointing04": _Part(0.025, least_open=0.3),
    "pointing04_steep": _Part(0.01, least_open=0.25, unreadable=np.nan),
    "london": _Part(0.005),
    "rt_bene": _Part(0.25, closed=0.35),
    "eyeblink8": _Part(0.05, closed=0.35),
    "researchers_night": _Part(0.15, closed=0.35),
    "talking_face": _Part(0.01, closed=0.35),
}
# Where only open sets are at hand, few closed eyes are real, and lowered lids would outweigh them.
_OPEN_SHARES = {
    "lowered_lids": 0.2,
    "shut_lids": 0.07,
    "hard_closed": 0.05,
    "hard_down": 0.055,
    "hard_open": 0.03,
    "fairface_turned": 0.012,
    "pointing04_steep": 0.005,
}
TAUGHT = "zju", "cew"  # the kinds of picture that RT-BENE's networks are trained on

_CLUTTERED, _BOWED, _RAISED = 0.15, 0.25, 0.2  # shares of the samples
_COVERED, _GLARING = 0.08, 0.12  # shares of the poor ones
_SURELY_OPEN = 0.1
_SEEN_FROM = np.radians(-50.0)  # head yaw beyond which an eye is behind the nose
_UPRIGHT, _MOST_BOW = np.radians(-10.0), np.radians(35.0)
_JITTER = 0.0012, 0.002  # metres by which landmarks miss: in a good picture, and in a poor one
_STEADINESS = 4.0  # weight of the poor picture's openness agreeing with the good one's


class BlinkRecipe(EyeRecipe):
    """Each eye is shown twice: as it is, and through a poor camera.

    The damage says whether the second is unreadable, and the first says how far it is open. So blur
    and glare do not pass for a lid that comes down.
    """

    PATCH = PatchSpec(width=48, height=32, scale=1000.0)
    SCHEDULE = Schedule(epochs=16, steps=1000, batch_size=128, learning_rate=2e-3, seed=0)
    SHARES = {name: part.share for name, part in _MIXTURE.items()}
    SCORED = ("zju", "cew", "mrl", "hard_down", "hard_open", "hard_closed")

    def __init__(self, load: Load, names: list[str], scored: list[str]) -> None:
        super().__init__(load, names, scored)
        if OPEN_SETS.issuperset(names):
            self.shares = {name: _OPEN_SHARES.get(name, it) for name, it in self.shares.items()}
        self._rows = {name: _open_and_closed_rows(eyes) for name, eyes in self.sets.items()}

    def build(self) -> nn.Module:
        return EyeNet(self.PATCH, (16, 40, 64), hidden=64, outputs=3, uses_head=False, stride=2)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        names = draw_names(self.shares, rng, (size + 1) // 2)
        patches, labels = zip(*(it for name in names for it in self._twice(name, rng)), strict=True)
        inputs = network_input(np.array(patches), self.PATCH, np.arange(len(patches)))
        return {"patches": as_floats(inputs), "labels": as_floats(np.array(labels))}

    def _twice(self, name: str, rng: np.random.Generator) -> list[tuple[Image, list[float]]]:
        """Two patches, each with closed, unreadable, openness and the least that it can be."""
        eyes, part = self.sets[name], _MIXTURE[name]
        row = rng.choice(self._rows[name][-1 if rng.random() < part.closed else 0])
        tile, closed = eyes.tile[row], eyes.closed[row]
        if eyes.head[row, 0] > _UPRIGHT and rng.random() < _BOWED:  # sleepers' heads sink too
            tile = hardships.bowed(tile, rng.uniform(0, _MOST_BOW))
        elif rng.random() < _RAISED:  # from below, shut lids arch as a smile's do
            tile = hardships.bowed(tile, -rng.uniform(0, _MOST_BOW))
        if rng.random() < 0.5:
            tile = np.ascontiguousarray(tile[:, ::-1])

        good = self._cut(tile, rng, _JITTER[0])
        poor, lost = self._damaged(tile, eyes.tile[rng.integers(len(eyes))], rng)
        openness = 0.0 if closed == 1 else eyes.openness[row]
        least = part.least_open if closed < _SURELY_OPEN else np.nan
        unreadable = lost if lost > 0.5 else np.maximum(lost, part.unreadable)
        return [
            (good, [closed, part.unreadable, openness, least]),
            (poor, [closed, unreadable, openness, least]),
        ]

    def _cut(self, tile: Image, rng: np.random.Generator, jitter: float) -> Image:
        if rng.random() < _CLUTTERED:
            tile = cluttered(tile, rng)
        return relight(reframe(tile, self.PATCH, *random_framing(rng, jitter)), rng)

    def _damaged(self, tile: Image, donor: Image, rng: np.random.Generator) -> tuple[Image, float]:
        """A patch, and how far the damage has made it unreadable."""
        hidden = float(rng.random() < _COVERED)
        patch = self._cut(hardships.covered(tile, donor, rng) if hidden else tile, rng, _JITTER[1])
        if not hidden and rng.random() < _GLARING:
            patch, hidden = hardships.with_glare(patch, rng)
        poor = hardships.through_poor_camera(patch, rng)
        return poor, max(hidden, hardships.unreadability(patch, poor))

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        closed, unreadable, openness, least = batch["labels"].unbind(dim=1)
        logits = network(batch["patches"], closed.new_zeros(len(closed), 2))
        guess = logits[:, 2].sigmoid()
        openness = torch.where(openness.isnan(), guess.detach().maximum(least), openness)
        labels = torch.stack([closed, unreadable, openness], dim=1)
        targets = labels.nan_to_num() * 0.99 + 0.005  # some labels are wrong
        losses = nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        # An eye that cannot be read keeps its label, so that a doubt shows in its probability.
        unsteady = (guess[1::2] - guess[::2].detach()) ** 2 * (1 - unreadable[1::2].nan_to_num())
        known = torch.where(labels.isnan(), 0, losses)
        return known.sum(dim=1).mean() + _STEADINESS * unsteady.mean()

    def score(self, network: nn.Module) -> dict[str, float]:
        """Per cent of single eyes called wrongly."""
        scores = {}
        for name, eyes in self.held_out.items():
            wrong = (predict(network, eyes, self.PATCH)[:, 0] > 0) != eyes.closed
            scores[name] = 100 * wrong[~np.isnan(eyes.closed)].mean()
        return scores


def _open_and_closed_rows(eyes: EyeSet) -> list[Array]:
    """Those that the set has. Lids on their way count as open: they teach a steady openness."""
    useful, closed = eyes.head[:, 1] > _SEEN_FROM, eyes.closed > 0.5
    return [np.flatnonzero(useful & (closed == state)) for state in np.unique(closed[useful])]
