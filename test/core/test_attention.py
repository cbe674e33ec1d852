import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import behind_dark_glasses
from scipy.spatial.transform import Rotation

from rtbene_ros import RtbeneError
from rtbene_ros.gaze.attention import AttentionEstimator
from rtbene_ros.gaze.heading import head_gaze, is_turned_away
from rtbene_ros.gaze.targets import Point, Zone, fields_of, read_targets, to_target
from rtbene_ros.geometry.directions import from_angles, unit
from rtbene_ros.geometry.head import FRONTAL, HeadPose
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


def turned(name, place, yaw):
    return name, place, head_gaze(place, from_angles(np.radians([0, yaw])))


@pytest.mark.parametrize(("yaw", "mutual"), [(90, True), (73, True), (105, True), (50, False)])
def test_two_in_profile_who_face_each_other_are_mutual_by_their_heads(yaw, mutual):
    people = turned("a", LEFT, -yaw), turned("b", RIGHT, yaw)
    looks = AttentionEstimator(AttentionSettings()).process(people, 0, {})
    assert [(it.mutual, it.by_head) for it in looks] == [(mutual, True)] * 2
    assert all(it.probability < 0.8 for it in looks if it.mutual)


def test_eye_contact_needs_eyes_that_are_seen_well_and_does_not_flicker(attend):
    kinds = [
        attend(index / 10, person("a", LEFT, (0, 0, 0), degrees))[0].kind.value
        for index, degrees in enumerate([10, 9, 12, 13, 10])
    ]
    assert kinds == ["facing", "camera", "camera", "facing", "facing"]
    assert attend(1, ("a", LEFT, head_gaze(LEFT, unit(-LEFT))))[0].kind is TargetKind.FACING


def test_a_picture_neither_looks_nor_is_looked_at():
    estimator = AttentionEstimator(AttentionSettings())
    people = person("poster", LEFT, RIGHT), person("b", RIGHT, LEFT)
    estimator.process(people, 0, {})
    estimator.pictures = {"poster"}
    assert [it.kind.value for it in estimator.process(people, 0.1, {})] == ["unknown", "nothing"]


def test_behind_dark_glasses_the_head_takes_over_after_a_blink_s_time(pipeline, portrait, look):
    covered = behind_dark_glasses(portrait, look(portrait).landmarks)
    subjects = [pipeline.process(covered, step / 10).subjects[0] for step in range(1, 10)]
    assert not any(it.gaze for it in subjects)
    assert [it.attention.by_head for it in subjects] == [False] * 6 + [True] * 3
    head = subjects[-1].head
    (subject,) = pipeline.process(
        covered, 1, targets={"cup": head.position + 0.3 * head.forward}
    ).subjects
    assert subject.attention.target == "cup"
    assert look(covered).attention.by_head


def test_the_pipeline_takes_targets(look, pipeline, portrait):
    gaze = look(portrait).gaze
    (subject,) = pipeline.process(
        portrait, 0.03, targets={"cup": gaze.origin + gaze.direction}
    ).subjects
    assert subject.attention.target == "cup"


def looked_at(targets, yaw, pitch=0.0, degrees=7.0):
    point = LEFT + from_angles(np.radians([pitch, yaw]))
    estimator = AttentionEstimator(AttentionSettings())
    return estimator.process([person("a", LEFT, point, degrees)], 0, targets)[0].target


@pytest.mark.parametrize("degrees", [2, 7, 12])
@pytest.mark.parametrize(
    ("distance", "radius"), [(0.2, None), (1, 0.5), (0.08, None), (0.5, 0.49), (3, 0), (3, 2)]
)
def test_a_target_on_the_ray_is_looked_at_however_near_or_large(distance, radius, degrees):
    targets = {"it": Point(*LEFT - (0, 0, distance), radius)}
    assert looked_at(targets, 0, degrees=degrees) == "it"
    assert looked_at(targets, 100, degrees=degrees) == ""


def test_a_large_target_ends_at_its_edge():
    targets = {"board": Point(*LEFT - (0, 0, 1), 0.5)}  # 30 degrees from its middle
    assert [looked_at(targets, yaw, degrees=3) for yaw in (28, 33)] == ["board", ""]


def test_a_look_between_two_near_targets_is_at_the_nearer_and_not_at_nothing():
    targets = {"a": Point(*LEFT - (0.05, 0, 1)), "b": Point(*LEFT - (-0.05, 0, 1))}
    assert [looked_at(targets, yaw) for yaw in (0.1, -0.1)] == ["a", "b"]


@pytest.mark.parametrize(
    ("yaw", "pitch", "target"),
    [(15, 0, "road"), (11, -9, "road"), (9, 0, ""), (15, -11, ""), (50, 20, "mirror")],
)
def test_a_zone_takes_the_directions_inside_it_and_the_smaller_comes_first(yaw, pitch, target):
    zones = {"road": Zone((10, 70), (-10, 40)), "mirror": Zone((46, 54), (17, 23))}
    assert looked_at(zones, yaw, pitch) == target


def test_a_file_of_targets_keeps_its_names_as_text(tmp_path):
    text = "no: {point: [1, 0, 1e-1]}\n007:\n  yaw: [-5, 5]\n  pitch: [0, 9]\n"
    text += "Zoë: {point: [0, 0, 1], radius: 2}"
    (tmp_path / "a.yaml").write_bytes(text.encode("utf-16"))
    targets = read_targets(tmp_path / "a.yaml")
    assert targets == {
        "no": Point(1, 0, 0.1),
        "007": Zone((-5, 5), (0, 9)),
        "Zoë": Point(0, 0, 1, 2),
    }
    assert all(to_target(name, fields_of(it)) == it for name, it in targets.items())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no targets"),
        ("a: [0, 0, 1]", "'a': give it `point`"),
        ("a: {point: [0, 0, 1], raduis: 1}", "'a': give it `point`"),
        ("a: {point: [0,5, 0, 1]}", "point must be 3 numbers"),
        ("a: {point: [nan, 0, 1]}", "point must be 3 numbers"),
        ("a: {point: [0, 0, 1], radius: 15}", "in metres"),
        ("a: {yaw: [5, -5], pitch: [0, 1]}", "yaw is 5 to -5"),
        ("a: {point: [0, 0, 1]}\na: {point: [0, 0, 2]}", "line 2: 'a' is given twice"),
        ("a: {point: [0, 0, 1]", "not valid YAML"),
    ],
)
def test_a_bad_target_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(RtbeneError, match=f"a.yaml: .*{cause}"):
        read_targets(tmp_path / "a.yaml")


def test_a_far_and_blurred_face_is_less_certain_and_makes_no_eye_contact(look, portrait):
    sharp = look(portrait)
    zoom = 64 / (sharp.box[2] - sharp.box[0])
    small = cv2.resize(portrait, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    far, blurred = look(small), look(cv2.blur(small, (7, 1)))
    assert sharp.gaze.uncertainty < far.gaze.uncertainty
    assert not blurred.gaze or blurred.gaze.uncertainty > 1.2 * far.gaze.uncertainty
    assert blurred.attention.kind is not TargetKind.CAMERA


@given(st.floats(-180, 180), st.floats(-0.5, 0.5), st.floats(0.3, 8))
def test_a_head_is_turned_away_by_its_angle_to_the_camera_wherever_it_is(turn, bearing, distance):
    to_place, to_face = (
        Rotation.from_euler("y", angle).as_matrix() for angle in (bearing, np.radians(turn))
    )
    head = HeadPose(to_place @ (0, 0, distance), to_place @ to_face @ FRONTAL)
    assert is_turned_away(head) == (abs(turn) > 68) or abs(turn) == pytest.approx(68)
