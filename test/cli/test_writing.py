"""No way of ending loses a recording, and none replaces somebody else's file."""

import subprocess
import sys

import av
import numpy as np
import pytest
from commands import disk_of

from rtbene_ros import RtbeneError
from rtbene_ros.io.writing import video_writer
from rtbene_ros.runtime.files import written_whole

NOISE = np.random.default_rng(0).integers(0, 255, (100, 48, 64, 3), np.uint8)
FORMATS = pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.MOV"])
KILLED = """
import os, pathlib, signal, sys, numpy
from rtbene_ros.io.writing import video_writer
with video_writer(pathlib.Path(sys.argv[1])) as video:
    for index in range(100):
        video.write(numpy.full((48, 64, 3), index, "u1"), index / 25)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def record(path, images):
    with video_writer(path) as video:
        for index, image in enumerate(images):
            video.write(image, 7 + index / 25)


def times_in(path):
    with av.open(str(path)) as video:
        return [packet.pts * packet.time_base for packet in video.demux() if packet.size]


@FORMATS
def test_a_killed_recording_plays_but_for_its_last_half_second(tmp_path, name):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / name]).returncode == -9
    with av.open(str(tmp_path / name)) as video:
        assert 86 <= len(list(video.decode())) <= 100


@FORMATS
def test_a_full_disk_is_said_once_and_keeps_what_was_recorded(tmp_path, name):
    record(tmp_path / name, NOISE)
    errors = []
    with disk_of((tmp_path / name).stat().st_size // 2), video_writer(tmp_path / name) as video:
        for index, image in enumerate(NOISE):
            try:
                video.write(image, index / 25)
            except RtbeneError as error:
                errors.append(str(error))
    assert errors == [f"cannot write {tmp_path / name}: File too large"]
    with av.open(str(tmp_path / name)) as video:
        frames = video.decode()
        assert [next(frames).time for _ in range(35)] == pytest.approx(np.arange(35) / 25)


@FORMATS
def test_only_a_video_of_ours_is_replaced_and_only_by_frames(tmp_path, name):
    for count in (9, 5, 0):
        record(tmp_path / name, NOISE[:count])
    assert times_in(tmp_path / name) == pytest.approx(np.arange(5) / 25)
    (tmp_path / name).write_bytes(b"an original")
    with pytest.raises(RtbeneError, match="will not replace"):
        record(tmp_path / name, NOISE)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"an original"]


def test_a_full_disk_leaves_the_earlier_file_and_gives_the_cause(tmp_path):
    (path := tmp_path / "a.json").write_text("earlier")
    with (
        pytest.raises(RtbeneError, match=r"cannot write .*a\.json: File too large"),
        disk_of(10),
        written_whole(path) as part,
    ):
        part.write_text("later" * 9)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
