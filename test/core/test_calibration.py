import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.calibration.fit import Sample, fit_profile
from rtbene_ros.calibration.profiles import Profiles
from rtbene_ros.geometry.directions import aimed_at, degrees_between, from_angles, to_angles, unit
from rtbene_ros.geometry.head import FRONTAL, HeadPose
from rtbene_ros.runtime.eye_model import EyeModel

AHEAD = HeadPose(np.array([0, 0, 0.6]), FRONTAL)
MOVED = HeadPose(np.array([0.3, -0.1, 0.9]), Rotation.from_euler("z", 0.4).as_matrix() @ FRONTAL)
CORNERS = np.array(
    [[0, 0, 0], [-0.2, -0.15, 0], [0.2, -0.15, 0], [-0.2, 0.15, 0], [0.2, 0.15, 0.0]]
)
FORMAT_1 = """{"format": 1, "model": "0", "offset": [0.1, 0.0], "gain": [1.0, 1.0], "lean": [0, 0],
"eye_distance": 0.056, "error_before": 0.1, "error_after": 0.01}"""
offsets = st.tuples(*[st.floats(-0.12, 0.12)] * 2)


def sample(head, target, offset, gain=1.0, noise=0.0):
    rotation = aimed_at(head.position, head.left)
    true = to_angles(rotation @ unit(target - head.position))
    return Sample(from_angles(offset + gain * true + noise) @ rotation, head, target)


def error(profile, case):
    return degrees_between(
        profile.correct(case.measured, case.head), case.target - case.head.position
    )


@given(offsets, st.floats(0.75, 1.25))
def test_five_points_undo_most_of_offset_and_gain_also_after_the_head_moves(offset, gain):
    profile = fit_profile([sample(AHEAD, point, offset, gain) for point in CORNERS] * 5)
    assert profile.error_after <= profile.error_before / 2 + 0.002
    assert profile.error_left < 0.5 or profile.error_before < 0.03
    assert error(profile, sample(MOVED, np.array([0.1, 0.1, 0]), offset, gain)) < 2


@given(offsets)
def test_a_noisy_look_into_the_lens_with_a_stray_glance_changes_only_the_offset(offset):
    noise = np.random.default_rng(0).normal(0, 0.015, (40, 2))
    noise[:8] += 0.4
    profile = fit_profile(sample(AHEAD, CORNERS[0], offset, noise=row) for row in noise)
    assert profile.gain == pytest.approx((1, 1))
    assert profile.error_left == 1
    size = np.degrees(np.hypot(*offset))
    assert error(profile, sample(AHEAD, CORNERS[3], offset)) < (
        1 if size > 6 else min(size, 3.5) + 0.01
    )


def test_looks_that_miss_each_in_its_own_way_seldom_harm_a_person_who_has_no_bias():
    rng, added, left = np.random.default_rng(0), [], []
    for _ in range(40):
        looks = [sample(AHEAD, point, rng.normal(0, 0.04, 2)) for point in CORNERS]
        profile = fit_profile(looks * 3)
        added.append(error(profile, sample(AHEAD, CORNERS[1] / 2, np.zeros(2))))
        left.append(profile.error_left)
    assert np.median(added) < 0.01
    assert np.mean(added) < 0.8  # each look misses by 2.9 degrees
    assert np.mean(left) > 0.9


@pytest.mark.parametrize(
    ("count", "offset", "cause"),
    [(0, 0, "no frame"), (2, 0, "too short"), (9, 0.5, "degrees away")],
)
def test_a_useless_look_is_refused(count, offset, cause):
    with pytest.raises(RtbeneError, match=cause):
        fit_profile([sample(AHEAD, CORNERS[0], offset)] * count)


def test_a_profile_is_saved_bound_and_used_again_by_name(portrait, tmp_path):
    pipeline = Pipeline(profile_folder=tmp_path)
    frames = [pipeline.process(portrait, index / 30).subjects[0] for index in range(6)]
    plain = frames[-1]
    wanted = unit(plain.gaze.direction + np.array([0, 0.12, 0]))
    target = plain.gaze.origin + 50 * wanted
    pipeline.calibrate("Zoë 2", [(frame, target) for frame in frames], eye_distance=0.056)
    bound = [pipeline.process(portrait, time).subjects[0] for time in (0.2, 0.23)][-1]
    (stranger,) = pipeline.process(portrait, 0.0).subjects
    for_all = Pipeline(profile_folder=tmp_path, profile="Zoë 2")
    default = [for_all.process(portrait, index / 30).subjects[0] for index in range(6)][-1]

    for subject in (bound, default):
        assert degrees_between(subject.gaze.direction, wanted) < 1.5
        assert subject.head.position == pytest.approx(plain.head.position * 56 / 63, abs=0.003)
        assert subject.gaze.uncertainty == pytest.approx(
            plain.gaze.uncertainty, rel=0.05
        )  # one look
    assert degrees_between(stranger.gaze.direction, frames[0].gaze.direction) < 1.5


def test_the_uncertainty_shrinks_by_what_held_out_looks_showed_and_a_stale_profile_only_scales(
    portrait, tmp_path, look, caplog
):
    plain, model = look(portrait), EyeModel("gaze", "").fingerprint
    for name, change in (("fresh", {"model": model}), ("stale", {})):
        about = json.loads(FORMAT_1) | {"error_left": 0.3} | change
        (tmp_path / f"{name}.json").write_text(json.dumps(about))
    fresh, stale = (
        Pipeline(profile_folder=tmp_path, profile=name).process(portrait).subjects[0]
        for name in ("fresh", "stale")
    )
    assert degrees_between(fresh.gaze.direction, plain.gaze.direction) > 5
    assert fresh.gaze.uncertainty == pytest.approx(0.65 * plain.gaze.uncertainty, rel=1e-3)
    assert degrees_between(stale.gaze.direction, plain.gaze.direction) < 0.01
    assert stale.gaze.uncertainty == pytest.approx(plain.gaze.uncertainty, rel=1e-3)
    assert stale.head.position == pytest.approx(plain.head.position * 56 / 63)
    assert caplog.text.count("calibrate again") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_format_1_opens_and_another_network_is_mentioned(tmp_path, caplog, encoding):
    (tmp_path / "a.json").write_text(FORMAT_1, encoding)
    profiles = Profiles(str(tmp_path), "1")
    profiles.bind("", "a")
    assert (profiles.of("anybody").offset, profiles.eye_distances) == ((0.1, 0), {"": 0.056})
    assert "another gaze network" in caplog.text


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("b", {}, "No such file"),
        ("../a", {}, "no profile name"),
        ("a", {"format": 2}, "newer"),
        ("a", {"gain": [0, 1]}, "damaged"),
        ("a", {"offset": [float("nan"), 1]}, "damaged"),
        ("a", {"eye_distance": 63}, "metres"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(tmp_path, name, change, cause):
    (tmp_path / "a.json").write_text(json.dumps(json.loads(FORMAT_1) | change))
    with pytest.raises(RtbeneError, match=cause):
        Profiles(str(tmp_path), "0").bind("", name)
