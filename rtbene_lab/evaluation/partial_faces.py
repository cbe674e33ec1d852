"""Real clips, cut off below the nose: are both eyes still found, and is the gaze the same?"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rtbene_lab.datasets.finder import webcam
from rtbene_lab.evaluation.peers import MediaPipe
from rtbene_lab.evaluation.predictions import sitter_of
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.mesh import EYE_CORNERS
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.io.reading import Frame
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Subject

_NOSE_TIP = 30
_CORNERS = np.array([[42, 45], [39, 36]])
_NEAR = 0.15  # of the distance between the eyes: about a third of an eye's width
_STILLS = 5  # every so many frames is also tried as a single image


@dataclass
class PartialScore:
    """For each frame, whether both eyes were found, and how far the gaze moved."""

    found: list[bool] = field(default_factory=list)
    changes: list[float] = field(default_factory=list)  # degrees

    def add(self, whole: Subject, eyes: Array | None, part: Subject | None = None) -> None:
        """Count a frame. `eyes` is their 2 x 2 pixels in the cut picture, left first."""
        truth = whole.landmarks[_CORNERS].mean(axis=1)
        limit = _NEAR * np.linalg.norm(truth[0] - truth[1])
        self.found.append(eyes is not None and np.linalg.norm(eyes - truth, axis=1).max() < limit)
        if part and part.gaze and whole.gaze:
            self.changes.append(float(degrees_between(part.gaze.measured, whole.gaze.measured)))

    def __str__(self) -> str:
        text = f"both eyes in {sum(self.found)} of {len(self.found)} ({np.mean(self.found):.1%})"
        if self.changes:
            mean, high = np.mean(self.changes), np.percentile(self.changes, 95)
            text += f"; gaze changes by {mean:.2f} degrees (95% under {high:.2f})"
        return text


def score_partial_faces(
    videos: Iterable[Path], pipeline: Pipeline, reference: Pipeline, peers: Path | None
) -> dict[str, PartialScore]:
    """The truth is what `reference` finds in the whole frame."""
    ways = ("video", "single images")
    scores = {f"{who}, {way}": PartialScore() for who in ("rtbene", "MediaPipe") for way in ways}
    for video in videos:
        frames = list(_cut_below_the_nose(video, reference))
        pipeline.camera = replace(webcam(frames[0][0].image), height=len(frames[0][1]))
        for way, chosen in zip(ways, (frames, frames[::_STILLS]), strict=True):
            pipeline.reset()
            for frame, image, whole in chosen:
                if way != "video":
                    pipeline.reset()
                part = sitter_of(pipeline.process(image, frame.time))
                seen = part and None not in (part.eyes.left_closed, part.eyes.right_closed)
                eyes = part.landmarks[_CORNERS].mean(axis=1) if part and seen else None
                scores[f"rtbene, {way}"].add(whole, eyes, part)
            if peers:
                with closing(MediaPipe(peers, video=way == "video")) as peer:
                    for frame, image, whole in chosen:
                        face = peer.face(image, frame.time)
                        eyes = face.mesh[EYE_CORNERS].mean(axis=1) if face else None
                        scores[f"MediaPipe, {way}"].add(whole, eyes)
    return {name: score for name, score in scores.items() if score.found}


def _cut_below_the_nose(video: Path, reference: Pipeline) -> Iterator[tuple[Frame, Image, Subject]]:
    results = ((frame, sitter_of(result)) for frame, result in reference.process_file(video))
    seen = [(frame, sitter) for frame, sitter in results if sitter]
    if not seen:
        raise RtbeneError(f"{video} shows no face")
    rows = round(np.median([sitter.landmarks[_NOSE_TIP, 1] for _, sitter in seen]))
    return ((frame, frame.image[:rows], sitter) for frame, sitter in seen)
