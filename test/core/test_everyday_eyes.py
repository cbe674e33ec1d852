"""Real eyes through the whole pipeline, in pictures that are hard to read."""

import cv2
import numpy as np
import pytest
from pictures import DEMO_RATE, EYES_SHUT, LOOKS_DOWN, placed

from rtbene_ros.results import EventKind

STEADY = slice(305, 380)  # frames of the demo clip, between two blinks


def play(pipeline, images, rate=DEMO_RATE):
    """Each frame's eye state, with None for no face too, and all the events."""
    results = [pipeline.process(image, index / rate) for index, image in enumerate(images)]
    states = [it.subjects[0].eyes.closed if it.subjects else None for it in results]
    return states, [event for result in results for event in result.events]


def noisy(image, rng, gain=1.0):
    noise = 3 * rng.standard_normal(image.shape, np.float32)
    return np.clip(image * np.float32(gain) + noise, 0, 255).astype(np.uint8)


def test_bursts_of_blur_are_no_blinks(pipeline, demo, look):
    subject = look(demo[STEADY.start])
    streak = 1, round(0.1 * (subject.box[2] - subject.box[0]))
    images = [cv2.blur(it, streak) if k % 12 > 8 else it for k, it in enumerate(demo[STEADY])]
    pipeline.reset()
    states, events = play(pipeline, images)
    assert (True in states, events) == (False, [])
    assert states.count(False) > 50


@pytest.mark.parametrize("frame", [STEADY.start, EYES_SHUT])
def test_eyes_behind_glare_are_unknown(look, demo, frame):
    image, subject = demo[frame].copy(), look(demo[frame])
    width = np.linalg.norm(subject.landmarks[45] - subject.landmarks[42])
    for eye in subject.landmarks[68:].astype(int).tolist():
        cv2.ellipse(image, eye, (int(0.6 * width), int(0.35 * width)), 0, 0, 360, (250,) * 3, -1)
    assert look(image).eyes.closed is None


@pytest.mark.parametrize(("face_width", "gain"), [(30, 1), (22, 1), (80, 0.1)])
def test_far_or_dark_open_eyes_are_never_closed(pipeline, demo, look, face_width, gain):
    subject, rng = look(demo[STEADY.start]), np.random.default_rng(0)
    size = 4 * face_width, 3 * face_width
    small = (placed(it, subject, face_width, np.array(size) / 2, size) for it in demo[STEADY])
    pipeline.reset()
    states, events = play(pipeline, [noisy(image, rng, gain) for image in small])
    assert (True in states, events) == (False, [])


def test_a_look_down_that_is_held_is_not_closed_and_starts_no_event(pipeline, demo):
    rng = np.random.default_rng(0)
    states, events = play(pipeline, [noisy(demo[LOOKS_DOWN], rng) for _ in range(48)])
    assert (True in states, events) == (False, [])


def test_a_sleeper_who_is_lost_is_not_said_to_wake_and_keeps_her_figures(pipeline, demo):
    asleep, nobody = demo[EYES_SHUT], np.full_like(demo[0], 90)
    results = [
        pipeline.process(image, index / 10)
        for index, image in enumerate([asleep] * 15 + [nobody] * 40 + [asleep] * 6)
    ]
    events = [event for result in results for event in result.events]
    assert [(it.kind, it.ongoing, it.lost) for it in events] == [
        (EventKind.LONG_CLOSURE, True, False),
        (EventKind.LONG_CLOSURE, False, True),
    ]
    (before,), (after,) = results[14].subjects, results[-1].subjects
    assert after.id == before.id
    assert 1.4 < after.statistics.covered < 2.1
    assert (after.statistics.perclos, after.statistics.rate) == (pytest.approx(1), None)


def test_a_clock_that_goes_back_ends_an_announced_closure(pipeline, demo):
    for index in range(12):
        pipeline.process(demo[EYES_SHUT], 100 + index / 10)
    (event,) = pipeline.process(demo[EYES_SHUT], 0.0).events
    assert (event.kind, event.lost) == (EventKind.LONG_CLOSURE, True)
    assert event.end == pytest.approx(101.1)


@pytest.mark.parametrize("name", ["listening", "playing", "table"])
def test_nobody_sleeps_in_everyday_footage(pipeline, data, name):
    results = [result for _, result in pipeline.process_file(data / "life" / f"{name}.mp4")]
    states = [subject.eyes.closed for result in results for subject in result.subjects]
    assert not [it for result in results for it in result.events if it.ongoing]
    assert states.count(True) < 0.07 * len(states)
    assert states.count(None) < 0.35 * len(states)
