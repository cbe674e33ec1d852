"""The detection stage: it proposes faces, a few times a second."""

from rtbene_ros.arrays import Image
from rtbene_ros.faces.blazeface import BlazeFace
from rtbene_ros.faces.face_alignment import load_s3fd
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.faces.schedule import Schedule
from rtbene_ros.faces.view_search import ViewSearch
from rtbene_ros.faces.views import plan_views
from rtbene_ros.faces.whole_search import by_localiser, by_s3fd, with_cut_off_face
from rtbene_ros.results import Detection
from rtbene_ros.settings import DetectorSettings, RuntimeSettings


class FaceDetector:
    """Finds new faces in one stream of H x W x 3 BGR images, whose times are in seconds.

    Example:
        detector = FaceDetector(DetectorSettings(), RuntimeSettings())
        boxes = [face.box for face in detector.process(image, time=0.0)]
    """

    def __init__(
        self, settings: DetectorSettings, runtime: RuntimeSettings, cut_off_faces: bool = True
    ) -> None:
        """Without `cut_off_faces`, BlazeFace is not helped by the eye localiser."""
        self.settings = settings
        wanted = cut_off_faces or settings.detector == "eye-localiser"
        self._localiser = EyeLocaliser(runtime) if wanted else None
        self._blazeface = BlazeFace(runtime) if settings.detector == "blazeface" else None
        self._s3fd = load_s3fd(runtime) if settings.detector == "s3fd" else None
        self.reset()

    def configure(self, settings: DetectorSettings) -> None:
        """Use these settings from the next frame on."""
        self.settings = settings

    def reset(self) -> None:
        """Take the next image for a first one, which is searched all over."""
        self._planned_for: tuple[int, int, int] | None = None

    def process(self, image: Image, time: float) -> list[Detection]:
        """The faces in those parts of the image whose search is due."""
        return self.search(image) if self.take_turn(image, time) else []

    def take_turn(self, image: Image, time: float) -> bool:
        """Whether a search is due at this image time. If so, call `search`."""
        sizes = image.shape[1], image.shape[0], self.settings.min_face_width
        if sizes != self._planned_for:
            self._planned_for, views = sizes, plan_views(*sizes)
            self._schedule = Schedule(views if self._blazeface else views[:1])
            self._views = ViewSearch(self._blazeface, self._schedule) if self._blazeface else None
        return self._schedule.take_turn(time, 1 / self.settings.detection_rate)

    def search(self, image: Image) -> list[Detection]:
        """The slow part of `process`, which may run on another thread."""
        settings = self.settings
        if self._views:
            found = self._views.search(image, settings.min_score)
            if self._localiser and self._schedule.afresh and not self._views.sees_somebody:
                return with_cut_off_face(self._localiser, image, found)
            return found
        if self._s3fd:
            found = by_s3fd(self._s3fd, image, settings.min_face_width)
        else:
            assert self._localiser
            found = by_localiser(self._localiser, image)
        return [face for face in found if face.score >= settings.min_score]
