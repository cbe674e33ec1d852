"""A webcam or a video file -> image_raw and camera_info."""

import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from builtin_interfaces.msg import Time
from rclpy.publisher import Publisher
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.reading import Source
from rtbene_ros.io.webcam import Webcam, device_of
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import GAZES, LATCHED, QUEUE
from rtbene_ros.nodes.health import ERROR, OK, SILENCE, Finding
from rtbene_ros.nodes.images import ImageOutput
from rtbene_ros.nodes.optical_frame import optical_link
from rtbene_ros.nodes.primitives import to_stamp
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.settings import CameraSettings
from rtbene_ros.nodes.timing import Moment

# Seconds.
_RESEND_TIME = 3.0  # without an answer, after which a file's frame is taken to be lost
_DISCOVERY_TIME = 0.7  # for which the subscribers must have been the same before a file starts
_RESEND_SHIFT = 1e-3  # of the stamps each time, so that they do not repeat
_REOPEN_TIME = 0.5
_LAST_READ_TIME = 0.5  # for which the exit waits for a webcam, which may have stalled


class CameraNode(BaseNode):
    """A file is played in step with subjects/gaze, so that no frame is dropped, and then ends."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        settings = self.declare(CameraSettings)
        self._camera = Camera.from_file(settings.calibration) if settings.calibration else None
        self._images = ImageOutput(self, "image_raw")
        self._info = self.create_publisher(CameraInfo, "camera_info", 1)
        self._links: Publisher | None = None
        self._configure(settings)
        self.on_change(CameraSettings, self._configure)
        self._awaited: list[Time] = []
        self._answered = threading.Event()
        self._sent_at = time.monotonic()

        self._device = device_of(settings.source)
        if self._device:
            self._open = partial(Webcam, self._device, settings.width, settings.height)
            self._play = partial(self._play_webcam, self._open())
        else:
            self._play = partial(self._play_file, Source(Path(settings.source).expanduser()))
            self.follow(GAZES, self._on_gaze, QUEUE)

    def start(self) -> None:
        super().start()
        thread = threading.Thread(target=self._run, daemon=True)
        thread.start()
        self.resources.callback(thread.join, _LAST_READ_TIME if self._device else None)
        self.resources.callback(self.process.finish)

    def check(self) -> list[Finding]:
        if not self._device or time.monotonic() - self._sent_at < SILENCE:
            return [Finding("device", OK, "running")]
        text = f"the camera {self._settings.source} stopped sending images"
        return [Finding("device", ERROR, text, "plug it in again, and it will be reopened")]

    def _configure(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._frame = settings.frame_id.lstrip("/") or self.default_frame
        if settings.body_frame not in ("", self._frame):
            self._links = self._links or self.create_publisher(TFMessage, "/tf_static", LATCHED)
            self._links.publish(optical_link(settings.body_frame, self._frame))

    def _run(self) -> None:
        try:
            self._play()
        except Exception as error:  # raised again on the main thread
            self.process.finish(error)
        self.process.finish()

    def _play_webcam(self, first: Webcam) -> None:
        self._stream(first)
        while not self.process.finished:
            time.sleep(_REOPEN_TIME)
            with suppress(RtbeneError):
                self._stream(self._open())

    def _stream(self, webcam: Webcam) -> None:
        with closing(webcam):
            for image in webcam:
                if self.process.finished:
                    return
                self._publish(image, self.get_clock().now().to_msg())

    def _play_file(self, source: Source) -> None:
        self._wait_to_be_heard()
        self._origin = self.get_clock().now().nanoseconds * 1e-9
        due, last = time.monotonic(), 0.0
        for frame in source:
            speed = self._settings.speed
            due = max(due + (frame.time - last) / speed, time.monotonic()) if speed else 0.0
            while time.monotonic() < due and not self.process.finished:
                time.sleep(min(max(due - time.monotonic(), 0), 0.1))
            last = frame.time
            self._send_until_answered(frame.image, frame.time)
            if self.process.finished:
                return

    def _send_until_answered(self, image: Image, seconds: float) -> None:
        self._awaited = []
        self._answered.clear()
        while not (self._answered.is_set() or self.process.finished):
            if not self._awaited or time.monotonic() - self._sent_at >= _RESEND_TIME:
                self._origin += _RESEND_SHIFT if self._awaited else 0.0
                self._awaited.append(to_stamp(self._origin + seconds))
                self._publish(image, self._awaited[-1])
            self._answered.wait(0.1)

    def _wait_to_be_heard(self) -> None:
        """Nodes find each other one by one, and the first frame is for all of them."""
        listeners, since = (0, 0), time.monotonic()
        while not self.process.finished:
            answers = self.count_publishers(self.resolve_topic_name(GAZES.topic))
            if listeners != (now := (self._images.subscribers, answers)):
                listeners, since = now, time.monotonic()
            if all(listeners) and time.monotonic() - since > _DISCOVERY_TIME:
                return
            time.sleep(0.05)

    def _on_gaze(self, moment: Moment, _looks: object) -> None:
        if moment.header.stamp in self._awaited:
            self._answered.set()

    def _publish(self, image: Image, stamp: Time) -> None:
        self._sent_at = time.monotonic()
        if self.active:
            header = Header(stamp=stamp, frame_id=self._frame)
            self._info.publish(_describe(self._camera, header, image.shape[1], image.shape[0]))
            self._images.publish(image, header)


def _describe(camera: Camera | None, header: Header, width: int, height: int) -> CameraInfo:
    """With no calibration the matrices stay zero, as REP-104 asks."""
    info = CameraInfo(header=header, width=width, height=height)
    if camera:
        camera = camera.resized(width, height)
        info.k = camera.matrix.ravel()
        info.d = list(camera.distortion)
        if camera.fisheye:
            info.distortion_model = "equidistant"
        elif len(info.d) > 5:
            info.distortion_model = "rational_polynomial"
        else:
            info.distortion_model = "plumb_bob"
            info.d.extend([0.0] * (5 - len(info.d)))
        info.r = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
        info.p = [value for row in camera.matrix.tolist() for value in (*row, 0.0)]
    return info
