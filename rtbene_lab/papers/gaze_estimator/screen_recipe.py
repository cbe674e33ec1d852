"""GazeEstimator's cleaning and training, and iTracker's on the same terms."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import SGD, Optimizer
from tqdm import tqdm

from rtbene_lab.datasets.gazecapture import GRID, Shot
from rtbene_lab.datasets.splits import split_of
from rtbene_lab.recipes.loop import Batch, FiniteRecipe, Schedule
from rtbene_ros.arrays import Array
from rtbene_ros.blink.eyes import CLOSED_ASPECT_RATIO
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.paper_patches import GridPatch
from rtbene_ros.geometry.patches import aspect_ratio
from rtbene_ros.runtime.architectures.gaze_estimator import GazeEstimatorNet, ITracker
from rtbene_ros.screen.inputs import cells_under, cut_box, grid_inputs, picture_input, square_around

_log = logging.getLogger(__name__)
_CACHE = 2**30  # bytes of cut pictures that a process keeps between epochs
_SCORED = 2000  # held-out frames behind each epoch's logged error
_TESTED_FRAMES = 0.2  # share, where the split is by frame


@dataclass(frozen=True, eq=False, slots=True)
class Kept:
    """A frame that passed the cleaning."""

    shot: Shot
    eyes: Array  # the squares round the left and the right one
    size: tuple[int, int]  # of the frame


def clean(shots: Sequence[Shot], localiser: EyeLocaliser) -> tuple[list[Kept], str]:
    """The frames with two open eyes, and a sentence on the rest."""
    kept, eyeless = [], 0
    for shot in tqdm(shots, "cleaning", unit=" frames", disable=None):
        image = shot.image()
        if not (found := localiser.find(image)):
            eyeless += 1
            continue
        outlines = found.points[6:], found.points[:6]
        if min(map(aspect_ratio, outlines)) >= CLOSED_ASPECT_RATIO:
            kept.append(
                Kept(shot, np.array(list(map(square_around, outlines))), image.shape[1::-1])
            )
    report = (
        f"Kept {len(kept):,} of {len(shots):,} frames: {eyeless:,} show no eyes, and "
        f"{len(shots) - len(kept) - eyeless:,} have an aspect ratio under {CLOSED_ASPECT_RATIO}."
    )
    _log.info(report)
    return kept, report


def as_given(shots: Sequence[Shot]) -> list[Kept]:
    """The frames that come with their eyes' boxes."""
    return [Kept(it, it.boxes[:2], it.image().shape[1::-1]) for it in shots if it.boxes is not None]


def divide(frames: list[Kept], by_frame: bool) -> tuple[list[Kept], list[Kept]]:
    """Training and test frames. Split by frame, the same people are in both."""
    held_out = [split_of("gazecapture", it.shot.person, it.shot.listed) == "val" for it in frames]
    if by_frame:
        held_out = (np.random.default_rng(0).random(len(frames)) < _TESTED_FRAMES).tolist()
    training, test = (
        [frame for frame, held in zip(frames, held_out, strict=True) if held == tested]
        for tested in (False, True)
    )
    return training, test if by_frame else [it for it in test if it.shot.listed == "test"]


class ScreenRecipe(FiniteRecipe):
    """GazeEstimator. The rate falls to a tenth after every `decay_epochs`."""

    SCHEDULE = Schedule(epochs=30, steps=0, batch_size=256, learning_rate=1e-3, seed=0)
    MAX_GRADIENT = 20.0

    def __init__(
        self, training: list[Kept], test: list[Kept], patch: GridPatch, width: int, decays: float
    ) -> None:
        """`decays` is the run's length, in `decay_epochs`."""
        self._frames, self._test = self.usable(training), self.usable(test)
        if not self._frames:
            raise RtbeneError("no frame is left to train on")
        self.patch, self._width, self._decays = patch, width, decays
        self._cached = lru_cache(_CACHE // (9 * patch.side**2))(self._cut)

    def __len__(self) -> int:
        return len(self._frames)

    @staticmethod
    def usable(frames: list[Kept]) -> list[Kept]:
        """The frames that have all that this network needs."""
        return frames

    def build(self) -> nn.Module:
        """A new network, from scratch."""
        return GazeEstimatorNet(self.patch, self._width)

    def _cut(self, frame: Kept) -> Array:
        image = frame.shot.image()
        return np.array([cut_box(image, box, self.patch.side) for box in self._boxes(frame)])

    def _boxes(self, frame: Kept) -> Array:
        return frame.eyes

    def _grids(self, frames: Sequence[Kept]) -> list[Array]:
        boxes, sizes = np.array([it.eyes for it in frames]), [it.size for it in frames]
        return [grid_inputs(side, sizes, self.patch) for side in boxes.swapaxes(0, 1)]

    def inputs(self, frames: Sequence[Kept]) -> list[Array]:
        """The network's arguments for these frames."""
        pictures = np.array([self._cached(frame) for frame in frames]).swapaxes(0, 1)
        return [*map(picture_input, pictures), *self._grids(frames)]

    def take(self, rows: Array, rng: np.random.Generator) -> Batch:
        """Those arguments, and then the N x 2 points looked at."""
        frames = [self._frames[row] for row in rows]
        batch = {str(index): torch.from_numpy(it) for index, it in enumerate(self.inputs(frames))}
        return batch | {"points": torch.tensor(np.array([it.shot.point for it in frames])).float()}

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """The mean distance in centimetres."""
        *inputs, points = batch.values()
        return (network(*inputs) - points).norm(dim=1).mean()

    @torch.no_grad()
    def predict(self, network: nn.Module, frames: list[Kept]) -> Array:
        """N x 2 centimetres from the camera."""
        device, answers = next(network.parameters()).device, []
        for start in range(0, len(frames), 256):
            inputs = self.inputs(frames[start : start + 256])
            answers.append(network(*(torch.from_numpy(it).to(device) for it in inputs)).cpu())
        return torch.cat(answers).numpy()

    def score(self, network: nn.Module) -> dict[str, float]:
        """The mean distance on some of the test frames."""
        if not (frames := self._test[:: len(self._test) // _SCORED + 1]):
            return {}
        misses = self.predict(network, frames) - [frame.shot.point for frame in frames]
        return {"test": np.linalg.norm(misses, axis=1).mean()}

    def optimiser(self, network: nn.Module, schedule: Schedule) -> Optimizer:
        """The paper's SGD with momentum."""
        return SGD(network.parameters(), schedule.learning_rate, 0.9, weight_decay=1e-4, fused=True)

    def rate(self, progress: float) -> float:
        """The paper's steps."""
        return 0.1 ** int(progress * self._decays)


class ITrackerRecipe(ScreenRecipe):
    """The baseline, which is given the recording's own boxes."""

    @staticmethod
    def usable(frames: list[Kept]) -> list[Kept]:
        """The frames that come with boxes."""
        return [frame for frame in frames if frame.shot.boxes is not None]

    def build(self) -> nn.Module:
        """A new iTracker, from scratch."""
        return ITracker(self.patch, self._width)

    def _boxes(self, frame: Kept) -> Array:
        assert frame.shot.boxes is not None
        return frame.shot.boxes

    def _grids(self, frames: Sequence[Kept]) -> list[Array]:
        grids = [cells_under(it.shot.face_cells, (GRID, GRID), GRID).ravel() for it in frames]
        return [np.array(grids, np.float32)]
