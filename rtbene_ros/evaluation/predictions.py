"""What the product answers on each evaluation set."""

import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.evaluation.scores import Span
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Result, Subject
from rtbene_ros.training.datasets import zju
from rtbene_ros.training.datasets.finder import nearest_to_middle, portrait_camera


def sitter_of(result: Result) -> Subject | None:
    """Whoever is largest in the picture: some clips have passers-by."""
    return max(result.subjects, key=lambda subject: subject.box[2] - subject.box[0], default=None)


def blinks_in_clip(pipeline: Pipeline, clip: zju.Clip) -> list[Span]:
    pipeline.camera = zju.CAMERA
    results = [result for _, result in pipeline.process_file(clip.video)]
    times = np.array([result.time for result in results])
    sitters = {sitter.id for sitter in map(sitter_of, results) if sitter}
    blinks = (blink for result in results for blink in result.blinks if blink.id in sitters)
    return [
        (int(times.searchsorted(blink.start)), int(times.searchsorted(blink.end)))
        for blink in blinks
    ]


def subject_of_portrait(pipeline: Pipeline, image: Image) -> Subject | None:
    pipeline.reset()
    pipeline.camera = portrait_camera(image)
    return nearest_to_middle(pipeline.process(image, 0.0).subjects, image)
