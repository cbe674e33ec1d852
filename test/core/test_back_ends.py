"""Faces that are partly out of view, and the other detectors and landmark networks."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from pictures import EYES_SHUT

from rtbene_lab.datasets.finder import webcam
from rtbene_ros import Pipeline
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.geometry.patches import aspect_ratio
from rtbene_ros.io.reading import Source
from rtbene_ros.settings import RuntimeSettings

BY_EYES = {"detector": "eye-localiser", "landmarks": "eye-localiser"}


@pytest.mark.parametrize("settings", [{}, BY_EYES], ids=["default", "localiser"])
def test_a_face_cut_off_below_the_nose_keeps_its_eyes_and_gaze(look, demo, settings):
    changes = []
    for image in demo[236:376:20]:
        whole = look(image)
        rows = int(whole.landmarks[30, 1])
        pipeline = Pipeline(replace(webcam(image), height=rows), **settings)
        (part,) = pipeline.process(image[:rows]).subjects
        assert np.abs(part.landmarks[68:] - whole.landmarks[68:]).max() < 6
        changes.append(degrees_between(part.gaze.direction, whole.gaze.direction))
    assert np.mean(changes) < 3


def test_half_a_face_is_not_taken_for_a_whole_one_on_its_side(look, data):
    for frame in islice(Source(data / "blink/zju/val/04_UNN.mp4"), 60, 140, 10):
        whole = look(frame.image)
        part = look(frame.image[: int(whole.landmarks[30, 1])])
        assert np.abs(part.landmarks[68:] - whole.landmarks[68:]).max() < 6


def test_the_localiser_sees_in_the_dark_and_behind_a_hand_and_its_lids_close(look, demo, portrait):
    localiser = EyeLocaliser(RuntimeSettings())
    dark = cv2.convertScaleAbs(
        portrait / 12 + np.random.default_rng(0).normal(2, 1, portrait.shape)
    )
    for image, clean in ((dark, portrait), (demo[190], demo[190])):
        points = localiser.find(image).points
        assert np.abs(points - look(clean).landmarks[36:48]).max() < 8
        assert aspect_ratio(points[:6]) > 0.2
    assert aspect_ratio(localiser.find(demo[EYES_SHUT]).points[:6]) < 0.1
    assert localiser.find(portrait[:, :250]) is None


@pytest.mark.parametrize("settings", [BY_EYES, {"blink_model": "eye-aspect-ratio", **BY_EYES}])
def test_the_localiser_follows_a_clip_and_its_blinks(clip, settings):
    results = [result for _, result in Pipeline(**settings).process_file(clip)]
    assert len({result.subjects[0].id for result in results}) == 1
    assert sum(len(result.blinks) for result in results) == 2
