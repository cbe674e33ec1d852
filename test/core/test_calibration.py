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
    assert error(profile, sample(MOVED, np.array([0.1, 0.1, 0]), offset, gain)) < 2


@given(offsets)
def test_a_noisy_look_into_the_lens_with_a_stray_glance_changes_only_the_offset(offset):
    noise = np.random.default_rng(0).normal(0, 0.015, (40, 2))
    noise[:8] += 0.4
    profile = fit_profile(sample(AHEAD, CORNERS[0], offset, noise=row) for row in noise)
    assert profile.gain == pytest.approx((1, 1))
    assert error(profile, sample(AHEAD, CORNERS[3], offset)) < 1.6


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
    (default,) = Pipeline(profile_folder=tmp_path, profile="Zoë 2").process(portrait).subjects

    for subject in (bound, default):
        assert degrees_between(subject.gaze.direction, wanted) < 1.5
        assert subject.head.position == pytest.approx(plain.head.position * 56 / 63, abs=0.003)
        assert subject.gaze.uncertainty < plain.gaze.uncertainty
    assert degrees_between(stranger.gaze.direction, plain.gaze.direction) < 1.5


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
