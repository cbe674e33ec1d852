"""What the product answers on each evaluation set."""

import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.evaluation.scores import Span
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Subject
from rtbene_ros.training.datasets import zju
from rtbene_ros.training.datasets.finder import nearest_to_middle, portrait_camera


def blinks_in_clip(pipeline: Pipeline, clip: zju.Clip) -> list[Span]:
    """The blinks of whoever is largest in the picture: some clips have passers-by."""
    pipeline.camera = zju.CAMERA
    results = [result for _, result in pipeline.process_file(clip.video)]
    times = np.array([result.time for result in results])
    sitters = {
        max(result.subjects, key=lambda subject: subject.box[2] - subject.box[0]).id
        for result in results
        if result.subjects
    }
    blinks = (blink for result in results for blink in result.blinks if blink.id in sitters)
    return [
        (int(times.searchsorted(blink.start)), int(times.searchsorted(blink.end)))
        for blink in blinks
    ]


def subject_of_portrait(pipeline: Pipeline, image: Image) -> Subject | None:
    pipeline.reset()
    pipeline.camera = portrait_camera(image)
    return nearest_to_middle(pipeline.process(image, 0.0).subjects, image)
