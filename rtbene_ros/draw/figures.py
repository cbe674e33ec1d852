"""Saving a plot."""

from pathlib import Path

from matplotlib.figure import Figure

from rtbene_ros.runtime.files import written_whole


def save_figure(figure: Figure, output: Path) -> None:
    """In the format that the name says."""
    with written_whole(output) as part:
        figure.savefig(part, dpi=90)
