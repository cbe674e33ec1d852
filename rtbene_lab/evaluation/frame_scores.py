"""Scores of closed against open, frame by frame. Closed is the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn import metrics

from rtbene_ros.arrays import Array


@dataclass(frozen=True)
class FrameScore:
    """The truth and a score for each of N frames."""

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
        return metrics.confusion_matrix(*self._labels, labels=[False, True])

    @property
    def precision(self) -> float:
        """The share of those called closed that are."""
        return metrics.precision_score(*self._labels, zero_division=0)

    @property
    def recall(self) -> float:
        """The share of the closed that are called so."""
        return metrics.recall_score(*self._labels, zero_division=0)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return metrics.f1_score(*self._labels, zero_division=0)

    @property
    def curve(self) -> tuple[Array, Array, Array]:
        """Recall and precision with each score as the least called closed, from the top down."""
        precision, recall, levels = metrics.precision_recall_curve(self.closed, self.scores)
        return recall[:-1][::-1], precision[:-1][::-1], levels[::-1]

    @property
    def average_precision(self) -> float:
        """The area under that curve."""
        return metrics.average_precision_score(self.closed, self.scores)

    @property
    def _labels(self) -> tuple[Array, Array]:
        return self.closed == 1, self.scores > self.threshold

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
