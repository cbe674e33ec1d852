"""Frames on TF: targets seen from a moving head, and cameras that name no optical frame."""

import time

import numpy as np
import pytest
import tf2_ros
from hypothesis import given
from hypothesis import strategies as st
from messages import feeder, last_subject, link, matrix, xyz
from rclpy.time import Time
from rtbene_ros.msg import GazeArray
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.nodes.channels import LATCHED
from rtbene_ros.nodes.health import OK
from rtbene_ros.nodes.optical_frame import OpticalFrame
from rtbene_ros.nodes.primitives import to_stamp
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.nodes.transforms import Transforms
from rtbene_ros.results import Face

OPTICAL = Rotation.from_euler("xyz", [-90, 0, -90], degrees=True)
CUP = np.array([2.0, 0, 0])


def at(seconds, frame="lens"):
    return Moment(Header(stamp=to_stamp(seconds), frame_id=frame), seconds)


def pan(seconds):
    """A head that sweeps at 30 degrees a second."""
    return Rotation.from_euler("z", 30 * seconds, degrees=True)


def cup_seen_at(seconds):
    return pytest.approx((pan(seconds) * OPTICAL).inv().apply(CUP), abs=1e-4)


class Robot:
    """Publishes TF, and returns once the user's node has had it."""

    def __init__(self, graph):
        self.graph, self.node = graph, graph.node

    def fix(self, *links):
        self._send(self.node.create_publisher(TFMessage, "/tf_static", LATCHED), LATCHED, links)

    def move(self, *links):
        self._send(publisher := self.node.create_publisher(TFMessage, "/tf", 10), 10, links)
        self.node.destroy_publisher(publisher)

    def _send(self, publisher, qos, links):
        echoes, message = [], TFMessage(transforms=list(links))
        echo = self.node.create_subscription(TFMessage, publisher.topic_name, echoes.append, qos)
        publisher.publish(message)
        self.graph.until(lambda: message in echoes)
        for _ in range(8):
            self.graph.executor.spin_once(0)
        self.node.destroy_subscription(echo)


@pytest.fixture
def robot(graph):
    return Robot(graph)


@pytest.fixture
def transforms(robot):
    transforms = Transforms(robot.node)
    transforms.expect(["cup"])
    robot.fix(link("head", "lens", turn=OPTICAL))
    return transforms


def sweep(robot, transforms, start, end):
    for seconds in np.arange(start, end + 0.01, 0.1):
        robot.move(link("odom", "head", turn=pan(seconds), seconds=seconds))
        transforms.pose_of("cup", at(seconds))


def test_the_buffer_goes_by_the_latest_time_that_a_whole_chain_has_in_common():
    buffer = tf2_ros.Buffer()
    for seconds in (10, 11, 12):
        buffer.set_transform(link("/odom", "head", turn=pan(seconds - 10), seconds=seconds), "")
    buffer.set_transform(link("odom", "cup", CUP, seconds=10.5), "")
    found = buffer.lookup_transform("head", "cup", Time())
    assert found.header.stamp == to_stamp(10.5)
    assert xyz(found.transform.translation) == pytest.approx(pan(-0.5).apply(CUP))
    with pytest.raises(tf2_ros.ExtrapolationException):
        buffer.lookup_transform("head", "cup", Time(seconds=12))
    with pytest.raises(tf2_ros.InvalidArgumentException):
        buffer.lookup_transform("/head", "cup", Time())


@pytest.mark.parametrize("parent", ["odom", "map"])
def test_a_slow_target_is_seen_from_where_the_head_was_at_the_images_stamp(
    robot, transforms, parent
):
    """Under `map`, the head's own chain has a slow link too."""
    for second in (100, 101):
        robot.move(link("map", "odom", seconds=second), link(parent, "cup", CUP, seconds=second))
        sweep(robot, transforms, second, second + 0.9)
    assert transforms.pose_of("cup", at(101.85)).position == cup_seen_at(101.85)
    assert transforms.pose_of("cup", at(101.93)).position == cup_seen_at(101.9)  # the latest


def test_a_target_whose_publisher_died_is_dropped_and_named_and_a_static_one_is_not(
    robot, transforms, monkeypatch
):
    robot.fix(link("odom", "shelf", CUP))
    robot.move(link("odom", "cup", CUP, seconds=100))
    sweep(robot, transforms, 108, 108)
    assert transforms.pose_of("cup", at(108)).position == cup_seen_at(108)
    sweep(robot, transforms, 115, 115)
    assert transforms.pose_of("cup", at(115)) is None
    assert transforms.pose_of("shelf", at(115)).position == cup_seen_at(115)

    assert [it.level for it in transforms.check()] == [OK]  # at the start, TF may be on its way
    later = time.monotonic() + 4
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert [it.text for it in transforms.check()] == ["no transform to cup (cup is over 10 s old)"]


def test_leading_slashes_and_a_bag_that_begins_again(robot, transforms):
    for start in (500, 20):
        robot.move(link("/odom", "/cup", CUP, seconds=start))
        sweep(robot, transforms, start, start + 0.2)
        found = transforms.pose_of("/cup", at(start + 0.2, "/lens"))
        assert found.position == cup_seen_at(start + 0.2)


def test_any_chain_agrees_with_the_product_of_its_links(robot, transforms):
    vectors = st.tuples(*[st.floats(-2, 2)] * 3)
    clock = iter(range(100, 10_000))

    @given(st.lists(st.tuples(vectors, vectors, st.booleans()), min_size=1, max_size=4))
    def check(steps):
        now, parent, links, point = next(clock), "lens", [], np.zeros(3)
        for number, (place, turn, late) in enumerate(steps):
            child = f"link_{now}_{number}"
            links.append(link(parent, child, place, Rotation.from_rotvec(turn), now - 0.5 * late))
            parent = child
        for place, turn, _ in reversed(steps):
            point = Rotation.from_rotvec(turn).apply(point) + place
        robot.move(*links)
        assert transforms.pose_of(parent, at(now)).position == pytest.approx(point, abs=1e-6)

    check()


@pytest.mark.parametrize(
    ("links", "quarters", "expected"),
    [
        ([], 0, "lens"),
        ([link("lens", "eye", turn=OPTICAL)], 0, "eye"),
        ([link("cam", "lens"), link("cam", "cam_optical", turn=OPTICAL)], 0, "cam_optical"),
        ([link("lens", "other_optical", (0, 0.5, 0), OPTICAL)], 0, "lens"),
        ([link("base_link", "lens", turn=pan(2))], 0, "lens_optical"),
        ([link("base_link", "lens", turn=OPTICAL)], 0, "lens"),
        ([link("base_link", "lens", turn=OPTICAL)], 1, "lens"),
        ([link("base_link", "lens", turn=OPTICAL)], 3, "lens"),
        ([link("base_link", "lens", turn=Rotation.from_euler("x", np.pi))], 0, "lens"),
    ],
    ids=[
        "no TF",
        "an optical child",
        "an optical twin",
        "another camera",
        "faces on their sides",
        "optical already",
        "somebody lies down",
        "or the other way",
        "above a bed",
    ],
)
def test_which_frame_is_optical(robot, look, portrait, links, quarters, expected):
    optical, subject = OpticalFrame(robot.node), look(np.rot90(portrait, quarters))
    if links:
        robot.fix(*links)
    face = Face(subject.id, subject.box, subject.landmarks, subject.head, None)
    assert optical.of(at(5), [face]) == expected


def test_gazebos_frame_on_a_moving_head_gives_upright_results(graph, look, portrait):
    gazes, feed = graph.record(GazeArray, "subjects/gaze"), feeder(graph, portrait)
    fixed = graph.record(TFMessage, "/tf_static", LATCHED)
    tf = graph.node.create_publisher(TFMessage, "/tf", 10)
    graph.start("perception")

    def move_and_feed():
        tf.publish(TFMessage(transforms=[link("base_link", "lens", seconds=time.time())]))
        feed()

    graph.until(
        lambda: fixed and gazes and gazes[-1].header.frame_id == "lens_optical", move_and_feed
    )
    (added,), gaze = fixed[0].transforms, last_subject(gazes)
    assert (added.header.frame_id, added.child_frame_id) == ("lens", "lens_optical")
    in_base = matrix(added.transform.rotation) @ xyz(gaze.origin)
    assert degrees_between(in_base, OPTICAL.apply(look(portrait).head.position)) < 1
    assert in_base[0] > 0.2  # in front of the robot, and not above it
