"""The synthetic eyes must show what their labels say."""

from dataclasses import replace

import numpy as np
import pytest
from commands import assert_one_line_error, rtbene

from rtbene_lab.datasets.finder import FaceFinder, portrait_camera
from rtbene_lab.rendering import EyeRenderer, other_eye, random_scene
from rtbene_lab.rendering.geometry import angles_deg, direction, facing
from rtbene_lab.rendering.implants import implant_eyes
from rtbene_lab.rendering.renderer import PUPIL, SKIN
from rtbene_ros.geometry.directions import degrees_between

AHEAD = direction(0, 0)
SEEDS = range(12)


@pytest.fixture(scope="module")
def model_folder(data):
    pytest.importorskip("moderngl")
    return data / "eye_model"


@pytest.fixture(scope="module")
def renderer(model_folder):
    return EyeRenderer(model_folder)


def scene_of(seed, **changes):
    frontal = {"gaze": AHEAD, "head": AHEAD, "closure": 0.0}
    return replace(random_scene(np.random.default_rng(seed)), **(frontal | changes))


def centroid(where):
    return np.argwhere(where).mean(axis=0)[::-1]


def test_a_seed_gives_the_same_picture_whatever_was_drawn_before(renderer, model_folder):
    first = renderer.render(scene_of(1)).image
    other = EyeRenderer(model_folder)
    assert not np.array_equal(other.render(scene_of(2)).image, first)
    assert np.array_equal(other.render(scene_of(1)).image, first)
    assert np.array_equal(renderer.render(scene_of(1)).image, first)
    assert (first.shape, first.dtype) == ((64, 96, 3), np.uint8)


@pytest.mark.parametrize(("right_deg", "up_deg"), [(15, 0), (-15, 0), (0, 15), (0, -15)])
def test_the_pupil_moves_with_the_gaze(renderer, right_deg, up_deg):
    gaze = direction(right_deg, up_deg)
    ahead, turned = renderer.render(scene_of(0)), renderer.render(scene_of(0, gaze=gaze))
    # The pupil is seen about 10 mm in front of the eyeball's centre, at 1.6 px per mm.
    assert np.subtract(turned.pupil, ahead.pupil) == pytest.approx(
        16 * gaze[:2] * (1, 1 - scene_of(0).anatomy.corner_gain), abs=0.7
    )


@pytest.mark.parametrize("right_deg", [-25, 0, 25])
def test_the_pupil_is_drawn_where_it_is_labelled(renderer, right_deg):
    turned = direction(right_deg, 0)
    scene = scene_of(0, gaze=turned, head=turned)
    wide_open = replace(scene.anatomy, upper_lid_deg=10, lower_lid_deg=0, hood=0)
    eye = renderer.render(replace(scene, anatomy=wide_open))
    assert centroid(eye.mask == PUPIL) == pytest.approx(eye.pupil, abs=0.7)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_shut_eye_shows_no_eyeball(renderer, seed):
    eye = renderer.render(replace(random_scene(np.random.default_rng(seed)), closure=1.0))
    assert (eye.mask == SKIN).all()
    assert eye.iris_visible == 0
    assert eye.opening_mm < 0.01


def test_an_open_eye_is_centred(renderer):
    eyes = [renderer.render(scene_of(seed)) for seed in SEEDS]
    centres = [centroid(eye.mask != SKIN) for eye in eyes]
    assert np.mean(centres, axis=0) == pytest.approx((47.5, 31.5), abs=4)
    assert all(eye.iris_visible > 0.3 and 3 < eye.opening_mm < 15 for eye in eyes)


def test_the_other_eye_is_a_mirror_image_with_the_same_gaze(renderer):
    ahead, turned = scene_of(3), scene_of(3, gaze=direction(20, 10))
    pupils = [
        renderer.render(other_eye(it, np.random.default_rng(0))).pupil for it in (ahead, turned)
    ]
    assert np.sign(np.subtract(pupils[1], pupils[0])).tolist() == [-1, -1]


@pytest.mark.parametrize("angles", [(20, 0), (-20, 0), (0, 15), (0, -15)])
def test_eyes_blended_into_a_real_face_look_where_they_should(renderer, look, portrait, angles):
    camera, gaze = portrait_camera(portrait), direction(*angles)
    face = FaceFinder().in_portrait(portrait)
    changed, _ = implant_eyes(portrait, camera, face, gaze, renderer, np.random.default_rng(1))
    assert 0.002 < (changed != portrait).mean() < 0.05
    assert degrees_between(look(changed, camera).gaze.direction, gaze) < 9


def test_render_faces_writes_pictures_with_their_labels(model_folder, tmp_path):
    command = ["render-faces", model_folder.parent, "--output", tmp_path, "--count", 3]
    assert rtbene(*command).returncode == 0
    _, *rows = (tmp_path / "labels.csv").read_text().splitlines()
    assert [row.split(",")[0] for row in rows] == sorted(it.name for it in tmp_path.glob("*.png"))
    assert len(rows) == 3
    assert_one_line_error(rtbene(*command), "not empty")


def test_scenes_cover_blinks_and_looks_into_the_lens_within_the_eyes_reach():
    rng = np.random.default_rng(0)
    scenes = [random_scene(rng) for _ in range(1000)]
    assert 0.08 < np.mean([scene.closure >= 0.9 for scene in scenes]) < 0.16
    assert 0.27 < np.mean([scene.gaze @ AHEAD > np.cos(np.radians(15)) for scene in scenes]) < 0.42
    assert np.abs([angles_deg(facing(scene.head).T @ scene.gaze) for scene in scenes]).max() <= 35
