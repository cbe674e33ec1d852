"""Heads at any angle, partly covered, far away, and before a camera that turns."""

import json
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import twins
from scipy.spatial.transform import Rotation

from rtbene_lab.evaluation.blink_cases import CASES
from rtbene_lab.evaluation.blink_conditions import Shot
from rtbene_lab.evaluation.head_conditions import CONDITIONS, FRAMES, as_aimed_at, follow_under
from rtbene_lab.evaluation.heads import aflw, subject_of
from rtbene_lab.rendering.clutter import clutter
from rtbene_ros import Camera, Pipeline
from rtbene_ros.faces.fit import Region
from rtbene_ros.faces.head_outputs import rotations
from rtbene_ros.faces.motion import after_turn
from rtbene_ros.faces.sampling import cut_view
from rtbene_ros.faces.views import plan_views
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.geometry.head import FRONTAL
from rtbene_ros.io.reading import Frame, Source
from rtbene_ros.io.records import to_line, to_record

small_turns = st.tuples(*[st.floats(-0.2, 0.2)] * 3).map(Rotation.from_rotvec)


@given(st.tuples(*[st.floats(-2, 2)] * 3).map(Rotation.from_rotvec))
def test_a_quaternion_of_any_length_gives_its_rotation(turn):
    assert rotations(-3 * turn.as_quat()[None])[0] == pytest.approx(turn.as_matrix() @ FRONTAL)


@given(st.floats(0.4, 9), st.floats(-3, 3), st.floats(-20, 20), st.floats(-20, 20))
def test_a_view_of_any_scale_shows_a_spot_where_it_is(step, roll, x, y):
    rows, columns = np.indices((701, 903))
    spot = 255 * np.exp(-((columns - 450) ** 2 + (rows - 350) ** 2) / (3 * step + 2) ** 2)
    turn = step * np.array([[math.cos(roll), -math.sin(roll)], [math.sin(roll), math.cos(roll)]])
    matrix = np.vstack([np.c_[turn, (450, 350) - turn @ (40 + x, 40 + y)], (0, 0, 1)])
    moments = cv2.moments(cut_view(spot.round().astype(np.uint8), matrix, (80, 80)))
    found = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert found == pytest.approx((40 + x, 40 + y), abs=0.06)


def test_a_view_that_a_wrong_lens_collapses_is_still_cut(portrait):
    collapsed = np.array([[0.0, 0, 9], [0, 0, 7], [0, 0, 1]])
    assert (cut_view(portrait, collapsed, (8, 8)) == portrait[7, 9]).all()


@given(st.integers(1, 4000), st.integers(1, 4000), st.integers(20, 400), st.data())
def test_the_finest_views_hold_the_narrowest_face_wherever_it_is(width, height, face, data):
    corner = np.array([data.draw(st.floats(0, max(side - face, 0))) for side in (width, height)])
    far = np.minimum(corner + face, (width, height))
    views = plan_views(width, height, face)
    assert views[0].is_whole
    assert any(
        view.step <= face / 12.49
        and (
            np.abs([corner, far] - np.array(view.middle))
            <= np.multiply(view.size, view.step) / 2 + 0.01
        ).all()
        for view in views
    )


@given(small_turns, st.floats(100, 540), st.floats(100, 380), st.floats(-3, 3))
def test_a_region_comes_back_when_the_camera_turns_back(turn, x, y, roll):
    camera = Camera(640, 480, 600, 600, 320, 240, (-0.1, 0.02, 0, 0))
    region = Region(np.array([x, y]), 80.0, roll)
    turned = after_turn(region, camera, turn.as_matrix())
    ray = turn.apply(camera.rays(region.centre[None]))
    assert turned.centre == pytest.approx(camera.project(ray)[0])
    assert after_turn(turned, camera, turn.inv().as_matrix()).is_near(region, 0.01)


@pytest.fixture(scope="module")
def shots(demo):
    pipeline, clip = Pipeline(), []
    for index, image in enumerate(demo[290 : 290 + FRAMES]):
        (subject,) = pipeline.process(image, index / 30).subjects
        clip.append(Shot(image, subject.landmarks[:67:-1], np.ptp(subject.box[::2]), index))
    return clip


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_sitter_keeps_her_id_and_her_pose(pipeline, shots, condition):
    score = follow_under(condition, pipeline, [shots])
    assert all(score.published)
    assert score.one_id == [True]
    assert np.mean(score.degrees) < (10 if "mask" in condition else 6)


def test_a_known_turn_of_the_camera_keeps_twins_apart(portrait):
    """Each moves to where the other was, so the image alone would swap them."""
    camera = Camera.from_field_of_view(1280, 720, 70.0)
    pipeline, ids = Pipeline(camera), set()
    for index, shift in enumerate((0, 0, 0, 120, 120)):
        image = twins(portrait, shift)
        rotation = Rotation.from_euler("y", -shift / camera.fx).as_matrix()
        subjects = pipeline.process(image, index / 15, camera_rotation=rotation).subjects
        ids.add(tuple(it.id for it in sorted(subjects, key=lambda it: it.box[0])))
    (both,) = ids
    assert len(set(both)) == 2


def test_a_face_that_leaves_a_cluttered_room_leaves_no_ghost(pipeline, demo, portrait):
    rng = np.random.default_rng(5)
    for _ in range(8):
        room = cv2.resize(clutter(demo[::100], 256, rng), portrait.shape[1::-1])
        pipeline.reset()
        assert pipeline.process(portrait, 0.0).subjects
        assert not any(pipeline.process(room, index / 30).subjects for index in range(1, 4))


def test_profiles_are_found_and_measured_and_show_only_their_near_eye(pipeline, data):
    portraits = [it for it in aflw(data) if abs(it.rotation.as_matrix()[2, 1]) > 0.97]  # 76 degrees
    errors, seen = [], []
    for portrait in portraits:
        if subject := subject_of(pipeline, portrait):
            errors.append((as_aimed_at(subject) * portrait.rotation.inv()).magnitude())
            shows_left = portrait.rotation.as_matrix()[2, 1] < 0
            seen.append(subject.head.eyes_seen[:: 1 if shows_left else -1])
    assert len(errors) > 0.85 * len(portraits) > 30
    assert np.degrees(np.mean(errors)) < 9
    near, far = np.mean(seen, axis=0)
    assert near > 0.9
    assert far < 0.1


def test_eyes_under_a_hand_are_unknown_though_the_face_is_followed(pipeline, look, data):
    image = next(iter(Source(data / "blink/zju/val/08_FNN.mp4"))).image
    shot = Shot(image, look(image).landmarks[:67:-1], 0.0)
    hidden = CASES["pasted hand"].edit(shot, shot, np.random.default_rng(0))
    pipeline.reset()
    for index in range(40):
        subjects = pipeline.process(image if index < 8 else hidden, index / 30).subjects
    assert [(it.eyes.closed, it.gaze) for it in subjects] == [(None, None)]


def test_both_people_at_play_are_followed_throughout(pipeline, data):
    results = [result for _, result in pipeline.process_file(data / "life/playing.mp4")]
    ids = [subject.id for result in results for subject in result.subjects]
    assert len(set(ids)) == 2
    assert min(map(ids.count, ids)) >= 0.95 * len(results)


def test_a_head_says_how_sure_it_is_and_the_mesh_says_that_it_cannot(look, portrait):
    sharp, blurred = look(portrait).head, look(cv2.GaussianBlur(portrait, (0, 0), 9)).head
    assert math.radians(4) < sharp.uncertainty < blurred.uncertainty
    assert min(sharp.eyes_seen) > 0.8

    result = Pipeline(landmarks="face-mesh").process(portrait)
    (by_mesh,) = result.subjects
    assert degrees_between(by_mesh.head.forward, sharp.forward) < 5
    assert by_mesh.head.position == pytest.approx(sharp.position, abs=0.05 * sharp.position[2])
    record = json.loads(to_line(to_record("a", Frame(0, 0.0, portrait), result, {}, False)))
    assert record["subjects"][0]["head"]["uncertainty"] is None
