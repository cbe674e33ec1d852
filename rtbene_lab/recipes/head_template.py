"""The mean head that poses are measured against, from meshes of frontal portraits."""

from pathlib import Path

import numpy as np

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.dense_mesh import DenseMesh
from rtbene_lab.datasets.splits import split_of
from rtbene_lab.datasets.tables import number
from rtbene_ros.arrays import Array
from rtbene_ros.faces.detector import FaceDetector
from rtbene_ros.faces.mesh import EYE_CORNERS
from rtbene_ros.geometry.head import (
    FRONTAL,
    MIDLINE_POINTS,
    RIGID_POINTS,
    TEMPLATE_EYE_DISTANCE,
)
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.settings import DetectorSettings, RuntimeSettings


def derive_head_template(data: Path) -> Array:
    """The London set's mean pose counts as frontal, and its marked pupils set the scale."""
    runtime = RuntimeSettings(device="cpu")
    detector = FaceDetector(DetectorSettings(), runtime, cut_off_faces=False)
    mesher = DenseMesh()
    archive = Archive.named(data, "gaze/london_faces")
    shapes = []
    for row in archive.table(
        "eyes.csv", {"file": str, "left_pupil_x": number, "right_pupil_x": number}
    ):
        if split_of("london", row["file"].partition("_")[0]) != "train":
            continue
        image = archive.image(row["file"])
        found = detector.process(image, 0.0)[0]
        shape, _ = mesher.fit(image, found.box, found.roll, mirror=False)
        scale = TEMPLATE_EYE_DISTANCE / (row["right_pupil_x"] - row["left_pupil_x"])
        shapes.append((shape - shape[EYE_CORNERS.ravel()].mean(axis=0)) * scale @ FRONTAL)

    mean = np.mean(shapes, axis=0)
    twins = RIGID_POINTS.copy()  # these are made symmetric, so that a mirror image's pose mirrors
    twins[len(MIDLINE_POINTS) :] = twins[len(MIDLINE_POINTS) :].reshape(-1, 2)[:, ::-1].ravel()
    mean[RIGID_POINTS] = (mean[RIGID_POINTS] + mean[twins] * (1, -1, 1)) / 2
    return mean


def write_head_template(data: Path, output: Path) -> None:
    """As the table that `mean_face` reads."""
    points = derive_head_template(data)
    table = np.c_[np.arange(len(points)), points]
    with written_whole(output) as part:
        header = "mesh point, then x, y, z in metres in the face frame"
        np.savetxt(part, table, fmt="%d,%.5f,%.5f,%.5f", header=header)
