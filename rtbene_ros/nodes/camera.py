"""A webcam or a video file -> image_raw and camera_info."""

import contextlib
import threading
import time
from functools import partial
from pathlib import Path

from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.reading import Source
from rtbene_ros.io.webcam import device_of, open_webcam
from rtbene_ros.msg import GazeArray
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import QUEUE
from rtbene_ros.nodes.convert import to_stamp
from rtbene_ros.nodes.health import ERROR, OK, Finding
from rtbene_ros.nodes.images import ImageOutput
from rtbene_ros.settings import CameraSettings

# Seconds.
_RESEND_TIME = 3.0  # without an answer, after which a file's frame is taken to be lost
_DISCOVERY_TIME = 0.7  # for which the subscribers must have been the same before a file starts
_REOPEN_TIME = 0.5


class CameraNode(BaseNode):
    """A file is played in step with subjects/gaze, so that no frame is dropped, and then ends."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(CameraSettings)
        settings = self._settings()
        self._camera = Camera.from_file(settings.calibration) if settings.calibration else None
        self._images = ImageOutput(self, "image_raw")
        self._info = self.create_publisher(CameraInfo, "camera_info", 1)
        self._awaited: Time | None = None
        self._answered = threading.Event()
        self._stopped = False

        if device := device_of(settings.source):
            self._open = partial(open_webcam, device, settings.width, settings.height)
            self._capture = self._open()
            self.resources.callback(lambda: self._capture.release())
            self._play = self._play_webcam
        else:
            self._play = partial(self._play_file, Source(Path(settings.source).expanduser()))
            self.create_subscription(GazeArray, "subjects/gaze", self._on_gaze, QUEUE)

    def start(self) -> None:
        super().start()
        thread = threading.Thread(target=self._run)
        thread.start()
        self.resources.callback(thread.join)
        self.resources.callback(self.process.finish)

    def check(self) -> list[Finding]:
        if not self._stopped:
            return [Finding("device", OK, "running")]
        text = f"the camera {self._settings().source} stopped sending images"
        return [Finding("device", ERROR, text, "plug it in again, and it will be reopened")]

    def _run(self) -> None:
        try:
            self._play()
        except Exception as error:  # raised again on the main thread
            self.process.finish(error)
        self.process.finish()

    def _play_webcam(self) -> None:
        while not self.process.finished:
            delivered, image = self._capture.read()
            self._stopped = not delivered
            if delivered:
                self._publish(image, self.get_clock().now().to_msg())
                continue
            self._capture.release()
            time.sleep(_REOPEN_TIME)
            with contextlib.suppress(RtbeneError):
                self._capture = self._open()

    def _play_file(self, source: Source) -> None:
        self._wait_to_be_heard()
        origin, due, last = self.get_clock().now().nanoseconds * 1e-9, time.monotonic(), 0.0
        for frame in source:
            speed = self._settings().speed
            due = max(due + (frame.time - last) / speed, time.monotonic()) if speed else 0.0
            while time.monotonic() < due and not self.process.finished:
                time.sleep(min(max(due - time.monotonic(), 0), 0.1))
            self._awaited, last = to_stamp(origin + frame.time), frame.time
            self._answered.clear()
            sent_at = -_RESEND_TIME
            while not self._answered.is_set():
                if self.process.finished:
                    return
                if time.monotonic() - sent_at >= _RESEND_TIME:
                    self._publish(frame.image, self._awaited)
                    sent_at = time.monotonic()
                self._answered.wait(0.1)

    def _wait_to_be_heard(self) -> None:
        """Nodes find each other one by one, and the first frame is for all of them."""
        listeners, since = (0, 0), time.monotonic()
        while not self.process.finished:
            answers = self.count_publishers(self.resolve_topic_name("subjects/gaze"))
            if listeners != (now := (self._images.subscribers, answers)):
                listeners, since = now, time.monotonic()
            if all(listeners) and time.monotonic() - since > _DISCOVERY_TIME:
                return
            time.sleep(0.05)

    def _on_gaze(self, message: GazeArray) -> None:
        if message.header.stamp == self._awaited:
            self._answered.set()

    def _publish(self, image: Image, stamp: Time) -> None:
        if self.active:
            header = Header(stamp=stamp, frame_id=self._settings().frame_id or self.default_frame)
            self._info.publish(_describe(self._camera, header, image.shape[1], image.shape[0]))
            self._images.publish(image, header)


def _describe(camera: Camera | None, header: Header, width: int, height: int) -> CameraInfo:
    """With no calibration the matrices stay zero, as REP-104 asks."""
    info = CameraInfo(header=header, width=width, height=height)
    if camera:
        camera = camera.resized(width, height)
        info.k = camera.matrix.ravel()
        info.d = [*camera.distortion, *[0.0] * (5 - camera.fisheye - len(camera.distortion))]
        info.distortion_model = {4: "equidistant", 5: "plumb_bob", 8: "rational_polynomial"}[
            len(info.d)
        ]
        info.r = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
        info.p = [value for row in camera.matrix.tolist() for value in (*row, 0.0)]
    return info
