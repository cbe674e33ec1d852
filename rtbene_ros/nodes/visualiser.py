"""All the results -> subjects/markers, subjects/image and, if asked for, a video file."""

from functools import partial
from pathlib import Path
from typing import Any

from rclpy.subscription import Subscription
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from rtbene_ros.arrays import Image
from rtbene_ros.media.drawing import annotate
from rtbene_ros.media.writing import video_writer
from rtbene_ros.msg import BlinkArray, GazeArray, SubjectArray
from rtbene_ros.nodes.base import QUEUE, BaseNode, Process
from rtbene_ros.nodes.convert import to_face, to_gaze, to_reading
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.nodes.markers import draw_markers
from rtbene_ros.nodes.matching import StampMatcher
from rtbene_ros.results import Subject
from rtbene_ros.settings import VisualiserSettings

_RESULTS = {"subjects": SubjectArray, "subjects/blink": BlinkArray, "subjects/gaze": GazeArray}


class VisualiserNode(BaseNode):
    """Subscribes to the results, and draws, only while somebody watches."""

    NAME = "visualiser"

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(VisualiserSettings)
        self._video = None
        if self._settings.video:
            path = Path(self._settings.video).expanduser()
            self._video = self.resources.enter_context(video_writer(path))
        self._markers = self.create_publisher(MarkerArray, "subjects/markers", QUEUE)
        self._images = self.create_publisher(ImageMessage, "subjects/image", 1)
        self._matcher = StampMatcher()
        self._inputs: list[Subscription] = []
        self._wants_image = False
        self.on_image(self._on_image)
        self._follow_watchers()
        self.create_timer(0.25, self._follow_watchers)

    def _follow_watchers(self) -> None:
        self._wants_image = bool(self._video or self._images.get_subscription_count())
        watched = self._wants_image or self._markers.get_subscription_count()
        if watched and not self._inputs:
            self._inputs = [
                self.create_subscription(kind, topic, partial(self._on_result, topic), QUEUE)
                for topic, kind in _RESULTS.items()
            ]
        while self._inputs and not watched:
            self.destroy_subscription(self._inputs.pop())

    def _on_image(self, header: Header, image: Image) -> None:
        if self._wants_image:
            self._collect(header, "image", image)

    def _on_result(self, topic: str, message: Any) -> None:
        self._collect(message.header, topic, message)

    def _collect(self, header: Header, name: str, part: Any) -> None:
        bundle = self._matcher.add(header, name, part)
        parts = bundle.parts
        if not parts.keys() >= _RESULTS.keys() or (self._wants_image and "image" not in parts):
            return
        self._matcher.take_until(bundle)
        subjects = [
            Subject.of(to_face(subject), to_reading(blink), to_gaze(gaze))
            for subject, blink, gaze in zip(
                *(parts[topic].subjects for topic in _RESULTS), strict=False
            )
        ]
        if self._markers.get_subscription_count():
            self._markers.publish(draw_markers(header, subjects, self._settings.ray_length))
        if self._wants_image:
            picture = annotate(parts["image"], subjects)
            if self._images.get_subscription_count():
                self._images.publish(from_bgr(picture, header))
            if self._video:
                self._video.write(picture, self.time_of(header))
