import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtbene_ros.blink.events import EventDetector
from rtbene_ros.blink.eyes import fuse
from rtbene_ros.blink.statistics import StatisticsWindow
from rtbene_ros.results import EventKind
from rtbene_ros.settings import BlinkSettings

rates = st.sampled_from([10, 15, 30, 60])


def eyes(left, right=None, visibility=(1, 1)):
    openness = [left, left if right is None else right]
    return fuse([0.98 if value < 0.15 else 0.01 for value in openness], openness, visibility, 0.5)


def lids(start, shut_for, depth=0.0):
    """Openness over time: 80 ms down, `shut_for` at the bottom, 120 ms up."""
    times = start + np.array([0, 0.08, 0.08 + shut_for, 0.2 + shut_for])
    return lambda time: float(np.interp(time, times, (0.9, depth, depth, 0.9)))


def events_of(state_at, rate=30, seconds=4):
    detector = EventDetector("a", BlinkSettings())
    times = np.arange(0, seconds, 1 / rate)
    return [event for time in times for event in detector.update(time, state_at(time))]


@given(rates, st.floats(0.5, 2), st.floats(0.1, 0.4))
def test_a_blink_is_one_event_at_any_frame_rate(rate, start, shut_for):
    (event,) = events_of(lambda time: eyes(lids(start, shut_for)(time)), rate)
    assert event.kind is EventKind.BLINK
    assert event.start == pytest.approx(start, abs=1.01 / rate)
    assert event.duration == pytest.approx(shut_for + 0.15, abs=2 / rate + 0.05)


@given(rates, st.floats(0.9, 2))
def test_a_long_closure_is_announced_and_then_ended(rate, shut_for):
    ongoing, ended = events_of(lambda time: eyes(lids(1, shut_for)(time)), rate)
    assert (ongoing.kind, ended.kind) == (EventKind.LONG_CLOSURE,) * 2
    assert ongoing.ongoing
    assert ongoing.end < 1.08 + shut_for < ended.end


@given(rates, st.floats(0.3, 2))
def test_one_closed_eye_is_a_wink(rate, shut_for):
    events = events_of(lambda time: eyes(lids(1, shut_for)(time), 0.9), rate)
    assert [event.kind for event in events] == [EventKind.WINK]


@given(st.lists(st.integers(1, 3), min_size=60, max_size=60))
def test_dropped_frames_lose_no_blink(steps):
    detector, state = EventDetector("a", BlinkSettings()), lids(1, 0.1)
    found = [
        it for time in np.cumsum(steps) / 30 for it in detector.update(time, eyes(state(time)))
    ]
    assert [event.kind for event in found] == [EventKind.BLINK]


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 0.2))
def test_the_fused_chance_rises_with_either_eyes_and_ignores_a_hidden_one(left, right, more):
    def chance(*closed, visibility=(1, 1)):
        return fuse(closed, [1, 1], visibility, 0.5).probability

    assert chance(left, right) == pytest.approx(chance(right, left))
    assert 0 < chance(left, right) <= chance(left + more, right) + 1e-12 < 1
    assert chance(left, right, visibility=(1, 0)) == pytest.approx(left, abs=0.006)
    assert chance(left, 0.02) < 0.5  # a wink


@given(rates)
def test_an_eye_that_stays_shut_hides_no_blink_and_is_no_wink(rate):
    events = events_of(lambda time: eyes(0.1, min(lids(1, 0.1)(time), lids(2, 0.1)(time))), rate)
    assert [(event.kind, round(event.start)) for event in events] == [
        (EventKind.BLINK, 1),
        (EventKind.BLINK, 2),
    ]


def test_a_wink_that_narrows_the_other_eye_is_no_partial_blink():
    events = events_of(lambda time: eyes(lids(1, 0.2)(time), lids(1, 0.2, depth=0.55)(time)))
    assert [event.kind for event in events] == [EventKind.WINK]


def test_a_partial_blink_counts_and_a_look_down_does_not():
    assert len(events_of(lambda time: eyes(lids(1, 0.05, depth=0.3)(time)))) == 1
    assert events_of(lambda time: eyes(lids(1, 1.0, depth=0.3)(time))) == []
    assert events_of(lambda time: eyes(lids(1, 1, 0.1)(time), lids(1, 1, 0.3)(time))) == []


def test_openness_that_flickers_with_noise_gives_no_blinks():
    noise = np.random.default_rng(0)
    events = events_of(lambda _: eyes(noise.uniform(0.3, 0.8)), seconds=20)
    assert [event for event in events if event.start > 1] == []


@given(rates)
def test_a_blink_on_a_faces_first_frames_counts(rate):
    (event,) = events_of(lambda time: eyes(lids(0.02, 0.1)(time)), rate)
    assert event.kind is EventKind.BLINK


def test_two_blinks_in_quick_succession_are_two():
    assert len(events_of(lambda time: eyes(min(lids(1, 0.1)(time), lids(1.3, 0.1)(time))))) == 2


def test_the_one_eye_that_is_seen_speaks_for_both():
    (event,) = events_of(lambda time: eyes(lids(1, 0.1)(time), 0.9, visibility=(1, 0)))
    assert event.kind is EventKind.BLINK


@pytest.mark.parametrize("unseen", [None, eyes(0.9, visibility=(0, 0))])
def test_a_closure_whose_end_is_not_seen_is_lost_and_not_reopened(unseen):
    _, ended = events_of(lambda time: eyes(lids(1, 9)(time)) if time < 2.5 else unseen)
    assert (ended.lost, ended.ongoing) == (True, False)
    assert ended.end == pytest.approx(2.5, abs=0.05)
    assert events_of(lambda time: eyes(lids(1, 9)(time)) if time < 1.15 else unseen) == []


@given(rates)
def test_a_closure_with_its_middle_unseen_is_no_blink(rate):
    shut = lids(1, 3)
    assert events_of(lambda time: None if 1.55 < time < 3.55 else eyes(shut(time)), rate, 6) == []


@pytest.mark.parametrize(
    ("seconds", "ends"),
    [(1.2, [(EventKind.BLINK, False)]), (1.6, []), (3, [(EventKind.LONG_CLOSURE, True)])],
)
def test_the_end_of_a_video_reopens_no_closure_that_is_longer_than_a_blink(seconds, ends):
    detector = EventDetector("a", BlinkSettings())
    for time in np.arange(0, seconds, 1 / 30):
        detector.update(time, eyes(lids(1, 9)(time)))
    assert [(event.kind, event.lost) for event in detector.finish()] == ends
    assert detector.finish() == []


@given(rates)
def test_a_blink_during_a_look_down_is_a_blink(rate):
    (event,) = events_of(lambda time: eyes(0.3 / 0.9 * lids(2, 0.1)(time)), rate)
    assert event.kind is EventKind.BLINK


@given(st.integers(0, 100), st.floats(0.01, 0.04))
def test_narrow_lids_that_flicker_across_the_threshold_give_no_blinks(seed, noise):
    rng = np.random.default_rng(seed)
    events = events_of(lambda _: eyes(0.17 + rng.uniform(-noise, noise)))
    assert [event for event in events if event.kind is EventKind.BLINK] == []


@given(st.lists(st.tuples(st.floats(0, 0.7), st.none() | st.floats(0, 1), st.floats(0, 1))))
def test_on_any_input_events_are_ordered_and_each_announcement_is_ended(steps):
    detector, time, events = EventDetector("a", BlinkSettings()), 0.0, []
    for elapsed, left, right in steps:
        time += elapsed
        events += detector.update(time, None if left is None else eyes(left, right))
    events += detector.finish()
    ended = [event for event in events if not event.ongoing]
    moments = [moment for event in ended for moment in (event.start, event.end)]
    assert moments == sorted(moments)
    assert {event.start for event in events} == {event.start for event in ended}


def test_statistics_cover_the_last_minute():
    detector, window = EventDetector("a", BlinkSettings()), StatisticsWindow(0.0, 60.0)
    for time in np.arange(0, 130, 1 / 30):
        state = eyes(lids(1, 0.2)(time % (2 if time < 60 else 4)))
        window.update(time, state, detector.update(time, state))
    assert window.summary.rate == pytest.approx(15, abs=0.5)
    assert window.summary.mean_duration == pytest.approx(0.35, abs=0.05)
    assert window.summary.perclos == pytest.approx(0.233 / 4, abs=0.01)
    assert window.summary.covered == pytest.approx(60, abs=0.3)


@given(st.floats(0.5, 40), st.floats(15, 30), st.floats(0, 5))
def test_statistics_cover_the_time_seen_and_claim_no_early_rate(seconds, length, gap):
    window = StatisticsWindow(0.0, length)
    for time in np.arange(0, seconds + gap + 1, 0.1):
        window.update(time, None if seconds < time <= seconds + gap else eyes(0.0), [])
    covered = min(seconds + 1, length - gap)
    assert window.summary.covered == pytest.approx(covered, abs=0.45)
    assert window.summary.perclos == pytest.approx(1)
    assert (window.summary.rate is None) == (window.summary.covered < 10)
