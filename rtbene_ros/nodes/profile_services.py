"""The gaze node's services: calibrating a person, and binding a saved profile to them."""

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node

from rtbene_ros.arrays import Array
from rtbene_ros.calibration.fit import Sample, fit_profile
from rtbene_ros.calibration.profiles import Profiles, check_eye_distance, stale_advice
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.head import HeadPose
from rtbene_ros.msg import Profile, ProfileArray
from rtbene_ros.nodes.channels import LATCHED
from rtbene_ros.nodes.health import OK, WARN, Finding
from rtbene_ros.nodes.primitives import from_xyz
from rtbene_ros.nodes.services import chosen_subject, serve
from rtbene_ros.nodes.timing import Moment
from rtbene_ros.nodes.transforms import Transforms
from rtbene_ros.results import Face, Gaze
from rtbene_ros.srv import BindProfile, Calibrate

_MEMORY = 10.0  # seconds
_MAX_FRAMES = 1200


class ProfileServices:
    """Serves `subjects/calibrate` and `subjects/bind_profile`, and says who has which profile."""

    def __init__(self, node: Node, profiles: Profiles, transforms: Transforms) -> None:
        self._profiles, self._transforms = profiles, transforms
        self._frames: deque[tuple[Moment, dict[str, tuple[Array, HeadPose]]]]
        self._frames = deque(maxlen=_MAX_FRAMES)
        self._in_view: list[str] = []
        self._looks: dict[tuple[str, str], list[list[Sample]]] = {}  # by profile and id
        self._publisher = node.create_publisher(ProfileArray, "subjects/profiles", LATCHED)
        node.create_service(Calibrate, "subjects/calibrate", partial(self._serve, self._calibrate))
        node.create_service(BindProfile, "subjects/bind_profile", partial(self._serve, self._bind))
        profiles.watch(self._announce)

    def remember(self, moment: Moment, faces: list[Face], gazes: list[Gaze | None]) -> None:
        """Keep a frame for 10 s, since a calibration is asked for after the look."""
        while self._frames and not 0 <= moment.time - self._frames[0][0].time <= _MEMORY:
            self._frames.popleft()
        pairs = zip(faces, gazes, strict=True)
        seen = {face.id: (gaze.measured, face.head) for face, gaze in pairs if gaze}
        self._frames.append((moment, seen))
        self._in_view = [face.id for face in faces]

    def check(self) -> Finding:
        """Whether every profile in use was made with this gaze network."""
        for name, profile in self._profiles.bound.values():
            if profile.stale:
                return Finding("profiles", WARN, stale_advice(name))
        return Finding("profiles", OK, "none is out of date")

    def _announce(self, eye_distances: Mapping[str, float]) -> None:
        bound = [
            Profile(id=who, name=name, eye_distance=eye_distances[who])
            for who, (name, _) in self._profiles.bound.items()
        ]
        self._publisher.publish(ProfileArray(subjects=bound))

    def _serve(self, action: Callable[[str, Any, Any], None], request: Any, response: Any) -> Any:
        def for_subject(request: Any, response: Any) -> None:
            action(chosen_subject(request.id, self._in_view), request, response)

        return serve(for_subject, request, response)

    def _bind(self, subject: str, request: Any, response: Any) -> None:
        self._profiles.bind(subject, request.profile)
        if request.profile and self._profiles.bound[subject][1].stale:
            response.message = stale_advice(request.profile)

    def _calibrate(self, subject: str, request: Any, response: Any) -> None:
        self._profiles.path_of(request.profile)
        known = self._profiles.bound.get(subject)
        kept = known[1].eye_distance if known and known[0] == request.profile else None
        eye_distance = round(request.eye_distance, 5) or kept
        check_eye_distance(eye_distance)
        if not 0 < request.duration <= _MEMORY:
            raise RtbeneError(f"duration is {request.duration:g}; it must be 0 to {_MEMORY:g} s")

        key, now = (request.profile, subject), self._frames[-1][0]
        target = self._in_camera_frame(request.target, now)
        recent = (seen for then, seen in self._frames if now.time - then.time <= request.duration)
        look = [Sample(*seen[subject], target) for seen in recent if subject in seen]
        fit_profile(look)  # refuses a look that is of no use
        looks = [look] if request.start_over else [*self._looks.get(key, []), look]
        profile = fit_profile((sample for look in looks for sample in look), eye_distance)
        self._profiles.save(request.profile, profile)
        self._profiles.bind(subject, request.profile)
        self._looks[key], response.looks = looks, len(looks)
        response.error_before, response.error_after = profile.error_before, profile.error_after

    def _in_camera_frame(self, target: Any, moment: Moment) -> Array:
        frame = target.header.frame_id or moment.header.frame_id
        if not (pose := self._transforms.wait_for(frame, moment)):
            raise RtbeneError(f"no transform to {frame}; publish it on TF, and call again")
        if not np.isfinite(point := from_xyz(target.point)).all():
            raise RtbeneError("the target is not a finite point")
        return pose.rotation @ point + pose.position
