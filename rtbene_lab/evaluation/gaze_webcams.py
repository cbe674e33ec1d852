"""Gaze through the whole pipeline on home webcams, whose users look at dots on their screens."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.tables import Columns, number
from rtbene_lab.evaluation.peers import IntelGaze, MediaPipe
from rtbene_lab.evaluation.predictions import sitter_of
from rtbene_ros.arrays import Array
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.pipeline import Pipeline

_COLUMNS: Columns = {"file": str, "recording": str, "x": number, "y": number}
_TURNED_OFF = 25.0  # degrees from the recording's usual head, which then faces no dot


@dataclass(frozen=True)
class DotScore:
    """The screens' places are unknown, so each dot is predicted from its recording's others."""

    errors: Array  # of each frame, in screen widths
    correlations: Array  # recordings x 2: across and down

    @classmethod
    def of(cls, directions: Array, dots: Array, recordings: Array) -> "DotScore":
        """From N x 3 directions, N x 2 places in screen widths, and each one's recording."""
        tangents = directions[:, :2] / directions[:, 2:] * (1, -1)
        errors, correlations = [], []
        for name in np.unique(recordings):
            seen, true = tangents[recordings == name], dots[recordings == name]
            design = np.c_[seen, np.ones(len(seen))]
            fit = design @ np.linalg.pinv(design)
            left_out = (true - fit @ true) / (1 - fit.diagonal())[:, None]
            errors += np.linalg.norm(left_out, axis=1).tolist()
            correlations.append([np.corrcoef(seen[:, k], true[:, k])[0, 1] for k in (0, 1)])
        return cls(np.array(errors), np.array(correlations))

    def __str__(self) -> str:
        across, down = self.correlations.mean(axis=0)
        return (
            f"{self.errors.mean():.1%} of the width (median {np.median(self.errors):.1%}); "
            f"r across {across:.2f}, down {down:.2f} (least {self.correlations[:, 1].min():.2f})"
        )


def on_dots(
    data: Path, pipeline: Pipeline, peers: tuple[IntelGaze, MediaPipe] | None
) -> Iterator[str]:
    """Lines of scores, on the frames on which everybody gives a gaze."""
    archive = Archive.named(data, "gaze/webcam_dots")
    rows, kept, heads = archive.table("labels.csv", _COLUMNS), [], []
    answers: dict[str, list[Array]] = {"rtbene": [], "Intel": []}
    pipeline.camera = None
    for row in rows:
        image = archive.image(row["file"])
        pipeline.reset()
        sitter, face = sitter_of(pipeline.process(image, 0.0)), peers and peers[1].face(image)
        if sitter and sitter.gaze and (face or not peers):
            kept.append(row)
            heads.append(sitter.head.forward)
            answers["rtbene"].append(sitter.gaze.direction)
            if peers and face:
                answers["Intel"].append(peers[0].of_face(image, face.mesh))
    dots = np.array([(row["x"], row["y"]) for row in kept])
    recordings = np.array([row["recording"] for row in kept])
    usual = [np.median(np.array(heads)[recordings == name], axis=0) for name in recordings]
    facing = degrees_between(np.array(heads), np.array(usual)) < _TURNED_OFF
    for title, used in (("", np.full(len(kept), True)), (", facing it", facing)):
        yield f"Dots on a screen{title}, {used.sum()} of {len(rows)} frames"
        for name, directions in answers.items():
            if directions:
                score = DotScore.of(np.array(directions)[used], dots[used], recordings[used])
                yield f"  {name:16} {score}"
