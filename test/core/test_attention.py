import numpy as np
import pytest

from rtbene_ros.gaze.attention import AttentionEstimator
from rtbene_ros.geometry.directions import unit
from rtbene_ros.results import Gaze, TargetKind
from rtbene_ros.settings import AttentionSettings

LEFT, RIGHT, CUP = np.array([[-0.4, 0, 1.5], [0.4, 0, 1.5], [0, 0.5, 1.0]])


def person(name, place, point, degrees=5.0):
    direction = unit(np.array(point) - place)
    return name, place, Gaze(place, direction, np.radians(degrees), direction)


@pytest.fixture
def attend():
    estimator = AttentionEstimator(AttentionSettings())
    return lambda time, *people: estimator.process(people, time, {"cup": CUP})


@pytest.mark.parametrize(
    ("point", "kind", "target"),
    [
        ((0, 0, 0), "camera", ""),
        (CUP, "object", "cup"),
        (RIGHT, "person", "b"),
        ((-2, 0, 0), "nothing", ""),
    ],
)
def test_the_target_is_what_the_gaze_points_at(attend, point, kind, target):
    first, _ = attend(0, person("a", LEFT, point), person("b", RIGHT, CUP))
    assert (first.kind.value, first.target, first.mutual) == (kind, target, False)
    assert first.probability > 0.8


def test_two_who_look_at_each_other_are_mutual(attend):
    assert [it.mutual for it in attend(0, person("a", LEFT, RIGHT), person("b", RIGHT, LEFT))] == [
        True
    ] * 2


@pytest.mark.parametrize(("degrees", "kind"), [(2, "nothing"), (7, "camera"), (40, "nothing")])
def test_a_near_miss_counts_only_if_the_uncertainty_allows_and_is_not_too_wide(
    attend, degrees, kind
):
    assert attend(0, person("a", LEFT, (0.17, 0, 0), degrees))[0].kind.value == kind


def test_a_look_lasts_through_a_blink_and_not_through_sleep(attend):
    looking, shut = person("a", LEFT, CUP), ("a", LEFT, None)
    frames = [
        attend(index / 10, it)[0] for index, it in enumerate([looking] * 5 + [shut] * 3 + [looking])
    ]
    assert [frame.duration for frame in frames] == pytest.approx(np.arange(9) / 10)
    assert attend(2.0, shut)[0].kind is TargetKind.UNKNOWN
    assert attend(2.1, looking)[0].duration == 0


def test_the_pipeline_takes_targets(look, pipeline, portrait):
    gaze = look(portrait).gaze
    (subject,) = pipeline.process(
        portrait, 0.03, targets={"cup": gaze.origin + gaze.direction}
    ).subjects
    assert subject.attention.target == "cup"
