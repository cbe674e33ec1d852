"""The landmark stage: follows each face from frame to frame and measures it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rtbene_ros.arrays import Image
from rtbene_ros.faces.mesh import FaceMesh, Mesh, Region
from rtbene_ros.faces.track import Track
from rtbene_ros.faces.tracker import Tracker
from rtbene_ros.geometry.boxes import overlap
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.head import RIGID_POINTS, estimate_head_pose
from rtbene_ros.geometry.patches import crop_eyes
from rtbene_ros.results import Detection, Face
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

_log = logging.getLogger(__name__)

_SAME_FACE = 0.5  # overlap above which two boxes are one face
_SURE = 8.0  # presence logit of a face that needs no second opinion from the detector
_WIDER = 1.6  # a face that jumped out of its region is looked for in one this much larger
_RETRY_TIME = 0.5  # seconds for which a lost face is looked for; then it is left to the detector


class LandmarkExtractor:
    def __init__(self, settings: LandmarkSettings, runtime: RuntimeSettings) -> None:
        self._settings = settings
        self._mesh = FaceMesh(runtime)
        self._warned = False
        self.reset()

    def reset(self) -> None:
        self._tracker = Tracker(self._settings.memory)
        self._time = -math.inf

    def process(
        self, image: Image, time: float, proposals: Sequence[Detection], camera: Camera | None
    ) -> list[Face]:
        """The faces seen in this frame. Proposals may come from a slightly earlier one."""
        if time < self._time:
            self.reset()
        self._time = time
        camera = self._camera_for(image, camera)

        found = (self._follow(image, track, time) for track in self._tracker.tracks)
        meshes = [mesh for mesh in found if mesh]
        sure = np.array([mesh.box for mesh in meshes if mesh.presence > _SURE]).reshape(-1, 4)
        for proposal in proposals:
            followed = (overlap(proposal.box, sure) > _SAME_FACE).any()
            if not followed and len(meshes) < self._settings.max_subjects:
                mesh = self._mesh.settle(image, Region.around(proposal.box, proposal.roll))
                meshes += [mesh] if mesh else []

        seen = self._tracker.update(meshes, [proposal.box for proposal in proposals], time)
        return [self._measure(name, mesh, image, camera) for name, mesh in seen.items()]

    def _follow(self, image: Image, track: Track, time: float) -> Mesh | None:
        region = track.predict(time)
        if track.visible:
            return self._mesh.settle(image, region) or self._mesh.settle(
                image, replace(track.mesh.region, size=region.size * _WIDER)
            )
        mesh = self._mesh.settle(image, region) if time - track.seen_at < _RETRY_TIME else None
        return mesh if mesh and mesh.presence > _SURE else None

    def _measure(self, name: str, mesh: Mesh, image: Image, camera: Camera) -> Face:
        head = estimate_head_pose(mesh.points[RIGID_POINTS], camera, self._settings.eye_distance)
        box = np.clip(mesh.box, 0, (camera.width, camera.height) * 2)
        crop = crop_eyes(image, camera, head, mesh.eye_centres)
        return Face(name, box, mesh.landmarks, head, crop)

    def _camera_for(self, image: Image, camera: Camera | None) -> Camera:
        height, width = image.shape[:2]
        if camera:
            return camera.resized(width, height)
        if not self._warned:
            self._warned = True
            _log.warning(
                "no camera calibration: assuming a diagonal field of view of %g degrees, "
                "so distances are approximate",
                self._settings.field_of_view,
            )
        return Camera.from_field_of_view(width, height, self._settings.field_of_view)
