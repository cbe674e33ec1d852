"""What the product answers on each evaluation set."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Subject
from rtbene_ros.training.datasets import zju
from rtbene_ros.training.datasets.crops import GazeCrop
from rtbene_ros.training.datasets.finder import nearest_to_middle, portrait_camera
from rtbene_ros.training.evaluation import Span
from rtbene_ros.training.tiles import reframe


def gaze_of_crops(estimator: GazeEstimator, crops: Iterable[GazeCrop]) -> Array:
    """The network is told each crop's head direction and side, and nothing else."""
    tiles = (crop.patch() for crop in crops)
    patches = [replace(tile, image=reframe(tile.image, estimator.model.patch)) for tile in tiles]
    return estimator.read_patches(patches)[0]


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
