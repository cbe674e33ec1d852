"""Who a descriptor belongs to, and how long that is remembered."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtbene_ros.blink.statistics import StatisticsWindow
from rtbene_ros.geometry.directions import unit
from rtbene_ros.geometry.face_patch import KEY_POINTS, similarity
from rtbene_ros.people.gallery import MOST_PEOPLE, SAME, Gallery, Views, best_match
from rtbene_ros.results import BlinkEvent, EventKind, Eyes

AXES = np.eye(256, dtype=np.float32)


def views_of(*descriptors):
    views = Views()
    for descriptor in descriptors:
        views.add(unit(descriptor))
    return views


def gallery_of(descriptors):
    gallery = Gallery()
    for time, descriptor in enumerate(descriptors):
        person = gallery.add()
        person.seen_at = time
        person.visits.append(views_of(descriptor))
        person.refresh()
    return gallery


def test_a_face_that_is_as_like_one_person_as_another_is_neither():
    twins = gallery_of([AXES[0] + 0.3 * AXES[1], AXES[0] + 0.3 * AXES[2]]).people
    between = best_match(views_of(AXES[0]), twins)
    assert not between.is_sure
    assert not between.is_nobody
    second = best_match(views_of(AXES[0] + 0.3 * AXES[2]), twins)
    assert second.is_sure
    assert second.person is twins[1]


def test_one_view_or_a_great_many_people_need_a_greater_likeness():
    likeness = SAME + 0.02
    face = likeness * AXES[0] + np.sqrt(1 - likeness**2) * AXES[255]
    few, many = gallery_of(AXES[:5]).people, gallery_of(AXES[:250]).people
    assert best_match(views_of(*[face] * 8), few).is_sure
    assert not best_match(views_of(face), few).is_sure
    assert not best_match(views_of(*[face] * 8), many).is_sure


def test_thousands_of_visitors_leave_the_latest_few_hundred():
    gallery = gallery_of(np.random.default_rng(0).normal(size=(3000, 256)))
    assert [person.seen_at for person in gallery.people] == list(range(3000 - MOST_PEOPLE, 3000))
    gallery.forget_before(2990)
    assert len(gallery.people) == 10


@given(st.floats(-3, 3), st.floats(20, 2000), st.floats(-500, 500))
def test_a_face_is_levelled_whatever_its_roll_size_and_place(roll, size, shift):
    turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    points = KEY_POINTS @ turn.T * size + (shift, -2 * shift)
    matrix = similarity(points, KEY_POINTS)
    assert points @ matrix[:, :2].T + matrix[:, 2] == pytest.approx(KEY_POINTS, abs=1e-6)


@given(st.integers(1, 160), st.integers(1, 160), st.integers(1, 160))
def test_statistics_that_are_handed_over_are_those_of_one_id(first, away, second):
    def show(window, frames, seen=True):
        for frame in frames:
            time, closed = frame / 4, frame % 7 == 3
            eyes = Eyes(closed, 0.5, 0.5, *[closed, 0.5, 0.5] * 2) if seen else None
            blinks = [BlinkEvent("a", EventKind.BLINK, time - 0.2, time)] * (closed and seen)
            window.update(time, eyes, blinks)

    whole, earlier = StatisticsWindow(0.0, 30.0), StatisticsWindow(0.0, 30.0)
    back = first + away
    later = StatisticsWindow(back / 4, 30.0)
    for window in (whole, earlier):
        show(window, range(first))
    show(whole, range(first, back + 1), seen=False)
    for window in (whole, later):
        show(window, range(back + 1, back + 1 + second))
    later.go_on_from(earlier)
    assert vars(later.summary) == pytest.approx(vars(whole.summary))
