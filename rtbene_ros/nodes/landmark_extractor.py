"""image_raw, camera_info, faces, depth -> subjects, subjects/head, subjects/people, face_<id>."""

import time

from geometry_msgs.msg import TransformStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.extractor import LandmarkExtractor
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.encodings import to_depth
from rtbene_ros.msg import ProfileArray
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import FACES, HEADS, LATCHED, QUEUE, SUBJECTS
from rtbene_ros.nodes.health import OK, WARN, Finding
from rtbene_ros.nodes.image_input import ImageInput
from rtbene_ros.nodes.mount import Mount
from rtbene_ros.nodes.optical_frame import OpticalFrame
from rtbene_ros.nodes.people import PeopleTopics
from rtbene_ros.nodes.primitives import to_transform
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import Detection, Face
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

# Seconds.
_FIRST_SEARCH_WAIT = 10.0  # longer than the camera node takes to send a lost frame again
_DETECTOR_SILENCE = 12.0  # longer than its slowest rate
_EMPTY_ROOM = 5.0
_DEPTH_AGE = 0.15


class LandmarkExtractorNode(BaseNode):
    """Runs `LandmarkExtractor` on every image, and reports on the camera."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        settings, runtime = self.declare(LandmarkSettings), self.declare(RuntimeSettings)
        self._people = PeopleTopics(self, runtime)
        self._extractor = LandmarkExtractor(settings, runtime, self._people.recogniser)
        self.on_change(LandmarkSettings, self._extractor.configure)
        self._subjects, self._heads = self.output(SUBJECTS), self.output(HEADS)
        self._mount = Mount(self)
        self._tf = self.create_publisher(TFMessage, "/tf", QUEUE)
        self._optical = OpticalFrame(self)

        self._info: CameraInfo | None = None
        self._camera: Camera | None = None
        self._camera_size: object = None  # what `_camera` was made for
        self._infos = 0  # a driver sends one for each frame, and they are too small to get lost
        self._calibration = Finding("calibration", OK, "no image yet")
        self.create_subscription(CameraInfo, "camera_info", self._on_info, qos_profile_sensor_data)
        self.create_subscription(ProfileArray, "subjects/profiles", self._on_profiles, LATCHED)
        self._proposals: list[Detection] = []
        self.follow(FACES, self._on_faces)
        self._images = self.on_image(self._on_image)
        self._depth: tuple[float, Image] | None = None
        self._depths = ImageInput(self, "depth", process.soon, to_depth)
        self._depths.listeners.append(self._on_depth)
        self.every(1.0, self._depths.tend)

        # The first image waits for the first search, or it would always be reported empty.
        self._started = False
        self._waiting: tuple[Moment, Image] | None = None
        self._in_view = 0
        self._imaged_at = self._searched_at = self._seen_at = time.monotonic()

    def _on_info(self, info: CameraInfo) -> None:
        self._infos += 1
        if not self._info or _lens(info) != _lens(self._info):
            self._info, self._camera_size = info, None

    def _on_depth(self, moment: Moment, depth: Image) -> None:
        self._depth = moment.stamp, depth

    def _on_profiles(self, message: ProfileArray) -> None:
        self._extractor.use_eye_distances({it.id: it.eye_distance for it in message.subjects})

    def _on_faces(self, _searched: Moment, proposals: list[Detection]) -> None:
        self._proposals = proposals
        self._searched_at, self._started = time.monotonic(), True
        if self._waiting:
            waiting, self._waiting = self._waiting, None
            self._extract(*waiting)

    def _on_image(self, moment: Moment, image: Image) -> None:
        now = time.monotonic()
        if now - self._imaged_at > _EMPTY_ROOM or not (self._started or self._waiting):
            self._searched_at = self._seen_at = now  # without images, neither could be expected
        self._imaged_at = now
        self._started |= now - self._searched_at > _FIRST_SEARCH_WAIT
        self._waiting = None if self._started else (moment, image)
        if self._started:
            self._extract(moment, image)

    def _extract(self, moment: Moment, image: Image) -> None:
        proposals, self._proposals = self._proposals, []
        stamp, depth = self._depth or (0.0, None)
        depth = depth if abs(stamp - moment.stamp) < _DEPTH_AGE else None
        if self._camera_size != (size := (image.shape, self._images.topic)):
            self._camera, self._camera_size = self._camera_for(image), size
        rotation = self._mount.camera_rotation(self._in_optical_frame(moment, []))
        faces = self._extractor.process(
            image, moment.time, proposals, self._camera, depth, rotation
        )
        self._in_view = len(faces)
        if faces:
            self._seen_at = self._imaged_at
        moment = self._in_optical_frame(moment, faces)
        self.health.count(moment)
        if faces and self._tf.get_subscription_count():
            self._tf.publish(TFMessage(transforms=[_frame(moment.header, it) for it in faces]))
        self._heads.publish(moment, {face.id: face.head for face in faces})
        self._subjects.publish(moment, {face.id: face for face in faces})
        self._people.publish(moment, image, faces)  # last, so that no other result waits for it

    def _in_optical_frame(self, moment: Moment, faces: list[Face]) -> Moment:
        return moment if self.optical_frame else moment.in_frame(self._optical.of(moment, faces))

    def _camera_for(self, image: Image) -> Camera | None:
        try:
            camera = self._info and Camera.from_info(
                self._info, self._images.topic, *image.shape[1::-1]
            )
        except RtbeneError as error:
            remedy = "calibrate the camera again; until then, field_of_view is assumed"
            self._calibration = Finding("calibration", WARN, f"bad camera_info: {error}", remedy)
            return None
        verdict = (OK, "from camera_info") if camera else (WARN, "none: field_of_view is assumed")
        self._calibration = Finding("calibration", *verdict)
        return camera or None

    def check(self) -> list[Finding]:
        flow = self.health.flow("images", "image_raw", "start the camera, or remap image_raw to it")
        sent = self._infos if flow.level == OK else 0
        self._infos = 0
        encoding, depth = self._images.encoding(), self._depths.losses("depth")
        findings = [
            flow,
            self._images.losses("lost frames", sent),
            self._images.stamps(),
            encoding,
            self._calibration,
            self._faces(images_are_sound=encoding.level == OK),
            self._people.check(),
            *self._optical.check(),
        ]
        return [*findings, depth] if self._depth or depth.level != OK else findings

    def _faces(self, images_are_sound: bool) -> Finding:
        values = {"subjects": str(self._in_view), "left out": str(self._extractor.left_out)}
        if self._imaged_at - self._searched_at > _DETECTOR_SILENCE:
            text = f"nothing on {self.resolve_topic_name('faces')}, so nobody new is found"
            return Finding("faces", WARN, text, "start face_detector", values)
        if self._extractor.left_out:
            return Finding("faces", WARN, "more faces than max_subjects", values=values)
        if self._imaged_at - self._seen_at > _EMPTY_ROOM:
            remedy = "if somebody is there, check the light, or come closer; faces need 50 pixels"
            return Finding("faces", OK, "no faces", remedy if images_are_sound else "", values)
        return Finding("faces", OK, f"{self._in_view} in view", values=values)


def _frame(header: Header, face: Face) -> TransformStamped:
    return to_transform(header, f"face_{face.id}", face.head.position, face.head.orientation)


def _lens(info: CameraInfo) -> tuple[object, ...]:
    """All that a `Camera` is made of."""
    sizes = info.width, info.height, info.binning_x, info.binning_y, info.roi
    return info.k.tobytes(), info.p.tobytes(), info.d, info.distortion_model, *sizes
