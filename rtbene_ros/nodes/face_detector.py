"""image_raw -> faces, a few times a second, on a thread of its own."""

from concurrent.futures import Future, ThreadPoolExecutor

from std_msgs.msg import Header

from rtbene_ros.arrays import Image
from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.msg import FaceArray
from rtbene_ros.nodes.base import BaseNode, Process
from rtbene_ros.nodes.channels import QUEUE
from rtbene_ros.nodes.convert import from_detection
from rtbene_ros.settings import DetectorSettings, RuntimeSettings


class FaceDetectorNode(BaseNode):
    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._settings = self.declare(DetectorSettings)
        self._detector = FaceDetector(self._settings(), self.declare(RuntimeSettings)())
        self._faces = self.create_publisher(FaceArray, "faces", QUEUE)
        self._worker = self.resources.enter_context(ThreadPoolExecutor(1))
        self._search: Future[None] | None = None
        self.on_image(self._offer)

    def _offer(self, header: Header, image: Image) -> None:
        if self._search:
            if not self._search.done():
                return
            search, self._search = self._search, None
            search.result()  # raises here what went wrong there
        self._detector.settings = self._settings()
        if self._detector.take_turn(image, self.time_of(header)):
            self._search = self._worker.submit(self._detect, header, image)

    def _detect(self, header: Header, image: Image) -> None:
        faces = [from_detection(*ranked) for ranked in enumerate(self._detector.search(image))]
        self._faces.publish(FaceArray(header=header, subjects=faces))
