"""Gaze on eye crops with measured labels: error, uncertainty, small eyes and calibration."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.crops import GazeCrop, columbia_crops, mpiigaze_crops
from rtbene_lab.datasets.splits import Split, split_of
from rtbene_lab.datasets.tiles import EyeSet, partners_of, reframe
from rtbene_lab.evaluation.peers import IntelGaze
from rtbene_lab.evaluation.scores import GazeScore
from rtbene_ros.arrays import Array, Image
from rtbene_ros.calibration.fit import Sample, fit_profile
from rtbene_ros.errors import RtbeneError
from rtbene_ros.gaze.estimator import EyeGaze, GazeEstimator, join_eyes
from rtbene_ros.geometry.directions import aimed_at, from_angles, to_angles, unit
from rtbene_ros.geometry.head import FRONTAL, HeadPose
from rtbene_ros.geometry.patches import LEFT, RIGHT, EyePatch, PatchSpec

_SMALL_EYE, _SMALL_QUALITY = 20, 60  # pixels between the corners, and of the JPEG
_FAR = np.array([0.0, 0.0, 2.0])
_LOOK_FRAMES = 10


def score_crops(
    estimator: GazeEstimator, crops: list[GazeCrop], partners: Array | None = None
) -> GazeScore:
    """The network is told each crop's head direction and side, and nothing else."""
    tiles = [crop.patch() for crop in crops]

    def cut(spec: PatchSpec) -> list[EyePatch]:
        return [replace(tile, image=reframe(tile.image, spec)) for tile in tiles]

    rows = np.arange(len(crops)) if partners is None else partners
    truth, people = np.array([crop.gaze for crop in crops]), [crop.person for crop in crops]
    return _score(estimator.read(cut, rows), rows, truth, people)


def score_eyes(estimator: GazeEstimator, eyes: EyeSet) -> GazeScore:
    """Each eye by itself, in its tile's frame."""
    readings = estimator.read(eyes.patches, eyes.partners)
    return _score(readings, np.arange(len(eyes)), from_angles(eyes.gaze), eyes.person.tolist())


def _score(readings: list[EyeGaze], partners: Array, truth: Array, people: list[str]) -> GazeScore:
    """A set gives both eyes one label, so they are joined as if they lay at one place."""
    place, directions, radii = _FAR.tolist(), [], []
    for row, partner in enumerate(partners.tolist()):
        direction, radius = join_eyes(place, [(place, readings[it]) for it in {row, partner}])
        directions.append(direction)
        radii.append(radius)
    return GazeScore(np.array(directions), truth, people, np.array(radii))


def compare_on_crops(
    data: Path,
    estimator: GazeEstimator,
    intel: IntelGaze | None,
    splits: Sequence[Split] = ("val",),
) -> Iterator[tuple[str, dict[str, GazeScore]]]:
    """Each table row's title, and each method's score in it."""
    sets = {
        "Columbia": _columbia(data, splits),
        "MPIIGaze": list(mpiigaze_crops(Archive.named(data, "gaze/mpiigaze_p00"))),
    }
    for name, clean in sets.items():
        paired = name == "Columbia"
        partners = partners_of(np.full(len(clean), paired))
        for title, crops in ((name, clean), (f"{name}, small", list(map(_shrunk, clean)))):
            scores = {"rtbene, one eye": score_crops(estimator, crops)}
            if paired:
                scores["rtbene"] = score_crops(estimator, crops, partners)
            ours = [*scores.values()][-1]
            if intel:
                theirs = [
                    _ask(intel, crop, crops[row]) for crop, row in zip(crops, partners, strict=True)
                ]
                scores["Intel"] = GazeScore(np.array(theirs), ours.true, ours.people)
            yield title, scores
            if crops is clean:
                for points in (1, 5):
                    yield f"{name}, calibrated on {points}", calibrated(ours, clean, points)


def columbia_in_conditions(data: Path, estimator: GazeEstimator) -> Iterator[tuple[str, GazeScore]]:
    """The held-out pairs, as the conditions of `gaze_conditions` would leave them."""
    crops = _columbia(data, ["val"])
    conditions = {
        "sharp": crops,
        "a face of 100 px, blurred by 2 px": [
            replace(it, image=cv2.GaussianBlur(_resized(it, 20), (0, 0), 2)) for it in crops
        ],
        "a face of 40 px": [replace(it, image=_resized(it, 8)) for it in crops],
        "turned by 30 degrees": [it for it in crops if abs(it.forward[0]) > 0.4],
    }
    for name, shown in conditions.items():
        partners = partners_of(np.full(len(shown), True))
        yield f"Columbia, {name}", score_crops(estimator, shown, partners)


def _columbia(data: Path, splits: Sequence[Split]) -> list[GazeCrop]:
    crops = columbia_crops(Archive.named(data, "gaze/columbia_eyes"))
    return [crop for crop in crops if split_of("columbia", crop.person) in splits]


def _resized(crop: GazeCrop, eye_pixels: int) -> Image:
    zoom = eye_pixels / (crop.eye_width * crop.image.shape[1])
    return cv2.resize(crop.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _shrunk(crop: GazeCrop) -> GazeCrop:
    small = _resized(crop, _SMALL_EYE)
    content = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, _SMALL_QUALITY))[1]
    return replace(crop, image=np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR)))


def _ask(intel: IntelGaze, crop: GazeCrop, other: GazeCrop) -> Array:
    def padded(crop: GazeCrop) -> Image:
        height, width = crop.image.shape[:2]
        side = IntelGaze.EYE_SQUARE * crop.eye_width * width
        rows, columns = round((side - height) / 2), round((side - width) / 2)
        return cv2.copyMakeBorder(crop.image, rows, rows, columns, columns, cv2.BORDER_REPLICATE)

    eyes = {other.side: other, crop.side: crop}
    pitch, yaw = np.degrees(to_angles(crop.forward))
    image_left, image_right = (padded(eyes.get(side, crop)) for side in (RIGHT, LEFT))
    return intel.of_eyes(image_left, image_right, np.array([-yaw, -pitch, 0]))


def calibrated(score: GazeScore, crops: list[GazeCrop], points: int) -> dict[str, GazeScore]:
    """Each person looks at the middle of their targets and, for five points, at its corners.

    A look is the frames nearest to its point, which are then not scored. A person whose
    calibration is refused stays uncalibrated.
    """
    heads = [
        HeadPose(_FAR, aimed_at(-crop.forward, np.array([1.0, 0, 0])).T @ FRONTAL) for crop in crops
    ]
    angles, corrected = to_angles(score.true), score.predicted.copy()
    unused = np.full(len(crops), True)
    for person in set(score.people):
        rows = np.flatnonzero(np.array(score.people) == person)
        low, high = np.percentile(angles[rows], (5, 95), axis=0)
        samples = []
        for place in np.array([[0.5, 0.5], [0, 0], [0, 1], [1, 0], [1, 1]])[:points]:
            distances = np.linalg.norm(angles[rows] - (low + place * (high - low)), axis=1)
            look = rows[np.argsort(distances, kind="stable")[:_LOOK_FRAMES]]
            target = _FAR + 2 * unit(score.true[look].mean(axis=0))
            samples += [Sample(score.predicted[row], heads[row], target) for row in look]
            unused[look] = False
        with contextlib.suppress(RtbeneError):
            profile = fit_profile(samples)
            corrected[rows] = [profile.correct(score.predicted[row], heads[row]) for row in rows]
    after = GazeScore(corrected, score.true, score.people)
    return {"before": replace(score, radii=None)[unused], "after": after[unused]}
