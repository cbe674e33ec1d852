"""No run destroys what it did not make, or a good result, or its own finished work."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import assert_one_line_error, disk_of, records, rtbene, rtbene_here
from pictures import write_video

from rtbene_ros.cli import progress
from rtbene_ros.io.batch import Batch
from rtbene_ros.io.reading import Source
from rtbene_ros.io.writing import VIDEO_FORMATS, video_writer
from rtbene_ros.runtime.files import is_ours

EVERYTHING = [
    *("--output", "r.jsonl", "--table", "t.csv", "--episodes", "e.csv", "--summary", "s.csv"),
    *("--blinks", "b.csv", "--report", "r.html", "--timeline", "t.pdf", "--heat-map", "h.png"),
    *("--video", "v.mp4", "--videos", "drawn"),
]


@pytest.fixture(autouse=True)
def clips(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    return [write_video(Path(f"clips/{name}.mp4"), demo[365:370]) for name in "ab"]


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("--video", "clips/a.mp4"),
        ("--output", "notes.txt"),
        ("--table", "ages.csv"),
        ("--timeline", "photo.png"),
    ],
)
def test_a_file_that_we_did_not_write_is_not_replaced(option, name):
    if not Path(name).exists():
        Path(name).write_text("the only copy")
    before = contents()
    finished = rtbene_here("analyze", "--output", "r.jsonl", option, name, "clips/b.mp4")
    assert_one_line_error(finished, "will not replace", name)
    assert contents() == before


def test_it_is_when_asked():
    Path("ages.csv").write_text("a spare copy")
    assert rtbene_here("analyze", "clips", "--table", "ages.csv", "--overwrite").returncode == 0
    assert Path("ages.csv").read_text("utf-8-sig").startswith("source,person")


def test_a_command_runs_twice_among_its_inputs_and_a_corrupt_one_leaves_its_results(monkeypatch):
    monkeypatch.chdir("clips")
    for _ in range(2):
        finished = rtbene_here("analyze", ".", *EVERYTHING)
        assert finished.returncode == 0, finished.stderr
        assert [it["source"] for it in records("r.jsonl")] == ["a.mp4"] * 5 + ["b.mp4"] * 5
    assert "left out" not in finished.stderr
    assert [len(list(Source(path))) for path in sorted(Path("drawn").iterdir())] == [5, 5]

    whole = Path("a.mp4").read_bytes()
    start, end = whole.index(b"mdat") + 4, whole.index(b"moov") - 4
    Path("a.mp4").write_bytes(whole[:start] + bytes(end - start) + whole[end:])
    before = contents()
    assert_one_line_error(rtbene_here("analyze", "a.mp4", *EVERYTHING), "a.mp4", "damaged")
    assert contents() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_batch_keeps_its_work_and_goes_on(clip, stop):
    shutil.copy(clip, "clips/c.mp4")
    options = "analyze", "clips", "--output", "r.jsonl", "--summary", "s.csv", "--videos", "drawn"
    Path("r.jsonl").write_text(earlier := '{"subjects": []}\n')
    partial = Path("r.partial.jsonl")
    with subprocess.Popen(
        [sys.executable, "-m", "rtbene_ros", *options],
        preexec_fn=lambda: [
            signal.signal(it, signal.SIG_DFL) for it in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as process:
        while process.poll() is None and not (partial.exists() and "c.mp4" in partial.read_text()):
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode == (-9 if stop == signal.SIGKILL else 130)
    assert Path("r.jsonl").read_text() == earlier
    assert not list(Path().rglob(".*"))
    kept = records(partial)

    finished = rtbene_here(*options)
    assert finished.returncode == 0
    assert "2 of 3 inputs are done" in finished.stderr
    whole = records("r.jsonl")
    assert whole[:10] == kept[:10]  # with the same random ids
    assert [it["frame"] for it in whole[10:]] == list(range(70))
    assert not list(Path().rglob("*partial*"))


@pytest.mark.parametrize("suffix", VIDEO_FORMATS)
def test_a_video_that_is_killed_at_its_first_frame_may_be_replaced(portrait, suffix):
    with video_writer(Path(f"a{suffix}")) as video:
        video.write(portrait, 0.0)
        assert video.path.stat().st_size
        assert is_ours(video.path)


def test_a_full_disk_keeps_the_whole_records(clip):
    with disk_of(20_000):
        finished = rtbene_here("analyze", "clips", clip, "--output", "r.jsonl")
    assert finished.returncode == 1
    assert "2 of 3 inputs whole" in finished.stderr
    assert finished.stderr.endswith("r.partial.jsonl: File too large\n")
    assert 10 < len(records("r.partial.jsonl")) < 80


def run_batch(inputs, recipe="", stop=False, broken=()):
    """The inputs that were read."""
    with Batch(Path("r.jsonl"), recipe, inputs) as batch:
        waiting = [index for index in range(len(inputs)) if not batch.is_done(index)]
        for index in waiting:
            batch.write(f"{inputs[index].read_text()}\n")
            batch.end_input(index, inputs[index].name not in broken)
        if not stop:
            batch.put_in_order()
            batch.commit()
    return "".join(inputs[index].name for index in waiting)


def test_only_what_is_new_changed_or_was_unreadable_is_read_again():
    a, b, c, d, e, f = files = [Path(name) for name in "abcdef"]
    for file in files:
        file.write_text(file.name)
    assert run_batch([a, c, d, e, f], stop=True, broken="d") == "acdef"
    assert run_batch([b], stop=True, broken="b") == "b"  # which leaves the others' work
    e.write_text("changed")
    assert run_batch([a, b, d, e, f, a]) == "bdea"
    assert Path("r.jsonl").read_text().split() == ["a", "b", "d", "changed", "f", "a"]
    run_batch([a, b], stop=True)
    assert run_batch([a, b], "other settings") == "ab"


def test_two_runs_cannot_write_one_result():
    with Batch(Path("r.jsonl"), "", []):
        assert_one_line_error(rtbene("analyze", "clips", "--output", "r.jsonl"), "another run")


def test_progress_goes_to_a_log_too(caplog, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_INTERVAL", 0.0)
    caplog.set_level("INFO")
    with progress.Progress([3, 1]) as shown:
        shown.name("input 1 of 2")
        shown.add_frames()
    assert "input 1 of 2:  25%" in caplog.text
