"""Predicted against true angles."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rtbene_ros.evaluation.scores import GazeScore
from rtbene_ros.geometry.directions import to_angles
from rtbene_ros.runtime.files import written_whole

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
    with written_whole(output) as part:
        figure.savefig(part, dpi=90)
