"""`rtbene rebuild` from end to end, on a few samples of each set."""

import json
import subprocess
import sys

from ai_edge_litert.schema_py_generated import Model
from commands import assert_one_line_error, rtbene

from rtbene_ros.runtime.description import Description
from rtbene_ros.weights import WEIGHTS

OPEN_DATA = [
    "eye_model",
    "blink/fairface_hard_eyes",
    *(f"gaze/{it}" for it in ("fairface_subset", "fairface_turned", "london_faces", "pointing04")),
]


def rebuild(data, peers, folder, *options):
    """The commands that it ran."""
    command = [sys.executable, "-m", "rtbene_ros", "rebuild", data, "--trial", "--run", folder]
    command += "--peers", peers, *options
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    return [line for line in finished.stderr.splitlines() if line.startswith("rtbene: rtbene ")]


def networks_in(folder):
    return {str(it.relative_to(folder)): it.read_bytes() for it in folder.rglob("*.tflite")}


def test_a_trial_makes_every_shipped_file_and_goes_on_where_it_stopped(
    little_data, peers, clip, tmp_path
):
    for name in OPEN_DATA:
        (tmp_path / "open" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "open" / name).symlink_to(little_data / name)
    assert len(rebuild(tmp_path / "open", peers, tmp_path, "--open")) == 13
    assert not (tmp_path / "weights/research").exists()
    assert len(rebuild(little_data, peers, tmp_path)) == 5

    rebuilt, shipped = networks_in(tmp_path / "weights"), networks_in(WEIGHTS)
    assert rebuilt.keys() == shipped.keys()
    rebuilt["head.tflite"] = (tmp_path / "head.tflite").read_bytes()
    for name in shipped:
        ours, theirs = (
            Description.from_json(Model.GetRootAs(files[name]).Description())
            for files in (rebuilt, shipped)
        )
        assert (ours.task, ours.patch, ours.terms) == (theirs.task, theirs.patch, theirs.terms)
        assert ours.terms != "open" or ours.recipe.get("sets") == theirs.recipe.get("sets")
        assert (ours.recipe["command"], ours.recipe["steps"]) == (f"rtbene train {ours.task}", 4)

    (tmp_path / "weights/screen.tflite").unlink()
    (again,) = rebuild(little_data, peers, tmp_path)
    assert again.endswith("--resume")
    assert (tmp_path / "weights/screen.tflite").read_bytes() == rebuilt["screen.tflite"]
    assert_one_line_error(
        rtbene("rebuild", little_data, "--peers", peers, "--run", tmp_path), "other options"
    )

    everything = [
        "--eye-regions",
        "--screen-method",
        "gaze-estimator",
        "--output",
        tmp_path / "a.jsonl",
    ]
    finished = rtbene("analyze", clip, *everything, RTBENE_WEIGHTS=tmp_path / "weights")
    assert finished.returncode == 0, finished.stderr
    assert json.loads((tmp_path / "a.jsonl").read_text().splitlines()[-1])["subjects"]


def test_a_step_cannot_fall_back_on_a_shipped_network(clip, tmp_path):
    finished = rtbene("analyze", clip, "--output", tmp_path / "a.jsonl", RTBENE_WEIGHTS=tmp_path)
    assert_one_line_error(finished, str(tmp_path), ".tflite")
