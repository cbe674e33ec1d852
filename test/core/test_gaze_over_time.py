import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rtbene_ros import Camera, Pipeline, RtbeneError
from rtbene_ros.blink.eyes import fuse
from rtbene_ros.gaze.lids import LidGate
from rtbene_ros.gaze.smoothing import FixationFilter
from rtbene_ros.geometry.directions import degrees_between, from_angles

rates, seeds = st.sampled_from([15, 30, 60]), st.integers(0, 1000)


def filtered(degrees, rate):
    smooth, directions = FixationFilter(), from_angles(np.radians(degrees))
    return np.array([smooth.update(index / rate, it, 0.25) for index, it in enumerate(directions)])


def admitted(openness, rate):
    gate = LidGate()
    states = (fuse([float(it < 0.15)] * 2, [it] * 2, [1, 1], 0.5) for it in openness)
    return np.array([gate.admits(index / rate, eyes) for index, eyes in enumerate(states)])


@given(rates, seeds)
def test_a_fixation_loses_most_of_its_jitter(rate, seed):
    noisy = np.random.default_rng(seed).normal(0, 0.6, (4 * rate, 2))
    before, after = from_angles(np.radians(noisy)), filtered(noisy, rate)
    assert after[rate:, :2].std() < 0.6 * before[rate:, :2].std()


@given(rates, seeds, st.floats(6, 40), st.integers(1, 3))
def test_a_saccade_is_at_most_one_frame_late(rate, seed, size, frames):
    path = np.c_[np.zeros(60), np.clip((np.arange(60) - 29) / frames, 0, 1) * size]
    found = filtered(path + np.random.default_rng(seed).normal(0, 0.3, path.shape), rate)
    assert degrees_between(found, from_angles(np.radians(path)))[30 + frames :].max() < 2


def test_one_wild_frame_does_not_show():
    path = np.zeros((20, 2))
    path[10] = 15
    assert degrees_between(filtered(path, 30), from_angles(np.zeros(2))).max() < 0.01


@given(rates, st.floats(0, 1), st.floats(0.5, 1), st.sampled_from([0.0, 0.4]))
def test_a_blink_whole_or_partial_admits_no_half_closed_frame(rate, phase, level, lowest):
    times = (np.arange(2 * rate) + phase) / rate
    share = np.interp(times, [1.0, 1.08, 1.1, 1.3], [1, lowest, lowest, 1])
    valid = admitted(level * share, rate)
    assert share[valid].min() > 0.75
    assert valid[(times < 1) | (times > 1.42)].all()


@given(rates)
def test_lids_that_follow_a_look_down_give_the_gaze_back_at_once(rate):
    times = np.arange(2 * rate) / rate
    valid = admitted(np.interp(times, [1.0, 1.05], [0.9, 0.5]), rate)
    assert valid[times > 1.21].all()


def test_with_its_rotation_a_turning_camera_keeps_a_fixation(portrait):
    camera = Camera.from_field_of_view(640, 360, 40)

    def step(told):
        pipeline, directions = Pipeline(camera, smoothing=2), []
        for index in range(24):
            turn = Rotation.from_euler("y", 0.4 * index, degrees=True).as_matrix()
            warp = camera.matrix @ turn.T @ np.linalg.inv(camera.matrix)
            image = cv2.warpPerspective(portrait, warp, (640, 360))
            result = pipeline.process(image, index / 30, camera_rotation=turn if told else None)
            directions.append(turn @ result.subjects[0].gaze.direction)
        return np.median(degrees_between(np.array(directions[1:]), np.array(directions[:-1])))

    assert step(told=True) < 0.2 < step(told=False)


@pytest.mark.parametrize("turn", [np.ones((3, 3)), [0, 0, 0, 1], np.full((3, 3), np.nan)])
def test_what_is_no_rotation_is_refused(pipeline, portrait, turn):
    with pytest.raises(RtbeneError, match="camera_rotation"):
        pipeline.process(portrait, camera_rotation=turn)
