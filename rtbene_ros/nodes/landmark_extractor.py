"""image_raw, camera_info and faces -> subjects, and the frames face_<id>."""

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.extractor import LandmarkExtractor
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.msg import FaceArray, SubjectArray
from rtbene_ros.nodes.base import QUEUE, BaseNode, Process
from rtbene_ros.nodes.convert import from_face, to_detection, to_transform
from rtbene_ros.nodes.health import Health
from rtbene_ros.results import Detection
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

_FIRST_SEARCH_WAIT = 1.0  # seconds


class LandmarkExtractorNode(BaseNode):
    NAME = "landmark_extractor"

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        settings, runtime = self.declare(LandmarkSettings), self.declare(RuntimeSettings)
        self._extractor = LandmarkExtractor(settings, runtime)
        self._camera: Camera | None = None
        self._proposals: list[Detection] = []
        self._health = Health(self)
        self._subjects = self.create_publisher(SubjectArray, "subjects", QUEUE)
        self._tf = self.create_publisher(TFMessage, "/tf", QUEUE)
        self.create_subscription(
            CameraInfo, "camera_info", self._calibrate, qos_profile_sensor_data
        )
        self.create_subscription(FaceArray, "faces", self._propose, 1)
        self.on_image(self._receive)

        # The first image waits for the first search, or it would always be reported empty.
        self._started = False
        self._waiting: tuple[Header, Image] | None = None
        self._patience = self.create_timer(_FIRST_SEARCH_WAIT, self._stop_waiting)
        self._patience.cancel()

    def _calibrate(self, info: CameraInfo) -> None:
        try:
            fields = info.width, info.height, info.k, info.d, info.distortion_model
            self._camera = Camera.from_ros(*fields) if info.k[0] else None
        except RtbeneError as error:
            self._camera = None
            self.get_logger().error(f"ignoring camera_info: {error}", once=True)

    def _propose(self, message: FaceArray) -> None:
        self._proposals = [to_detection(face) for face in message.subjects]
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        self._started = True
        self._patience.cancel()
        if self._waiting:
            waiting, self._waiting = self._waiting, None
            self._extract(*waiting)

    def _receive(self, header: Header, image: Image) -> None:
        if self._started:
            self._extract(header, image)
            return
        if not self._waiting:
            self._patience.reset()
        self._waiting = header, image

    def _extract(self, header: Header, image: Image) -> None:
        proposals, self._proposals = self._proposals, []
        faces = self._extractor.process(image, self.time_of(header), proposals, self._camera)
        subjects = [from_face(face, header) for face in faces]
        self._subjects.publish(SubjectArray(header=header, subjects=subjects))
        if faces:
            frames = [
                to_transform(header, f"face_{face.id}", face.head.position, face.head.orientation)
                for face in faces
            ]
            self._tf.publish(TFMessage(transforms=frames))
        self._health.count_frame(len(faces), calibrated=self._camera is not None)
