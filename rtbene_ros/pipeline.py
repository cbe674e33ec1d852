"""The stages in a row: image in, results out."""

import time as clock
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import repeat
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rtbene_ros.arrays import Array, Image
from rtbene_ros.blink.estimator import BlinkEstimator
from rtbene_ros.calibration.fit import Profile, Sample, fit_profile
from rtbene_ros.calibration.profiles import check_eye_distance
from rtbene_ros.errors import RtbeneError
from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.faces.extractor import LandmarkExtractor
from rtbene_ros.gaze.attention import AttentionEstimator
from rtbene_ros.gaze.estimator import GazeEstimator
from rtbene_ros.gaze.targets import Point, Target, Zone
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.io.encodings import check_size, depth_in_metres
from rtbene_ros.io.reading import Frame, Source
from rtbene_ros.io.sources import open_source, read_ahead
from rtbene_ros.people.naming import Naming
from rtbene_ros.people.profiles import PersonalProfiles
from rtbene_ros.people.recogniser import Recogniser
from rtbene_ros.regions.estimator import RegionEstimator
from rtbene_ros.results import Result, Subject, pictures_among
from rtbene_ros.screen.estimator import ScreenEstimator
from rtbene_ros.screen.plane import Pose, Screen
from rtbene_ros.settings import (
    PIPELINE_SETTINGS,
    AttentionSettings,
    BlinkSettings,
    DetectorSettings,
    GazeSettings,
    LandmarkSettings,
    PeopleSettings,
    RegionSettings,
    RuntimeSettings,
    ScreenSettings,
)

_Targets = Mapping[str, Target | ArrayLike]


class Pipeline:
    """Follows the people in one stream of images.

    `camera` is the calibration; without one, `field_of_view` is assumed. `targets` names the points
    and zones that people may look at. The other keywords are the fields of the groups in
    `rtbene_ros.settings`, such as `device`, `threads` and `gaze_model`.

        pipeline = Pipeline(targets={"road": Zone(yaw=(-15, 15), pitch=(-10, 10))})
        for subject in pipeline.process(image, time=0.0).subjects:
            print(subject.id, subject.eyes.closed, subject.attention.target)
    """

    def __init__(
        self, camera: Camera | None = None, targets: _Targets | None = None, **settings: Any
    ) -> None:
        known = [item.name for group in PIPELINE_SETTINGS for item in fields(group)]
        if unknown := settings.keys() - known:
            raise RtbeneError(f"no setting {min(unknown)!r}; there are {', '.join(known)}")

        runtime = RuntimeSettings.among(settings)
        self.camera = camera
        self.targets = _checked(targets)
        self._blink = BlinkEstimator(BlinkSettings.among(settings), runtime)
        self._gaze = GazeEstimator(GazeSettings.among(settings), runtime)
        self._detector = FaceDetector(DetectorSettings.among(settings), runtime)
        self._people = Recogniser(PeopleSettings.among(settings), runtime)
        self._landmarks = LandmarkExtractor(LandmarkSettings.among(settings), runtime, self._people)
        self._gaze.profiles.watch(self._landmarks.use_eye_distances)
        self._naming = Naming(self._people, runtime)
        self._profiles = PersonalProfiles(self._gaze.profiles)
        self._attention = AttentionEstimator(AttentionSettings.among(settings))
        self._screen = ScreenEstimator(ScreenSettings.among(settings), runtime)
        regions = RegionSettings.among(settings)
        self._regions = RegionEstimator(regions, runtime) if regions.eye_regions else None

    @property
    def screen(self) -> Screen:
        """As the settings place it."""
        return self._screen.screen

    def reset(self) -> None:
        """Forget everybody, before an unrelated video or picture. Going back in time does too."""
        self._detector.reset()
        self._landmarks.reset()
        self._people.reset()
        self._profiles.reset()
        self._blink.reset()
        self._gaze.reset()
        self._attention.reset()

    def process(
        self,
        image: Image,
        time: float | None = None,
        *,
        depth: Image | None = None,
        camera_rotation: ArrayLike | None = None,
        targets: _Targets | None = None,
        screen_pose: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> Result:
        """Take an 8-bit BGR, BGRA or grey image and its time in seconds (default: now).

        `depth` is aligned with it, in metres or as 16-bit millimetres. `camera_rotation` is the
        3 x 3 matrix from a moving camera's optical frame to a frame that stands still. `targets`
        names places in the optical frame, for this image alone. `screen_pose` is the rotation
        and the place there of the screen's frame, for a screen that the settings cannot describe.
        """
        return self._process(
            _as_bgr(image),
            float(_numbers("time", clock.monotonic() if time is None else time, ())),
            self.camera,
            None if depth is None else depth_in_metres(depth),
            None if camera_rotation is None else _rotation("camera_rotation", camera_rotation),
            _checked(targets),
            screen_pose and _pose(*screen_pose),
        )

    def _process(
        self,
        image: Image,
        time: float,
        camera: Camera | None,
        depth: Image | None = None,
        rotation: Array | None = None,
        targets: Mapping[str, Target] | None = None,
        screen_pose: Pose | None = None,
    ) -> Result:
        proposals = self._detector.process(image, time)
        faces = self._landmarks.process(image, time, proposals, camera, depth, rotation)
        identities = self._people.process(image, faces, time)
        self._profiles.update(identities)
        readings, events = self._blink.process(faces, time, identities)
        self._people.saw(events)
        eyes = [reading.eyes for reading in readings]
        gazes = self._gaze.process(faces, eyes, time, rotation)
        directions = zip(faces, self._gaze.or_heads(faces, gazes), strict=True)
        people = [(face.id, face.head.position, direction) for face, direction in directions]
        self._attention.pictures = pictures_among(identities)
        attention = self._attention.process(people, time, {**self.targets, **(targets or {})})
        points = self._screen.process(gazes, faces, screen_pose)
        regions = self._regions.process(faces, eyes) if self._regions else repeat(None)
        parts = zip(faces, readings, gazes, attention, points, regions, strict=False)
        subjects = [Subject.of(face, *rest, *identities[face.id]) for face, *rest in parts]
        return Result(time, subjects, events)

    def name_person(self, name: str, subject_id: str) -> None:
        """Name a subject, who is then known in every later run, and gets the profile of that name.

        This stores a descriptor of their face in `people_folder`, and no picture.
        """
        self._naming.name_subject(name, subject_id)

    def name_from_pictures(self, name: str, pictures: Sequence[Image | str | Path]) -> None:
        """The same from up to 16 images or files, each of which shows that face alone."""
        if not isinstance(pictures, list | tuple):
            raise RtbeneError(f"give the pictures as a list, not as {type(pictures).__name__}")
        self._naming.name_pictures(name, pictures, _picture)

    def named_people(self) -> list[str]:
        """The names, in alphabetical order."""
        return self._naming.listed()

    def forget_person(self, name: str) -> None:
        """Delete a name, and all that is stored or remembered of that person's face."""
        self._naming.forget(name)

    def calibrate(
        self,
        name: str,
        looks: Iterable[tuple[Subject, ArrayLike]],
        eye_distance: float | None = None,
    ) -> Profile:
        """Fit, save and bind a profile, from one person's frames and where they looked on each.

        The points are metres in the optical frame, so the lens is (0, 0, 0).
        """
        check_eye_distance(eye_distance)
        looks = list(looks)
        samples = (
            Sample(subject.gaze.measured, subject.head, _numbers("a target", point, (3,)))
            for subject, point in looks
            if subject.gaze
        )
        profile = fit_profile(samples, eye_distance)
        self._gaze.profiles.save(name, profile)
        self.bind_profile(looks[-1][0].id, name)
        return profile

    def bind_profile(self, subject_id: str, name: str) -> None:
        """Use a saved profile for this subject. An empty name takes it away."""
        self._gaze.profiles.bind(subject_id, name)

    def process_file(self, path: str | Path, topic: str = "") -> Iterator[tuple[Frame, Result]]:
        """Each frame of a video, picture or bag, from a fresh start. Its end ends any closure.

        `topic` chooses among a bag's cameras.
        """
        yield from self.process_frames(read_ahead(open_source(Path(path), topic)))

    def process_frames(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Result]]:
        """The same for frames from anywhere. A damaged source gives its good ones, then raises."""
        self.reset()
        held, damage = None, None
        try:
            for frame in frames:
                if held:
                    yield held
                held = frame, self._process(frame.image, frame.time, frame.fitted(self.camera))
        except RtbeneError as error:
            damage = error
        if held:
            held[1].events.extend(self._blink.finish())
            yield held
        if damage:
            raise damage


def _numbers(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    try:
        return np.asarray_chkfinite(values, float).reshape(shape)
    except (ValueError, TypeError) as error:
        raise RtbeneError(f"{name} must be finite and of shape {shape}, not {values!r}") from error


def _checked(targets: _Targets | None) -> dict[str, Target]:
    if not isinstance(targets, Mapping | None):
        raise RtbeneError(f"targets must map names to places, not be {targets!r}")
    return {
        name: it if isinstance(it, Point | Zone) else Point(*_numbers(name, it, (3,)).tolist())
        for name, it in (targets or {}).items()
    }


def _pose(rotation: ArrayLike, place: ArrayLike) -> Pose:
    return _rotation("the screen's rotation", rotation), _numbers("the screen's place", place, (3,))


def _rotation(name: str, values: ArrayLike) -> Array:
    matrix = _numbers(name, values, (3, 3))
    if np.abs(matrix @ matrix.T - np.eye(3)).max() > 1e-3:
        raise RtbeneError(f"{name} is not a rotation matrix")
    return matrix


def _picture(given: Image | str | Path) -> Image:
    if not isinstance(given, str | Path):
        return _as_bgr(given)
    source = Source(Path(given).expanduser())
    if not source.is_picture:
        raise RtbeneError(f"{given} is a video; give pictures")
    return next(iter(source)).image


def _as_bgr(image: Image) -> Image:
    if not isinstance(image, np.ndarray):
        raise RtbeneError(f"the image must be a NumPy array, not {type(image).__name__}")
    channels = image.shape[2:]
    shaped = image.ndim >= 2 and image.size and channels in ((), (1,), (3,), (4,))
    if image.dtype != np.uint8 or not shaped:
        raise RtbeneError(f"the image must be 8-bit BGR or grey, not {image.dtype} {image.shape}")
    check_size(image.shape[1], image.shape[0])
    if channels == (3,):
        return np.ascontiguousarray(image)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR if channels == (4,) else cv2.COLOR_GRAY2BGR)
