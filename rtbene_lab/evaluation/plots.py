"""The plots in the docs."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rtbene_lab.evaluation.frame_scores import FrameScore
from rtbene_lab.evaluation.scores import GazeScore
from rtbene_ros.draw.figures import save_figure
from rtbene_ros.geometry.directions import to_angles

_COLOURS = {"rtbene, one eye": "C0", "rtbene": "C4", "Intel": "C1", "MediaPipe": "C2"}


def plot_angles(sets: Mapping[str, Mapping[str, GazeScore]], output: Path) -> None:
    """A column for each set, a row for pitch and one for yaw, and a colour for each method."""
    figure = Figure((3.4 * len(sets), 6.6), layout="constrained")
    columns = figure.subplots(2, len(sets), squeeze=False).T
    for column, (title, scores) in zip(columns, sets.items(), strict=True):
        column[0].set_title(title)
        for axis, (plot, angle) in enumerate(zip(column, ("pitch", "yaw"), strict=True)):
            for order, (name, score) in enumerate(scores.items()):
                true, predicted = (
                    np.degrees(to_angles(it))[:, axis] for it in (score.true, score.predicted)
                )
                beside = 0.8 * order if len(np.unique(true.round())) < 10 else 0  # for a grid
                plot.scatter(
                    true + beside,
                    predicted,
                    3,
                    alpha=0.35,
                    label=name,
                    color=_COLOURS[name],
                    zorder=-order,
                    lw=0,
                )
            plot.axline((0, 0), slope=1, color="black", linewidth=0.7)
            plot.set(xlabel=f"true {angle}, degrees", ylabel=f"predicted {angle}")
        column[0].legend(markerscale=4, loc="upper left")
    save_figure(figure, output)


def plot_precision_recall(methods: Mapping[str, FrameScore], output: Path) -> None:
    """A curve for each method."""
    figure = Figure((5.4, 4.4), layout="constrained")
    plot = figure.subplots()
    for name, score in methods.items():
        plot.plot(
            *score.curve[:2], label=f"{name}, AP {score.average_precision:.3f}", linewidth=1.2
        )
    plot.set(xlabel="recall", ylabel="precision", xlim=(0.5, 1.005), ylim=(0.5, 1.005))
    plot.legend(loc="lower left", fontsize=8)
    save_figure(figure, output)


def plot_confusion(methods: Mapping[str, FrameScore], output: Path) -> None:
    """A matrix for each method."""
    columns = math.ceil(len(methods) / 2)
    figure = Figure((2.2 * columns, 4.4), layout="constrained")
    for place, (name, score) in enumerate(methods.items(), 1):
        plot, counts = figure.add_subplot(2, columns, place), score.confusion
        plot.imshow(
            counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), "Blues", vmin=0, vmax=2
        )
        for (row, column), count in np.ndenumerate(counts):
            plot.text(column, row, str(count), ha="center", va="center")
        plot.set_xticks((0, 1), ("called open", "closed"))
        plot.set_yticks((0, 1), ("open", "closed"), rotation=90, va="center")
        plot.set_title(name, fontsize=10)
    save_figure(figure, output)


def plot_losses(methods: Mapping[str, list[dict[str, list[float]]]], output: Path) -> None:
    """Each method's logs, one for each seed."""
    figure = Figure((8, 3.4), layout="constrained")
    for plot, key in zip(figure.subplots(1, 2, sharey=True), ("loss", "test"), strict=True):
        for colour, (name, logs) in enumerate(methods.items()):
            for seed, log in enumerate(logs):
                epochs = np.arange(len(log[key])) + 1
                plot.plot(epochs, log[key], f"C{colour}", label=None if seed else name, linewidth=1)
        plot.set(xlabel="epoch", ylabel=f"{'training' if key == 'loss' else key} error, cm")
    plot.legend()
    save_figure(figure, output)
