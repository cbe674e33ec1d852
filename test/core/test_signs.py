"""Every sign and unit, pinned on a real face."""

import cv2
import numpy as np
import pytest
from pictures import EYES_SHUT, LOOKS_DOWN, LOOKS_UP_AND_LEFT, placed, with_eye_from
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.tables import HEAD_POSES
from rtbene_ros import Camera
from rtbene_ros.geometry.directions import aimed_at, degrees_between, to_angles

FAR = Camera.from_field_of_view(640, 360, 15)  # so that the lens lies along -z from anywhere


def test_a_look_to_image_right_has_positive_x(look, portrait):
    x, _, z = look(portrait, FAR).gaze.direction
    assert x > 0.15
    assert z < -0.7


def test_a_look_up_has_negative_y_and_a_look_down_positive(look, demo):
    x, y, _ = look(demo[LOOKS_UP_AND_LEFT], FAR).gaze.direction
    assert x < -0.1
    assert y < -0.1
    assert look(demo[LOOKS_DOWN], FAR).gaze.direction[1] > 0.2


def test_mirroring_negates_only_x(look, portrait):
    plain, mirrored = look(portrait), look(portrait[:, ::-1])
    assert degrees_between(plain.gaze.direction * (-1, 1, 1), mirrored.gaze.direction) < 4
    assert plain.head.position * (-1, 1, 1) == pytest.approx(mirrored.head.position, abs=0.01)


@pytest.mark.parametrize("side", ["left", "right"])
def test_left_is_the_subjects_own(look, demo, portrait, side):
    subject = look(portrait)
    assert subject.landmarks[69, 0] > subject.landmarks[68, 0]  # her left eye is on image right
    wink = look(with_eye_from(portrait, subject, demo[EYES_SHUT], look(demo[EYES_SHUT]), side))
    assert (wink.eyes.left_closed, wink.eyes.right_closed) == (side == "left", side == "right")
    assert wink.eyes.closed is False
    assert degrees_between(wink.gaze.direction, subject.gaze.direction) < 10


def test_the_head_frame_is_that_of_rep_155(look, portrait):
    forward, left, up = Rotation.from_quat(look(portrait, FAR).head.orientation).as_matrix().T
    assert forward[2] < -0.9
    assert left[0] > 0.9
    assert up[1] < -0.9


@pytest.mark.parametrize("position", [(0.3, -0.1, 1.0), (-0.2, 0.1, 0.6), (0.5, 0.2, 1.6)])
def test_a_face_off_to_one_side_at_a_known_distance(look, portrait, position):
    """Her picture stands at `position`, facing the lens, with her eyes 63 mm apart."""
    camera, position = Camera(1280, 720, 900, 900, 639.5, 359.5), np.array(position)
    eyes = look(portrait).landmarks[[36, 39, 42, 45]].reshape(2, 2, 2).mean(axis=1)
    metres = 0.063 / np.linalg.norm(eyes[1] - eyes[0])
    toward = aimed_at(position, np.array([1.0, 0, 0])).T
    plane = np.c_[toward[:, :2] * metres, position - toward[:, :2] @ eyes.mean(axis=0) * metres]
    blurred = cv2.GaussianBlur(portrait, (0, 0), 0.6 * position[2])
    subject = look(cv2.warpPerspective(blurred, camera.matrix @ plane, (1280, 720)), camera)

    assert subject.head.position == pytest.approx(position, rel=0.06)
    assert subject.gaze.origin == pytest.approx(subject.head.position)
    reference = look(portrait, Camera(640, 360, 3000, 3000, *eyes.mean(axis=0)))
    assert degrees_between(subject.gaze.direction, toward @ reference.gaze.direction) < 6
    assert degrees_between(subject.head.forward, toward @ reference.head.forward) < 5


def test_a_rolled_camera_turns_the_gaze_with_it(look, portrait):
    upright = placed(portrait, look(portrait), 200, (320, 320), (640, 640))
    roll = cv2.getRotationMatrix2D((319.5, 319.5), 30, 1)
    x, y, z = look(upright).gaze.direction
    rolled = look(cv2.warpAffine(upright, roll, (640, 640)))
    assert degrees_between(rolled.gaze.direction, np.r_[roll[:, :2] @ (x, y), z]) < 3


def test_measured_head_turns_have_the_right_sign_and_are_found_to_60_degrees(pipeline, data):
    archive, found, total = Archive.named(data, "gaze/pointing04"), 0, 0
    for row in archive.table("labels.csv", {**HEAD_POSES, "series": int}):
        pan, tilt = int(row["pan_deg"]), int(row["tilt_deg"])
        if row["series"] == 1 and (abs(pan), abs(tilt)) in ((60, 0), (0, 30)):
            pipeline.reset()
            subjects = pipeline.process(archive.image(row["file"]), 0.0).subjects
            found, total = found + len(subjects), total + 1
            for subject in subjects:
                pitch, yaw = np.degrees(to_angles(subject.head.forward))
                assert yaw * np.sign(pan) > 10 if pan else pitch * np.sign(tilt) > 0
    assert total >= found >= 0.95 * total > 0
