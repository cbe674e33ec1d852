"""RT-BENE's experiments: folds by person, one set against another, and shares of the images."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.splits import FOLDS
from rtbene_lab.datasets.tiles import EyeSet
from rtbene_lab.evaluation.blink_peers import intel_on_eyes, mediapipe_on_frames
from rtbene_lab.evaluation.frame_scores import FrameScore
from rtbene_lab.evaluation.plots import plot_confusion, plot_precision_recall
from rtbene_lab.papers.rt_bene.recipe import RtBeneRecipe, is_labelled
from rtbene_lab.papers.study import Study, spread, table
from rtbene_ros.arrays import Array
from rtbene_ros.blink.eyes import CLOSED_ASPECT_RATIO
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.architectures.rt_bene import SHALLOW
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.settings import RuntimeSettings

_MEASURES = {"Precision": "precision", "Recall": "recall", "AP": "average_precision", "F1": "f1"}
_FRACTIONS = 0.25, 0.5, 0.75, 1.0
_TIMED_FRAMES = 20


@dataclass
class RtBeneStudy:
    """Each method runs one experiment, and returns its tables in Markdown."""

    study: Study
    catalogue: Catalogue
    backbones: list[str]
    fused: bool
    peers: Path | None
    _speeds: dict[str, float] = field(default_factory=dict)  # frames a second

    def folds(self, names: list[str]) -> str:
        """Each of three groups of people is tested by networks that trained on the other two."""
        eyes, folds = self._load(names)
        results = defaultdict(list)
        for fold in FOLDS:
            training, test = eyes[(folds >= 0) & (folds != fold)], eyes[folds == fold]
            if not len(test):
                raise RtbeneError("three folds need three people or more")
            for method, score in self._contest(f"fold{fold}", training, test):
                results[method].append(score)
        if peer := self._mediapipe(names):
            results["MediaPipe"] = [peer[0][peer[1] == fold] for fold in FOLDS]
        pooled = {method: FrameScore.pooled(scores) for method, scores in results.items()}
        plot_precision_recall(pooled, self.study.run.folder / "precision_recall.png")
        plot_confusion(pooled, self.study.run.folder / "confusion.png")
        return self.study.report(self._table(results))

    def across(self, names: list[str], tested: list[str]) -> str:
        """Everybody in some sets is trained on, and everybody in each of the others is tested."""
        if shared := set(names) & set(tested):
            raise RtbeneError(f"{min(shared)} cannot be both trained and tested on")
        training, tables = self._load(names)[0], []
        for name in tested:
            results = dict(self._contest("across", training, self._load([name])[0]))
            if peer := self._mediapipe([name]):
                results["MediaPipe"] = peer[0]
            plot_precision_recall(results, self.study.run.folder / f"precision_recall_{name}.png")
            rows = {method: [score] for method, score in results.items()}
            tables += [f"From {' and '.join(names)} to {name}:", self._table(rows)]
        return self.study.report(*tables)

    def fractions(self, names: list[str]) -> str:
        """The folds again, training on a random share of each person's images."""
        eyes, folds = self._load(names)
        ranks, rows = _ranks_within_person(eyes, self.study.schedule.seed), []
        for fraction in _FRACTIONS:
            results = defaultdict(list)
            for fold in FOLDS:
                training = eyes[(folds >= 0) & (folds != fold) & (ranks < fraction)]
                name = f"share{fraction * 100:.0f}/fold{fold}"
                for method, score in self._networks(name, training, eyes[folds == fold]):
                    results[method].append(score)
            rows += [[f"{fraction:.0%}", method, *_measures(it)] for method, it in results.items()]
        return self.study.report(table(["Images", "Method", *_MEASURES], rows))

    def _load(self, names: list[str]) -> tuple[EyeSet, Array]:
        """Labelled pairs of eyes, and their folds."""
        sets, folds = [], []
        for eyes, fold in map(self.catalogue.with_folds, names):
            pairs = eyes.in_pairs()
            sets.append(pairs[is_labelled(pairs)])
            folds.append(np.repeat(fold, np.where(eyes.paired, 1, 2))[is_labelled(pairs)])
        return EyeSet.joined(sets), np.concatenate(folds)

    def _contest(
        self, folder: str, training: EyeSet, test: EyeSet
    ) -> Iterator[tuple[str, FrameScore]]:
        yield from self._networks(folder, training, test)
        yield (
            "Shallow CNN",
            self._score("Shallow CNN", f"{folder}/baseline", SHALLOW, training, test),
        )
        if not np.isnan(test.aspect).any():
            yield "Eye aspect ratio", _of_faces(test, -test.aspect, -CLOSED_ASPECT_RATIO)
        if self.peers:
            began = time.perf_counter()
            scores = intel_on_eyes(self.peers, test)
            self._speeds["Intel"] = len(test) / 2 / (time.perf_counter() - began)
            yield "Intel", _of_faces(test, scores).at_its_best()

    def _networks(
        self, folder: str, training: EyeSet, test: EyeSet
    ) -> Iterator[tuple[str, FrameScore]]:
        members = {}
        for backbone in self.backbones:
            method = backbone.partition(".")[0]
            members[method] = self._score(method, folder, backbone, training, test)
        yield from members.items()
        if len(members) > 1:
            self._speeds["Ensemble"] = 1 / sum(1 / self._speeds[method] for method in members)
            mean = np.mean([score.scores for score in members.values()], axis=0)
            yield "Ensemble", FrameScore(test.closed[::2], mean)

    def _score(
        self, method: str, folder: str, backbone: str, training: EyeSet, test: EyeSet
    ) -> FrameScore:
        recipe = partial(RtBeneRecipe, training, backbone, self.fused)
        file = self.study.network(f"{folder}/{backbone}", recipe, "blink", RtBeneRecipe.PATCH)
        model = EyeModel("blink", str(file), RuntimeSettings(device=self.study.run.device))
        logits = model.read(test.patches, test.partners)[0]
        frame, began = test[np.arange(2)], time.perf_counter()
        for _ in range(_TIMED_FRAMES):
            model.read(frame.patches, frame.partners)
        self._speeds[method] = _TIMED_FRAMES / (time.perf_counter() - began)
        return _of_faces(test, expit(logits[:, 0]))

    def _mediapipe(self, names: list[str]) -> tuple[FrameScore, Array] | None:
        found = self.peers and mediapipe_on_frames(self.peers, self.catalogue, names)
        if not found:
            return None
        score, folds, self._speeds["MediaPipe"] = found
        return score.at_its_best(), folds

    def _table(self, results: dict[str, list[FrameScore]]) -> str:
        rows = []
        for method, scores in results.items():
            confusion = sum(score.confusion for score in scores)
            speed = f"{self._speeds[method]:.0f}" if method in self._speeds else ""
            rows.append([method, *_measures(scores), *np.ravel(confusion), speed])
        cells = "Open, right", "Open, wrong", "Closed, wrong", "Closed, right"
        return table(["Method", *_MEASURES, *cells, "Frames a second"], rows)


def _of_faces(pairs: EyeSet, scores: Array, threshold: float = 0.5) -> FrameScore:
    return FrameScore(pairs.closed[::2], scores.reshape(-1, 2).mean(axis=1), threshold)


def _measures(scores: list[FrameScore]) -> list[str]:
    return [spread([getattr(score, name) for score in scores]) for name in _MEASURES.values()]


def _ranks_within_person(pairs: EyeSet, seed: int) -> Array:
    """Each person's pairs, spread evenly over 0 to 1 in a random order."""
    rng, people = np.random.default_rng(seed), pairs.person[::2]
    ranks = np.empty(len(people))
    for person in np.unique(people):
        rows = np.flatnonzero(people == person)
        ranks[rows] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
    return ranks.repeat(2)
