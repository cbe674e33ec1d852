"""Turns a robot's head to the person whom it was told to look for: `turn_to_person.py Ada`.

Name them first, as with `rtbene people name Ada ada.jpg`. `head_turn` carries the angles still to
turn, in radians: pan to the left, and tilt down.
"""

import argparse
import contextlib
import math

import rclpy
from rclpy.utilities import remove_ros_args
from rtbene_ros.msg import GazeArray, PersonArray
from sensor_msgs.msg import JointState

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name")
wanted = parser.parse_args(remove_ros_args()[1:]).name

rclpy.init()
node = rclpy.create_node("turn_to_person")
head = node.create_publisher(JointState, "head_turn", 1)
names = {}


def on_people(frame: PersonArray) -> None:
    names.clear()
    names.update({face.id: face.name for face in frame.subjects})
    if wanted not in frame.known_names:
        node.get_logger().warning(f"nobody has the name {wanted} yet", once=True)


def on_gaze(frame: GazeArray) -> None:
    for face in frame.subjects:
        if names.get(face.id) == wanted:
            at = face.origin
            angles = [math.atan2(-at.x, at.z), math.atan2(at.y, math.hypot(at.x, at.z))]
            head.publish(JointState(header=frame.header, name=["pan", "tilt"], position=angles))


node.create_subscription(PersonArray, "subjects/people", on_people, 1)
node.create_subscription(GazeArray, "subjects/gaze", on_gaze, 1)
with contextlib.suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    rclpy.spin(node)
