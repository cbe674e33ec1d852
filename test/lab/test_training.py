import csv
import zipfile

import numpy as np
import pytest
import torch
from commands import assert_one_line_error, rtbene

from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.finder import FaceFinder
from rtbene_lab.datasets.tiles import EyeSet, eyes_of_face
from rtbene_lab.evaluation.scores import BlinkScore, score_blinks
from rtbene_lab.export.tflite_writer import to_tflite
from rtbene_lab.recipes.augment import redirect
from rtbene_lab.recipes.blink_recipe import BlinkRecipe
from rtbene_lab.recipes.eye_recipe import predict
from rtbene_lab.recipes.gaze_recipe import GazeRecipe
from rtbene_lab.recipes.head_template import derive_head_template
from rtbene_lab.recipes.loop import Run, Schedule, fit
from rtbene_lab.recipes.teaching import GazeTeacher
from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.geometry.head import mean_face
from rtbene_ros.runtime.eye_model import EyeModel, describe
from rtbene_ros.settings import RuntimeSettings


@pytest.fixture(scope="module")
def eyes(demo):
    """A few real eyes with made-up gaze, so that the loop runs where the data sets are absent."""
    finder, found = FaceFinder(), []
    for frame, closed in ((50, 1), (60, 1), (180, 0), (370, 0)):
        found += eyes_of_face(
            finder.in_portrait(demo[frame]), "demo", closed, np.array([0, 0.6, -0.8])
        )
    return EyeSet.of(found)


@pytest.mark.parametrize("task", ["blink", "gaze"])
def test_a_resumed_run_equals_a_whole_one_and_exports_exactly(eyes, tmp_path, task):
    recipe_class = BlinkRecipe if task == "blink" else GazeRecipe
    sets = (lambda *_: eyes, ["renders", "cew"], ["zju"])

    class PowerCut(recipe_class):
        batches = 0

        def draw(self, rng, size):
            self.batches += 1
            if self.batches > 13:
                raise ConnectionError
            return super().draw(rng, size)

    recipe, schedule = recipe_class(*sets), Schedule(2, 10, 16, 2e-3, seed=1)
    whole = fit(recipe, schedule, Run(tmp_path / "whole", "cpu")).eval()
    with pytest.raises(ConnectionError):
        fit(PowerCut(*sets), schedule, Run(tmp_path / "cut", "cpu"))
    resumed = fit(recipe, schedule, Run(tmp_path / "cut", "cpu", resume=True))
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())

    restored = Run(tmp_path / "whole").restore(recipe.build())
    torch.testing.assert_close(restored.state_dict(), whole.state_dict())

    (log,) = (tmp_path / "whole").rglob("metrics.csv")
    first, second = (float(row["loss"]) for row in csv.DictReader(log.read_text().splitlines()))
    assert second < first

    (tmp_path / "net.tflite").write_bytes(to_tflite(whole, describe(task, recipe.PATCH)))
    model = EyeModel(task, str(tmp_path / "net.tflite"), RuntimeSettings())
    exported = model.read(eyes.patches, eyes.partners)[0]
    with torch.no_grad():
        np.testing.assert_allclose(exported, predict(whole, eyes, recipe.PATCH), atol=0.01)


def test_a_gaze_network_beside_another_gives_the_mean_of_the_two(eyes, tmp_path):
    recipe = GazeRecipe(lambda *_: eyes, ["cew"], [])
    runs = [Run(tmp_path / name, "cpu") for name in "ab"]
    schedules = [Schedule(1, 5, 16, 2e-3, seed) for seed in (0, 1)]
    alone = [fit(recipe, *it).eval() for it in zip(schedules, runs, strict=True)]
    recipe.beside = runs[0]
    both = fit(recipe, schedules[1], Run(tmp_path / "both", "cpu"))
    (tmp_path / "net.tflite").write_bytes(to_tflite(both, describe("gaze", recipe.PATCH)))
    found = EyeModel("gaze", str(tmp_path / "net.tflite")).read(eyes.patches, eyes.partners)[0]
    with torch.no_grad():
        first, second = (predict(network, eyes, recipe.PATCH) for network in alone)
    assert abs(first - second).max() > 0.05
    np.testing.assert_allclose(found, (first + second) / 2, atol=0.005)


@pytest.mark.parametrize(
    "name", ["colour_eyes", "columbia", "london", "mrl", "pointing04", "zju", "cew"]
)
def test_nobody_is_in_both_splits(data, name):
    load = Catalogue(data).load
    assert not set(load(name, "train").person) & set(load(name, "val").person)


def test_a_run_is_never_overwritten(tmp_path):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints/last.ckpt").write_text("hours of work")
    command = ["train", "gaze", "--mpiigaze", tmp_path, "--run", tmp_path]
    assert_one_line_error(rtbene(*command), "--resume")
    assert (tmp_path / "checkpoints/last.ckpt").read_text() == "hours of work"


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (tmp_path / "checkpoints").mkdir()
    for name in ("checkpoints/last.ckpt", "a.safetensors", "a.tflite"):
        torch.save(Trap(), tmp_path / name)
    resume = ["train", "gaze", "--mpiigaze", tmp_path, "--run", tmp_path, "--resume"]
    assert_one_line_error(rtbene(*resume), "not a checkpoint")
    for name in ("a.safetensors", "a.tflite"):
        with pytest.raises(RtbeneError, match="not a model"):
            Pipeline(gaze_model=tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_teachers_give_both_eyes_of_a_face_one_gaze_and_closed_eyes_none(eyes):
    teacher = GazeTeacher(EyeModel("gaze", "", RuntimeSettings()), into_lens=eyes[np.array([6, 7])])
    labels = teacher.label(eyes, "cew").gaze
    assert labels[::2] == pytest.approx(labels[1::2] * (1, -1))
    (up, left), (level, right) = labels[::2]
    assert min(up, left, -right) > 0.05
    assert level == pytest.approx(0)
    assert (teacher.label(eyes, "hard_down").gaze[:, 0] < np.radians(-20)).all()


@pytest.mark.parametrize("lift", [-0.2, 0.2])
def test_redirecting_moves_the_iris_as_the_eyeball_would_and_leaves_the_brow(lift):
    tile = np.zeros((64, 96), np.uint8)
    tile[27:30, 46:50] = tile[2:5, 46:50] = 255
    warped = redirect(tile, lift)
    iris = np.average(np.arange(10, 64), weights=warped[10:, 47])
    assert (28 - iris) / 1.6 == pytest.approx(11 * lift, abs=0.3)  # millimetres
    assert np.array_equal(warped[:7], tile[:7])


def test_the_shipped_head_template_is_the_derived_one(data):
    np.testing.assert_allclose(derive_head_template(data), mean_face(), atol=2e-4)


def test_blinks_are_matched_one_to_one():
    truths, found = [(10, 19), (30, 39), (50, 59)], [(11, 14), (15, 19), (39, 40), (70, 75)]
    assert score_blinks([(truths, found)]) == BlinkScore(blinks=3, missed=2, false=3)


def test_the_shipped_blink_network_on_held_out_people(data):
    finished = rtbene("evaluate", "blink", "zju", data / "blink/zju")
    assert "of 63 blinks" in finished.stdout
    assert int(finished.stdout.split()[0]) <= 1


def test_the_shipped_gaze_network_on_a_held_out_person(data, tmp_path):
    with zipfile.ZipFile(data / "gaze/columbia_eyes.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.startswith("0031"))
        archive.extractall(tmp_path / "eyes", names)
    output = tmp_path / "gaze.csv"
    assert (
        rtbene(
            "evaluate", "gaze", "columbia-eyes", tmp_path / "eyes", "--predictions", output
        ).returncode
        == 0
    )

    header, *rows = csv.reader(output.read_text().splitlines())
    assert (header, [row[0] for row in rows]) == (["file", "x", "y", "z"], names)
    up, right = np.radians([[int(part[:-1]) for part in name.split("_")[3:5]] for name in names]).T
    truth = np.c_[np.cos(up) * np.sin(right), -np.sin(up), -np.cos(up) * np.cos(right)]
    assert degrees_between(np.array([row[1:] for row in rows], float), truth).mean() < 4.5
