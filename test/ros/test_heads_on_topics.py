"""`subjects/head`, and following faces by the camera's rotation on TF."""

import pytest
from messages import feeder, last_subject, link, matrix, seconds, xyz
from pictures import twins
from rtbene_ros.msg import HeadArray
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros import Camera
from rtbene_ros.nodes.images import from_bgr


def test_a_head_comes_with_its_uncertainty_and_its_eyes(graph, look, portrait):
    heads = graph.record(HeadArray, "subjects/head")
    graph.start("perception")
    graph.until(lambda: last_subject(heads), feeder(graph, portrait))
    found, expected = last_subject(heads), look(portrait).head
    assert xyz(found.pose.position) == pytest.approx(expected.position, abs=0.01)
    assert matrix(found.pose.orientation) == pytest.approx(expected.rotation, abs=0.03)
    assert found.uncertainty == pytest.approx(expected.uncertainty, rel=0.1)
    assert (found.left_eye_seen, found.right_eye_seen) == pytest.approx(expected.eyes_seen, abs=0.1)


def test_a_turn_on_tf_keeps_twins_apart(graph, portrait):
    """Each moves to where the other was."""
    heads = graph.record(HeadArray, "subjects/head")
    images = graph.node.create_publisher(Image, "image_raw", 1)
    tf = graph.node.create_publisher(TFMessage, "/tf", 10)
    graph.start("perception", "-p", "fixed_frame:=base")
    focal = Camera.from_field_of_view(1280, 720, 70.0).fx

    def show(shift):
        """TF has the turn well before the image comes."""
        header = Header(stamp=graph.node.get_clock().now().to_msg(), frame_id="lens_optical")
        turn, heard = Rotation.from_euler("y", -shift / focal), len(echoes)
        moved = link("base", header.frame_id, turn=turn, seconds=seconds(header.stamp))
        tf.publish(TFMessage(transforms=[moved]))
        graph.until(lambda: len(echoes) > heard)
        images.publish(from_bgr(twins(portrait, shift), header))

    def ids():
        subjects = heads[-1].subjects if heads else []
        return [it.id for it in sorted(subjects, key=lambda it: it.pose.position.x)]

    echoes = graph.record(TFMessage, "/tf")
    graph.until(lambda: graph.status("gaze_estimator: frames").message == "found", lambda: show(0))
    graph.until(lambda: len(ids()) == 2, lambda: show(0))
    before, count = ids(), len(heads)
    graph.until(lambda: len(heads) > count + 5, lambda: show(120))
    assert ids() == before
