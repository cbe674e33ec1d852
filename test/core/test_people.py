"""Who is who through the whole pipeline: returns, names, privacy, and pictures."""

import json
import stat
from itertools import combinations

import cv2
import numpy as np
import pytest
from pictures import EYES_SHUT, as_a_stranger, with_a_mask

from rtbene_lab.evaluation import visits
from rtbene_lab.evaluation.posters import filmed, stares, swayed
from rtbene_lab.evaluation.scenes import cut_out_head
from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.people.descriptor import Describer
from rtbene_ros.results import TargetKind

EMPTY = np.full((360, 640, 3), 90, np.uint8)


@pytest.fixture
def folders(tmp_path):
    return {"people_folder": tmp_path / "people", "profile_folder": tmp_path / "profiles"}


@pytest.fixture
def pipeline(folders):
    return Pipeline(device="cpu", **folders)


@pytest.fixture
def her(demo):
    return demo[352:382:3]


@pytest.fixture
def her_again(demo):
    """Another expression, in less light and smaller."""
    return [visits.zoomed(0.7)(visits.lit(0.4, 0.7)(image)) for image in demo[260:280:2]]


@pytest.fixture
def stranger(her, look):
    return [as_a_stranger(image, look(image)) for image in her[::3] for _ in range(3)]


def visit(pipeline, film, start):
    """The subject on the last frame."""
    pipeline.process(EMPTY, start - 0.5)
    return visits.watch(pipeline, film, start)[-1]


def test_somebody_who_comes_back_is_the_same_person_and_a_stranger_is_not(
    pipeline, her, her_again, stranger
):
    pipeline.reset()
    seen = [visit(pipeline, *it) for it in ((her, 0), (stranger, 20), (her_again, 80))]
    assert [subject.person for subject in seen] == ["p1", "p2", "p1"]
    assert len({subject.id for subject in seen}) == 3


def test_two_faces_at_once_are_two_people_however_alike_and_count_from_the_left(pipeline, portrait):
    subjects = pipeline.process(np.hstack([portrait, portrait]), 0.0).subjects
    assert [it.person for it in sorted(subjects, key=lambda it: it.box[0])] == ["p1", "p2"]


def test_statistics_and_the_profile_come_back_with_the_person(pipeline, demo, her):
    seen = visits.watch(pipeline, demo[235:305], 0.0, rate=24)
    target = seen[-1].gaze.origin + 5 * (seen[-1].gaze.direction + np.array([0, 0.15, 0]))
    pipeline.calibrate("evening", [(seen[-1], target)] * 20)
    back = visit(pipeline, her, 40)
    assert back.id != seen[-1].id
    assert back.statistics.covered > seen[-1].statistics.covered + 0.5
    assert back.statistics.mean_duration == seen[-1].statistics.mean_duration > 0
    plain = visit(Pipeline(device="cpu"), her, 40)
    assert back.gaze.direction[1] - plain.gaze.direction[1] > 0.08


def test_the_size_that_depth_gave_a_head_comes_back_with_the_person(pipeline, her):
    for row, image in enumerate(her):
        (near,) = pipeline.process(image, row / 10, depth=np.full((9, 16), 0.4)).subjects
    back = visit(pipeline, her, 40)
    assert back.id != near.id
    assert back.head.size == near.head.size != 1


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("change", [np.copy, visits.grey])
def test_a_stranger_at_a_cut_gets_neither_the_id_nor_the_person(pipeline, data, rate, change):
    clips = sorted(data.glob("blink/zju/val/*_FNN.mp4"))
    films = [list(map(change, cut_out_head(clip)[:15])) for clip in clips]
    assert not any(visits.inherits(pipeline, *pair, rate) for pair in combinations(films, 2))


@pytest.mark.parametrize("light", visits.SHADOWS)
def test_a_sudden_change_of_light_changes_neither(pipeline, her, light):
    film = her[:5] + list(map(visits.SHADOWS[light], her[5:]))
    assert visits.stays(pipeline, film, 10) == (True, True)


def test_a_hand_over_the_face_and_tears_change_neither(pipeline, demo):
    seen = visits.watch(pipeline, demo[::3], 0.0, rate=8)
    assert len({(subject.id, subject.person) for subject in seen}) == 1


def test_a_profile_is_not_known_until_it_turns_and_then_stays_known(pipeline, data):
    poses = [(pan, 0) for pan in (0, 15, 30, 45, 60, 75)]
    turning = visits.Visitors(data).poses("1", poses)["03"]
    visit(pipeline, turning[:1] * 5, 0)
    film = [image for image in turning[::-1] + turning for _ in range(3)]
    people = [it.person for it in visits.watch(pipeline, film, 20) if it]
    assert (people[0], people[-1], set(people)) == (None, "p1", {None, "p1"})


def test_somebody_without_a_name_is_forgotten_and_never_stored(folders, her, tmp_path):
    pipeline = Pipeline(device="cpu", person_memory=30, **folders)
    assert [visit(pipeline, her, start).person for start in (0, 25, 60)] == ["p1", "p1", "p2"]
    assert not list(tmp_path.rglob("*"))


def test_with_recognition_off_no_face_is_described(folders, her, monkeypatch):
    monkeypatch.delattr(Describer, "describe")
    pipeline = Pipeline(device="cpu", recognition=False, **folders)
    subject = visit(pipeline, her, 0)
    assert subject.person is None
    with pytest.raises(RtbeneError, match="turned off"):
        pipeline.name_person("Ada", subject.id)


def test_a_face_is_described_a_few_times_and_not_on_every_frame(pipeline, demo, monkeypatch):
    calls, describe = [], Describer.describe
    monkeypatch.setattr(Describer, "describe", lambda *it: calls.append(1) or describe(*it))
    visits.watch(pipeline, demo[235:390], 0.0, rate=24)
    assert 4 <= len(calls) <= 10


@pytest.mark.parametrize("fault", ["mask", "small"])
def test_a_face_that_is_not_seen_well_is_not_known_yet(pipeline, her, look, fault):
    faults = {"mask": lambda image: with_a_mask(image, look(image)), "small": visits.zoomed(0.13)}
    poor = list(map(faults[fault], her))
    pipeline.reset()
    visit(pipeline, her, 0)
    subject = visit(pipeline, poor, 20)
    assert subject.person is None
    with pytest.raises(RtbeneError, match="not been seen well"):
        pipeline.name_person("Ada", subject.id)


def test_a_name_lasts_into_the_next_run_and_brings_its_profile(folders, her, her_again, stranger):
    first = Pipeline(device="cpu", **folders)
    subject = visit(first, her, 0)
    first.calibrate("Zoë", [(subject, subject.gaze.origin + subject.gaze.direction)] * 20, 0.07)
    first.name_person("Zoë", subject.id)
    named = first.process(her[-1], 1.0).subjects[0]
    assert (named.person, named.name) == (subject.person, "Zoë")

    second = Pipeline(device="cpu", **folders)
    other, back = visit(second, stranger, 0), visit(second, her_again, 20)
    assert (other.name, back.name) == (None, "Zoë")
    assert back.head.size / other.head.size == pytest.approx(0.07 / 0.063)

    first.forget_person("Zoë")  # the second notices
    assert visits.watch(second, her_again * 2, 21)[-1].name is None
    assert second.named_people() == []


def test_a_name_is_a_small_versioned_file_that_only_its_owner_reads(pipeline, portrait, folders):
    pipeline.name_from_pictures("Ada", [portrait])
    (file,) = folders["people_folder"].iterdir()
    assert [stat.S_IMODE(it.stat().st_mode) for it in (file, file.parent)] == [0o600, 0o700]
    stored = json.loads(file.read_text())
    assert stored.keys() == {"format", "model", "id", "views"}
    assert (stored["format"], np.shape(stored["views"])) == (1, (1, 256))
    assert pipeline.process(portrait, 0.0).subjects[0].name == "Ada"


def test_no_name_goes_to_two_people_and_nobody_gets_two(pipeline, her, stranger, portrait):
    pipeline.reset()
    pipeline.name_from_pictures("Ada", her[:2])
    for name, pictures, cause in [
        ("Ada", stranger[:1], "Ada is somebody else"),
        ("Ben", [portrait], "this is Ada"),
        ("Ben", [stranger[0], portrait], "picture 2 shows somebody else"),
        ("Ben", [EMPTY], "shows 0 faces"),
        ("Ben", [np.hstack([portrait] * 2)], "shows 2 faces"),
        ("Ben", [portrait] * 17, "1 to 16"),
        ("Ben", "ben.jpg", "as a list"),
        ("../Ben", stranger[:1], "no person's name"),
    ]:
        with pytest.raises(RtbeneError, match=cause):
            pipeline.name_from_pictures(name, pictures)
    with pytest.raises(RtbeneError, match="Ada is somebody else"):
        pipeline.name_person("Ada", visit(pipeline, stranger, 0).id)
    with pytest.raises(RtbeneError, match="this is Ada"):
        pipeline.name_person("Ben", visit(pipeline, her, 20).id)
    with pytest.raises(RtbeneError, match="nobody is named 'Ben'; there is Ada"):
        pipeline.forget_person("Ben")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer"),
        ({"model": "0"}, "another network"),
        ({"views": [[1.0]]}, "damaged"),
        ({"id": "not/ros"}, "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_kept(
    pipeline, portrait, folders, caplog, change, cause
):
    pipeline.name_from_pictures("Ada", [portrait])
    (file,) = folders["people_folder"].iterdir()
    file.write_text(text := json.dumps(json.loads(file.read_text()) | change))
    pipeline = Pipeline(device="cpu", **folders)
    assert pipeline.process(portrait, 0.0).subjects[0].name is None
    assert cause in caplog.text
    with pytest.raises(RtbeneError, match="forget that name first"):
        pipeline.name_from_pictures("Ada", [portrait])
    assert file.read_text() == text


@pytest.mark.parametrize(("moves", "seconds"), [(False, 14), (True, 45)])
def test_a_poster_stays_in_the_results_as_a_picture_that_looks_at_nothing(
    pipeline, portrait, caplog, moves, seconds
):
    rng, small = np.random.default_rng(0), visits.zoomed(0.6)(portrait)
    small = cv2.copyMakeBorder(small, 70, 70, 0, 90, cv2.BORDER_REFLECT)
    film = [filmed(swayed(small, it / 2 * moves), rng) for it in range(2 * seconds)]
    seen = visits.watch(pipeline, film, 0.0, rate=2)
    assert not any(subject.picture for subject in seen[:20])
    assert (seen[-1].picture, seen[-1].person) == (True, None)
    assert seen[-1].attention.kind is TargetKind.UNKNOWN
    assert "taken for a picture" in caplog.text


def test_a_hand_before_a_poster_does_not_wake_it_and_a_blink_does(pipeline, demo):
    still, covered = demo[EYES_SHUT + 180], demo[EYES_SHUT + 180].copy()
    cv2.circle(covered, (400, 60), 50, (90, 120, 170), -1)
    seen = visits.watch(pipeline, [still] * 26 + [covered] * 3 + [still] * 3, 0.0, rate=2)
    assert all(subject.picture for subject in seen[25:])
    woken = visits.watch(pipeline, demo[240:262], 16.0, rate=24)[-1]
    assert (woken.picture, woken.person) == (False, "p1")


def test_somebody_who_holds_still_without_a_blink_is_no_picture(pipeline, demo):
    moment = demo[366:376]  # under half a second of her, back and forth
    rng, loop = np.random.default_rng(0), [*moment, *moment[::-1]]
    film = [filmed(visits.zoomed(0.6)(loop[3 * it % 20]), rng) for it in range(80)]
    assert not any(subject.picture for subject in visits.watch(pipeline, film, 0.0, rate=2))


def test_people_who_stare_are_no_pictures(pipeline, data):
    for film, _ in zip(stares(data), range(4), strict=False):
        pipeline.reset()
        assert not any(it.picture for it in visits.watch(pipeline, film[:50], 0.0, rate=2))


def test_visitors_in_other_glasses_and_light_are_known_again_and_never_mixed_up(pipeline, data):
    visitors, (clip, change) = visits.Visitors(data), next(iter(visits.RETURNS.values()))
    again = {who: list(map(change, film)) for who, film in visitors.films(clip, "2").items()}
    known, shared = visits.come_back(pipeline, visitors.films("FNN", "1"), again)
    assert shared == 0
    assert np.mean(known) >= 0.9
