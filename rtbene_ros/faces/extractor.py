"""The landmark stage: follows each face from frame to frame and measures it."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.carrying import Anchor
from rtbene_ros.faces.depth import SizeFromDepth
from rtbene_ros.faces.fitting import MeshFitter
from rtbene_ros.faces.mesh import WHOLE_FACE, Mesh, Region
from rtbene_ros.faces.track import Track
from rtbene_ros.faces.tracker import Tracker
from rtbene_ros.faces.whole_search import UPRIGHT_SCORE
from rtbene_ros.geometry.boxes import overlap, share_inside
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.head import RIGID_POINTS, TEMPLATE_EYE_DISTANCE, estimate_head_pose
from rtbene_ros.geometry.patches import crop_eyes
from rtbene_ros.results import Detection, Face
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

_log = logging.getLogger(__name__)

_SAME_FACE = 0.5  # overlap above which two boxes are one face
_PART_OF_IT = 0.75  # share of a box inside a face: a mouth alone can pass for a small face
_SURE = 8.0  # presence logit of a face that needs no second opinion from the detector
_WIDER = 1.6  # a face that jumped out of its region is looked for in one this much larger
_CARRY_TIME = 0.25  # seconds for which a face in a crowd can go without a fit
_RETRY_TIME = 0.5  # seconds for which a lost face is looked for; then it is left to the detector


class LandmarkExtractor:
    """Gives each face in one stream of BGR images an id, landmarks, a head pose and an eye crop.

    Example:
        extractor = LandmarkExtractor(LandmarkSettings(), RuntimeSettings())
        faces = extractor.process(image, time, detector.process(image, time), camera=None)
    """

    def __init__(self, settings: LandmarkSettings, runtime: RuntimeSettings) -> None:
        self.settings = settings
        self._eye_distances: Mapping[str, float] = {}
        self.left_out = 0  # faces beyond `max_subjects` at the last search
        self._mesh = MeshFitter(runtime, settings.landmarks)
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

    def process(
        self,
        image: Image,
        time: float,
        proposals: Sequence[Detection],
        camera: Camera | None,
        depth: Image | None = None,
    ) -> list[Face]:
        """The faces seen in this frame. Proposals may come from a slightly earlier one."""
        if time < self._time:
            self.reset()
        self._time, self._tracker.memory = time, self.settings.memory
        camera = self._camera_for(image, camera)

        tracks = self._tracker.tracks
        found = self._follow(image, camera, tracks, time)
        guesses = (track.second_guess(time) for track in tracks if track.id and track.visible)
        found += [self._mesh.settle(image, camera, guess) for guess in guesses if guess]
        meshes = [mesh for mesh in found if mesh][: self.settings.max_subjects]
        if proposals:
            meshes += self._newcomers(image, camera, proposals, meshes)
        seen = self._tracker.update(meshes, [proposal.box for proposal in proposals], time)
        if len(seen) > self.settings.max_fits:
            self._anchor(image, time)
        if depth is not None:
            known = (track.id for track in self._tracker.tracks if track.id)
            self._sizes = {name: self._sizes.get(name) or SizeFromDepth() for name in known}
        return [self._measure(name, mesh, image, camera, depth) for name, mesh in seen.items()]

    def _follow(
        self, image: Image, camera: Camera, tracks: list[Track], time: float
    ) -> list[Mesh | None]:
        wanted = [it for it in tracks if it.visible or time - it.seen_at < _RETRY_TIME]
        meshes = self._carry(image, camera, wanted, time)
        fitted = [track for track in wanted if not meshes.get(track)]
        fits = self._mesh.settle_all(image, camera, [track.predict(time) for track in fitted])
        for track, mesh in zip(fitted, fits, strict=True):
            if not track.visible:
                mesh = mesh if mesh and mesh.presence > _SURE else None
            elif not mesh:
                wider = replace(track.mesh.region, size=track.mesh.region.size * _WIDER)
                mesh = self._mesh.settle(image, camera, wider)
            meshes[track] = mesh
        return [meshes[track] for track in wanted]

    def _carry(
        self, image: Image, camera: Camera, tracks: list[Track], time: float
    ) -> dict[Track, Mesh | None]:
        """Of the faces beyond `max_fits`: those that were fitted last."""
        if (spare := len(tracks) - self.settings.max_fits) <= 0:
            return {}
        anchors = [
            (track.anchor, track)
            for track in tracks
            if track.visible and track.anchor and time - track.anchor.time < _CARRY_TIME
        ]
        latest = sorted(anchors, key=lambda pair: -pair[0].time)[:spare]
        return {it: anchor.carry(image, camera, it.predict(time)) for anchor, it in latest}

    def _anchor(self, image: Image, time: float) -> None:
        for track in self._tracker.tracks:
            carried = track.anchor and track.anchor.mesh.appearance is track.mesh.appearance
            if track.visible and not carried:
                sure = track.mesh.presence > _SURE
                track.anchor = Anchor(track.mesh, image, time) if sure else None

    def _newcomers(
        self, image: Image, camera: Camera, proposals: Sequence[Detection], followed: list[Mesh]
    ) -> list[Mesh]:
        sure = np.array([mesh.box for mesh in followed if mesh.presence > _SURE]).reshape(-1, 4)
        meshes: list[Mesh] = []
        self.left_out = 0
        for proposal in proposals:
            if _is_among(proposal.box, sure):
                continue
            if len(followed) + len(meshes) >= self.settings.max_subjects:
                self.left_out += 1
                self._say("more than %d faces: raise max_subjects", self.settings.max_subjects)
                continue
            mesh = self._right_way_up(image, camera, proposal)
            if mesh and not _is_among(mesh.box, sure):
                meshes.append(mesh)
                sure = np.vstack([sure, mesh.box]) if mesh.presence > WHOLE_FACE else sure
        return meshes

    def _right_way_up(self, image: Image, camera: Camera, proposal: Detection) -> Mesh | None:
        """The detector takes a face on its head for an upright one, and the mesh fits it poorly."""
        settle = partial(self._mesh.settle, image, camera, exactly=True)
        region = Region.around(proposal.box, proposal.roll)
        best = settle(region)
        if proposal.score >= UPRIGHT_SCORE:
            return best
        for quarters in (2, 1, 3):
            if best and best.presence > WHOLE_FACE:
                break
            turned = settle(replace(region, roll=region.roll + quarters * math.pi / 2))
            if turned and turned.presence > max(best.presence if best else 0, _SURE):
                best = turned
        return best

    def _measure(
        self, name: str, mesh: Mesh, image: Image, camera: Camera, depth: Image | None
    ) -> Face:
        head = estimate_head_pose(mesh.shape.take(RIGID_POINTS, axis=0))
        box = np.minimum(np.maximum(mesh.box, 0), (camera.width, camera.height) * 2)
        known = self._eye_distances.get(name, self._eye_distances.get(""))
        size = (known or self.settings.eye_distance) / TEMPLATE_EYE_DISTANCE
        if measured := self._sizes.get(name):
            size = measured.update(depth, mesh, head, camera) or size
        head = head.scaled(size)
        landmarks, eyes = mesh.landmarks()
        return Face(name, box, landmarks, head, crop_eyes(image, camera, head, eyes))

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


def _is_among(box: Array, faces: Array) -> bool:
    return bool(
        ((overlap(box, faces) > _SAME_FACE) | (share_inside(box, faces) > _PART_OF_IT)).any()
    )
