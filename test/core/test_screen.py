import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import EYES_SHUT, LOOKS_DOWN
from scipy.spatial.transform import Rotation

from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.geometry.directions import from_quaternion, to_quaternion, unit
from rtbene_ros.screen.inputs import eye_grid, square_around
from rtbene_ros.screen.plane import Screen
from rtbene_ros.settings import ScreenSettings

LAPTOP = Screen.of(ScreenSettings())
shares = st.floats(-0.5, 1.5).filter(lambda share: min(abs(share), abs(share - 1)) > 1e-6)
turns = st.tuples(*[st.floats(-3.1, 3.1)] * 3).map(lambda it: Rotation.from_euler("xyz", it))


@given(shares, shares, turns, st.tuples(*[st.floats(-1, 1)] * 3))
def test_a_look_at_any_point_of_any_screen_lands_there(across, down, turn, corner):
    screen = Screen.of(ScreenSettings(), (turn.as_matrix(), np.array(corner)))
    eye, target = screen.corner + turn.apply((0.2, 0.1, -0.5)), screen.place_of(across, down)
    point = screen.meet(eye, unit(target - eye))
    assert point.pixels == pytest.approx((1920 * across, 1080 * down), abs=1e-6)
    assert point.position == pytest.approx(target)
    assert point.on_screen == (0 < across < 1 and 0 < down < 1)
    assert screen.meet(eye, unit(eye - target)) is None
    assert screen.meet(2 * target - eye, unit(eye - target)) is None  # from behind


@given(turns)
def test_quaternions_agree_with_scipy(turn):
    quaternion = to_quaternion(turn.as_matrix())
    assert abs(quaternion @ turn.as_quat()) == pytest.approx(1)
    assert quaternion[3] > -1e-9
    assert from_quaternion(*turn.as_quat()) == pytest.approx(turn.as_matrix(), abs=1e-9)


def test_the_laptops_lens_is_above_its_middle_and_image_left_is_the_viewers_right():
    eye = np.array([0, 0, 0.5])
    lens = LAPTOP.meet(eye, np.array([0, 0, -1.0]))
    assert (lens.metres, lens.on_screen) == (pytest.approx((0.172, -0.01)), False)
    point = LAPTOP.meet(eye, unit(np.array([-0.1, 0.11, -0.5])))
    assert (point.metres, point.on_screen) == (pytest.approx((0.272, 0.1)), True)


def test_the_grid_holds_the_eyes_share_of_the_frame():
    box = square_around(np.array([[320.0, 240], [340, 236], [360, 240], [340, 244]]))
    grid = eye_grid(box, (640, 480), 50)
    assert box.tolist() == [310, 210, 370, 270]
    assert (grid[21:29, 24:29] == 3600 / 307200).all()
    assert (grid == 255).sum() == 2500 - 40


@pytest.mark.parametrize("method", ["ray", "gaze-estimator"])
def test_both_methods_follow_a_real_look(demo, portrait, method):
    def point(image):
        return Pipeline(screen_method=method).process(image).subjects[0].screen

    to_her_left, mirrored = point(portrait), point(cv2.flip(portrait, 1))
    assert to_her_left.metres[0] + 0.05 < 0.172 < mirrored.metres[0] - 0.05
    assert point(demo[LOOKS_DOWN]).metres[1] > to_her_left.metres[1] + 0.05
    assert point(demo[EYES_SHUT]) is None


def test_a_screen_can_be_anywhere(pipeline, portrait):
    moved = LAPTOP.rotation, np.add(LAPTOP.corner, (0.1, 0.05, 0))
    usual = pipeline.process(portrait, 0.0).subjects[0].screen.metres
    found = Pipeline().process(portrait, 0.0, screen_pose=moved).subjects[0].screen.metres
    assert found == pytest.approx((usual[0] + 0.1, usual[1] - 0.05))
    with pytest.raises(RtbeneError, match="the screen's rotation"):
        pipeline.process(portrait, screen_pose=(np.ones((3, 3)), (0, 0, 0)))
