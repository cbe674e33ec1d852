"""People in the result file and the tables, and `rtbene people`."""

import json
from contextlib import nullcontext

import cv2
import numpy as np
import pytest
from commands import assert_one_line_error, records, rows, rtbene_here
from pictures import write_video

from rtbene_ros.cli import people


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="module")
def two_visits(demo, tmp_path_factory):
    """She is away for eight seconds, which is longer than an id lasts."""
    images = [*demo[360:380:4], *[np.zeros_like(demo[0])] * 40, *demo[260:280:4]]
    return write_video(tmp_path_factory.mktemp("visits") / "visits.mp4", images, rate=5)


def analyzed(video, *options):
    """The subjects of all frames, and the people in the summary."""
    finished = rtbene_here("analyze", video, "--summary", "s.csv", "--output", "r.jsonl", *options)
    assert finished.returncode == 0, finished.stderr
    subjects = [subject for record in records("r.jsonl") for subject in record["subjects"]]
    return subjects, [row["person"] for row in rows("s.csv")]


def test_two_visits_are_one_person_unless_recognition_is_off(two_visits):
    subjects, summary = analyzed(two_visits)
    assert len({it["id"] for it in subjects}) == 2
    assert ({it["person"] for it in subjects}, summary) == ({"p1"}, ["p1"])
    assert len(json.dumps(subjects[0])) < 1000  # no room for a descriptor

    subjects, summary = analyzed(two_visits, "--no-recognition")
    assert ({it["person"] for it in subjects}, summary) == ({None}, ["p1", "p2"])


def test_somebody_is_named_from_a_photograph_listed_and_forgotten(two_visits, demo, capsys):
    cv2.imwrite("ada.jpg", demo[300])
    assert rtbene_here("people", "name", "Ada L.", "ada.jpg").returncode == 0
    capsys.readouterr()
    rtbene_here("people", "list")
    assert capsys.readouterr().out == "Ada L.\n"
    subjects, summary = analyzed(two_visits)
    assert (subjects[-1]["person"], subjects[-1]["name"], summary) == ("p1", "Ada L.", ["Ada L."])

    assert rtbene_here("people", "forget", "Ada L.").returncode == 0
    assert analyzed(two_visits)[1] == ["p1"]
    assert_one_line_error(rtbene_here("people", "forget", "Ada L."), "nobody is named")
    assert_one_line_error(rtbene_here("people", "name", "Ben", "ben.jpg"), "ben.jpg")
    assert_one_line_error(rtbene_here("people", "name", "Ben", two_visits), "is a video")


def test_whoever_sits_at_the_webcam_is_named(demo, monkeypatch, tmp_path):
    def webcam(images):
        frames = ((image, row / 4) for row, image in enumerate(images))
        monkeypatch.setattr(people, "live_frames", lambda *_: nullcontext(frames))

    webcam([np.zeros_like(demo[0])] * 70)
    assert "shows 0 faces" in rtbene_here("people", "name", "Ada").stderr
    webcam(demo[300:390:3])
    assert rtbene_here("people", "name", "Ada").returncode == 0
    assert (tmp_path / "home/rtbene_ros/people/Ada.face.json").exists()


def test_a_poster_has_a_row_and_no_looks(portrait, tmp_path):
    video = write_video(tmp_path / "poster.mp4", [portrait[::2, ::2].copy()] * 90, rate=3)
    subjects, summary = analyzed(video, "--episodes", "e.csv")
    assert (subjects[-1]["picture"], summary) == (True, ["p1"])
    assert float(rows("s.csv")[0]["time_with_gaze"]) == 0
