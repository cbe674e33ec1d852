"""`--open` keeps restricted sets, teachers and backbones out of a network."""

import numpy as np
import pytest
from commands import assert_one_line_error, rtbene_here

from rtbene_lab.datasets import lowered_lids
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.tiles import EyeSet
from rtbene_ros.blink.eyes import EyeReader
from rtbene_ros.settings import RuntimeSettings
from rtbene_ros.weights import RESEARCH_FOLDER, WEIGHTS

RESEARCH = WEIGHTS / RESEARCH_FOLDER
NO_RENDERS = ".", "--without", "renders"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["gaze", "--mpiigaze", "."], "the set mpiigaze"),
        (["blink", *NO_RENDERS, "--rt-bene", "."], "the set rt_bene"),
        (["regions", *NO_RENDERS, "--via", "."], "the set via"),
        (["localiser", ".", "--w300-lp", "."], "the set w300_lp"),
        (["rt-bene", ".", "--sets", "zju"], "the set zju"),
        (["gaze", *NO_RENDERS, "--teachers", RESEARCH / "gaze.tflite"], "research/gaze.tflite"),
        (["blink", *NO_RENDERS, "--teachers", RESEARCH / "blink.tflite"], "research/blink.tflite"),
        (["gaze", *NO_RENDERS, "--start", RESEARCH], "research/gaze.tflite"),
        (["rt-gene", *NO_RENDERS], "the pretrained backbone vgg16"),
        (["mask-rcnn", *NO_RENDERS], "the pretrained backbone resnet101"),
        (["screen", "--recordings", "."], "the recordings in ."),
    ],
)
def test_a_restricted_source_is_refused_before_any_work(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finished = rtbene_here("train", *command, "--open")
    assert_one_line_error(finished, "an open network may not learn from", cause)
    assert not list(tmp_path.iterdir())


def test_lids_that_are_warped_shut_pass_for_real_ones(little_data):
    """The judge has learnt from real closed eyes, and never from warped ones."""
    eyes = EyeSet.of(lowered_lids.fairface(little_data, "val"))
    reader = EyeReader("", RuntimeSettings(device="cpu"))
    closed, _, openness = reader.chances(eyes.patches, eyes.partners)[0].T
    assert (closed[eyes.closed == 1] > 0.5).mean() > 0.8
    assert (closed[eyes.closed == 0] < 0.5).all()
    assert np.corrcoef(openness, eyes.openness)[0, 1] > 0.8


def test_cached_eyes_are_the_cut_ones_and_belong_to_their_folder(little_data, data, tmp_path):
    cut = Catalogue(little_data).load("london", "val")
    for _ in range(2):
        cached = Catalogue(little_data, cache=tmp_path).load("london", "val")
        assert (cached.tile == cut.tile).all()
        assert cached.person.tolist() == cut.person.tolist()
    assert len(Catalogue(data, cache=tmp_path).load("london", "val")) > len(cut)
