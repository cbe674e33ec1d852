"""Several inputs at once give what one after another does."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import rtbene


@pytest.fixture
def folder(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in "abcd":
        shutil.copy(clip, f"in/{name}.mp4")
    return Path("in")


def without_ids(path):
    records = [json.loads(line) for line in Path(path).read_text().splitlines()]
    return [
        (it["source"], it["frame"], [(face["box"], face["gaze"]) for face in it["subjects"]])
        for it in records
    ]


def test_results_warnings_and_faults_are_the_same(folder):
    whole = (folder / "b.mp4").read_bytes()
    start, end = whole.index(b"mdat") + 4, whole.index(b"moov") - 4
    (folder / "b.mp4").write_bytes(whole[:start] + bytes(end - start) + whole[end:])
    one = rtbene("analyze", folder, "--output", "one.jsonl", "--jobs", 1)
    two = rtbene("analyze", folder, "--output", "two.jsonl", "--jobs", 2, "--videos", "drawn")
    assert one.returncode == two.returncode == 1
    assert sorted(one.stderr.splitlines()) == sorted(two.stderr.splitlines())
    assert "b.mp4" in two.stderr
    assert without_ids("one.jsonl") == without_ids("two.jsonl")
    assert sorted(path.name[0] for path in Path("drawn").iterdir()) == ["a", "c", "d"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_keeps_its_finished_inputs_and_leaves_no_process(folder, stop):
    options = "analyze", folder, "--output", "r.jsonl", "--jobs", "2"
    progress = Path("r.partial.progress")
    with subprocess.Popen(
        [sys.executable, "-m", "rtbene_ros", *options],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (progress.exists() and "mp4" in progress.read_text()):
            time.sleep(0.005)
        process.send_signal(stop)
        _, said = process.communicate(timeout=30)  # a job that lived on would hold the pipe
    assert b"Traceback" not in said
    assert "inputs are done" in rtbene(*options).stderr
    assert [it[:2] for it in without_ids("r.jsonl")] == [
        (f"in/{name}.mp4", frame) for name in "abcd" for frame in range(70)
    ]
