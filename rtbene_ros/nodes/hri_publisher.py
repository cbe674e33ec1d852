"""subjects, subjects/blink and image_raw -> the face topics of REP-155 (ROS4HRI)."""

import math
import time
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from hri_msgs.msg import (
    FacialActionUnits,
    FacialLandmarks,
    IdsList,
    NormalizedPointOfInterest2D,
    NormalizedRegionOfInterest2D,
)
from rclpy.exceptions import InvalidTopicNameException
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.msg import BlinkArray, EyeState, Subject, SubjectArray
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import NEWEST, QUEUE
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.matching import StampMatcher
from rtbene_ros.settings import HriSettings

_TOPICS = {
    "roi": NormalizedRegionOfInterest2D,
    "landmarks": FacialLandmarks,
    "cropped": ImageMessage,
    "aligned": ImageMessage,
    "facs": FacialActionUnits,
}
_SIDE = 128  # of the face images, in pixels
_LINGER = 5.0  # seconds for which a hidden face keeps its topics, since it may get its id back
_EYES_CLOSED, _BLINK, _WINK, _EYES_NOT_VISIBLE = 43, 45, 46, 71


@dataclass
class _Face:
    topics: dict[str, Publisher]
    seen_at: float = 0.0


class HriPublisherNode(BaseNode):
    """Works only while somebody subscribes to the list of faces, as all HRI software does."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._prefix = self.declare(HriSettings)().hri_namespace.rstrip("/") + "/faces"
        try:
            self._tracked = self.create_publisher(IdsList, f"{self._prefix}/tracked", QUEUE)
        except InvalidTopicNameException as error:
            raise RtbeneError(
                f"hri_namespace gives {self._prefix!r}, which is no ROS name"
            ) from error
        self._faces: dict[str, _Face] = {}
        self._inputs: list[Subscription] = []
        self._matcher = StampMatcher(self._publish, ["subjects", "image"])
        self.on_image(self._on_image)
        self.every(0.25, self._follow_watchers)

    def _follow_watchers(self) -> None:
        self._matcher.stop_waiting()
        watched = self._tracked.get_subscription_count()
        if watched and not self._inputs:
            self._inputs = [
                self.listen(SubjectArray, "subjects", self._on_subjects, NEWEST),
                self.listen(BlinkArray, "subjects/blink", self._on_blinks, NEWEST),
            ]
        while self._inputs and not watched:
            self.destroy_subscription(self._inputs.pop())
        for name, face in list(self._faces.items()):
            if time.monotonic() - face.seen_at > _LINGER:
                for publisher in self._faces.pop(name).topics.values():
                    self.destroy_publisher(publisher)

    def _on_image(self, header: Header, image: Image) -> None:
        if self._inputs:
            self._matcher.add(header, "image", image)

    def _on_subjects(self, message: SubjectArray) -> None:
        self._matcher.add(message.header, "subjects", message.subjects)

    def _publish(self, header: Header, parts: dict[str, Any]) -> None:
        for subject in parts["subjects"]:
            if subject.id not in self._faces:
                self._faces[subject.id] = _Face(
                    {
                        name: self.create_publisher(kind, f"{self._prefix}/{subject.id}/{name}", 1)
                        for name, kind in _TOPICS.items()
                    }
                )
            face = self._faces[subject.id]
            face.seen_at = time.monotonic()
            for name, make in _MAKERS.items():
                if face.topics[name].get_subscription_count():
                    face.topics[name].publish(make(header, subject, parts["image"]))
        self._tracked.publish(IdsList(header=header, ids=[item.id for item in parts["subjects"]]))

    def _on_blinks(self, message: BlinkArray) -> None:
        for blink in message.subjects:
            face = self._faces.get(blink.id)
            if face and face.topics["facs"].get_subscription_count():
                units, seen = (
                    FacialActionUnits(header=message.header),
                    blink.eyes.state != EyeState.UNKNOWN,
                )
                units.intensity[_EYES_NOT_VISIBLE], units.confidence[_EYES_NOT_VISIBLE] = (
                    not seen,
                    1,
                )
                if seen:
                    states = {blink.left.state, blink.right.state}
                    units.intensity[[_EYES_CLOSED, _BLINK]] = blink.eyes.probability
                    units.intensity[_WINK] = states == {EyeState.OPEN, EyeState.CLOSED}
                    units.confidence[[_EYES_CLOSED, _BLINK, _WINK]] = 1
                face.topics["facs"].publish(units)


def _region(header: Header, subject: Subject, image: Image) -> NormalizedRegionOfInterest2D:
    (height, width), box = image.shape[:2], subject.box
    return NormalizedRegionOfInterest2D(
        header=header,
        xmin=box.left / width,
        ymin=box.top / height,
        xmax=box.right / width,
        ymax=box.bottom / height,
        c=1.0,
    )


def _landmarks(header: Header, subject: Subject, image: Image) -> FacialLandmarks:
    """Points outside the image are unknown: zero, with no confidence."""
    height, width = image.shape[:2]
    places = (np.c_[subject.landmarks_x, subject.landmarks_y] / (width, height)).tolist()
    points = [
        NormalizedPointOfInterest2D(x=x, y=y, c=1.0)
        if 0 <= x <= 1 and 0 <= y <= 1
        else NormalizedPointOfInterest2D()
        for x, y in places
    ]
    return FacialLandmarks(header=header, landmarks=points, height=height, width=width)


def _cropped(header: Header, subject: Subject, image: Image) -> ImageMessage:
    box = subject.box
    face = image[int(box.top) : int(box.bottom) + 1, int(box.left) : int(box.right) + 1]
    square = np.zeros((_SIDE, _SIDE, 3), np.uint8)
    if face.size:
        height, width = (max(side * _SIDE // max(face.shape[:2]), 1) for side in face.shape[:2])
        top, left = (_SIDE - height) // 2, (_SIDE - width) // 2
        scaled = cv2.resize(face, (width, height), interpolation=cv2.INTER_AREA)
        square[top : top + height, left : left + width] = scaled
    return from_bgr(square, header)


def _aligned(header: Header, subject: Subject, image: Image) -> ImageMessage:
    box, x, y = subject.box, subject.landmarks_x, subject.landmarks_y
    middle = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    roll = math.degrees(math.atan2(y[69] - y[68], x[69] - x[68]))
    zoom = _SIDE / max(box.right - box.left, box.bottom - box.top, 1)
    warp = cv2.getRotationMatrix2D(middle, roll, zoom)
    warp[:, 2] += _SIDE / 2 - np.array(middle)
    return from_bgr(cv2.warpAffine(image, warp, (_SIDE, _SIDE)), header)


_MAKERS = {"roi": _region, "landmarks": _landmarks, "cropped": _cropped, "aligned": _aligned}
