"""The product and MediaPipe behind one interface, so that the same code scores both."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
from scipy import ndimage

from rtbene_lab.datasets.clips import Clip
from rtbene_lab.evaluation.blink_peers import mediapipe_on_video
from rtbene_lab.evaluation.peers import MediaPipe
from rtbene_lab.evaluation.predictions import sitter_of, spans_of_blinks, subject_of_portrait
from rtbene_lab.evaluation.scores import Span, score_blinks
from rtbene_ros.arrays import Array, Image
from rtbene_ros.io.reading import Frame, Source
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import EventKind
from rtbene_ros.settings import BlinkSettings

State = bool | None  # closed, open, or not known
THRESHOLDS = np.arange(0.1, 0.9, 0.025)  # that are tried for MediaPipe
_MOST_FACES = 4
_SAME_FACE = 0.05  # of the picture's sides, that a nose can move from frame to frame


@dataclass
class Seen:
    """What a watcher made of a clip."""

    states: list[State] = field(default_factory=list)
    blinks: list[Span] = field(default_factory=list)
    long_closures: int = 0
    winks: int = 0


class Ours:
    """The whole pipeline, as it is set."""

    name = "rtbene"

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def photographs(self, images: Iterable[Image]) -> list[State]:
        """A state for the face in the middle of each."""
        subjects = (subject_of_portrait(self._pipeline, image) for image in images)
        return [subject.eyes.closed if subject else None for subject in subjects]

    def sitter(self, frames: Iterable[Frame]) -> Seen:
        """A state for each frame, and the events, of the largest face."""
        self._pipeline.camera = None
        results = [result for _, result in self._pipeline.process_frames(frames)]
        sitters = list(map(sitter_of, results))
        names = {sitter.id for sitter in sitters if sitter}
        events = [it for result in results for it in result.events if it.id in names]
        return Seen(
            [sitter.eyes.closed if sitter else None for sitter in sitters],
            spans_of_blinks(results),
            sum(event.ongoing for event in events),
            sum(event.kind is EventKind.WINK for event in events),
        )

    def everybody(self, frames: Iterable[Frame]) -> Seen:
        """A state for each face that is found in each frame, and the long closures."""
        self._pipeline.camera, seen = None, Seen()
        for _, result in self._pipeline.process_frames(frames):
            seen.states += [subject.eyes.closed for subject in result.subjects]
            seen.long_closures += sum(event.ongoing for event in result.events)
        return seen


class Theirs:
    """MediaPipe gives only a score. It keeps the rule that does best on the clips given."""

    name = "MediaPipe"

    def __init__(self, peers: Path, clips: Sequence[Clip]) -> None:
        self._peers = peers
        scores = [mediapipe_on_video(peers, Source(clip.video)) for clip in clips]
        self.threshold, self._margin = best_rule(clips, scores)

    def photographs(self, images: Iterable[Image]) -> list[State]:
        """As for `Ours`."""
        with closing(MediaPipe(self._peers, video=False)) as peer:
            return [self._state(peer.blink_score(image)) for image in images]

    def sitter(self, frames: Iterable[Frame]) -> Seen:
        """As for `Ours`. A run of closed frames is a blink or, by our limit, a long closure."""
        frames = list(frames)
        scores = mediapipe_on_video(self._peers, frames)
        seen = Seen(list(map(self._state, scores)))
        for first, last in runs(scores > self.threshold):
            if frames[last].time - frames[first].time > BlinkSettings.max_blink_duration:
                seen.long_closures += 1
            else:
                seen.blinks.append((first - self._margin, last + self._margin))
        return seen

    def everybody(self, frames: Iterable[Frame]) -> Seen:
        """As for `Ours`. It has no ids, so a closure is followed by the place of the nose."""
        seen = Seen()
        closures: dict[tuple[float, float], float] = {}  # since when, by place; inf once counted
        with closing(MediaPipe(self._peers, _MOST_FACES)) as peer:
            for frame in frames:
                before, closures = closures, {}
                for nose, score in peer.blink_scores(frame.image, frame.time):
                    seen.states.append(self._state(score))
                    if score > self.threshold:
                        near = (before[it] for it in before if math.dist(it, nose) < _SAME_FACE)
                        closures[nose] = next(near, frame.time)
                        if frame.time - closures[nose] > BlinkSettings.max_blink_duration:
                            seen.long_closures += 1
                            closures[nose] = math.inf
        return seen

    def _state(self, score: float) -> State:
        return None if math.isnan(score) else bool(score > self.threshold)


def best_rule(clips: Sequence[Clip], scores: Sequence[Array], step: int = 1) -> tuple[float, int]:
    """The threshold, and the frames by which runs are widened, that find these blinks best."""

    def errors(rule: tuple[float, int]) -> int:
        found = (runs(row > rule[0], step, rule[1]) for row in scores)
        return score_blinks(zip((clip.blinks for clip in clips), found, strict=True)).errors

    return min(product(THRESHOLDS.tolist(), range(4)), key=errors)


def runs(closed: Array, step: int = 1, margin: int = 0) -> list[Span]:
    """The stretches of true values, which are given for every `step`th frame."""
    found = ndimage.find_objects(ndimage.label(closed)[0])
    return [(run.start * step - margin, (run.stop - 1) * step + margin) for (run,) in found]
