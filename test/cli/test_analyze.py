import shutil

import av
import cv2
import numpy as np
import pytest
from commands import assert_one_line_error, records, rtbene

from rtbene_ros.io.reading import Source
from rtbene_ros.runtime.downloads import DEMO_CLIP, FACE_DETECTOR, FACE_MODELS, fetch


def test_a_video_gives_a_record_for_each_frame_and_an_annotated_copy(clip, tmp_path, pipeline):
    output, video = tmp_path / "out.jsonl", tmp_path / "out.mp4"
    assert rtbene("analyze", clip, "--output", output, "--video", video).returncode == 0

    rows, expected = records(output), list(pipeline.process_file(clip))
    assert [(row["source"], row["frame"]) for row in rows] == [(str(clip), n) for n in range(70)]
    for row, (frame, result) in zip(rows, expected, strict=True):
        (subject,), (wanted,) = row["subjects"], result.subjects
        assert row["time"] == pytest.approx(frame.time, abs=1e-6)
        assert subject["box"] == pytest.approx(wanted.box, abs=0.06)
        assert subject["head"]["orientation"] == pytest.approx(wanted.head.orientation, abs=1e-4)
        assert subject["eyes"]["closed"] is wanted.eyes.closed
        assert subject["eyes"]["left"] == pytest.approx(wanted.eyes.left, abs=1e-4)
        if wanted.gaze:
            assert subject["gaze"]["direction"] == pytest.approx(wanted.gaze.direction, abs=1e-4)
        else:
            assert subject["gaze"] is None
    blinks = [blink for row in rows for blink in row["blinks"]]
    assert [blink["id"] for blink in blinks] == [rows[0]["subjects"][0]["id"]] * 2

    drawn = list(Source(video))
    assert [frame.time for frame in drawn] == pytest.approx(
        [row["time"] for row in rows], abs=0.002
    )
    assert (cv2.absdiff(drawn[0].image, expected[0][0].image) > 60).mean() > 0.005


def test_each_image_in_a_folder_is_a_source_of_its_own(portrait, tmp_path):
    (tmp_path / "in/é f").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "in/a.png"), portrait.astype(np.uint16) * 257)
    cv2.imwrite(str(tmp_path / "in/é f/b.JPG"), portrait[:333, 101:])
    (tmp_path / "in/notes.txt").write_text("not a picture")
    output = tmp_path / "out.jsonl"
    assert (
        rtbene(
            "analyze", tmp_path / "in", "--output", output, "--video", tmp_path / "v.mp4"
        ).returncode
        == 0
    )
    rows = records(output)
    assert [(row["frame"], len(row["subjects"])) for row in rows] == [(0, 1), (0, 1)]
    assert rows[0]["subjects"][0]["id"] != rows[1]["subjects"][0]["id"]
    assert len(list(Source(tmp_path / "v.mp4"))) == 2


def test_a_blink_that_the_end_of_the_video_cuts_off_is_listed(pipeline, demo, tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as video:
        stream = video.add_stream("ffv1", 24, width=640, height=360)
        for image in demo[378:387]:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
    counts = [len(result.blinks) for _, result in pipeline.process_file(tmp_path / "a.mkv")]
    assert counts == [0] * 8 + [1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "no such file"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"not a video" * 99, "damaged"),
        ("a.txt", b"some notes\n" * 999, "not a video"),
        ("a.jpg", b"not a picture", "damaged"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(99), "damaged"),
    ],
    ids=range(6),
)
def test_a_bad_input_gives_one_line_and_leaves_old_results_alone(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    output = tmp_path / "out/results.jsonl"
    output.parent.mkdir()
    output.write_text("earlier")
    finished = rtbene(
        "analyze", tmp_path / name, "--output", output, "--video", output.with_suffix(".mp4")
    )
    assert_one_line_error(finished, name, cause)
    assert [path.read_text() for path in output.parent.iterdir()] == ["earlier"]


def test_one_bad_file_does_not_cost_the_others(clip, tmp_path):
    finished = rtbene("analyze", tmp_path / "absent.mp4", clip, "--output", tmp_path / "out.jsonl")
    assert finished.returncode == 1
    assert "absent.mp4" in finished.stderr
    assert len(records(tmp_path / "out.jsonl")) == 70


def test_a_truncated_video_keeps_its_good_frames_and_says_so(tmp_path):
    whole = fetch(DEMO_CLIP).read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 5])
    finished = rtbene("analyze", tmp_path / "cut.mp4", "--output", tmp_path / "out.jsonl")
    assert finished.returncode == 1
    assert f"at frame {len(records(tmp_path / 'out.jsonl'))}" in finished.stderr


def test_an_input_is_never_overwritten(clip, tmp_path):
    copy = shutil.copy(clip, tmp_path / "a.mp4")
    finished = rtbene("analyze", tmp_path, "--output", tmp_path / "out.jsonl", "--video", copy)
    assert_one_line_error(finished, "is an input")
    assert copy.read_bytes() == clip.read_bytes()


@pytest.mark.parametrize("damaged", [False, True])
def test_a_failed_download_gives_one_line_and_no_output(clip, tmp_path, damaged):
    models = tmp_path / "models"
    if damaged:
        models.mkdir()
        for model in FACE_MODELS:
            shutil.copy(fetch(model), models)
        FACE_DETECTOR.location(models).write_bytes(b"cut short")
    output = tmp_path / "out.jsonl"
    finished = rtbene("analyze", clip, "--output", output, RTBENE_MODELS=models, PIP_NO_INDEX=1)
    assert_one_line_error(finished, "could not download", "fetch-models")
    assert not output.exists()


def test_fetched_models_need_no_network():
    finished = rtbene("fetch-models", PIP_NO_INDEX=1)
    assert finished.stdout.split() == [str(fetch(model)) for model in FACE_MODELS]
