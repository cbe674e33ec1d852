"""All the results -> subjects/markers, subjects/image and, if asked for, a video file."""

from functools import partial
from pathlib import Path
from typing import Any

from rclpy.subscription import Subscription
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from rtbene_ros.arrays import Image
from rtbene_ros.draw.drawing import annotate
from rtbene_ros.io.writing import video_writer
from rtbene_ros.msg import (
    Blink,
    BlinkArray,
    EyeRegionsArray,
    Gaze,
    GazeArray,
    ScreenPointArray,
    SubjectArray,
)
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import NEWEST, QUEUE
from rtbene_ros.nodes.convert import to_face, to_gaze, to_reading, to_regions, to_screen_point
from rtbene_ros.nodes.images import ImageOutput
from rtbene_ros.nodes.markers import draw_markers
from rtbene_ros.nodes.matching import StampMatcher
from rtbene_ros.results import Subject
from rtbene_ros.settings import VisualiserSettings

_RESULTS = {
    "subjects": SubjectArray,
    "subjects/blink": BlinkArray,
    "subjects/gaze": GazeArray,
    "subjects/screen": ScreenPointArray,
    "subjects/eye_regions": EyeRegionsArray,
}
_OPTIONAL = "subjects/screen", "subjects/eye_regions"


class VisualiserNode(BaseNode):
    """Subscribes to the results, and draws, only while somebody watches."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(VisualiserSettings)
        self._video = None
        if file := self._settings().video:
            self._video = self.resources.enter_context(video_writer(Path(file).expanduser()))
        self._markers = self.create_publisher(MarkerArray, "subjects/markers", QUEUE)
        self._images = ImageOutput(self, "subjects/image")
        self._matcher = StampMatcher(self._draw, ["subjects"])
        self._inputs: list[Subscription] = []
        self.on_image(self._on_image)
        self._follow_watchers()
        self.every(0.25, self._follow_watchers)

    def _follow_watchers(self) -> None:
        self._matcher.stop_waiting()
        wants_image = self._video or self._images.subscribers
        self._matcher.needed = {"subjects", "image"} if wants_image else {"subjects"}
        running = [
            topic for topic in _OPTIONAL if self.count_publishers(self.resolve_topic_name(topic))
        ]
        self._matcher.awaited = {"subjects/blink", "subjects/gaze", *running}
        watched = wants_image or self._markers.get_subscription_count()
        if watched and not self._inputs:
            depth = QUEUE if self._video else NEWEST
            self._inputs = [
                self.listen(kind, topic, partial(self._on_result, topic), depth)
                for topic, kind in _RESULTS.items()
            ]
        while self._inputs and not watched:
            self.destroy_subscription(self._inputs.pop())

    def _on_image(self, header: Header, image: Image) -> None:
        if "image" in self._matcher.needed:
            self._matcher.add(header, "image", image)

    def _on_result(self, topic: str, message: Any) -> None:
        self._matcher.add(message.header, topic, message)

    def _draw(self, header: Header, parts: dict[str, Any]) -> None:
        """What a dead node does not say is drawn as unknown."""
        faces, blinks, gazes, points, regions = (
            {item.id: item for item in parts[topic].subjects} if topic in parts else {}
            for topic in _RESULTS
        )
        subjects = [
            Subject.of(
                to_face(item),
                to_reading(blinks.get(item.id) or Blink()),
                to_gaze(gazes.get(item.id) or Gaze()),
                None,
                to_screen_point(points.get(item.id)),
                to_regions(regions.get(item.id)),
            )
            for item in faces.values()
        ]
        if self._markers.get_subscription_count():
            corners = parts["subjects/screen"].corners if "subjects/screen" in parts else []
            self._markers.publish(
                draw_markers(header, subjects, corners, self._settings().ray_length)
            )
        if "image" in parts:
            picture = annotate(parts["image"], subjects)
            self._images.publish(picture, header)
            if self._video:
                self._video.write(picture, self.time_of(header))
