"""The landmark stage: follows each face from frame to frame and measures it."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.appearance import UNCHANGED
from rtbene_ros.faces.depth import SizeFromDepth
from rtbene_ros.faces.fit import PLAINLY_CLEAR, SURE, UNCOVERED, Fit, Region
from rtbene_ros.faces.fitting import FaceFitter
from rtbene_ros.faces.motion import after_turn, spot
from rtbene_ros.faces.referee import Referee
from rtbene_ros.faces.track import Track
from rtbene_ros.faces.tracker import Tracker
from rtbene_ros.faces.whole_search import UPRIGHT_SCORE
from rtbene_ros.geometry.boxes import overlap, share_inside
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.head import TEMPLATE_EYE_DISTANCE
from rtbene_ros.geometry.patches import crop_eyes
from rtbene_ros.results import Detection, Face
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

_log = logging.getLogger(__name__)

_SAME_FACE = 0.5  # overlap above which two boxes are one face
_PART_OF_IT = 0.75  # share of a box inside a face: a mouth alone can pass for a small face
_CHANGED = 0.5  # of a face's picture since the last frame: it may be elsewhere, and this another
_MOST_SIZES = 1000
_RETRY_TIME = 0.5  # seconds for which a lost face is looked for; then it is left to the detector

# Logits of presence.
_UPRIGHT = 1.5  # added for an upright face, and taken off for one on its head
_PLAIN = 7.5  # with that, above which no other way up is tried
_DETECTORS_SAY = 4.0  # added for each unit of the detector's score


class LandmarkExtractor:
    """Gives each face in one stream of BGR images an id, landmarks, a head pose and an eye crop.

    Example:
        extractor = LandmarkExtractor(LandmarkSettings(), RuntimeSettings())
        faces = extractor.process(image, time, detector.process(image, time), camera=None)
    """

    def __init__(
        self, settings: LandmarkSettings, runtime: RuntimeSettings, referee: Referee | None = None
    ) -> None:
        self.settings, self._referee = settings, referee or Referee()
        self._eye_distances: Mapping[str, float] = {}
        self.left_out = 0  # faces beyond `max_subjects` at the last search
        self._fitter = FaceFitter(settings, runtime)
        self._said: set[str] = set()
        self.reset()

    def configure(self, settings: LandmarkSettings) -> None:
        """Use these settings from the next frame on."""
        self.settings = settings

    def use_eye_distances(self, distances: Mapping[str, float]) -> None:
        """Metres between the pupils by id, as `Profiles` gives them."""
        self._eye_distances = distances

    def reset(self) -> None:
        """Forget everybody."""
        self._tracker = Tracker(self.settings.memory)
        self._sizes: dict[str, SizeFromDepth] = {}
        self._time = -math.inf
        self._rotation: Array | None = None

    def process(
        self,
        image: Image,
        time: float,
        proposals: Sequence[Detection],
        camera: Camera | None,
        depth: Image | None = None,
        camera_rotation: Array | None = None,
    ) -> list[Face]:
        """The faces seen in this frame. Proposals may come from a slightly earlier one.

        `camera_rotation` takes directions from the optical frame to one that stands still.
        """
        if time < self._time:
            self.reset()
        self._time, self._tracker.memory = time, self.settings.memory
        camera = self._camera_for(image, camera)
        if camera_rotation is not None and self._rotation is not None:
            turn = camera_rotation.T @ self._rotation
            for track in self._tracker.tracks:
                track.region = after_turn(track.region, camera, turn)
        self._rotation = camera_rotation

        fits, unchanged = self._follow(image, camera, time)
        if proposals:
            fits += self._newcomers(image, camera, proposals, fits)
        boxes = [proposal.box for proposal in proposals]
        seen = self._tracker.update(fits, boxes, time, unchanged, partial(self._judge, image))
        return [self._measure(name, fit, image, camera, depth) for name, fit in seen.items()]

    def _judge(self, image: Image, name: str, fit: Fit) -> bool | None:
        if fit.clear < UNCOVERED:
            return None
        verdict = self._referee.is_same(name, image, fit.landmarks, fit.head, self._time)
        return verdict if verdict or fit.clear > PLAINLY_CLEAR else None

    def _follow(
        self, image: Image, camera: Camera, time: float
    ) -> tuple[list[Fit], dict[Fit, Track]]:
        """The fits where known faces should be, and those of them that are plainly the same."""
        tracks = [
            it for it in self._tracker.tracks if it.visible or time - it.seen_at < _RETRY_TIME
        ]
        found = self._fitter.settle_all(image, camera, [track.predict(time) for track in tracks])
        fits, spotted, unchanged = [], [], {}
        for track, fit in zip(tracks, found, strict=True):
            if fit and (track.visible or fit.presence > SURE):
                fits.append(fit)
            if not track.visible:
                continue
            change = fit.picture.change_since(track.fit.picture) if fit else math.inf
            track.suspected = bool(track.id and self._referee.doubts(track.id))
            if fit and change < UNCHANGED and not (track.crowded or track.suspected):
                unchanged[fit] = track
            elif change > _CHANGED:
                spotted.append(self._spot(track, fit, image, camera, time))
        fits = [*fits, *filter(None, spotted)][: self.settings.max_subjects]
        return fits, {fit: unchanged[fit] for fit in fits if fit in unchanged}

    def _spot(
        self, track: Track, rival: Fit | None, image: Image, camera: Camera, time: float
    ) -> Fit | None:
        """A face that has jumped out of its region, as when the camera starts to turn."""
        place = spot(track.fit, track.region, image, camera, time - track.seen_at)
        if place is None or (
            rival and math.dist(place, rival.region.centre) < rival.region.size / 4
        ):
            return None
        fit = self._fitter.settle(image, camera, replace(track.region, centre=place))
        if fit and fit.presence > SURE:
            track.head_for(fit.region.centre, time)
            return fit
        return None

    def _newcomers(
        self, image: Image, camera: Camera, proposals: Sequence[Detection], followed: list[Fit]
    ) -> list[Fit]:
        sure = np.array([fit.box for fit in followed if fit.presence > SURE]).reshape(-1, 4)
        fits: list[Fit] = []
        self.left_out = 0
        for proposal in proposals:
            if _is_among(proposal.box, sure):
                continue
            if len(followed) + len(fits) >= self.settings.max_subjects:
                self.left_out += 1
                self._say("more than %d faces: raise max_subjects", self.settings.max_subjects)
                continue
            fit = self._right_way_up(image, camera, proposal)
            if fit and not _is_among(fit.box, sure):
                fits.append(fit)
                sure = np.vstack([sure, fit.box]) if fit.clear > UNCOVERED else sure
        return fits

    def _right_way_up(self, image: Image, camera: Camera, proposal: Detection) -> Fit | None:
        """The detector takes a face on its head for an upright one, and misjudges profiles."""
        region, fits = Region.around(proposal.box, proposal.roll), []
        for quarters in (0,) if proposal.score >= UPRIGHT_SCORE else (0, 2, 1, 3):
            turned = replace(region, roll=region.roll + quarters * math.pi / 2)
            if fit := self._fitter.settle(image, camera, turned, exactly=True):
                fits.append(fit)
                if _merit(fit) > _PLAIN:
                    break
        best = max(fits, key=_merit, default=None)
        agreed = _DETECTORS_SAY * (proposal.score - 0.5)
        return best if best and best.presence + agreed > SURE else None

    def _measure(
        self, name: str, fit: Fit, image: Image, camera: Camera, depth: Image | None
    ) -> Face:
        box = np.minimum(np.maximum(fit.box, 0), (camera.width, camera.height) * 2)
        known = self._eye_distances.get(name, self._eye_distances.get(""))
        size = (known or self.settings.eye_distance) / TEMPLATE_EYE_DISTANCE
        if self._sizes or depth is not None:
            size = self._size_of(name).update(depth, fit.head, camera) or size
        head = fit.head.scaled(size)
        return Face(name, box, fit.landmarks, head, crop_eyes(image, camera, head, fit.eyes))

    def _size_of(self, name: str) -> SizeFromDepth:
        """It belongs to the person, once that is known. Whoever was seen last is kept longest."""
        key = self._referee.person_of(name) or name
        earlier = key if key in self._sizes else name
        self._sizes[key] = self._sizes.pop(earlier, SizeFromDepth())
        if len(self._sizes) > _MOST_SIZES:
            del self._sizes[next(iter(self._sizes))]
        return self._sizes[key]

    def _camera_for(self, image: Image, camera: Camera | None) -> Camera:
        height, width = image.shape[:2]
        if camera:
            return camera.resized(width, height)
        self._say(
            "no camera calibration: assuming a diagonal field of view of %g degrees, so distances "
            "are approximate; calibrate the camera, or set field_of_view",
            self.settings.field_of_view,
        )
        return Camera.from_field_of_view(width, height, self.settings.field_of_view)

    def _say(self, text: str, value: float) -> None:
        if text not in self._said:
            self._said.add(text)
            _log.warning(text, value)


def _merit(fit: Fit) -> float:
    """A masked face passes for one on its head too, but most people are upright."""
    return fit.presence + _UPRIGHT * math.cos(fit.region.roll)


def _is_among(box: Array, faces: Array) -> bool:
    return bool(
        ((overlap(box, faces) > _SAME_FACE) | (share_inside(box, faces) > _PART_OF_IT)).any()
    )
