import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rtbene_ros import Camera, RtbeneError
from rtbene_ros.geometry.boxes import overlap
from rtbene_ros.geometry.directions import aimed_at, from_angles, to_angles, unit
from rtbene_ros.geometry.head import FRONTAL, HeadPose, roll_of
from rtbene_ros.geometry.patches import LEFT, RIGHT, Aim, PatchSpec, crop_eyes, cut_patch

PLAIN = Camera(1280, 720, 900, 910, 650, 350)
BARREL = Camera(1280, 720, 900, 910, 650, 350, (-0.2, 0.05, 0.001, -0.001, 0.0))
FISHEYE = Camera(1280, 720, 900, 910, 650, 350, (0.05, -0.01, 0.0, 0.0), fisheye=True)
cameras = st.sampled_from([PLAIN, BARREL, FISHEYE])
CALIBRATION = """image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [500, 0, 320, 0, 510, 240, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.1, 1e-2, 0, 0, 0]}
"""


def within(limit):
    return st.floats(-limit, limit)


@st.composite
def heads(draw):
    position = np.array([draw(within(0.4)), draw(within(0.2)), 1]) * draw(st.floats(0.4, 2))
    turn = Rotation.from_euler("xyz", [draw(within(0.5)), draw(within(0.7)), draw(within(0.7))])
    return HeadPose(position, turn.as_matrix() @ FRONTAL)


@given(within(1.5), within(3))
def test_angles_and_directions_are_inverses(pitch, yaw):
    assert to_angles(from_angles(np.array([pitch, yaw]))) == pytest.approx([pitch, yaw])


def test_positive_angles_are_up_and_to_image_left():
    assert np.sign(from_angles(np.array([0.2, 0.3]))).tolist() == [-1, -1, -1]
    assert from_angles(np.zeros(2)) == pytest.approx([0, 0, -1])


def test_a_frontal_face_has_the_quaternion_of_rep_155():
    assert HeadPose(np.zeros(3), FRONTAL).orientation == pytest.approx([0.5, 0.5, -0.5, 0.5])


@given(heads())
def test_the_virtual_camera_looks_at_its_target_without_roll(head):
    rotation = aimed_at(head.position, head.left)
    assert rotation @ rotation.T == pytest.approx(np.eye(3), abs=1e-9)
    assert np.linalg.det(rotation) == pytest.approx(1)
    assert rotation @ unit(head.position) == pytest.approx([0, 0, 1], abs=1e-9)
    assert (rotation @ head.left)[1] == pytest.approx(0, abs=1e-9)


@given(cameras, heads())
def test_rays_undo_projection(camera, head):
    point = head.position[None]
    assert camera.rays(camera.project(point)) == pytest.approx(point / point[0, 2], abs=1e-4)


@given(heads())
def test_a_turn_about_the_line_of_sight_adds_to_the_roll_at_any_pose(head):
    turned = Rotation.from_euler("z", 0.4).as_matrix() @ head.rotation
    assert math.remainder(roll_of(turned) - roll_of(head.rotation), math.tau) == pytest.approx(0.4)


@given(cameras, heads(), st.sampled_from([LEFT, RIGHT]))
def test_a_spot_toward_the_temple_is_right_of_the_middle_of_either_patch(camera, head, side):
    eyes = head.position + np.outer((0.0315, -0.0315), head.left)
    outward = aimed_at(eyes[side], head.left)[0] * (1 if side == LEFT else -1)
    image = np.zeros((720, 1280, 3), np.uint8)
    spot = camera.project((eyes[side] + 0.01 * outward)[None])[0]
    radius = 0.003 * camera.fx / head.position[2]
    cv2.circle(
        image,
        np.round(spot * 16).astype(int).tolist(),
        int(radius * 16),
        (255,) * 3,
        -1,
        cv2.LINE_AA,
        4,
    )

    crop = crop_eyes(image, camera, head, camera.project(eyes))
    aim = Aim.at(crop.eyes[side].tolist(), head, side)
    moments = cv2.moments(cut_patch(crop, aim, side, PatchSpec(49, 33, 1000), None).image)
    found = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert found == pytest.approx((24 + 10, 16), abs=1.0)
    assert max(crop.image.shape) < 240


@given(st.lists(st.floats(0, 100), min_size=8, max_size=8))
def test_overlap_is_symmetric_and_bounded(values):
    first, second = np.sort(np.reshape(values, (2, 2, 2)), axis=1).reshape(2, 4)
    assert 0 <= overlap(first, second[None])[0] <= 1
    assert overlap(first, second[None]) == pytest.approx(overlap(second, first[None]))


def test_a_resized_camera_sees_the_same_rays():
    half = PLAIN.resized(640, 360)
    assert half.rays(np.array([[-0.5, 359.5]])) == pytest.approx(
        PLAIN.rays(np.array([[-0.5, 719.5]]))
    )


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_calibration_file_is_read_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a.yaml").write_bytes(CALIBRATION.replace("\n", newline).encode(encoding))
    expected = Camera(640, 480, 500, 510, 320, 240, (-0.1, 0.01, 0, 0, 0))
    assert Camera.from_file(tmp_path / "a.yaml") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a camera_info"),
        ("a:\n\tb: 1", "not valid YAML: line 2"),
        (CALIBRATION.replace("image_width", "width"), "image_width"),
        (CALIBRATION.replace("500", "0"), "positive"),
        (CALIBRATION.replace("plumb_bob", "division"), "division"),
        (CALIBRATION.replace("500", "0.5"), "no real lens"),
    ],
)
def test_a_bad_calibration_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(RtbeneError, match=cause):
        Camera.from_file(tmp_path / "a.yaml")
