"""The one training loop. A network brings a `Recipe`; the loop does the rest."""

import csv
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import islice, product
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import lightning
import numpy as np
import torch
from joblib import cpu_count
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.devices import choose_device
from rtbene_ros.runtime.files import written_whole

Batch = dict[str, Tensor]
_MOST_WORKERS = 12  # processes that draw batches


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network learns."""

    epochs: int
    steps: int  # per epoch; 0 is one pass over a `FiniteRecipe`'s samples
    batch_size: int
    learning_rate: float
    seed: int


class Recipe(ABC):
    """What is particular to one network's training."""

    MAX_GRADIENT = 2.0

    @abstractmethod
    def build(self) -> nn.Module:
        """A new network."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        """A training batch, decided by `rng` alone."""

    @abstractmethod
    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """One number to be made small."""

    @abstractmethod
    def score(self, network: nn.Module) -> dict[str, float]:
        """Figures on the held-out people. They are logged, and select nothing."""

    def finish(self, network: nn.Module) -> nn.Module:
        """The trained network as it is exported, where a recipe has a last change."""
        return network

    def steps(self, schedule: Schedule) -> int:
        """The batches in an epoch."""
        return schedule.steps

    def batch(self, schedule: Schedule, epoch: int, step: int, rng: np.random.Generator) -> Batch:
        """The batch at this place in the run."""
        return self.draw(rng, schedule.batch_size)

    def optimiser(self, network: nn.Module, schedule: Schedule) -> Optimizer:
        """AdamW, unless a paper says otherwise."""
        return AdamW(network.parameters(), schedule.learning_rate, weight_decay=0.05, fused=True)

    def rate(self, progress: float) -> float:
        """The learning rate's factor, as the run goes from 0 to 1."""
        return min(progress / 0.03, (1 + math.cos(math.pi * progress)) / 2)


class FiniteRecipe(Recipe):
    """A fixed list of samples, each of which an epoch shows once."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array, rng: np.random.Generator) -> Batch:
        """The batch of these samples."""

    def draw(self, rng: np.random.Generator, size: int) -> Batch:
        """Samples at random, for a schedule that names its steps."""
        return self.take(rng.integers(len(self), size=size), rng)

    def steps(self, schedule: Schedule) -> int:
        """Those of the schedule, or else as many as show each sample once."""
        return schedule.steps or max(len(self) // schedule.batch_size, 1)

    def batch(self, schedule: Schedule, epoch: int, step: int, rng: np.random.Generator) -> Batch:
        """The next samples of this epoch's shuffle, unless the schedule names its steps."""
        if schedule.steps:
            return super().batch(schedule, epoch, step, rng)
        order = _shuffled(len(self), schedule.seed, epoch)
        return self.take(order[step * schedule.batch_size :][: schedule.batch_size], rng)


@lru_cache(maxsize=1)
def _shuffled(count: int, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, epoch]).permutation(count)


@dataclass(frozen=True)
class Run:
    """Where and on what a training runs. The folder gets logs, and a checkpoint each epoch."""

    folder: Path
    device: str = "auto"
    bfloat16: bool = False
    resume: bool = False

    @property
    def checkpoint(self) -> Path:
        """The state after the last finished epoch."""
        return self.folder / "checkpoints" / "last.ckpt"

    def check(self, schedule: Schedule) -> None:
        """Refuse, before any data is loaded, a run that would fail or overwrite another."""
        choose_device(self.device)
        if self.resume:
            if not self.checkpoint.exists():
                raise RtbeneError(f"nothing to resume: {self.checkpoint} does not exist")
            started = self._stored("hyper_parameters")
            if started != asdict(schedule):
                raise RtbeneError(f"{self.checkpoint} was started with other options: {started}")
        elif self.checkpoint.exists():
            raise RtbeneError(f"{self.checkpoint} exists; add --resume, or name another --run")

    def restore[Network: nn.Module](self, network: Network) -> Network:
        """`network`, with the weights of the checkpoint."""
        stored = self._stored("state_dict")
        try:
            network.load_state_dict({key.removeprefix("network."): stored[key] for key in stored})
        except RuntimeError as error:
            raise RtbeneError(f"{self.checkpoint} is of another kind of network") from error
        return network

    def _stored(self, part: str) -> Any:
        try:
            return torch.load(self.checkpoint, "cpu", weights_only=True)[part]
        except (UnpicklingError, RuntimeError, EOFError, KeyError, OSError) as error:
            raise RtbeneError(f"{self.checkpoint} is not a checkpoint of ours") from error


def fit(recipe: Recipe, schedule: Schedule, run: Run) -> nn.Module:
    """Train a new network, or go on with the run's, and return it after its last epoch.

    Example:
        network = fit(recipe, replace(recipe.SCHEDULE, epochs=2), Run(Path("runs/try")))
    """
    lightning.seed_everything(schedule.seed, verbose=False)
    learner = _Learner(recipe, schedule)
    lightning.Trainer(
        accelerator=choose_device(run.device),
        devices=1,
        precision="bf16-mixed" if run.bfloat16 else "32-true",
        max_epochs=schedule.epochs,
        log_every_n_steps=min(recipe.steps(schedule), 100),
        logger=CSVLogger(run.folder, name="logs"),
        callbacks=[
            ModelCheckpoint(run.checkpoint.parent, "last", enable_version_counter=False),
            TQDMProgressBar(refresh_rate=20),
        ],
        enable_model_summary=False,
    ).fit(learner, ckpt_path=run.checkpoint if run.resume else None, weights_only=True)
    return recipe.finish(learner.network)


def claim(file: Path, options: Mapping[str, object]) -> None:
    """Note the options of a folder of several runs, and refuse others from then on."""
    text = "".join(f"{name}: {value}\n" for name, value in options.items())
    if file.exists() and file.read_text() != text:
        raise RtbeneError(f"{file} records other options; name another --run")
    with written_whole(file) as part:
        part.write_text(text)


def record(
    command: str, options: Mapping[str, object], schedule: Schedule, run: Run
) -> dict[str, Any]:
    """How a network is made, for its model file. Of a path, only the last name is told."""

    def told(value: object) -> object:
        if isinstance(value, list):
            return list(map(told, value))
        return value.name if isinstance(value, Path) else value

    return {
        "command": f"rtbene {command}",
        "version": version("rtbene_ros"),
        **{name: told(value) for name, value in options.items() if value is not None},
        **asdict(schedule),
        "bfloat16": run.bfloat16,
    }


def read_log(folder: Path) -> dict[str, list[float]]:
    """Each figure of a run, epoch by epoch, across its restarts."""
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for file in sorted(folder.glob("logs/*/metrics.csv"), key=lambda it: it.stat().st_mtime):
        for row in csv.DictReader(file.read_text().splitlines()):
            for name in filter(row.get, row):
                figures[name][row["epoch"]] = float(row[name])
    return {name: list(values.values()) for name, values in figures.items()}


def _batch_at(recipe: Recipe, schedule: Schedule, place: tuple[int, int]) -> Batch:
    """Each batch has a seed of its own, so a resumed run continues as the whole one would have."""
    rng = np.random.default_rng([schedule.seed, *place])
    torch.manual_seed(int(rng.integers(2**31)))
    return recipe.batch(schedule, *place, rng)


class _Epochs:
    """Each iteration gives the next epoch of `batches`."""

    def __init__(self, batches: Iterator[Batch], steps: int) -> None:
        self._batches, self._steps = batches, steps

    def __len__(self) -> int:
        return self._steps

    def __iter__(self) -> Iterator[Batch]:
        return islice(self._batches, self._steps)


class _Learner(lightning.LightningModule):
    def __init__(self, recipe: Recipe, schedule: Schedule) -> None:
        super().__init__()
        self.save_hyperparameters(asdict(schedule))
        self.network = recipe.build().to(memory_format=torch.channels_last)
        self._recipe, self._schedule = recipe, schedule

    def train_dataloader(self) -> _Epochs:
        return _Epochs(self._batches(), self._recipe.steps(self._schedule))

    def _batches(self) -> Iterator[Batch]:
        """From this epoch to the last. Beside a GPU, other cores draw them from the same memory."""
        epochs = range(self.current_epoch, self._schedule.epochs)
        places: Any = list(product(epochs, range(self._recipe.steps(self._schedule))))
        draw: Any = partial(_batch_at, self._recipe, self._schedule)
        workers = min(cpu_count() - 1, _MOST_WORKERS) if self.on_gpu else 0
        forked: Any = {"multiprocessing_context": "fork", "pin_memory": True} if workers else {}
        yield from DataLoader(places, None, num_workers=workers, collate_fn=draw, **forked)

    def training_step(self, batch: Batch) -> Tensor:
        loss = self._recipe.loss(self.network, batch)
        self.log("loss", loss, on_step=False, on_epoch=True, prog_bar=True, batch_size=1)
        return loss

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), self._recipe.MAX_GRADIENT, foreach=True)

    def on_train_epoch_end(self) -> None:
        with torch.no_grad():
            self.log_dict(self._recipe.score(self.network.eval()), prog_bar=True)
        self.network.train()

    def configure_optimizers(self) -> Any:
        total = self._schedule.epochs * self._recipe.steps(self._schedule)
        optimiser = self._recipe.optimiser(self.network, self._schedule)
        rate = LambdaLR(optimiser, lambda step: self._recipe.rate((step + 0.5) / total))
        return [optimiser], [{"scheduler": rate, "interval": "step"}]
