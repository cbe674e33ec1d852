"""GazeEstimator's comparisons: against iTracker, and with grids of 25 and 50 cells a side."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from rtbene_lab.datasets import gazecapture
from rtbene_lab.evaluation.plots import plot_losses
from rtbene_lab.papers.gaze_estimator.screen_recipe import (
    ITrackerRecipe,
    Kept,
    ScreenRecipe,
    clean,
    divide,
)
from rtbene_lab.papers.study import Study, spread, table
from rtbene_lab.recipes.loop import read_log
from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.paper_patches import GridPatch
from rtbene_ros.runtime.checkpoints import Checkpoint
from rtbene_ros.settings import RuntimeSettings

_METHODS = {
    "GazeEstimator, 50 x 50": ("grid50", "screen", ScreenRecipe, 50),
    "GazeEstimator, 25 x 25": ("grid25", "screen", ScreenRecipe, 25),
    "iTracker": ("itracker", "iTracker", ITrackerRecipe, gazecapture.GRID),
}
_COLUMNS = "Same frames", "Phones", "Tablets", "Held to the screen", "All frames kept"


def compare(
    study: Study, folder: Path, side: int, width: int, decay_epochs: int, seeds: int, by_frame: bool
) -> str:
    """Errors in centimetres. The same frames are those in which iTracker has its boxes."""
    localiser = EyeLocaliser(RuntimeSettings(device="cpu"))
    frames, report = clean(gazecapture.shots(folder), localiser)
    training, test = divide(frames, by_frame)
    if not (same := ITrackerRecipe.usable(test)):
        raise RtbeneError(f"{folder} has no usable test frames")
    rows, curves = [], {}
    for title, (name, task, kind, grid) in _METHODS.items():
        patch = GridPatch(side, grid)
        recipe = kind(training, test, patch, width, study.schedule.epochs / decay_epochs)
        errors, logs = [], []
        for seed in range(study.schedule.seed, study.schedule.seed + seeds):
            run = replace(study, schedule=replace(study.schedule, seed=seed))
            file = run.network(f"{name}/seed{seed}", lambda: recipe, task, patch)  # noqa: B023
            network = Checkpoint(file, study.run.device).network
            errors.append(list(_errors(recipe.predict(network, same), same)))
            if kind is ScreenRecipe:
                errors[-1].append(next(_errors(recipe.predict(network, test), test)))
            logs.append(read_log(file.with_suffix("")))
        cells = ["" if np.isnan(it).any() else spread(it, 2) for it in np.transpose(errors)]
        rows.append([title, *cells, ""][: len(_COLUMNS) + 1])
        curves[title] = logs
    plot_losses(curves, study.run.folder / "losses.png")
    people = len({frame.shot.person for frame in test})
    report += (
        f" {len(training):,} train and {len(test):,} of {people:,} people test;"
        f" {len(same):,} of those have a face box."
    )
    return study.report(report, table(["Error, cm", *_COLUMNS], rows))


def _errors(predicted: Array, frames: list[Kept]) -> Iterator[float]:
    shots = [frame.shot for frame in frames]
    truth, devices = np.array([it.point for it in shots]), np.array([it.device for it in shots])
    misses = np.linalg.norm(predicted - truth, axis=1)
    yield misses.mean()
    for device in ("phone", "tablet"):
        yield misses[devices == device].mean() if device in devices else np.nan
    low, high = np.array([shot.screen for shot in shots]).swapaxes(0, 1)
    yield np.linalg.norm(np.clip(predicted, low, high) - truth, axis=1).mean()
