"""Finding the optical frame of a camera whose images name its body frame, as Gazebo's do."""

import math
import time
from contextlib import suppress

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.directions import to_quaternion
from rtbene_ros.nodes.channels import LATCHED
from rtbene_ros.nodes.health import OK, Finding
from rtbene_ros.nodes.primitives import to_transform
from rtbene_ros.nodes.tf_tree import NoTransformError, Pose, TfTree
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import Face

# REP-103: the columns are the optical axes in a body frame, which has x forward and z up.
_OPTICAL_AXES = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_BASES = "base_link", "base_footprint", "odom", "map", "world"  # z is up in these (REP-105)
_OWN_NODES = "landmark_extractor", "gaze_estimator"
_SAME_PLACE, _SAME_AXES = 0.05, 0.05  # metres, and about radians
_UPRIGHT = math.cos(math.radians(45))
_LYING = math.cos(math.radians(60))
_SURVEY_TIME = 5.0  # seconds for which TF is followed, once it has a new publisher


def optical_link(body: str, optical: str) -> TFMessage:
    """For /tf_static: the optical frame of a camera with this body frame."""
    turn = to_quaternion(_OPTICAL_AXES)
    return TFMessage(transforms=[to_transform(Header(frame_id=body), optical, np.zeros(3), turn)])


class OpticalFrame:
    """A frame id is taken to be optical unless TF shows otherwise, in one of two ways.

    An optical frame is fixed to it: results then name that one. Or faces that are upright in the
    image would lie on their sides in the robot's base frame, and would stand if it were a body
    frame: its optical frame is then published, as FRAME_optical.
    """

    def __init__(self, node: Node) -> None:
        self._node, self._tree = node, TfTree(node)
        self._tree.subscribe(node, static=True)
        self._moving: Subscription | None = None
        self._moment: Moment | None = None  # the last image's, while its frame is in doubt
        self._given = self._optical = ""
        self._up: Array | None = None  # in the given frame
        self._publishers, self._survey_ends = 0, 0.0
        self._links: Publisher | None = None

    def of(self, moment: Moment, faces: list[Face]) -> str:
        """The frame in which these faces were measured."""
        if moment.header.frame_id != self._given:
            self._given, self._up, self._publishers = moment.header.frame_id, None, 0
            self._optical = self._given if "optical" in self._given else ""
            self._survey(moment)
        if not self._optical and any(self._stands_only_as_body(face) for face in faces):
            self._optical = f"{self._given}_optical"
            self._links = self._links or self._node.create_publisher(
                TFMessage, "/tf_static", LATCHED
            )
            self._links.publish(optical_link(self._given, self._optical))
        self._moment = moment
        return self._optical or self._given

    def check(self) -> list[Finding]:
        """Call this once a second. It follows TF, and says if the frame id is replaced."""
        if self._moment:
            self._survey(self._moment)
        if self._optical in ("", self._given):
            return []
        text = f"TF shows that {self._given} is no optical frame"
        return [Finding("optical frame", OK, text, f"results are given in {self._optical}")]

    def _survey(self, moment: Moment) -> None:
        if not self._optical and (publishers := self._count_publishers()) != self._publishers:
            self._publishers, self._survey_ends = publishers, time.monotonic() + _SURVEY_TIME
        surveying = not self._optical and time.monotonic() < self._survey_ends
        if surveying:
            self._optical = self._find_optical(moment)
            self._up = self._find_up(moment, self._up)
        if surveying and not self._moving:
            self._moving = self._tree.subscribe(self._node, static=False)
        elif self._moving and not surveying:
            self._node.destroy_subscription(self._moving)
            self._moving = None

    def _count_publishers(self) -> int:
        on_topic = self._node.get_publishers_info_by_topic
        publishers = [*on_topic("/tf"), *on_topic("/tf_static")]
        return sum(publisher.node_name not in _OWN_NODES for publisher in publishers)

    def _find_optical(self, moment: Moment) -> str:
        for frame, parent in self._tree.static_links().items():
            is_candidate = parent == self._given or "optical" in frame
            if is_candidate and (pose := self._pose_of(frame, moment)):
                is_turned = np.abs(pose.rotation - _OPTICAL_AXES).max() < _SAME_AXES
                if is_turned and np.linalg.norm(pose.position) < _SAME_PLACE:
                    return frame
        return ""

    def _find_up(self, moment: Moment, known: Array | None) -> Array | None:
        for frame in self._tree.ancestry(self._given)[1:]:
            if frame.rpartition("/")[2] in _BASES and (pose := self._pose_of(frame, moment)):
                return pose.rotation[:, 2]
        return known

    def _pose_of(self, frame: str, moment: Moment) -> Pose | None:
        with suppress(NoTransformError, RtbeneError):  # nobody asked for TF, so tf2 may be missing
            return self._tree.pose_of(frame, moment)
        return None

    def _stands_only_as_body(self, face: Face) -> bool:
        if self._up is None:
            return False
        crown = face.head.rotation[:, 2]
        upright_in_image = -crown[1] > _UPRIGHT
        stands_as_body = _OPTICAL_AXES @ crown @ self._up > _UPRIGHT
        return bool(upright_in_image and stands_as_body and crown @ self._up < _LYING)
