"""A camera's frames from a ROS 1 or ROS 2 bag, read without ROS."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.io.reading import Frame

_log = logging.getLogger(__name__)
_RAW, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


class Bag:
    """A damaged image costs that frame, and is an error once the others have been read."""

    def __init__(self, path: Path, topic: str) -> None:
        self.path = path
        with self._open() as bag:
            self._topic = _choose(bag, topic)
            self.length: int | None = bag.topics[self._topic].msgcount

    def __iter__(self) -> Iterator[Frame]:
        with self._open() as bag:
            folder = self._topic.removesuffix("/compressed").rpartition("/")[0]
            info = next(_messages(bag, f"{folder}/camera_info"), (None, 0))[0]
            # ROS 1 writes its matrices' names in capitals.
            info = info and SimpleNamespace(**{key.lower(): it for key, it in vars(info).items()})
            count, first, faults = 0, None, []
            for message, received in _messages(bag, self._topic):
                try:
                    image = to_bgr(message)
                except RtbeneError as error:
                    faults.append(str(error))
                    continue
                stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
                first = first or (stamp, received)
                time = (stamp - first[0] if stamp else received - first[1]) * 1e-9  # 0: unstamped
                try:
                    size = image.shape[1::-1]
                    camera = Camera.from_info(info, self._topic, *size) if info else None
                except RtbeneError as error:
                    _log.warning("ignoring the camera_info in %s: %s", self.path, error)
                    info = camera = None
                yield Frame(count, time, image, camera)
                count += 1
            if faults:
                raise RtbeneError(
                    f"{len(faults)} of its images are damaged; the first: {faults[0]}"
                )

    @contextmanager
    def _open(self) -> Iterator[AnyReader]:
        with naming(self.path):
            if not self.path.exists():
                raise RtbeneError("no such file")
            try:
                with AnyReader([self.path], default_typestore=get_typestore(Stores.LATEST)) as bag:
                    yield bag
            except RtbeneError:
                raise
            except Exception as error:  # each storage format fails in its own way
                raise RtbeneError("not a bag, or a damaged one") from error


def _choose(bag: AnyReader, wanted: str) -> str:
    kinds = {name: topic.msgtype for name, topic in bag.topics.items() if topic.msgcount}
    images = sorted(name for name, kind in kinds.items() if kind in (_RAW, _COMPRESSED))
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


def _messages(bag: AnyReader, topic: str) -> Iterator[tuple[Any, int]]:
    connections = [connection for connection in bag.connections if connection.topic == topic]
    for connection, received, content in bag.messages(connections) if connections else ():
        yield bag.deserialize(content, connection.msgtype), received
