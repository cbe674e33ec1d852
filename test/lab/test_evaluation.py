"""The commands behind the docs' tables, on a few of the held-out people.

The limits lie a little beyond the published figures, since these are other, smaller samples.
"""

import re

import cv2
import numpy as np
import pytest
from commands import rtbene

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.crops import columbia_crops
from rtbene_lab.evaluation import gaze_crops
from rtbene_lab.evaluation.gaze_conditions import face_to_face
from rtbene_lab.evaluation.gaze_webcams import DotScore
from rtbene_ros import Pipeline
from rtbene_ros.gaze.estimator import EyeGaze, GazeEstimator
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.settings import GazeSettings, RuntimeSettings


def evaluate(*arguments):
    """A function from a pattern to the number that follows it in the command's output."""
    finished = rtbene("evaluate", *arguments)
    assert finished.returncode == 0, finished.stderr

    def figure(pattern):
        found = re.search(pattern + r" *([0-9.]+)", finished.stdout)
        assert found, finished.stdout
        return float(found[1])

    return figure


def test_gaze(little_data, tmp_path):
    figure = evaluate("gaze", "all", little_data, "--plot", tmp_path / "gaze.png")
    assert 2 < figure(r"Columbia\n.*\n +rtbene ") < figure(r"Columbia\n +rtbene, one eye") < 4.5
    assert 4 < figure(r"MPIIGaze\n +rtbene, one eye") < 6
    assert figure(r"calibrated on 5\n.*\n +after") < figure(r"calibrated on 5\n +before") + 0.05
    assert figure(r"London with rendered eyes.*\n +rtbene") < 5
    assert figure(r"Head pose.*\n +rtbene") < 20
    assert figure(r"in a corner.*gaze changes by") < 1
    assert figure("frame to frame: median") < figure("degrees, and") / 3
    assert cv2.imread(str(tmp_path / "gaze.png")).std() > 10


def test_calibration_helps_on_columbia_and_never_harms_on_mpiigaze(data):
    estimator = GazeEstimator(GazeSettings(), RuntimeSettings(device="cpu"))
    gains = {
        title: scores["before"].errors.mean() - scores["after"].errors.mean()
        for title, scores in gaze_crops.compare_on_crops(data, estimator, None)
        if "calibrated" in title
    }
    assert gains["Columbia, calibrated on 5"] > 0.5
    assert min(gains.values()) > -0.01


def test_gaze_in_everyday_life(little_data):
    figure = evaluate("gaze", "everyday", little_data)
    assert figure(r"Dots on a screen.*\n +rtbene") < 14
    assert figure(r"Wide looks, sharp.*\n.*pitch bias \S+ slope") > 0.8
    sharp, far = (figure(rf"Wide looks, {it}.*\n.* and is") for it in ("sharp", "a face of 40"))
    assert far > 1.3 * sharp
    assert figure(r"Columbia, a face of 40 px\n.*covers") > 50


def test_two_in_profile_are_mutual_only_face_to_face(data):
    facing, back_to_back = face_to_face(data, Pipeline(device="cpu"))
    assert int(re.search(r"mutual, (\d+) of 22", facing)[1]) >= 18
    assert "mutual, 0 of 22" in back_to_back


def test_a_dot_is_predicted_from_the_other_dots_of_its_recording():
    dots = np.indices((4, 4)).reshape(2, -1).T / 3
    directions = np.c_[0.1 - 0.5 * dots[:, 0], 0.4 * dots[:, 1], np.full(16, -1.0)]
    exact = DotScore.of(directions, dots, np.zeros(16))
    assert exact.errors == pytest.approx(0, abs=1e-9)
    assert exact.correlations == pytest.approx(1)
    directions[5, 0] += 0.1
    assert DotScore.of(directions, dots, np.zeros(16)).errors[5] == pytest.approx(0.2)


def test_regions(little_data, tmp_path):
    figure = evaluate("regions", little_data, "--sheet", tmp_path / "sheet.jpg")
    assert figure("of zju.* F1") > 0.95
    assert figure("as published:") < min(figure("iris model:"), 0.8)
    assert figure("real eyes: .*iris") > 0.8
    assert figure("rendered eyes: .*iris") > 0.75
    assert cv2.imread(str(tmp_path / "sheet.jpg")).shape == (6 * 128, 4 * 328, 3)


def test_screen(data, little_data, tmp_path):
    render = "render-screens", data, "--count", 40, "--output", tmp_path / "screens"
    assert rtbene(*render).returncode == 0
    figure = evaluate("screen", little_data, "--recordings", tmp_path / "screens")
    assert figure("after five points:") <= figure("before five points:") < 3.5
    assert figure("London at 50 cm, ray:") < 2.5
    assert figure("screens, ray:") < 4.5
    assert figure("screens, gaze-estimator:") < 7


def test_partial_faces(clip):
    figure = evaluate("partial-faces", clip)
    assert (figure("video: both eyes in"), figure("images: both eyes in")) == (70, 14)
    assert 0 < figure("video: .*gaze changes by") < 3


def test_tracking(data):
    figure = evaluate("tracking", *sorted(data.glob("demo/grid_*.mp4"))[:2])
    for scene in ("slow crossing", "swapped seats", "replaced by a stranger"):
        assert (figure(f"{scene}:"), figure(f"{scene}: .*switches,")) == (0, 0)
    assert figure("slow crossing: .*ghosts,") == figure("slow crossing: .* of") > 300


def test_a_pair_of_crops_is_scored_as_the_product_joins_two_eyes(little_data):
    """The product all but ignores an eye behind the nose, however sure the network is of it."""

    class Estimator:
        def read(self, cut, partners):
            return [EyeGaze([0, 0, -1], 0.1, 1.0), EyeGaze([0.6, 0, -0.8], 0.1, 0.0)]

    pair = list(columbia_crops(Archive.named(little_data, "gaze/columbia_eyes")))[:2]
    score = gaze_crops.score_crops(Estimator(), pair, np.array([1, 0]))
    assert degrees_between(score.predicted, np.array([0, 0, -1])) == pytest.approx(0, abs=0.1)
