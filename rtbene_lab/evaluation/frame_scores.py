"""Scores of closed against open, frame by frame. Closed is the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rtbene_ros.arrays import Array


@dataclass(frozen=True)
class FrameScore:
    closed: Array  # the truth
    scores: Array  # above the threshold is called closed
    threshold: float = 0.5

    @classmethod
    def pooled(cls, parts: "Sequence[FrameScore]") -> "FrameScore":
        """Each part's scores count from its own threshold."""
        closed = np.concatenate([part.closed for part in parts])
        return cls(closed, np.concatenate([part.scores - part.threshold for part in parts]), 0.0)

    def __getitem__(self, rows: Array) -> "FrameScore":
        return replace(self, closed=self.closed[rows], scores=self.scores[rows])

    @property
    def confusion(self) -> Array:
        """Rows are truly open and closed; columns are called open and closed."""
        cells = 2 * self.closed.astype(int) + (self.scores > self.threshold)
        return np.bincount(cells, minlength=4).reshape(2, 2)

    @property
    def precision(self) -> float:
        return self.confusion[1, 1] / max(self.confusion[:, 1].sum(), 1)

    @property
    def recall(self) -> float:
        return self.confusion[1, 1] / max(self.confusion[1].sum(), 1)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)

    @property
    def curve(self) -> tuple[Array, Array, Array]:
        """Recall and precision with each score as the least called closed, from the top down."""
        levels, rows = np.unique(-self.scores, return_inverse=True)
        found = np.bincount(rows, self.closed).cumsum()
        return found / max(found[-1], 1), found / np.bincount(rows).cumsum(), -levels

    @property
    def average_precision(self) -> float:
        recall, precision, _ = self.curve
        return float(np.diff(recall, prepend=0) @ precision)

    @property
    def calibration_error(self) -> float:
        """The mean gap between probability and frequency, in ten bins of equal width."""
        bins = np.minimum(self.scores * 10, 9).astype(int)
        return float(np.abs(np.bincount(bins, self.scores - self.closed)).sum() / len(bins))

    def at_its_best(self) -> "FrameScore":
        """With the threshold that gives the highest F1 on these very frames."""
        recall, precision, levels = self.curve
        best = levels[np.argmax(recall * precision / (recall + precision + 1e-12))]
        return replace(self, threshold=float(np.nextafter(best, -np.inf)))
