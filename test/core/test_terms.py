"""`weights: open` lets no restricted network in."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import rtbene

from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.runtime import terms
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.weights import RESEARCH_FOLDER, WEIGHTS

ROOT = Path(__file__).parents[2]
RESEARCH = WEIGHTS / RESEARCH_FOLDER
EVERYTHING = {"eye_regions": True, "screen_method": "gaze-estimator"}


def terms_loaded(monkeypatch, portrait, **settings):
    monkeypatch.setattr(terms, "loaded", {})
    pipeline = Pipeline(**EVERYTHING, **settings)
    for step in range(10):
        (subject,) = pipeline.process(portrait, step / 10).subjects
    assert (subject.eyes.closed, bool(subject.gaze)) == (False, True)
    return terms.loaded


def test_every_stage_runs_on_open_networks(monkeypatch, portrait):
    loaded = terms_loaded(monkeypatch, portrait, weights="open")
    assert loaded.keys() >= {f"the {file.stem} network" for file in WEIGHTS.glob("*.tflite")}
    assert set(loaded.values()) == {"open"}


def test_the_default_takes_the_research_networks(monkeypatch, portrait):
    loaded = terms_loaded(monkeypatch, portrait)
    restricted = {name for name, its_terms in loaded.items() if its_terms == "research"}
    assert restricted == {f"the {file.stem} network" for file in RESEARCH.glob("*.tflite")}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"gaze_model": RESEARCH / "gaze.tflite"}, "non-commercial"),
        ({"blink_model": RESEARCH / "blink.tflite"}, "non-commercial"),
        ({"gaze_model": ROOT / "test/released/gaze.tflite"}, "does not state"),
        ({"detector": "s3fd"}, "S3FD"),
        ({"landmarks": "fan"}, "FAN"),
    ],
)
def test_a_network_that_is_not_open_is_refused(settings, cause):
    with pytest.raises(RtbeneError, match=f"only open weights.*{cause}"):
        Pipeline(weights="open", **settings)


def test_one_restricted_member_spoils_an_ensemble(tmp_path):
    shutil.copy(WEIGHTS / "gaze.tflite", tmp_path / "a.tflite")
    assert EyeModel("gaze", str(tmp_path)).is_open
    shutil.copy(RESEARCH / "gaze.tflite", tmp_path / "b.tflite")
    assert not EyeModel("gaze", str(tmp_path)).is_open
    with pytest.raises(RtbeneError, match=r"b\.tflite is for non-commercial"):
        Pipeline(weights="open", gaze_model=tmp_path)


def test_without_the_research_folder_the_default_is_open(clip, tmp_path):
    shutil.copytree(WEIGHTS, tmp_path / "weights", ignore=shutil.ignore_patterns(RESEARCH_FOLDER))
    looks = []
    for options, folder in (([], tmp_path / "weights"), (["--weights", "open"], WEIGHTS)):
        output = tmp_path / f"{len(options)}.jsonl"
        rtbene("analyze", clip, "--output", output, *options, RTBENE_WEIGHTS=folder)
        frames = map(json.loads, output.read_text().splitlines())
        looks.append([subject["gaze"] for frame in frames for subject in frame["subjects"]])
    assert any(looks[0])
    assert looks[0] == looks[1]


def test_the_doctor_says_which_terms_apply(clip):
    best, only_open = (rtbene("doctor", clip, "--weights", it).stdout for it in ("best", "open"))
    assert "non-commercial research only: the blink network, the gaze network, the loc" in best
    assert "open to anybody: the blink network, the gaze network, " in only_open
    assert "the descriptor network" in only_open
    assert "non-commercial" not in only_open


def test_the_terms_in_the_files_are_those_of_the_package():
    notice = (WEIGHTS / "README.md").read_text().splitlines()
    for file in WEIGHTS.rglob("*.tflite"):
        (row,) = (line for line in notice if f"`{file.relative_to(WEIGHTS)}`" in line)
        assert EyeModel(file.stem, str(file)).is_open == (file.parent == WEIGHTS)
        assert ("Apache-2.0" in row) == (file.parent == WEIGHTS)
    licences = [it.text for it in ElementTree.parse(ROOT / "package.xml").findall("license")]
    assert licences == ["Apache-2.0", "LicenseRef-Research-Only"]
