"""Faces 70 pixels wide in a 1080p frame."""

from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.faces.extractor import LandmarkExtractor
from rtbene_ros.faces.schedule import MOST_TILES, Schedule
from rtbene_ros.faces.views import plan_views
from rtbene_ros.results import Detection
from rtbene_ros.settings import DetectorSettings, LandmarkSettings, RuntimeSettings

SEATS = [(60 + 235 * column, 60 + 260 * row) for row in range(4) for column in range(8)]


def room(image, seats, shift=0):
    frame = np.full((1080, 1920, 3), 50, np.uint8)
    head = cv2.resize(image[:, 270:620], None, fx=0.36, fy=0.36, interpolation=cv2.INTER_AREA)
    for x, y in seats:
        frame[y : y + head.shape[0], x + shift : x + shift + head.shape[1]] = head
    return frame


def by_seat(result):
    return sorted(result.subjects, key=lambda it: (it.box[1] // 260, it.box[0]))


def test_a_crowd_keeps_its_ids_and_blinks_and_every_pose_is_measured_on_every_frame(pipeline, demo):
    ids, blinks, rotations = set(), [], []
    for index, image in enumerate(demo[236:266]):
        found = pipeline.process(room(image, SEATS, shift=index), index / 30)
        ids.add(tuple(subject.id for subject in by_seat(found)))
        blinks += [blink.id for blink in found.blinks]
        rotations.append([subject.head.rotation for subject in by_seat(found)])
    (everybody,) = ids
    assert len(set(everybody)) == 32
    assert sorted(blinks) == sorted(everybody)
    assert np.abs(np.diff(rotations, axis=0)).max(axis=(2, 3)).min() > 1e-5


def test_a_face_that_leaves_a_crowd_is_gone_at_once(pipeline, portrait):
    for index in range(12):
        seats = SEATS[: 16 if index < 6 else 13]
        assert len(pipeline.process(room(portrait, seats), index / 30).subjects) == len(seats)


@pytest.mark.parametrize(("seat", "arrival"), list(zip(SEATS[1::5], range(16, 30, 2), strict=True)))
def test_a_newcomer_is_found_within_half_a_second(pipeline, portrait, seat, arrival):
    before, after = room(portrait, SEATS[:1]), room(portrait, [SEATS[0], seat])
    for index in range(arrival + 16):
        result = pipeline.process(after if index >= arrival else before, index / 30)
    assert len(result.subjects) == 2


def test_a_small_newcomer_is_found_as_soon_beside_a_near_person_who_moves(pipeline, demo, portrait):
    for index in range(36):
        frame = room(portrait, SEATS[2:3] * (index >= 20))
        frame[200:920, 900:1600] = cv2.resize(demo[300 + index][:, 270:620], None, fx=2, fy=2)
        result = pipeline.process(frame, index / 30)
    assert len(result.subjects) == 2


def test_a_part_of_a_face_is_no_second_face(look, portrait):
    box, extractor = look(portrait).box, LandmarkExtractor(LandmarkSettings(), RuntimeSettings())
    size = box[2] - box[0]
    parts = [
        box + np.multiply((x, y, x - 0.5, y - 0.5), size) for x in (0.1, 0.4) for y in (0, 0.3, 0.5)
    ]
    extractor._fitter.settle = Mock(wraps=extractor._fitter.settle)
    proposals = [Detection(it, 0.0, 0.9) for it in (box, *parts)]
    assert len(extractor.process(portrait, 0.0, proposals, None)) == 1
    assert extractor._fitter.settle.call_count == 1


def test_no_frame_pays_for_the_whole_search_and_a_still_room_costs_little():
    detector, runs = FaceDetector(DetectorSettings(), RuntimeSettings(device="cpu")), []
    network = detector._blazeface._run
    detector._blazeface._run = lambda rgb: (runs.append(index), network(rgb))[1]
    rng = np.random.default_rng(0)
    for index in range(180):
        if index < 90:
            scene = cv2.resize(rng.integers(0, 255, (9, 16, 3), np.uint8), (1920, 1080))
        detector.process(scene, index / 30)
    counts = np.bincount(runs, minlength=180)
    assert counts[1:].max() <= 4
    assert counts[135:].sum() < counts[45:90].sum() / 4


def test_a_slow_search_of_a_large_image_does_not_make_the_next_one_slow(portrait):
    """The frames of a 4K camera come a second apart, as they do behind such a search."""
    detector, runs, found = FaceDetector(DetectorSettings(), RuntimeSettings(device="cpu")), [], []
    network = detector._blazeface._run
    detector._blazeface._run = lambda rgb: (runs.append(second), network(rgb))[1]
    for second in range(5):
        frame = np.full((2160, 3840, 3), 50 + 30 * second, np.uint8)
        if second:
            frame[1900:2100, 3600:3800] = room(portrait, SEATS[:1])[30:230, 30:230]
        found += detector.process(frame, second)
    first, *later = np.bincount(runs)
    assert first > 4 * len(plan_views(3840, 2160, 50))  # each way up
    assert max(later) <= 2 * (1 + MOST_TILES)  # each upright, and turned
    assert any(face.box[0] > 3600 and face.score > 0.75 for face in found)


@given(st.lists(st.floats(0.01, 5), min_size=60, max_size=80))
def test_whatever_the_gaps_an_8k_frames_work_is_bounded_and_every_tile_has_its_turn(gaps):
    schedule = Schedule(plan_views(7680, 4320, 50))
    schedule.take_turn(0.0, 0.25)
    assert schedule.due == schedule.places
    searched = set()
    for time in np.cumsum(gaps):
        if schedule.take_turn(time, 0.25):
            assert 0 < len(schedule.due) <= 1 + MOST_TILES
            searched.update(schedule.due)
    assert len(searched) == len(schedule.places)
