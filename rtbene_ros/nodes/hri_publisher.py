"""The results and image_raw -> the topics of REP-155 (ROS4HRI)."""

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
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.exceptions import InvalidTopicNameException
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.boxes import centre, longer_side
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import ATTENTION, BLINKS, PEOPLE, QUEUE, SUBJECTS
from rtbene_ros.nodes.health import Finding
from rtbene_ros.nodes.hri_persons import HriPersons
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.settings import HriSettings
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import BlinkReading, Eyes, Face, pictures_among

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
_RIGHT_PUPIL, _LEFT_PUPIL = 68, 69
_IMAGE = "image"


@dataclass
class _Face:
    topics: dict[str, Publisher]
    seen_at: float = 0.0
    closed: float = 0.0  # the probability when the eyes were last seen


class HriPublisherNode(BaseNode):
    """Works only while somebody subscribes to faces or persons, as all HRI software does."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        namespace = self.declare(HriSettings).hri_namespace.rstrip("/")
        self._prefix = f"{namespace}/faces"
        try:
            self._tracked = self.create_publisher(IdsList, f"{self._prefix}/tracked", QUEUE)
        except InvalidTopicNameException as error:
            raise RtbeneError(
                f"hri_namespace gives {self._prefix!r}, which is no ROS name"
            ) from error
        self._faces: dict[str, _Face] = {}
        self._matcher = self.combine(self._publish, [SUBJECTS])
        self._matcher.needed.add(_IMAGE)
        self.follow(BLINKS, self._on_blinks)
        self.on_image(self._on_image)
        self._persons = persons = HriPersons(self, namespace)
        self.combine(persons.publish, [PEOPLE, SUBJECTS])
        self.follow(ATTENTION, persons.publish_gazes)
        self.work_only_while(
            lambda: self._tracked.get_subscription_count() or persons.has_subscribers()
        )
        self.every(1.0, self._forget)
        self.every(1.0, persons.tend)

    def check(self) -> list[Finding]:
        return [self._persons.check()]

    def on_input_ended(self, last: Moment) -> None:
        """Listeners keep a face until a list comes without it."""
        self._tracked.publish(IdsList(header=last.header))
        self._persons.publish_nobody(last)

    def _forget(self) -> None:
        self._matcher.stop_waiting()
        for name, face in list(self._faces.items()):
            if time.monotonic() - face.seen_at > _LINGER:
                for publisher in self._faces.pop(name).topics.values():
                    self.destroy_publisher(publisher)

    def _on_image(self, moment: Moment, image: Image) -> None:
        if self.watched:
            self._matcher.add(_IMAGE, moment, image)

    def _publish(self, moment: Moment, parts: dict[str, Any]) -> None:
        pictures = pictures_among(
            self._persons.people.in_view
        )  # a manager makes a person of any face
        subjects = {name: it for name, it in parts[SUBJECTS.topic].items() if name not in pictures}
        for subject in subjects.values():
            if subject.id not in self._faces:
                self._faces[subject.id] = _Face(self._advertise(subject.id))
            face = self._faces[subject.id]
            face.seen_at = time.monotonic()
            for name, make in _MAKERS.items():
                if face.topics[name].get_subscription_count():
                    face.topics[name].publish(make(moment.header, subject, parts[_IMAGE]))
        self._tracked.publish(IdsList(header=moment.header, ids=list(subjects)))

    def _advertise(self, subject: str) -> dict[str, Publisher]:
        # rclpy's callback groups never forget a member, so this one goes with the face.
        group = MutuallyExclusiveCallbackGroup()
        return {
            name: self.create_publisher(
                kind, f"{self._prefix}/{subject}/{name}", 1, callback_group=group
            )
            for name, kind in _TOPICS.items()
        }

    def _on_blinks(self, moment: Moment, readings: dict[str, BlinkReading]) -> None:
        for name in readings.keys() & self._faces.keys():
            face, eyes = self._faces[name], readings[name].eyes
            if eyes.closed is not None:
                face.closed = eyes.probability
            if face.topics["facs"].get_subscription_count():
                face.topics["facs"].publish(_action_units(moment.header, eyes, face.closed))


def _action_units(header: Header, eyes: Eyes, closed: float) -> FacialActionUnits:
    """Unseen eyes stay as closed as they were, with no confidence: zero would read as reopened."""
    units, seen = FacialActionUnits(header=header), eyes.closed is not None
    units.intensity[_EYES_NOT_VISIBLE] = not seen
    units.confidence[_EYES_NOT_VISIBLE] = 1
    units.intensity[[_EYES_CLOSED, _BLINK]] = closed
    units.intensity[_WINK] = {eyes.left_closed, eyes.right_closed} == {True, False}
    units.confidence[[_EYES_CLOSED, _BLINK, _WINK]] = seen
    return units


def _region(header: Header, face: Face, image: Image) -> NormalizedRegionOfInterest2D:
    height, width = image.shape[:2]
    left, top, right, bottom = (face.box / (width, height, width, height)).tolist()
    return NormalizedRegionOfInterest2D(
        header=header, xmin=left, ymin=top, xmax=right, ymax=bottom, c=1.0
    )


def _landmarks(header: Header, face: Face, image: Image) -> FacialLandmarks:
    """Points outside the image are unknown: zero, with no confidence."""
    height, width = image.shape[:2]
    points = [
        NormalizedPointOfInterest2D(x=x, y=y, c=1.0)
        if 0 <= x <= 1 and 0 <= y <= 1
        else NormalizedPointOfInterest2D()
        for x, y in (face.landmarks / (width, height)).tolist()
    ]
    return FacialLandmarks(header=header, landmarks=points, height=height, width=width)


def _cropped(header: Header, face: Face, image: Image) -> ImageMessage:
    left, top, right, bottom = face.box.astype(int)
    crop = image[top : bottom + 1, left : right + 1]
    square = np.zeros((_SIDE, _SIDE, 3), np.uint8)
    if crop.size:
        height, width = (max(side * _SIDE // max(crop.shape[:2]), 1) for side in crop.shape[:2])
        row, column = (_SIDE - height) // 2, (_SIDE - width) // 2
        scaled = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
        square[row : row + height, column : column + width] = scaled
    return from_bgr(square, header)


def _aligned(header: Header, face: Face, image: Image) -> ImageMessage:
    across, down = face.landmarks[_LEFT_PUPIL] - face.landmarks[_RIGHT_PUPIL]
    roll = math.degrees(math.atan2(down, across))
    middle, zoom = centre(face.box), _SIDE / max(float(longer_side(face.box)), 1)
    warp = cv2.getRotationMatrix2D(middle.tolist(), roll, zoom)
    warp[:, 2] = warp[:, 2] + _SIDE / 2 - middle
    return from_bgr(cv2.warpAffine(image, warp, (_SIDE, _SIDE)), header)


_MAKERS = {"roi": _region, "landmarks": _landmarks, "cropped": _cropped, "aligned": _aligned}
