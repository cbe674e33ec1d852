"""image_raw -> faces, a few times a second, on a thread of its own."""

from concurrent.futures import Future, ThreadPoolExecutor

from rtbene_ros.arrays import Image
from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.nodes.base import BaseNode
from rtbene_ros.nodes.channels import FACES
from rtbene_ros.nodes.process import Process
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.results import Detection
from rtbene_ros.settings import DetectorSettings, RuntimeSettings


class FaceDetectorNode(BaseNode):
    """Runs `FaceDetector`. Images that come during a search are not searched."""

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self._detector = FaceDetector(self.declare(DetectorSettings), self.declare(RuntimeSettings))
        self.on_change(DetectorSettings, self._detector.configure)
        self._faces = self.output(FACES)
        self._worker = self.resources.enter_context(ThreadPoolExecutor(1))
        self._searching = False
        self.on_image(self._offer)

    def _offer(self, moment: Moment, image: Image) -> None:
        if self._searching or not self._detector.take_turn(image, moment.time):
            return
        self._searching = True
        search = self._worker.submit(self._detector.search, image)
        search.add_done_callback(lambda _: self.process.soon(lambda: self._report(moment, search)))

    def _report(self, moment: Moment, search: Future[list[Detection]]) -> None:
        self._searching = False
        self._faces.publish(moment, search.result())  # raises here what went wrong there
