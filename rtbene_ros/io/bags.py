"""A camera's frames from a ROS 1 or ROS 2 bag, read without ROS."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from rosbags.serde import SerdeError

from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.bag_storage import IndexedStorage, StreamedStorage, Topics, open_storage
from rtbene_ros.io.clock import FileClock
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.io.reading import Frame

_log = logging.getLogger(__name__)
_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_INFO = "sensor_msgs/msg/CameraInfo"
_Storage = IndexedStorage | StreamedStorage


class Bag:
    """A damaged image costs that frame, and is an error once the others have been read."""

    is_picture = False

    def __init__(self, path: Path, topic: str) -> None:
        self.path = path
        with self._open() as storage:
            topics = storage.topics()
            self._topic = _choose(topics, topic)
        self._kind, self.length = topics[self._topic]
        folder = self._topic.removesuffix("/compressed").rpartition("/")[0]
        self._info_topic = f"{folder}/camera_info"
        self._has_info = topics.get(self._info_topic, ("", 0))[0] == _INFO

    def __iter__(self) -> Iterator[Frame]:
        with self._open() as storage:
            info = self._first_info(storage) if self._has_info else None
            clock, count, damaged, first_fault = FileClock(self.path), 0, 0, ""
            for content, received in storage.messages(self._topic):
                try:
                    message = storage.decode(content, self._kind)
                    image = to_bgr(message)
                except (RtbeneError, SerdeError) as error:
                    damaged, first_fault = damaged + 1, first_fault or str(error)
                    continue
                try:
                    size = image.shape[1::-1]
                    camera = Camera.from_info(info, self._topic, *size) if info else None
                except RtbeneError as error:
                    _log.warning("ignoring the camera_info in %s: %s", self.path, error)
                    info = camera = None
                stamp = message.header.stamp.sec, message.header.stamp.nanosec
                time = clock.time(stamp[0] + stamp[1] * 1e-9, received * 1e-9)
                yield Frame(count, round(time, 6), image, camera, stamp)
                count += 1
            if damaged:
                raise RtbeneError(f"{damaged} of its images are damaged; the first: {first_fault}")
            if storage.cut or count < self.length:
                raise RtbeneError(f"cut short at frame {count}")

    def _first_info(self, storage: _Storage) -> SimpleNamespace | None:
        for content, _ in storage.messages(self._info_topic):
            fields = vars(storage.decode(content, _INFO))
            # ROS 1 writes its matrices' names in capitals.
            return SimpleNamespace(**{key.lower(): value for key, value in fields.items()})
        return None

    @contextmanager
    def _open(self) -> Iterator[_Storage]:
        with naming(self.path):
            if not self.path.exists():
                raise RtbeneError("no such file")
            try:
                with open_storage(self.path) as storage:
                    yield storage
            except RtbeneError:
                raise
            except Exception as error:  # each storage format fails in its own way
                if isinstance(error, OSError) and error.strerror:
                    raise
                raise RtbeneError("not a bag, or a damaged one") from error


def _choose(topics: Topics, wanted: str) -> str:
    images = sorted(name for name, (kind, _) in topics.items() if kind in (_RAW, _COMPRESSED))
    if wanted:
        choices = [name for name in images if name.lstrip("/") == wanted.lstrip("/")]
    else:  # neither depth, nor our own drawing, nor a second form of the same picture
        choices = [
            name
            for name in images
            if "depth" not in name.lower()
            and "subjects/image" not in name
            and not (name.endswith("/compressed") and name.removesuffix("/compressed") in images)
        ]
    if len(choices) != 1:
        listed = f"choose one with --topic: {', '.join(images)}"
        raise RtbeneError(listed if images else "it holds no images")
    return choices[0]
