"""What the product answers on each evaluation set."""

from itertools import islice

import numpy as np

from rtbene_lab.datasets.clips import Clip
from rtbene_lab.datasets.finder import nearest_to_middle, portrait_camera
from rtbene_lab.evaluation.scores import Span
from rtbene_ros.arrays import Image
from rtbene_ros.io.reading import Source
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Result, Subject


def sitter_of(result: Result) -> Subject | None:
    """Whoever is largest in the picture: some clips have passers-by."""
    return max(result.subjects, key=lambda subject: subject.box[2] - subject.box[0], default=None)


def blinks_in_clip(pipeline: Pipeline, clip: Clip, step: int = 1) -> list[Span]:
    """The pipeline gets every `step`th frame."""
    pipeline.camera = None
    frames = islice(Source(clip.video), 0, None, step)
    return spans_of_blinks([result for _, result in pipeline.process_frames(frames)], step)


def spans_of_blinks(results: list[Result], step: int = 1) -> list[Span]:
    """The first and last frame of the sitter's blinks, given every `step`th frame's result."""
    times = np.array([result.time for result in results])
    sitters = {sitter.id for sitter in map(sitter_of, results) if sitter}
    blinks = (blink for result in results for blink in result.blinks if blink.id in sitters)
    return [
        (step * int(times.searchsorted(blink.start)), step * int(times.searchsorted(blink.end)))
        for blink in blinks
    ]


def subject_of_portrait(pipeline: Pipeline, image: Image) -> Subject | None:
    """The person in the middle of a single photograph."""
    pipeline.reset()
    pipeline.camera = portrait_camera(image)
    return nearest_to_middle(pipeline.process(image, 0.0).subjects, image)
