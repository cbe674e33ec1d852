"""`rtbene calibrate` on a virtual display. Its sitter finds the dot in screenshots."""

import itertools
import os
import re
import shutil
import subprocess
from contextlib import nullcontext

import numpy as np
import pytest
from commands import assert_one_line_error, rtbene
from pictures import EYES_SHUT
from PIL import ImageGrab

from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.finder import FaceFinder, portrait_camera
from rtbene_lab.papers.gaze_estimator.screen_scenes import Placement
from rtbene_lab.rendering.implants import implant_eyes
from rtbene_ros import Pipeline
from rtbene_ros.cli.main import main
from rtbene_ros.geometry.directions import from_angles, to_angles, unit
from rtbene_ros.screen.estimator import TRAINING_CAMERA
from rtbene_ros.screen.plane import Screen
from rtbene_ros.settings import ScreenSettings

SCREEN = Screen.of(ScreenSettings())
SQUINT = np.radians([4, -6])  # this person's eyes seem to point this far from where they look


@pytest.fixture(scope="module")
def display():
    """One for all the tests: Tk ends the process if it finds that a display has gone."""
    pytest.importorskip("tkinter")
    if not shutil.which("Xvfb"):
        pytest.skip("no Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x450x24", "-nolisten", "tcp"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()


def dot_on_display():
    picture = np.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))
    down, across = np.nonzero((picture[..., :3] == (255, 0, 0)).all(axis=2))
    return round(across.mean() / 800, 2), round(down.mean() / 450, 2)


@pytest.fixture
def sitter(data):
    """A frame of one person at some place, looking at a point of the screen."""
    pytest.importorskip("moderngl")
    from rtbene_lab.rendering import EyeRenderer

    photograph = next(photographs.london(data, "val")).image
    face, renderer = FaceFinder().in_portrait(photograph), EyeRenderer(data / "eye_model")

    def frame(dot, place=(0.0, 0.03, 0.5), closure=0.0, roll=0.0):
        moved = Placement.of(photograph, face, TRAINING_CAMERA, np.array(place), roll)
        gaze = from_angles(to_angles(unit(SCREEN.place_of(*dot) - place) @ moved.rotation) + SQUINT)
        scene = photograph, portrait_camera(photograph), face, gaze, renderer
        return moved.show(implant_eyes(*scene, np.random.default_rng(3), closure)[0])

    return frame


def calibrate(monkeypatch, frames, folder):
    timed = zip(frames, (index / 10 for index in itertools.count()), strict=False)
    monkeypatch.setattr("rtbene_ros.cli.calibrate.live_frames", lambda *_: nullcontext(timed))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return main(["calibrate", "ada", "--dots", "5", "--profile-folder", str(folder)])


@pytest.mark.usefixtures("display")
def test_it_ignores_blinks_and_glances_and_holds_when_the_head_moves(
    sitter, monkeypatch, tmp_path, capsys
):
    def frames():
        made = {}
        for index in itertools.count():
            dot = (3.0, 0.5) if index % 23 == 11 else dot_on_display()
            key = dot, float(index % 17 == 5)
            yield made[key] if key in made else made.setdefault(key, sitter(dot, closure=key[1]))

    assert calibrate(monkeypatch, frames(), tmp_path) == 0
    report = capsys.readouterr().out
    before, after = map(float, re.search(r"was (\S+) cm and is now (\S+) cm", report).groups())
    assert after < before / 2
    assert int(re.search(r"left out (\d+)", report)[1]) >= 4

    def miss(**profile):
        misses = []
        for dot, place, roll in (
            ((0.3, 0.3), (0.12, -0.04, 0.6), 0.15),
            ((0.7, 0.6), (-0.1, 0.06, 0.42), -0.15),
            ((0.5, 0.8), (0.05, 0.0, 0.55), 0.0),
        ):
            (subject,) = Pipeline(**profile).process(sitter(dot, place, roll=roll)).subjects
            misses.append(np.linalg.norm(subject.screen.position - SCREEN.place_of(*dot)))
        return np.mean(misses)

    assert miss(profile="ada", profile_folder=tmp_path) < miss() / 2


@pytest.mark.usefixtures("display")
def test_closed_eyes_save_nothing(demo, monkeypatch, tmp_path, capsys):
    assert calibrate(monkeypatch, itertools.repeat(demo[EYES_SHUT]), tmp_path) == 1
    assert "sees no open eyes" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("display")
def test_escape_cancels(portrait, monkeypatch, tmp_path):
    import tkinter

    def frames():
        yield portrait
        tkinter._default_root.event_generate("<Escape>")
        yield from [portrait] * 3

    assert calibrate(monkeypatch, frames(), tmp_path) == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["../ada"], "no profile name"), (["ada", "--source", "99"], "/dev/video99")],
)
def test_it_refuses_before_it_opens_a_window(arguments, cause):
    assert_one_line_error(rtbene("calibrate", *arguments), cause)
