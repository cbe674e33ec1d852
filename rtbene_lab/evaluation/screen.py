"""Points on a screen, for real eyes whose target is known."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rtbene_lab.datasets import gazecapture, photographs
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.crops import columbia_crops
from rtbene_lab.datasets.finder import FaceFinder
from rtbene_lab.datasets.splits import split_of
from rtbene_lab.datasets.tiles import partners_of
from rtbene_lab.evaluation.gaze_crops import calibrated, score_crops
from rtbene_lab.evaluation.predictions import sitter_of
from rtbene_lab.evaluation.scores import mean_over_people
from rtbene_lab.papers.gaze_estimator.screen_scenes import Placement
from rtbene_ros.arrays import Array
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.screen.estimator import TRAINING_CAMERA

_DISTANCE = 0.5  # metres
_PLACES = np.array([[0, 0, 1], [-0.25, 0.1, 1], [0.25, -0.1, 1]]) * _DISTANCE


def _on_screen(directions: Array) -> Array:
    """Centimetres, on a screen square to the line from the eyes to the lens."""
    return 100 * _DISTANCE * directions[:, :2] / -directions[:, 2:]


def on_columbia(data: Path, estimator: GazeEstimator) -> Iterator[str]:
    """Lines on the error in centimetres, before and after a calibration."""
    crops = columbia_crops(Archive.named(data, "gaze/columbia_eyes"))
    held_out = [crop for crop in crops if split_of("columbia", crop.person) == "val"]
    score = score_crops(estimator, held_out, partners_of(np.full(len(held_out), True)))
    for title, part in calibrated(score, held_out, 5).items():
        misses = np.linalg.norm(_on_screen(part.predicted) - _on_screen(part.true), axis=1)
        error = mean_over_people(misses, part.people, "cm")
        yield f"Columbia at 50 cm, {title} five points: {error}"


def on_portraits(data: Path, methods: dict[str, Pipeline]) -> Iterator[str]:
    """London's sitters, put 50 cm before a webcam at three places, look at the lens."""
    finder, people = FaceFinder(), []
    misses: dict[str, list[float]] = {name: [] for name in methods}
    for photograph in photographs.london(data, "val"):
        image = photograph.image
        if not (face := finder.in_portrait(image)):
            continue
        for place in _PLACES:
            frame = Placement.of(image, face, TRAINING_CAMERA, place, 0).show(image)
            points = [_point(pipeline, frame) for pipeline in methods.values()]
            if not np.isnan(points).any():
                people.append(photograph.person)
                for name, point in zip(methods, points, strict=True):
                    misses[name].append(float(np.linalg.norm(point)))
    for name, values in misses.items():
        yield f"London at 50 cm, {name}: {mean_over_people(np.array(values), people, 'cm')}"


def on_recordings(folder: Path, methods: dict[str, Pipeline]) -> Iterator[str]:
    """The test people of a folder in GazeCapture's layout, where all methods answer."""
    shots = [shot for shot in gazecapture.shots(folder) if shot.listed == "test"]
    points = np.array([[_point(it, shot.image()) for it in methods.values()] for shot in shots])
    misses = np.linalg.norm(points - np.array([shot.point for shot in shots])[:, None], axis=2)
    kept = ~np.isnan(misses).any(axis=1)
    people = np.array([shot.person for shot in shots])[kept].tolist()
    for name, values in zip(methods, misses[kept].T, strict=True):
        yield f"{folder.name}, {name}: {mean_over_people(values, people, 'cm')}"


def _point(pipeline: Pipeline, image: Array) -> Array:
    """In centimetres from the lens, to the viewer's right and up; NaN if there is none."""
    pipeline.reset()
    sitter = sitter_of(pipeline.process(image, 0.0))
    return -100 * sitter.screen.position[:2] if sitter and sitter.screen else np.full(2, np.nan)
