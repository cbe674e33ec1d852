"""Gaze and head pose through the whole pipeline, on photographs of held-out people."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets import photographs
from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.splits import split_of
from rtbene_lab.datasets.tables import HEAD_POSES
from rtbene_lab.evaluation.peers import IntelGaze, MediaPipe
from rtbene_lab.evaluation.predictions import subject_of_portrait
from rtbene_lab.evaluation.scores import GazeScore
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import degrees_between, from_angles, to_angles, unit
from rtbene_ros.pipeline import Pipeline

_WEBCAM = Camera.from_field_of_view(1280, 720, 70)
_TURNS = {"in a corner": (-10, 24, 0), "rolled by 30 degrees": (0, 0, 30)}  # about x, y and z
_RENDERED = photographs.implanted(photographs.london, looks=5)


def compare_on_faces(
    data: Path, pipeline: Pipeline, peers: tuple[IntelGaze, MediaPipe] | None
) -> Iterator[tuple[str, dict[str, GazeScore]]]:
    """On the photographs on which everybody gives a gaze.

    MediaPipe has none of its own. It gets the best linear map from its head direction and its
    eyeLook scores, fitted to the rendered eyes on which it is then scored.
    """
    linear_map = None
    for name, load in (("London with rendered eyes", _RENDERED), ("London", photographs.london)):
        rows, total = [], 0
        for photograph in load(data, "val"):
            total += 1
            subject = subject_of_portrait(pipeline, photograph.image)
            face = peers and peers[1].face(photograph.image)
            if not (subject and (gaze := subject.gaze)) or (peers and not face):
                continue
            row = [photograph.gaze, photograph.person, gaze.direction, gaze.uncertainty]
            if peers and face:
                row += [peers[0].of_face(photograph.image, face.mesh), face.looks]
            rows.append(row)
        truth, people, ours, radii, *others = map(np.array, zip(*rows, strict=True))
        scores = {"rtbene": GazeScore(ours, truth, people.tolist(), radii)}
        if others:
            intel, looks = others
            if linear_map is None:
                linear_map = np.linalg.lstsq(looks, to_angles(truth), rcond=None)[0]
            scores["Intel"] = GazeScore(intel, truth, people.tolist())
            scores["MediaPipe"] = GazeScore(from_angles(looks @ linear_map), truth, people.tolist())
        yield f"{name}, {len(rows)} of {total}", scores


def changes_with_the_camera(data: Path, pipeline: Pipeline) -> Iterator[str]:
    """Each portrait stands 0.7 m before a webcam, which then turns about its lens."""
    found: dict[str, list[Array]] = {name: [] for name in _TURNS}
    portraits = [*photographs.london(data, "val"), *list(_RENDERED(data, "val"))[::5]]
    for photograph in portraits:
        plain = _seen(pipeline, photograph.image, (0, 0, 0))
        for name, degrees in _TURNS.items():
            turned = _seen(pipeline, photograph.image, degrees)
            if plain is not None and turned is not None:
                found[name].append(degrees_between(plain, turned))
    for name, changes in found.items():
        gaze, head = np.mean(changes, axis=0)
        gaze_95, head_95 = np.percentile(changes, 95, axis=0)
        yield (
            f"Face {name}, {len(changes)} of {len(portraits)}: gaze changes by {gaze:.2f} degrees "
            f"(95% under {gaze_95:.2f}), the head by {head:.2f} ({head_95:.2f})"
        )


def _seen(pipeline: Pipeline, portrait: Image, degrees: tuple[int, int, int]) -> Array | None:
    """The gaze and the head's direction from the turned webcam, in the unturned one's frame."""
    turn = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    to_rays = np.linalg.inv(Camera.from_field_of_view(portrait.shape[1], len(portrait), 46).matrix)
    warp, size = _WEBCAM.matrix @ turn @ to_rays, (_WEBCAM.width, _WEBCAM.height)
    pipeline.reset()
    pipeline.camera = _WEBCAM
    frame = cv2.warpPerspective(cv2.GaussianBlur(portrait, (0, 0), 0.5), warp, size)
    for subject in pipeline.process(frame, 0.0).subjects:
        if subject.gaze:
            return np.array([subject.gaze.direction, subject.head.forward]) @ turn
    return None


def compare_head_poses(
    data: Path, pipeline: Pipeline, peer: MediaPipe | None
) -> Iterator[tuple[str, dict[str, GazeScore]]]:
    """Pointing'04's held-out people."""
    archive = Archive.named(data, "gaze/pointing04")
    rows = [
        row
        for row in archive.table("labels.csv", HEAD_POSES)
        if abs(row["pan_deg"]) <= 60
        and abs(row["tilt_deg"]) <= 60
        and split_of("pointing04", row["person"]) == "val"
    ]
    methods = ["rtbene", "MediaPipe"] if peer else ["rtbene"]
    answers = {name: np.full((len(rows), 3), np.nan) for name in methods}
    for index, row in enumerate(rows):
        image = archive.image(row["file"])
        if subject := subject_of_portrait(pipeline, image):
            answers["rtbene"][index] = subject.head.forward
        if peer and (face := peer.face(image)):
            answers["MediaPipe"][index] = unit(face.forward)
    found = {name: ~np.isnan(forward[:, 0]) for name, forward in answers.items()}
    counts = ", ".join(f"{name} {where.sum()}" for name, where in found.items())
    truth = from_angles(np.radians([[row["tilt_deg"], row["pan_deg"]] for row in rows]))
    people, by_all = [row["person"] for row in rows], np.all(list(found.values()), axis=0)
    scores = {name: GazeScore(forward, truth, people)[by_all] for name, forward in answers.items()}
    yield f"Head pose on Pointing'04; found, of {len(rows)}: {counts}", scores
