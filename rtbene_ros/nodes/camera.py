"""A webcam or a video file -> image_raw and camera_info."""

import threading
import time
from functools import partial
from pathlib import Path

import cv2
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError, muted_libraries
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.media.reading import Source
from rtbene_ros.msg import GazeArray
from rtbene_ros.nodes.base import QUEUE, BaseNode, Process
from rtbene_ros.nodes.convert import to_stamp
from rtbene_ros.nodes.images import from_bgr
from rtbene_ros.settings import CameraSettings

_RESEND_TIME = 3.0  # seconds without an answer, after which a file's frame is taken to be lost


class CameraNode(BaseNode):
    """A file is played in step with subjects/gaze, so that no frame is dropped, and then ends."""

    NAME = "camera"

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = settings = self.declare(CameraSettings)
        self._camera = Camera.from_file(settings.calibration) if settings.calibration else None
        self._images = self.create_publisher(ImageMessage, "image_raw", 1)
        self._info = self.create_publisher(CameraInfo, "camera_info", 1)
        self._awaited: Time | None = None
        self._answered = threading.Event()

        source = f"/dev/video{settings.source}" if settings.source.isdecimal() else settings.source
        if source.startswith("/dev/") and not Path(source).is_file():
            self._play = partial(self._play_webcam, self._open_webcam(source))
        else:
            self._play = partial(self._play_file, Source(Path(source).expanduser()))
            self.create_subscription(GazeArray, "subjects/gaze", self._on_gaze, QUEUE)

    def start(self) -> None:
        thread = threading.Thread(target=self._run)
        thread.start()
        self.resources.callback(thread.join)
        self.resources.callback(self.process.finish)

    def _run(self) -> None:
        try:
            self._play()
        except Exception as error:  # raised again on the main thread
            self.process.finish(error)
        self.process.finish()

    def _open_webcam(self, device: str) -> cv2.VideoCapture:
        try:
            Path(device).open("rb", buffering=0).close()
        except OSError as error:
            raise RtbeneError(f"cannot open the camera {device}: {error.strerror}") from error
        with muted_libraries():
            capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not capture.isOpened():
            raise RtbeneError(f"cannot open the camera {device}: it is busy, or it is no camera")
        self.resources.callback(capture.release)
        # Over USB 2, only MJPEG reaches the full frame rate at large sizes.
        capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.height)
        return capture

    def _play_webcam(self, capture: cv2.VideoCapture) -> None:
        while not self.process.finished:
            delivered, image = capture.read()
            if not delivered:
                raise RtbeneError(f"the camera {self._settings.source} stopped sending images")
            self._publish(image, self.get_clock().now().to_msg())

    def _play_file(self, source: Source) -> None:
        while not self._is_heard() and not self.process.finished:
            time.sleep(0.05)
        origin, began = self.get_clock().now().nanoseconds * 1e-9, time.monotonic()
        for frame in source:
            if self._settings.speed:
                time.sleep(max(began + frame.time / self._settings.speed - time.monotonic(), 0))
            self._awaited = to_stamp(origin + frame.time)
            self._answered.clear()
            sent_at = -_RESEND_TIME
            while not self._answered.is_set():
                if self.process.finished:
                    return
                if time.monotonic() - sent_at >= _RESEND_TIME:
                    self._publish(frame.image, self._awaited)
                    sent_at = time.monotonic()
                self._answered.wait(0.1)

    def _is_heard(self) -> bool:
        answers = self.count_publishers(self.resolve_topic_name("subjects/gaze"))
        return bool(self._images.get_subscription_count() and answers)

    def _on_gaze(self, message: GazeArray) -> None:
        if message.header.stamp == self._awaited:
            self._answered.set()

    def _publish(self, image: Image, stamp: Time) -> None:
        header = Header(stamp=stamp, frame_id=self._settings.frame_id)
        self._info.publish(_describe(self._camera, header, image.shape[1], image.shape[0]))
        self._images.publish(from_bgr(image, header))


def _describe(camera: Camera | None, header: Header, width: int, height: int) -> CameraInfo:
    """With no calibration the matrices stay zero, as REP-104 asks."""
    info = CameraInfo(header=header, width=width, height=height)
    if camera:
        camera = camera.resized(width, height)
        info.k = camera.matrix.ravel()
        info.d = [*camera.distortion, *[0.0] * (5 - len(camera.distortion))]
        info.distortion_model = "rational_polynomial" if len(info.d) == 8 else "plumb_bob"
        info.r = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
        info.p = [value for row in camera.matrix.tolist() for value in (*row, 0.0)]
    return info
