import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import EYES_SHUT, LOOKS_UP_AND_LEFT, with_dark_glasses

from rtbene_ros import Pipeline
from rtbene_ros.regions.pupils import centre_of_mass, centre_of_outline
from rtbene_ros.results import EyePart


@pytest.fixture
def pipeline():
    return Pipeline(eye_regions=True)


@given(st.floats(25, 35), st.floats(15, 16))
def test_the_outline_finds_an_iris_that_a_lid_half_covers(x, y):
    down, across = np.indices((36, 60))
    iris = np.hypot(across - x, down - y) < 6.3
    mask = np.where((down > 14) & (down < 23), 1 + iris, 0).astype(np.uint8)
    assert centre_of_mass(mask)[1] - y > 1.7
    assert centre_of_outline(mask, 1071) == pytest.approx((x, y), abs=1.1)


@pytest.mark.parametrize("frame", [LOOKS_UP_AND_LEFT, 300, 370])
@pytest.mark.parametrize("zoom", [0.6, 2.5])
def test_pupils_lie_in_the_dark_of_the_iris_and_mirror_with_the_image(look, demo, frame, zoom):
    image = cv2.resize(demo[frame], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    subject, grey = look(image), cv2.blur(image[..., 2], (round(3 * zoom),) * 2)
    assert subject.regions.left.pupil[0] > subject.regions.right.pupil[0]
    for eye, rows in (
        (subject.regions.left, slice(42, 48)),
        (subject.regions.right, slice(36, 42)),
    ):
        (x, y), middle = eye.pupil, subject.landmarks[rows].mean(axis=0)
        around = cv2.getRectSubPix(grey, (round(40 * zoom), round(14 * zoom)), middle.tolist())
        assert grey[round(y), round(x)] < np.percentile(around, 45)
        assert (
            cv2.pointPolygonTest(
                np.float32(max(eye.outlines(EyePart.IRIS), key=len)), (x, y), False
            )
            > 0
        )
        assert (eye.closed, 6 < eye.opening < 14) == (False, True)
    mirrored = look(cv2.flip(image, 1)).regions.right.pupil * (-1, 1) + (image.shape[1] - 1, 0)
    assert mirrored == pytest.approx(subject.regions.left.pupil, abs=1.2 * zoom)


def test_closed_eyes_are_all_eyelid_and_hidden_ones_have_no_regions(look, demo, portrait):
    for eye in vars(look(demo[EYES_SHUT]).regions).values():
        assert (eye.closed, eye.pupil, eye.opening) == (True, None, 0)
        assert set(np.unique(eye.mask)) == {EyePart.SKIN, EyePart.EYELID}
    regions = look(with_dark_glasses(portrait, look(portrait))).regions
    assert (regions.left, regions.right) == (None, None)


def test_they_are_optional(portrait):
    assert Pipeline().process(portrait).subjects[0].regions is None
