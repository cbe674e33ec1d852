"""`rtbene rebuild` from end to end, on a few samples of each set."""

import json
import subprocess
import sys

from ai_edge_litert.schema_py_generated import Model
from commands import assert_one_line_error, rtbene

from rtbene_ros.runtime.description import Description
from rtbene_ros.weights import WEIGHTS


def rebuild(data, peers, folder):
    """The commands that it ran."""
    command = [sys.executable, "-m", "rtbene_ros", "rebuild", data, "--trial", "--run", folder]
    command += "--peers", peers
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    return [line for line in finished.stderr.splitlines() if line.startswith("rtbene: rtbene ")]


def test_a_trial_makes_every_shipped_file_and_goes_on_where_it_stopped(
    little_data, peers, clip, tmp_path
):
    assert len(rebuild(little_data, peers, tmp_path)) == 16
    rebuilt = {file.name: file.read_bytes() for file in (tmp_path / "weights").iterdir()}
    shipped = {file.name: file.read_bytes() for file in WEIGHTS.glob("[!_]*")}
    assert rebuilt.keys() == shipped.keys()
    rebuilt["head.tflite"] = (tmp_path / "head.tflite").read_bytes()
    for name in shipped.keys() - {"head_template.csv"}:
        ours, theirs = (
            Description.from_json(Model.GetRootAs(files[name]).Description())
            for files in (rebuilt, shipped)
        )
        assert (ours.task, ours.patch) == (theirs.task, theirs.patch)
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
