import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtbene_ros.blink.context import Context
from rtbene_ros.blink.eyes import fuse

rates = st.sampled_from([10, 15, 30, 60])


def eyes(chance, openness, visibility=1):
    return fuse([chance] * 2, [openness] * 2, [visibility] * 2, 0.5)


WIDE, SHUT, LOWERED = eyes(0.01, 0.9), eyes(0.95, 0.03), eyes(0.02, 0.3)
DOUBTFUL, HIDDEN = eyes(0.55, 0.12), eyes(0.3, 0.4, visibility=0)


def states(*stretches, rate=30):
    """The state at the end of each stretch of seconds, eyes and head pitch in degrees."""
    context, time, ends = Context(), 0.0, []
    for seconds, seen, pitch in stretches:
        for _ in range(max(round(seconds * rate), 1)):
            judged = context.judge(time, seen, np.radians(pitch), 0.5)
            time += 1 / rate
        ends.append(judged.closed)
    return ends


@given(rates, st.sampled_from([SHUT, DOUBTFUL, LOWERED, HIDDEN]))
def test_a_sleeper_whose_head_sinks_stays_asleep_until_the_eyes_open(rate, sunken):
    night = (1, WIDE, 0), (0.6, SHUT, 0), (20, sunken, -25), (0, WIDE, -25)
    assert states(*night, rate=rate) == [False, True, True, False]


@given(rates)
def test_a_blink_and_then_a_look_down_is_awake(rate):
    reading = (1, WIDE, 0), (0.2, SHUT, 0), (3, LOWERED, -25)
    assert states(*reading, rate=rate) == [False, True, False]


def test_an_upright_sleeper_wakes_to_narrow_eyes_and_is_unknown_behind_a_hand():
    assert states((1, SHUT, 0), (1, HIDDEN, 0), (0, LOWERED, 0)) == [True, None, False]


@given(rates)
def test_lids_pass_through_the_doubt_but_are_unknown_if_they_stay_in_it(rate):
    lids = (1, WIDE, 0), (0.2, DOUBTFUL, 0), (1, DOUBTFUL, 0)
    assert states(*lids, rate=rate) == [False, True, None]


def test_a_deeply_bowed_head_is_asleep_if_its_lids_were_seen_to_come_down():
    low = eyes(0.85, 0.05)
    assert states((2, low, -28)) == [None]
    assert states((1, WIDE, -28), (10, low, -28)) == [False, True]
    assert states((2, eyes(0.99, 0.01), -28)) == [True]


def test_a_wink_raises_no_doubt():
    wink = fuse([0.995, 0.04], [0.0, 0.8], [1, 1], 0.5)
    assert states((0, wink, 0), (2, wink, 0)) == [False, False]


@pytest.mark.parametrize(("chance", "state"), [(0.02, False), (0.4, None), (0.9, True)])
def test_a_single_picture_in_doubt_is_unknown(chance, state):
    assert states((0, eyes(chance, 0.2), 0)) == [state]


def test_one_eye_that_seems_open_for_a_moment_does_not_wake_a_sleeper():
    one_open = fuse([0.9, 0.01], [0.05, 0.5], [1, 1], 0.5)
    assert states((1, SHUT, 0), (0.06, one_open, 0), (0.3, one_open, 0)) == [True, True, False]
