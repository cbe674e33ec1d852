import logging
import re

import cv2
import numpy as np
import pytest
from pictures import BLINKS, DEMO_RATE, EYES_SHUT, SHALLOW_BLINK, placed, with_dark_glasses

from rtbene_ros import Camera, Pipeline, RtbeneError
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.results import EventKind


@pytest.fixture(scope="module")
def results(demo):
    pipeline = Pipeline(device="cpu")
    return [pipeline.process(image, index / DEMO_RATE) for index, image in enumerate(demo[:420])]


def test_one_person_keeps_one_id_through_a_hand_over_her_face(results):
    assert {len(result.subjects) for result in results} == {1}
    (name,) = {result.subjects[0].id for result in results}
    assert re.fullmatch("[a-z][a-z0-9]+", name)


def test_her_blinks_are_found_once_each_with_their_durations(results):
    blinks = [(result.time, blink) for result in results for blink in result.blinks]
    clear = [
        (at, blink) for at, blink in blinks if abs(blink.start * DEMO_RATE - SHALLOW_BLINK) > 4
    ]
    assert len(clear) == len(BLINKS)
    for frame, (at, blink) in zip(BLINKS, clear, strict=True):
        assert blink.start <= frame / DEMO_RATE <= blink.end <= at
        assert 0.05 < blink.duration < 0.4


def test_her_long_closure_is_announced_and_is_no_blink(results):
    events = [event for result in results for event in result.events]
    ongoing, ended = (event for event in events if event.kind is EventKind.LONG_CLOSURE)
    assert (ongoing.ongoing, ended.ongoing) == (True, False)
    assert ongoing.start == ended.start < EYES_SHUT / DEMO_RATE < ended.end


def test_there_is_no_gaze_during_a_blink_and_nearly_always_otherwise(results):
    subjects = [result.subjects[0] for result in results]
    assert subjects[EYES_SHUT].eyes.closed is True
    assert not any(subject.gaze for subject in subjects if subject.eyes.closed is not False)
    assert not any(subjects[frame + step].gaze for frame in BLINKS for step in (0, 1))
    assert np.mean([bool(it.gaze) for it in subjects[145:] if it.eyes.closed is False]) > 0.85


def test_eyes_behind_dark_glasses_are_unknown(look, portrait):
    subject = look(with_dark_glasses(portrait, look(portrait)))
    assert subject.eyes.closed is None
    assert subject.gaze is None


@pytest.mark.parametrize(
    ("width", "centre", "size"),
    [
        (50, (100, 90), (640, 480)),
        (50, (640, 360), (1280, 720)),
        (50, (1250, 700), (1920, 1080)),
        (50, (1870, 60), (1920, 1080)),
        (150, (700, 540), (1920, 1080)),
        (480, (320, 260), (640, 480)),
    ],
)
def test_faces_are_found_from_50_pixels_to_frame_filling(look, portrait, width, centre, size):
    subject = look(placed(portrait, look(portrait), width, centre, size))
    assert subject.box[2] - subject.box[0] == pytest.approx(width, rel=0.15)
    assert subject.gaze is not None


@pytest.mark.parametrize("centre", [(100, 100), (960, 100), (1800, 1000)])
def test_a_small_newcomer_is_found_within_three_searches(look, pipeline, portrait, centre):
    image = placed(portrait, look(portrait), 50, centre, (1920, 1080))
    pipeline.reset()
    assert not pipeline.process(np.zeros_like(image), 0.0).subjects
    assert [pipeline.process(image, time).subjects for time in (0.25, 0.5, 0.75)][-1]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_camera_on_its_side_or_its_head_finds_a_newcomer_within_a_second(
    look, pipeline, portrait, quarters
):
    image = np.rot90(placed(portrait, look(portrait), 110, (200, 200), (640, 480)), quarters)
    pipeline.reset()
    pipeline.process(np.zeros_like(image), 0.0)
    (subject,) = [pipeline.process(image, time).subjects for time in (0.25, 0.5, 0.75, 1.0)][-1]
    crown = subject.head.rotation[:2, 2]
    assert crown @ [(-1, 0), (0, 1), (1, 0)][quarters - 1] > 0.8


def test_depth_gives_the_distance_and_changes_nothing_else(look, pipeline, portrait):
    plain, depth = look(portrait), np.full((180, 320), 400, np.uint16)
    depth[::2, ::2] = 0  # holes
    pipeline.reset()
    (subject,) = pipeline.process(portrait, 0.0, depth=depth).subjects
    assert subject.head.position[2] == pytest.approx(0.42, abs=0.02)  # the eyes lie behind the brow
    assert subject.gaze.direction == pytest.approx(plain.gaze.direction, abs=1e-3)
    (later,) = pipeline.process(portrait, 0.03, depth=np.full((9, 9), np.nan)).subjects
    assert later.head.position == pytest.approx(subject.head.position, abs=0.01)


def test_talking_does_not_move_the_head(pipeline, look, data):
    """Each speaker's widest open mouth is put under the nose of their most closed one."""
    turns, shifts = [], []
    for clip in sorted(data.glob("demo/grid_*.mp4")):
        frames = [
            (frame.image, it.subjects[0].landmarks) for frame, it in pipeline.process_file(clip)
        ]
        frames.sort(key=lambda frame: frame[1][66, 1] - frame[1][62, 1])
        (shut, points), (wide, others) = frames[0], frames[-1]
        upper = [27, 28, 29, 30, 36, 39, 42, 45]
        move = np.c_[np.eye(2), (points - others)[upper].mean(axis=0)]
        share = np.clip((np.arange(len(shut)) - points[30, 1]) / 6, 0, 1)[:, None, None]
        mixed = cv2.warpAffine(wide, move, shut.shape[1::-1]) * share + shut * (1 - share)
        still, talking = look(shut).head, look(mixed.astype(np.uint8)).head
        turns.append(degrees_between(still.rotation.T, talking.rotation.T).max())
        shifts.append(np.linalg.norm(still.position - talking.position))
    assert np.mean(turns) < 2
    assert np.mean(shifts) < 0.008


def test_everybody_in_view_is_followed_up_to_the_limit(look, portrait):
    crowd = np.tile(placed(portrait, look(portrait), 80, (80, 80), (160, 160)), (2, 4, 1))
    assert len({subject.id for subject in Pipeline().process(crowd).subjects}) == 8
    assert len(Pipeline(max_subjects=3).process(crowd).subjects) == 3


def test_a_face_that_is_gone_is_not_published(pipeline, portrait):
    assert pipeline.process(portrait, 0.0).subjects
    assert not pipeline.process(np.full_like(portrait, 90), 0.03).subjects


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 3000, 3), (480, 640, 3)])
def test_noise_of_any_shape_shows_nobody(pipeline, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert pipeline.process(noise).subjects == []


@pytest.mark.parametrize("conversion", [cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA])
def test_grey_and_alpha_images_work(look, portrait, conversion):
    assert look(cv2.cvtColor(portrait, conversion)).box == pytest.approx(look(portrait).box, abs=8)


def test_going_back_in_time_starts_afresh(pipeline, portrait):
    (before,) = pipeline.process(portrait, 10.0).subjects
    (after,) = pipeline.process(portrait, 0.0).subjects
    assert after.id != before.id


def test_the_assumed_field_of_view_is_mentioned_once(pipeline, portrait, caplog):
    with caplog.at_level(logging.WARNING):
        Pipeline(Camera(640, 360, 500, 500, 320, 180)).process(portrait)
        assert not caplog.records
        for _ in range(3):
            pipeline.reset()
            pipeline.process(portrait)
    assert ["field of view" in record.message for record in caplog.records] == [True]


def test_distance_follows_the_focal_length_and_the_size_of_the_head(portrait):
    def distance(**settings):
        return Pipeline(**settings).process(portrait).subjects[0].head.position[2]

    assert distance(field_of_view=10) / distance(field_of_view=20) == pytest.approx(2, rel=0.03)
    assert distance(eye_distance=0.05) / distance() == pytest.approx(50 / 63, rel=0.01)


@pytest.mark.parametrize(
    "image",
    [None, np.zeros((0, 0, 3), np.uint8), np.zeros((9, 9, 3)), np.zeros((9, 9, 2), np.uint8)],
)
def test_what_is_no_image_is_refused(pipeline, image):
    with pytest.raises(RtbeneError, match="image must be"):
        pipeline.process(image)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"thread": 1}, "no setting 'thread'"),
        ({"threads": 0}, "1 to 64"),
        ({"threads": "two"}, "type int"),
        ({"device": "gpu"}, "auto, cpu, cuda"),
        ({"memory": float("nan")}, "memory is nan"),
        ({"gaze_model": "absent.tflite"}, "absent.tflite"),
        ({"gaze_model": __file__}, "not a model"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, cause):
    with pytest.raises(RtbeneError, match=cause):
        Pipeline(**settings)
