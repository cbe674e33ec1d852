"""Turns a robot's head to whoever has looked at its camera the longest.

`head_turn` carries the angles still to turn, in radians: pan to the left, and tilt down.
"""

import contextlib
import math

import rclpy
from rtbene_ros.msg import Attention, AttentionArray, GazeArray
from sensor_msgs.msg import JointState

MIN_LOOK = 0.5  # seconds; anything shorter is a glance

rclpy.init()
node = rclpy.create_node("turn_to_onlooker")
head = node.create_publisher(JointState, "head_turn", 1)
places = {}


def on_gaze(frame: GazeArray) -> None:
    places.clear()
    places.update({person.id: person.origin for person in frame.subjects})


def on_attention(frame: AttentionArray) -> None:
    onlookers = [it for it in frame.subjects if it.kind == Attention.CAMERA and it.id in places]
    keenest = max(onlookers, key=lambda person: person.duration, default=None)
    if keenest and keenest.duration > MIN_LOOK:
        at = places[keenest.id]
        angles = [math.atan2(-at.x, at.z), math.atan2(at.y, math.hypot(at.x, at.z))]
        head.publish(JointState(header=frame.header, name=["pan", "tilt"], position=angles))


node.create_subscription(GazeArray, "subjects/gaze", on_gaze, 1)
node.create_subscription(AttentionArray, "subjects/attention", on_attention, 1)
with contextlib.suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    rclpy.spin(node)
