"""The whole pipeline's heads: found at any angle, measured truly and steadily, and not imagined."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets import zju
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.finder import portrait_camera
from rtbene_lab.datasets.tables import Columns, number
from rtbene_lab.evaluation.blink_cases import shots_of
from rtbene_lab.evaluation.head_conditions import CONDITIONS, as_aimed_at, follow_under
from rtbene_lab.evaluation.head_peers import OpNet, YuNet
from rtbene_lab.evaluation.scores import count, mean_over_people
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.boxes import centre, longer_side, overlap
from rtbene_ros.geometry.head import TEMPLATE_EYE_DISTANCE
from rtbene_ros.io.reading import Frame, Source
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Subject

Pipelines = Mapping[str, Pipeline]
_QUATERNION, _BOX = ("qx", "qy", "qz", "qw"), ("left", "top", "right", "bottom")
_PROFILE = 60.0  # degrees of yaw
_SAME_FACE = 0.25  # overlap with a labelled box
_EYE_CORNERS = [36, 39, 42, 45]


@dataclass(frozen=True)
class Portrait:
    """A photograph, and the labels of one face in it."""

    image: Image
    rotation: Rotation
    box: Array
    in_profile: bool


def everything(data: Path, pipelines: Pipelines, peers: Path | None) -> Iterator[str]:
    """The report's lines, as they become known. Nobody here is trained on."""
    yield from on_aflw(data, pipelines, peers)
    yield from on_empty_scenes(data, pipelines, peers)
    yield from on_footage(data / "life", pipelines)
    clips = zju.in_data_folder(data, "val")
    yield from steadiness([clip.video for clip in clips], pipelines)
    shots = [shots_of(next(iter(pipelines.values())), clip) for clip in clips]
    for condition in CONDITIONS:
        yield f"ZJU, {condition}"
        for name, pipeline in pipelines.items():
            yield f"  {name:10} {follow_under(condition, pipeline, shots)}"


def aflw(data: Path) -> list[Portrait]:
    """AFLW2000's faces, with its authors' rotations."""
    archive = Archive.named(data, "gaze/aflw2000_subset")
    columns: Columns = {"file": str, **dict.fromkeys(("yaw_deg", *_QUATERNION, *_BOX), number)}
    return [
        Portrait(
            archive.image(row["file"]),
            Rotation.from_quat([row[name] for name in _QUATERNION]),
            np.array([row[name] for name in _BOX]),
            abs(row["yaw_deg"]) > _PROFILE,
        )
        for row in archive.table("labels.csv", columns)
    ]


def _in_picture(pipeline: Pipeline, image: Image) -> list[Subject]:
    ((_, result),) = pipeline.process_frames([Frame(0, 0.0, image, portrait_camera(image))])
    return result.subjects


def subject_of(pipeline: Pipeline, portrait: Portrait) -> Subject | None:
    """The labelled face, if it is found."""
    found = _in_picture(pipeline, portrait.image)
    return next((it for it in found if overlap(it.box, portrait.box[None]) > _SAME_FACE), None)


def _ours(pipeline: Pipeline, portrait: Portrait) -> tuple[float, float]:
    """The error and the stated uncertainty, in radians. NaN where there is none."""
    if not (subject := subject_of(pipeline, portrait)):
        return math.nan, math.nan
    return _error(as_aimed_at(subject), portrait), subject.head.uncertainty or math.nan


def _error(rotation: Rotation, portrait: Portrait) -> float:
    return float((rotation * portrait.rotation.inv()).magnitude())


def on_aflw(data: Path, pipelines: Pipelines, peers: Path | None) -> Iterator[str]:
    """The whole rotation's error on the faces that each finds. OpNet gets YuNet's boxes."""
    portraits = aflw(data)
    answers = {name: [_ours(it, face) for face in portraits] for name, it in pipelines.items()}
    if peers:
        yunet, opnet, answers["OpNet"] = YuNet(peers), OpNet(peers), []
        for portrait in portraits:
            error = math.nan
            if face := yunet.best_face(portrait.image):
                rotation = opnet.head(portrait.image, face[0]).rotation
                error = _error(Rotation.from_matrix(rotation), portrait)
            answers["OpNet"].append((error, math.nan))
    for in_profile, title in ((False, "up to"), (True, "beyond")):
        yield f"AFLW2000, {title} {_PROFILE:g} degrees of yaw"
        rows = [portrait.in_profile == in_profile for portrait in portraits]
        for name, values in answers.items():
            errors, radii = np.degrees(values)[rows].T
            found = np.flatnonzero(~np.isnan(errors))
            text = f"found {count(~np.isnan(errors))}; "
            text += mean_over_people(errors[found], list(map(str, found)), "degrees")
            if not np.isnan(radii).all():
                text += f"; uncertainty covers {(errors < radii)[found].mean():.0%}"
            yield f"  {name:10} {text}"


def on_empty_scenes(data: Path, pipelines: Pipelines, peers: Path | None) -> Iterator[str]:
    """AFLW2000's pictures with the face painted out, where YuNet then finds no other."""
    if not peers:
        return
    yunet, scenes = YuNet(peers), []
    for portrait in aflw(data):
        image, half = portrait.image.copy(), round(0.8 * longer_side(portrait.box))
        cv2.circle(image, centre(portrait.box).astype(int).tolist(), half, cv2.mean(image), -1)
        if not yunet.best_face(image):
            scenes.append(image)
    yield "Pictures with hands, hair and clothes, but no face"
    for name, pipeline in pipelines.items():
        yield f"  {name:10} a face in {count([bool(_in_picture(pipeline, it)) for it in scenes])}"


def on_footage(folder: Path, pipelines: Pipelines) -> Iterator[str]:
    """The share of each clip's frames on which each id is published."""
    for clip in sorted(folder.glob("*.mp4")):
        yield clip.name
        for name, pipeline in pipelines.items():
            results = [result for _, result in pipeline.process_file(clip)]
            frames = Counter(subject.id for result in results for subject in result.subjects)
            shares = ", ".join(f"{seen / len(results):.0%}" for _, seen in frames.most_common())
            yield f"  {name:10} of {len(results)} frames: {shares}"


def steadiness(clips: list[Path], pipelines: Pipelines) -> Iterator[str]:
    """How far each frame's answer lies from the middle of its neighbours'."""
    yield "Median tremble of seated people, in ZJU"
    for name, pipeline in pipelines.items():
        corners, turns = [], []
        for clip in clips:
            results = pipeline.process_frames(Source(clip))
            seen = [result.subjects[0] for _, result in results if result.subjects]
            points = np.array([subject.landmarks for subject in seen])
            scale = (
                TEMPLATE_EYE_DISTANCE / np.linalg.norm(points[:, 68] - points[:, 69], axis=1).mean()
            )
            corners += _trembles(points[:, _EYE_CORNERS] * scale * 1000)
            turns += _trembles(np.degrees([subject.head.forward for subject in seen]))
        figures = f"eyes' corners {np.median(corners):.3f} mm, head {np.median(turns):.2f} degrees"
        yield f"  {name:10} {figures}"


def _trembles(places: Array) -> list[float]:
    return np.linalg.norm(np.diff(places, 2, axis=0) / 2, axis=-1).ravel().tolist()
