"""The eye localiser, on faces that are cut off, covered and badly lit."""

import cmath
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from rtbene_lab.datasets import outlines, w300_lp
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.outlines import SIDE, SPAN, Outlined
from rtbene_lab.papers.gaze_estimator.hourglass import POINTS, Hourglass
from rtbene_lab.recipes.augment import relight
from rtbene_lab.recipes.eye_recipe import as_floats, draw_names
from rtbene_lab.recipes.loop import Batch, Schedule
from rtbene_lab.recipes.muon import MuonRecipe
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.localiser import EYE_SPAN, STRIDE, view_matrix
from rtbene_ros.geometry.patches import PatchSpec, network_input

_MIRRORED = [9, 8, 7, 6, 11, 10, 3, 2, 1, 0, 5, 4]
_CLOSE, _EMPTY = 0.55, 0.07  # shares of the views that are aimed at the eyes, and away from them


def load_outlines(catalogue: Catalogue, name: str, regions: Path) -> list[Outlined]:
    """The training faces of one of `LocaliserRecipe.SHARES`. `regions` finds real lids."""
    path = catalogue.path_of(name)
    assert path
    special = {"implants": outlines.rendered, "w300_lp": w300_lp.load}
    found: Iterator[Outlined] = (
        special[name](path, "train")
        if name in special
        else outlines.real(name, path, "train", regions)
    )
    if not (faces := list(found)):
        raise RtbeneError(f"{path} holds no faces of {name}")
    return faces


class LocaliserRecipe(MuonRecipe):
    """Shows near and far views of each face, and some that miss its eyes."""

    PATCH = PatchSpec(width=96, height=96, scale=600.0)
    SCHEDULE = Schedule(epochs=10, steps=1000, batch_size=32, learning_rate=4e-3, seed=0)
    SHARES = {
        "fairface": 0.38,
        "implants": 0.15,
        "hard_eyes": 0.2,
        "cew": 0.22,
        "zju": 0.15,
        "pointing04": 0.1,
        "w300_lp": 0.6,
    }

    def __init__(self, sets: dict[str, list[Outlined]]) -> None:
        self._sets, self._shares = sets, {name: self.SHARES[name] for name in sets}

    def build(self) -> nn.Module:
        """A new hourglass."""
        return Hourglass(self.PATCH)

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        """Views, their N x 12 x 2 points in cells of the heat maps, and their faces' directions."""
        sets = [self._sets[name] for name in draw_names(self._shares, rng, size)]
        samples = (self._view(faces[rng.integers(len(faces))], rng) for faces in sets)
        views, points, forward = map(np.array, zip(*samples, strict=True))
        return {
            "views": as_floats(network_input(views, self.PATCH, np.arange(size))),
            "cells": as_floats((points + 0.5) / STRIDE - 0.5),
            "forward": as_floats(forward),
        }

    def _view(self, face: Outlined, rng: np.random.Generator) -> tuple[Image, Array, Array]:
        side, kind = self.PATCH.width, rng.random()
        close = kind < _CLOSE
        span = EYE_SPAN * np.exp(rng.normal(0, 0.12) if close else rng.uniform(-1.6, 0.3))
        roll = rng.normal(0, 0.08 if close else 0.25)
        shift = rng.normal(0, 0.05, 2) if close else rng.uniform(-0.42, 0.42, 2) * (1 - span, 1)
        if kind > 1 - _EMPTY:
            shift = rng.choice((-1, 1), 2) * rng.permutation([rng.uniform(0, 0.5), 0.55 + span / 2])
        matrix = view_matrix(
            (SIDE - 1) / 2 + shift * SPAN / span, cmath.rect(SPAN / span, roll), side
        )
        picture = cv2.blur(face.image, (3, 3)) if span < 0.35 else face.image
        flags, edge = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        view = cv2.warpAffine(picture, matrix, (side, side), flags=flags, borderMode=edge)
        back = cv2.invertAffineTransform(matrix)
        points = face.points @ back[:, :2].T + back[:, 2]
        turned = complex(*face.forward) * cmath.rect(1, -roll)
        view = _spoilt(view, points, span * side, rng)
        if rng.random() < 0.5:
            points = points[_MIRRORED] * (-1, 1) + (side - 1, 0)
            return view[:, ::-1], points, np.array([-turned.real, turned.imag])
        return view, points, np.array([turned.real, turned.imag])

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """A point's share goes to the four cells round it, or to "not in view"."""
        maps = network(batch["views"])
        steps = torch.arange(maps.shape[1], device=maps.device)[:, None, None]
        across, down = (1 - (batch["cells"][:, None] - steps).abs()).clamp(min=0).unbind(-1)
        heat = (down[:, :, None] * across[:, None]).flatten(1, 2)
        wanted = torch.cat([heat, 1 - heat.sum(dim=1, keepdim=True)], dim=1)
        logits = nn.functional.pad(maps[..., :POINTS].flatten(1, 2), (0, 0, 0, 1))
        misses = (maps[..., POINTS:].flatten(1, 2) - batch["forward"][:, None]).abs().sum(dim=2)
        turn = (misses * heat.mean(dim=2)).sum(dim=1).mean()
        return nn.functional.cross_entropy(logits, wanted) + 3 * turn

    def score(self, network: nn.Module) -> dict[str, float]:
        """None: `rtbene evaluate partial-faces` scores it."""
        return {}


def _spoilt(view: Image, points: Array, span: float, rng: np.random.Generator) -> Image:
    """Things before the face, the frame's edge near the eyes, and dim light."""
    for _ in range(rng.choice((0, 0, 1, 2))):
        middle = (points.mean(axis=0) + rng.normal((0, 0.4), 0.5) * span).astype(int).tolist()
        axes = (rng.uniform(0.05, 0.3, 2) * (2, 1) * span).astype(int).tolist()
        cv2.ellipse(view, middle, axes, rng.uniform(0, 180), 0, 360, (rng.uniform(0, 255),), -1)
    low, high = points.min(axis=0), points.max(axis=0)
    for axis, chance in ((1, 0.45), (0, 0.15)):
        lines, last = view if axis else view.T, len(view) - 1
        end = int(high[axis] + rng.uniform(0.08, 0.7) * span)
        start = int(low[axis] - rng.uniform(0.08, 0.7) * span)
        if rng.random() < chance and 0 < end < last:
            lines[end:] = lines[end]
        if rng.random() < 0.15 and 0 < start < last:
            lines[:start] = lines[start]
    if rng.random() < 0.3:
        view = cv2.GaussianBlur(view, (0, 0), rng.uniform(0.4, 1.2))
    light = rng.uniform(0.08, 0.5) if rng.random() < 0.25 else 1.0
    noise = rng.standard_normal(view.shape, np.float32) * np.float32(rng.uniform(0, 3))
    return cv2.convertScaleAbs(np.maximum(relight(view, rng) * np.float32(light) + noise, 0))
