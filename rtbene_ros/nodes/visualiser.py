"""All the results -> subjects/markers, subjects/image and, if asked for, a video file."""

from pathlib import Path
from typing import Any

from visualization_msgs.msg import MarkerArray

from rtbene_ros.arrays import Image
from rtbene_ros.draw.drawing import annotate
from rtbene_ros.errors import RtbeneError
from rtbene_ros.io.writing import video_writer
from rtbene_ros.msg import Blink
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import BLINKS, GAZES, NEWEST, QUEUE, REGIONS, SCREEN, SUBJECTS
from rtbene_ros.nodes.convert import ScreenResult, to_reading
from rtbene_ros.nodes.health import ERROR, OK, Finding
from rtbene_ros.nodes.images import ImageOutput
from rtbene_ros.nodes.markers import draw_markers
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.settings import VisualiserSettings
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import Subject

_IMAGE = "image"
_OPTIONAL = SCREEN.topic, REGIONS.topic  # awaited only while they have a publisher
_UNKNOWN_EYES = to_reading(Blink())


class VisualiserNode(BaseNode):
    """Subscribes to the results, and draws, only while somebody watches or a video is recorded."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(VisualiserSettings)
        self.on_change(VisualiserSettings, self._configure)
        self._video = None
        self._recording = Finding("video", OK, "recording")
        if file := self._settings.video:
            self._video = self.resources.enter_context(video_writer(Path(file).expanduser()))
        self._markers = self.create_publisher(MarkerArray, "subjects/markers", QUEUE)
        self._images = ImageOutput(self, "subjects/image")
        depth = QUEUE if self._video else NEWEST
        self._matcher = self.combine(
            self._draw, [SUBJECTS], [BLINKS, GAZES, SCREEN, REGIONS], depth
        )
        self._people = self.latest_people()
        self.on_image(self._on_image)
        self.work_only_while(lambda: self._wants_image() or self._markers.get_subscription_count())

    def start(self) -> None:
        super().start()
        self._choose_parts()
        self.every(0.25, self._choose_parts)

    def check(self) -> list[Finding]:
        return [self._recording] if self._settings.video else []

    def _configure(self, settings: VisualiserSettings) -> None:
        self._settings = settings

    def _wants_image(self) -> bool:
        return bool(self._video or self._images.subscribers)

    def _choose_parts(self) -> None:
        self._matcher.needed = {SUBJECTS.topic, _IMAGE} if self._wants_image() else {SUBJECTS.topic}
        if self.watched:
            running = [it for it in _OPTIONAL if self.count_publishers(self.resolve_topic_name(it))]
            self._matcher.awaited = {BLINKS.topic, GAZES.topic, *running}

    def _on_image(self, moment: Moment, image: Image) -> None:
        if _IMAGE in self._matcher.needed:
            self._matcher.add(_IMAGE, moment, image)

    def _draw(self, moment: Moment, parts: dict[str, Any]) -> None:
        """What a dead node does not say is drawn as unknown."""
        readings, regions = parts.get(BLINKS.topic, {}), parts.get(REGIONS.topic, {})
        gazes = {name: look.gaze for name, look in parts.get(GAZES.topic, {}).items()}
        screen = parts.get(SCREEN.topic, ScreenResult({}, []))
        subjects = [
            Subject.of(
                face,
                readings.get(name, _UNKNOWN_EYES),
                gazes.get(name),
                None,
                screen.points.get(name),
                regions.get(name),
                *self._people().get(name, ()),
            )
            for name, face in parts[SUBJECTS.topic].items()
        ]
        if self._markers.get_subscription_count():
            ray_length = self._settings.ray_length
            self._markers.publish(draw_markers(moment.header, subjects, screen.corners, ray_length))
        if _IMAGE in parts:
            picture = annotate(parts[_IMAGE], subjects)
            self._images.publish(picture, moment.header)
            self._record(picture, moment.time)

    def _record(self, picture: Image, time: float) -> None:
        """A full disk ends the recording, and nothing else."""
        if not self._video:
            return
        try:
            self._video.write(picture, time)
        except RtbeneError as error:
            self._video = None
            remedy = "the recording ends here; perception goes on"
            self._recording = Finding("video", ERROR, str(error), remedy)
            self.health.log(self._recording)
