"""Scripted scenes with known looks and blinks."""

import tracemalloc

import numpy as np
import pytest

from rtbene_ros.results import Attention, BlinkEvent, EventKind, TargetKind
from rtbene_ros.settings import EpisodeSettings
from rtbene_ros.study.episodes import EpisodeKind, Fixations
from rtbene_ros.study.observer import Observer, Sighting
from rtbene_ros.study.summary import LOOKS

STATES = {
    "camera": (False, (0, 0), Attention(TargetKind.CAMERA, "", 1, 0)),
    "road": (False, (30, 0), Attention(TargetKind.OBJECT, "road", 1, 0)),
    "away": (False, (0, -40), Attention(TargetKind.NOTHING, "", 1, 0)),
    "b": (False, (-80, 0), Attention(TargetKind.PERSON, "b", 1, 0)),
    "each other": (False, (-80, 0), Attention(TargetKind.PERSON, "b", 1, 0, True)),
    "shut": (True, None, None),
    "hidden": (None, None, None),
    "gone": None,
}


def play(script, rate=30):
    """The episodes of (state, seconds) pairs, and the summary."""
    observer, episodes = Observer(), []
    states = [STATES[state] for state, seconds in script for _ in range(round(seconds * rate))]
    for index, state in enumerate(states):
        episodes += observer.update(index / rate, [Sighting("a", *state)] if state else [])
    so_far = observer.summaries()
    episodes += observer.finish()
    assert so_far[0].time_with_gaze == pytest.approx(observer.summaries()[0].time_with_gaze)
    return episodes, observer.summaries()[0]


def listed(episodes, kinds):
    chosen = sorted((it for it in episodes if it.kind in kinds), key=lambda it: it.start)
    return [(it.kind.value, it.target, round(it.start, 1), round(it.end), it.cut) for it in chosen]


@pytest.mark.parametrize("rate", [10, 30, 60])
def test_looks_last_through_a_blink_and_are_cut_where_the_eyes_are_lost(rate):
    script = [("camera", 2), ("shut", 0.3), ("camera", 1.7), ("road", 3), ("hidden", 2)]
    script += [("road", 1), ("b", 1), ("each other", 2), ("away", 4), ("gone", 5), ("away", 1)]
    episodes, summary = play(script, rate)
    assert listed(episodes, {*LOOKS, EpisodeKind.MUTUAL_GAZE, EpisodeKind.UNREADABLE}) == [
        ("eye_contact", "", 0, 4, False),
        ("look_at_target", "road", 4, 7, True),
        ("unreadable", "", 7, 9, False),
        ("look_at_target", "road", 9, 10, False),
        ("look_at_person", "b", 10, 13, False),
        ("mutual_gaze", "b", 11, 13, False),
        ("look_away", "", 13, 17, True),
        ("look_away", "", 22, 23, True),
    ]
    times = summary.time_seen, summary.time_readable, summary.time_with_gaze
    assert times == pytest.approx((18, 16, 16), abs=3.01 / rate)
    assert summary.perclos == pytest.approx(0.3 / 16, rel=0.01)
    road = summary.of(EpisodeKind.LOOK_AT_TARGET, "road")
    assert (road.count, road.share, road.mean_duration) == pytest.approx((2, 0.25, 2), rel=0.03)
    assert summary.of(EpisodeKind.MUTUAL_GAZE).share == pytest.approx(2 / 16, rel=0.03)


def test_a_flicker_of_two_frames_is_no_look_and_one_of_three_is():
    script = [("camera", 1), ("road", 2 / 30), ("camera", 1), ("away", 3 / 30), ("camera", 1)]
    kinds = [it[0] for it in listed(play(script)[0], LOOKS)]
    assert kinds == ["eye_contact", "look_away", "eye_contact"]


def test_a_figure_from_too_little_time_is_none():
    _, summary = play([("camera", 9), ("hidden", 30)])
    contact = summary.of(EpisodeKind.EYE_CONTACT)
    assert (summary.blink_rate, summary.perclos) == (None, None)
    assert (contact.count, contact.share, contact.mean_duration) == (1, None, None)


def test_closures_count_once_and_one_whose_end_was_not_seen_is_cut():
    observer = Observer()
    for index in range(201):
        observer.update(index / 10, [Sighting("a", *STATES["camera"])])
    events = [
        BlinkEvent("a", EventKind.BLINK, 1, 1.2),
        BlinkEvent("a", EventKind.BLINK, 2, 2.4),
        BlinkEvent("a", EventKind.LONG_CLOSURE, 3, 4, ongoing=True),
        BlinkEvent("a", EventKind.LONG_CLOSURE, 3, 5, lost=True),
    ]
    assert [it.cut for it in observer.add_events(events)] == [False, False, True]
    (summary,) = observer.summaries()
    assert summary.blink_rate == pytest.approx(6)
    assert summary.of(EpisodeKind.BLINK).mean_duration == pytest.approx(0.3)


def test_time_that_goes_back_cuts_everything():
    observer, times = Observer(), [*np.arange(50, 52, 0.1), *np.arange(0, 2, 0.1)]
    found = [it for time in times for it in observer.update(time, [Sighting("a", *STATES["road"])])]
    assert [it.duration for it in found + observer.finish()] == pytest.approx([1.9] * 4)


def by_the_paper(samples, least, limit):
    """I-DT over a whole recording, as (first, last) indices."""
    first = 0
    while first + least < len(samples):
        last = first + least
        if np.ptp(samples[first : last + 1], axis=0).sum() > limit:
            first += 1
            continue
        while last + 1 < len(samples) and np.ptp(samples[first : last + 2], axis=0).sum() <= limit:
            last += 1
        yield first, last
        first = last + 1


@pytest.mark.parametrize("seed", range(10))
def test_fixations_are_those_of_the_published_rule(seed):
    random = np.random.default_rng(seed)
    places = np.repeat(random.uniform(-15, 15, (40, 2)), random.integers(1, 30, 40), axis=0)
    samples = places + random.normal(0, 0.6, places.shape)
    finder = Fixations("a", EpisodeSettings())
    found = [it for index, gaze in enumerate(samples) for it in finder.update(index / 30, *gaze)]
    found += finder.finish()
    wanted = list(by_the_paper(samples, 6, 5.0))
    assert len(wanted) > 15
    assert [(round(it.start * 30), round(it.end * 30)) for it in found] == wanted
    for fixation, (first, last) in zip(found, wanted, strict=True):
        assert fixation.direction == pytest.approx(samples[first : last + 1].mean(axis=0))


def test_a_live_stream_of_thousands_of_people_does_not_grow():
    observer = Observer(memory=10)
    tracemalloc.start()
    for index in range(6000):
        observer.update(index / 4, [Sighting(f"id{index // 2}", *STATES["camera"])])
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used < 200_000
