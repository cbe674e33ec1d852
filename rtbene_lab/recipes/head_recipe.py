"""The head network learns from labelled photographs, the same turned in 3D, and non-faces."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from rtbene_lab.cores import shared_out
from rtbene_lab.datasets.heads import Head
from rtbene_lab.datasets.splits import Split
from rtbene_lab.recipes import head_hardships
from rtbene_lab.recipes.head_net import HeadNet
from rtbene_lab.recipes.loop import Batch, Schedule
from rtbene_lab.recipes.muon import MuonRecipe
from rtbene_lab.rendering.clutter import piece_of, sceneries
from rtbene_lab.rendering.turning import turned_further
from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces import head_outputs as outputs
from rtbene_ros.faces.head_outputs import SIDE, SPAN
from rtbene_ros.geometry.head import FACE_MIDDLE, roll_of
from rtbene_ros.geometry.patches import PatchSpec, standardised

_MIDDLE = (SIDE - 1) / 2
_CORNERS = [36, 39, 42, 45]
_TWINS = np.r_[  # what each landmark is in a mirror
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip
_WEIGHTS = np.repeat([0.4, 0.8, 1.0, 2.0, 1.0], [17, 10, 9, 12, 20])  # jaw, brows, nose, eyes, lips
_WEIGHTS[_CORNERS] = 8
_POSED_TRUST = 0.3  # of landmarks that are only the mean face's
_BORDERS = cv2.BORDER_REPLICATE, cv2.BORDER_TRANSPARENT, cv2.BORDER_REFLECT
# How far a view is off its face: shift in views, log zoom, and roll. Mostly the last frame placed
# it, else a detection or a jump did.
_SPREADS = np.array([[0.015, 0.02, 0.04], [0.05, 0.08, 0.15], [0.12, 0.2, 0.4]])
_SPREAD_SHARES = 0.42, 0.33, 0.25
_NON_FACES, _COVERED, _CUT_OFF = 0.15, 0.21, 0.07  # shares of a batch
_TOO_COVERED = 0.3, 0.5  # share of the landmarks in view: less is a face only with both eyes


class Sample(NamedTuple):
    """One view and its labels."""

    view: Image
    points: Array  # 68 x 2, as the network gives them
    rotation: Array
    log_zoom: float
    chances: list[float]  # those of `LOGITS`
    trust: float  # the weight of the points


class HeadRecipe(MuonRecipe):
    """`load` gives a set's labelled heads. `turned` is how many to turn in 3D."""

    PATCH = PatchSpec(SIDE, SIDE, SIDE / SPAN)
    SCHEDULE = Schedule(epochs=40, steps=1000, batch_size=128, learning_rate=2e-3, seed=0)
    SHARES = {
        "fairface": 0.27,
        "fairface_turned": 0.16,
        "hard_eyes": 0.15,
        "london": 0.02,
        "pointing04": 0.06,
    }
    TURNED_SHARE = 0.34

    def __init__(
        self, load: Callable[[str, Split], list[Head]], names: Collection[str], turned: int
    ) -> None:
        self._sets = [load(name, "train") for name in names]
        self._held_out = {name: load(name, "val") for name in names}
        rng, heads = np.random.default_rng(0), [head for it in self._sets for head in it]
        photographs = (heads[row].image for row in rng.integers(len(heads), size=turned // 12 + 1))
        self._clutter = list(shared_out(sceneries, photographs))
        self._sets.append(self._turned([it for it in heads if it.exact], turned, rng))
        shares = np.array([*(self.SHARES[name] for name in names), self.TURNED_SHARE])
        self._shares = shares / shares.sum()
        self._lighting = head_hardships.Lighting()

    def _turned(self, heads: list[Head], count: int, rng: np.random.Generator) -> list[Head]:
        """Those already turned are chosen more often: they show the side of the head."""
        weights = np.array([0.25 + abs(head.rotation[2, 1]) for head in heads]) ** 2
        weights /= [head.image.size for head in heads]  # and the few people of the studios less
        rows = np.sort(rng.choice(len(heads), count, p=weights / weights.sum()))
        turned = shared_out(turned_further, (heads[row] for row in rows), lot=1600)
        return list(tqdm(turned, "turning", count, disable=None))

    def _scenery(self, side: int, rng: np.random.Generator) -> Image:
        return piece_of(self._clutter, side, rng)

    def build(self) -> nn.Module:
        """A new network, from scratch."""
        return HeadNet()

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        """Views, and their labels by the names in `Sample`."""
        samples = []
        spreads = _SPREADS[rng.choice(len(_SPREADS), size, p=_SPREAD_SHARES)][:, [0, 0, 1, 2]]
        errors = rng.normal(0, 1, (size, 4)).clip(-2.3, 2.3) * spreads
        for index, error in zip(
            rng.choice(len(self._sets), size, p=self._shares), errors, strict=True
        ):
            head = self._sets[index][rng.integers(len(self._sets[index]))]
            if rng.random() < _NON_FACES:
                sample = self._non_face(head, rng)
            else:
                sample = self._hindered(self._framed(head, error, rng), rng)
            view = self._lighting.relit(head_hardships.through_camera(sample.view, rng), rng)
            samples.append(sample._replace(view=view))
        return _batch(samples)

    def _framed(self, head: Head, error: Array, rng: np.random.Generator) -> Sample:
        """A view that is off by x, y, log zoom and roll, and mirrored half of the time."""
        *shift, log_zoom, roll = error.tolist()
        reflects = max(map(abs, shift)) < 0.3  # further out, the reflection would be the face
        mirrored, border = rng.integers(0, (2, 2 + reflects))
        roll += roll_of(head.rotation)
        cos, sin, flip = np.cos(roll), np.sin(roll), 1 - 2 * mirrored
        turn = np.array([[flip * cos, flip * sin, 0], [-sin, cos, 0], [0, 0, 1]])
        middle = (
            head.points[_CORNERS].sum(axis=0) / 4 + head.rotation[:2] @ FACE_MIDDLE * head.scale
        )
        linear = turn[:2, :2] * (np.exp(log_zoom) * SIDE / SPAN / head.scale)
        offset = np.multiply(shift, SIDE) - linear @ middle
        matrix = np.column_stack([linear, offset + _MIDDLE])
        view = self._scenery(SIDE, rng)
        cv2.warpAffine(head.image, matrix, (SIDE, SIDE), view, borderMode=_BORDERS[border])
        points, rotation = (head.points @ linear.T + offset) / SIDE, turn @ head.rotation
        if mirrored:
            points, rotation = points[_TWINS], rotation * (1, -1, 1)
        away = float(rotation[2, 1])  # the sine of the turn that takes the left eye out of view
        eyes = [min(max((0.92 - it) / 0.2, 0), 1) * (not head.eyes_hidden) for it in (away, -away)]
        return Sample(view, points, rotation, log_zoom, [1, 1, *eyes], head.exact or _POSED_TRUST)

    def _hindered(self, sample: Sample, rng: np.random.Generator) -> Sample:
        chance, pixels = rng.random(), sample.points * SIDE + _MIDDLE
        if chance < _COVERED:
            hidden = head_hardships.cover(sample.view, pixels, self._scenery(SIDE, rng), rng)
        elif chance < _COVERED + _CUT_OFF:
            hidden = head_hardships.cut_off(sample.view, rng)
        else:
            return sample
        x, y = pixels.clip(0, SIDE - 1).astype(int).T
        shown = hidden[y, x] == 0
        clear, (left, right) = shown[17:60].mean(), sample.chances[2:]
        eyes = left * shown[42:48].mean(), right * shown[36:42].mean()
        is_face = shown[36:48].all() or np.interp(clear, _TOO_COVERED, (0, 1))
        return sample._replace(chances=[float(is_face), clear, *eyes])

    def _non_face(self, head: Head, rng: np.random.Generator) -> Sample:
        """Clutter, a hidden face, or a view that misses one, shows a part, or is upside down."""
        kind, error = rng.random(), rng.normal(0, (0.1, 0.1, 0.2, 0.3))
        if kind < 0.2:
            angle = rng.uniform(0, 2 * np.pi)
            error[:2] = rng.uniform(0.55, 1.0) * np.array([np.cos(angle), np.sin(angle)])
        elif kind < 0.33:
            error[2], error[3] = rng.uniform(0.9, 1.5), rng.normal(0, 1)
            error[:2] = rng.uniform(-0.5, 0.5, 2) * np.exp(error[2])
        elif kind < 0.5:
            error[3] = np.pi + rng.uniform(-1.55, 1.55)
        elif kind < 0.78:
            error += 0, rng.uniform(0, 0.4), rng.uniform(-0.5, 0.2), rng.normal(0, 0.7)
        sample = self._framed(head, error, rng)._replace(chances=[0] * 4)
        if kind >= 0.78:
            scenery = self._scenery(int(rng.integers(40, 220)), rng)
            return sample._replace(view=cv2.resize(scenery, (SIDE, SIDE)))
        if kind >= 0.5:
            pixels = sample.points * SIDE + _MIDDLE
            head_hardships.hide(sample.view, pixels, self._scenery(SIDE, rng), rng)
        return sample

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """Distances and angles, not their squares, since some labels are wrong."""
        answers = network(batch["view"])
        with torch.autocast(answers.device.type, enabled=False):
            misses, angles, zooms = _errors(answers, batch)
            log_error, chances = answers[:, outputs.LOG_ERROR], batch["chances"]
            doubt = angles.detach() * torch.exp(-log_error) + log_error  # least at the mean angle
            points = misses @ misses.new_tensor(_WEIGHTS / _WEIGHTS.sum()) * batch["trust"]
            told = functional.binary_cross_entropy_with_logits(
                answers[:, outputs.LOGITS], chances, reduction="none"
            )
            of_face = 60 * points + 7 * angles + 5 * zooms + 0.1 * doubt + 0.2 * told[:, 1:].sum(1)
            is_face = chances[:, 0]
            return (is_face * of_face + (4 - 2.5 * is_face) * told[:, 0]).mean()  # wary of ghosts

    def score(self, network: nn.Module) -> dict[str, float]:
        """Against the teachers: the rotation in degrees, and the eyes' corners in millimetres."""
        scores, rng = {}, np.random.default_rng(0)
        device = next(network.parameters()).device
        for name, heads in self._held_out.items():
            batch = _batch([self._framed(head, np.zeros(4), rng) for head in heads])
            batch = {key: values.to(device) for key, values in batch.items()}
            misses, angles, _ = _errors(network(batch["view"]), batch)
            scores[name] = float(angles.mean().rad2deg())
            corners = misses[batch["trust"] == 1][:, _CORNERS]
            scores[f"{name}_corners"] = float(corners.mean() * SPAN * 1000)
        return scores


def _batch(samples: list[Sample]) -> Batch:
    views, *labels = zip(*samples, strict=True)
    columns = standardised(views), *(np.array(it, np.float32) for it in labels)
    return dict(zip(Sample._fields, map(torch.from_numpy, columns), strict=True))


def _errors(answers: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Of each landmark in sides of the view, of the rotation in about radians, and of the zoom."""
    misses = (answers[:, outputs.POINTS].reshape(-1, 68, 2) - batch["points"]).norm(dim=2)
    turns = functional.normalize(answers[:, outputs.TURN])
    products = (turns[:, :, None] * turns[:, None]).flatten(1)
    rotations = products @ answers.new_tensor(outputs.PRODUCTS_TO_ROTATION)
    angles = (rotations - batch["rotation"].flatten(1)).norm(dim=1) / 2**0.5
    return misses, angles, (answers[:, outputs.LOG_ZOOM] - batch["log_zoom"]).abs()
