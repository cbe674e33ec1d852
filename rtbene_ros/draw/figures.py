"""Saving a plot."""

from pathlib import Path

from matplotlib.figure import Figure

from rtbene_ros.runtime.files import written_whole


def save_figure(figure: Figure, output: Path) -> None:
    with written_whole(output) as part:
        figure.savefig(part, dpi=90)
