"""What `rtbene analyze` writes beside the results."""

import csv
import json
import shutil
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from commands import assert_one_line_error, rtbene_here

from rtbene_ros.draw.timeline import Timeline
from rtbene_ros.io.reading import Frame
from rtbene_ros.io.records import to_record
from rtbene_ros.results import Result


def test_the_table_the_plots_and_the_pupils_agree_with_the_results(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, name := "=1+$x^$ 目.mp4")
    outputs = ["--blinks", "a.csv", "--timeline", "a.svg", "--heat-map", "a.png", "--eye-regions"]
    screen = ["--screen-width", 1.6, "--screen-height", 0.9, "--camera-above", -0.45]
    finished = rtbene_here("analyze", name, "--output", "a.jsonl", *outputs, *screen)
    assert finished.returncode == 0, finished.stderr
    assert "Warning" not in finished.stderr
    records = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))

    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    blinks = [blink for record in records for blink in record["blinks"]]
    assert [(row["source"], row["kind"]) for row in rows] == [(f"./{name}", "blink")] * 2
    assert [(row["id"], float(row["start"])) for row in rows] == [
        (blink["id"], pytest.approx(blink["start"], abs=1e-3)) for blink in blinks
    ]
    assert f"{blinks[0]['id']} in {name}" in (tmp_path / "a.svg").read_text()

    subjects = [record["subjects"][0] for record in records]
    points = np.array([it["screen"]["metres"] for it in subjects if it["screen"]])
    heat = cv2.imread("a.png", cv2.IMREAD_GRAYSCALE)
    hottest = np.array(np.unravel_index(heat.argmax(), heat.shape))[::-1] / 600
    assert (np.linalg.norm(points - hottest, axis=1) < 0.02).sum() > 5

    eyes, (left, top, right, bottom) = subjects[30]["eyes"], subjects[30]["box"]
    assert left < eyes["pupils"]["right"][0] < eyes["pupils"]["left"][0] < right
    assert top < eyes["pupils"]["left"][1] < bottom
    assert eyes["outlines"]["left"]["iris"]
    shut = max((subject["eyes"] for subject in subjects), key=lambda it: it["probability"])
    assert (shut["pupils"], shut["openings"]["left"]) == ({"left": None, "right": None}, 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--blinks", "a.xlsx"], ".csv"),
        (["--timeline", "a.txt"], ".png"),
        (["--timeline", "a.png", "--heat-map", "a.png"], "will not write"),
        (["--screen-width", "34"], "screen_width"),
        (["--output", "results.csv"], "--table"),
        (["--output", "results.xlsx"], "--table"),
        (["--report", "a.pdf"], ".html"),
        (["--point", "cup=1,2"], "NAME=X,Y,Z"),
        (["--zone", "road=15:-15,0:5"], "yaw is 15 to -15"),
        (["--zone", "a=0:1,0:1", "--point", "a=0,0,1"], "given twice"),
        (["--targets", "absent.yaml"], "absent.yaml"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(clip, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    assert_one_line_error(rtbene_here("analyze", clip, "--output", "a.jsonl", *options), cause)
    assert not list(tmp_path.iterdir())


def test_an_hours_timeline_keeps_its_one_blink_and_does_not_grow(look, portrait):
    timeline, subject = Timeline(), look(portrait)
    shut = replace(subject, eyes=replace(subject.eyes, openness=0.0))
    usual, blink = (
        to_record("a", Frame(0, 0, portrait), Result(0, [it], [])) for it in (subject, shut)
    )
    tracemalloc.start()
    for time in np.arange(0, 3600, 0.5).tolist():
        timeline.add((blink if time == 1000 else usual) | {"time": time})
    assert tracemalloc.get_traced_memory()[0] < 400_000
    tracemalloc.stop()
    times, openness = timeline.figure().axes[0].lines[0].get_data()
    assert times[openness == 0] == pytest.approx([1000], abs=3)
