from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_a_stranger

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.finder import FaceFinder
from rtbene_lab.datasets.tables import HEAD_POSES
from rtbene_lab.evaluation.scenes import SCENES, TrackingScore, cut_out_head, play
from rtbene_ros.faces.appearance import Appearance
from rtbene_ros.faces.fit import Fit, Region
from rtbene_ros.faces.tracker import Tracker
from rtbene_ros.geometry.head import FRONTAL, HeadPose
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch

POINTS = np.random.default_rng(0).random((70, 2))
LOOKS = np.random.default_rng(0).normal(0, 0.2, (6, 4, 216)).astype(np.float32)


def fit_of(person, x, change=0):
    box, head = np.array([x - 40, 60, x + 40, 160.0]), HeadPose(np.ones(3), FRONTAL)
    picture = Mock(appearance=lambda: Appearance(LOOKS[person] + change, 0.64))
    return Fit(POINTS, POINTS[:2], head, 9.0, 1.0, box, Region.around(box, 0.0), picture)


def follow(frames, memory=3.0):
    """The id of each person on each frame, from lists of (person, x) at 10 frames a second."""
    tracker, history = Tracker(memory), []
    for index, people in enumerate(frames):
        fits = {fit_of(person, x): person for person, x in people}
        seen = tracker.update(list(fits), [fit.box for fit in fits], index / 10)
        history.append({fits[fit]: name for name, fit in seen.items()})
    return history


@given(st.lists(st.tuples(st.permutations(range(6)), st.integers(0, 6)), min_size=1, max_size=25))
def test_however_people_come_go_and_change_seats_each_keeps_an_id_of_their_own(moments):
    frames = [
        [(person, 200 * seat) for seat, person in enumerate(order)][:count]
        for order, count in moments
    ]
    history = follow(frames)
    pairs = {pair for ids in history for pair in ids.items()}
    assert len(pairs) == len({person for person, _ in pairs}) == len({name for _, name in pairs})
    assert [set(ids) for ids in history] == [{person for person, _ in people} for people in frames]


def test_an_id_is_forgotten_after_the_memory():
    history = follow([[(0, 100)], *[[]] * 11, [(0, 100)]], memory=1.0)
    assert history[0][0] != history[-1][0]


def test_lookalikes_are_told_apart_by_their_motion():
    tracker, ids = Tracker(3.0), set()
    for step in range(10):
        fits = [fit_of(0, 100 + 30 * step), fit_of(0, 250 + 30 * step)]
        seen = tracker.update(fits[:: (-1) ** step], [fit.box for fit in fits], step / 10)
        ids |= {(name, fits.index(fit)) for name, fit in seen.items()}
    assert len(ids) == 2


def test_a_hidden_lookalike_does_not_take_the_face_in_front():
    """Not even when a second, poorer fit of that face would let both tracks have a match."""
    noise = np.random.default_rng(1).normal(0, 0.05, (2, 4, 216)).astype(np.float32)
    front = fit_of(0, 100)
    behind, poor = fit_of(0, 190, noise[0]), fit_of(0, 105, noise[1])
    tracker = Tracker(3.0)
    ids = {
        fit: name
        for name, fit in tracker.update([front, behind], [front.box, behind.box], 0.0).items()
    }
    tracker.update([front], [], 0.1)
    assert tracker.update([poor, front], [], 0.2) == {ids[front]: front}


def test_a_fit_that_the_detector_never_confirms_gets_no_id():
    assert Tracker(3.0).update([fit_of(0, 100)], [], 0.0) == {}


@pytest.fixture(scope="module", params=["demo", "grid", "zju"])
def heads(request):
    if request.param == "demo":  # with one person in the clip, the other is made of her
        head = cut_out_head(fetch(DEMO_CLIP), first_frame=240)
        light = np.geomspace(0.3, 1.6, head[0].shape[1])[:, None]
        finder = FaceFinder()
        other = [as_a_stranger(image, finder.in_portrait(image)) for image in head[:120]]
        return head, [np.clip(image[:, ::-1] * light, 0, 255).astype(np.uint8) for image in other]
    pattern = {"grid": "demo/grid_s*.mp4", "zju": "blink/zju/val/*FNN.mp4"}[request.param]
    return tuple(map(cut_out_head, sorted(request.getfixturevalue("data").glob(pattern))[:2]))


def test_scenes_composed_from_real_clips_have_no_id_switch_and_few_missed_faces(pipeline, heads):
    scores = {scene: play(pipeline, scene, heads) for scene in SCENES}
    assert not {name: it for name, it in scores.items() if it.switches or it.stolen or it.ghosts}
    total = sum(scores.values(), TrackingScore())
    assert total.published >= 0.975 * total.in_view  # the docs' 98%


@pytest.mark.parametrize("person", ["03", "06", "09"])
def test_an_id_survives_a_quick_turn_of_the_head(pipeline, data, person):
    """Every held-out person, from 60 degrees one way to 60 the other at 300 degrees a second."""
    archive = Archive.named(data, "gaze/pointing04")
    rows = [
        row
        for row in archive.table("labels.csv", {**HEAD_POSES, "series": str})
        if row["person"] == person
    ]
    level = {
        int(row["pan_deg"]): row["file"]
        for row in rows
        if (row["series"], row["tilt_deg"]) == ("1", 0)
    }
    results = (pipeline.process(archive.image(level[pan]), pan / 300) for pan in range(-60, 61, 15))
    ids = [subject.id for result in results for subject in result.subjects]
    assert ids == ids[:1] * 9
