"""Sending pictures to a graph, and reading its answers."""

import numpy as np
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.primitives import to_stamp, to_transform

SEPARATE = ("face_detector", "landmark_extractor", "blink_estimator", "gaze_estimator")


def xyz(value):
    return np.array([value.x, value.y, value.z])


def matrix(turn):
    return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()


def seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


def link(parent, child, place=(0, 0, 0), turn=None, seconds=0):
    """One transform of a TF message."""
    header = Header(stamp=to_stamp(seconds), frame_id=parent)
    turn = Rotation.identity() if turn is None else turn
    return to_transform(header, child, np.array(place, float), turn.as_quat())


def feeder(graph, image, qos=1):
    """An action that publishes a picture as a camera driver would."""
    publisher = graph.node.create_publisher(Image, "image_raw", qos)

    def feed(picture=image):
        header = Header(stamp=graph.node.get_clock().now().to_msg(), frame_id="lens")
        publisher.publish(from_bgr(picture, header))

    return feed


def last_subject(messages):
    return messages[-1].subjects[0] if messages and messages[-1].subjects else None


def answer(graph, answers, publisher, make, accept=lambda subject: True):
    """The subject in the first acceptable answer to one of the messages that `make` gives."""
    began = graph.node.get_clock().now()

    def send():
        message = make()
        message.header.stamp = graph.node.get_clock().now().to_msg()
        publisher.publish(message)

    def found():
        fresh = answers and seconds(answers[-1].header.stamp) >= began.nanoseconds * 1e-9
        return fresh and last_subject(answers) and accept(last_subject(answers))

    graph.until(found, send, seconds=30)
    return last_subject(answers)
