"""RT-GENE and MPIIGaze in their authors' layouts, made here from the demo clip's eyes."""

import cv2
import numpy as np
import pytest
from commands import assert_one_line_error, rtbene
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.finder import FaceFinder, portrait_camera
from rtbene_ros import Pipeline
from rtbene_ros.geometry.directions import degrees_between, from_angles, to_angles
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.weights import WEIGHTS

FRAMES = (180, 300, 370)


@pytest.fixture(scope="module")
def looks(demo):
    """Each frame's face, with its head and gaze as seen from squarely in front."""
    found = []
    for image in (demo[frame] for frame in FRAMES):
        face = FaceFinder().in_portrait(image)
        gaze = Pipeline(portrait_camera(image)).process(image).subjects[0].gaze.direction
        patch = face.patches(PatchSpec(1, 1, 1.0))[0]
        found.append((face, patch.head_angles, patch.rotation @ gaze))
    return found


def eyes_of(face, scale):
    left, right = face.patches(PatchSpec(60, 36, scale))
    return {"left": left.image, "right": right.image[:, ::-1]}


@pytest.fixture(scope="module")
def rt_gene(looks, tmp_path_factory):
    root = tmp_path_factory.mktemp("rt_gene")
    for person in (root / "s000_glasses", root / "s001_glasses"):
        lines = ["99, [0.0, 0.0], [0.0, 0.0], 1504190788.51"]  # its images are missing
        for index, (face, (pitch, yaw), gaze) in enumerate(looks):
            in_head = to_angles(Rotation.from_euler("YX", [yaw, -pitch]).inv().apply(gaze))
            lines.append(f"{index}, [{yaw}, {pitch}], [{in_head[1]}, {in_head[0]}], 1504190788.51")
            for side, image in eyes_of(face, 1070.0).items():
                (person / "inpainted" / side).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(person / f"inpainted/{side}/{side}_{index:06}_rgb.png"), image)
        (person / "label_combined.txt").write_text("\r\n".join(lines) + "\r\n\r\n")
    return root


@pytest.fixture(scope="module")
def mpiigaze(looks, tmp_path_factory):
    root = tmp_path_factory.mktemp("mpiigaze")
    for person in ("p00", "p01"):
        (root / "Data/Normalized" / person).mkdir(parents=True)
        for day, rows in (("day01", looks[:1]), ("day02", looks[1:])):
            sides = {
                side: {
                    "image": np.array([eyes_of(face, 1790.0)[side] for face, _, _ in rows]),
                    "gaze": np.array([gaze for _, _, gaze in rows]),
                    "pose": Rotation.from_euler(
                        "YX", [(y, -p) for _, (p, y), _ in rows]
                    ).as_rotvec(),
                }
                for side in ("left", "right")
            }
            names = np.array([[f"{row + 1:04}.jpg"] for row in range(len(rows))], object)
            savemat(
                root / f"Data/Normalized/{person}/{day}.mat", {"data": sides, "filenames": names}
            )
    return root


@pytest.mark.parametrize("name", ["rt_gene", "mpiigaze"])
def test_labels_and_images_arrive_with_the_right_signs(request, looks, name):
    folder = request.getfixturevalue(name)
    eyes = Catalogue(None, {name: folder}).load(name, "train")
    gazes, heads = np.array([it[2] for it in looks]), np.array([it[1] for it in looks])
    assert degrees_between(from_angles(eyes.gaze[::2]), gazes).max() < 0.1
    assert eyes.head[1::2] == pytest.approx(heads * (1, -1), abs=1e-3)
    finished = rtbene("evaluate", "gaze", name.replace("_", "-"), folder)
    assert "6 samples of 1 people" in finished.stdout
    assert float(finished.stdout.split()[0]) < 8
    assert ("skipped 1" in finished.stderr) == (name == "rt_gene")


def test_a_bad_label_is_named(tmp_path):
    (tmp_path / "s000_glasses").mkdir()
    (tmp_path / "s000_glasses/label_combined.txt").write_text("\n1, [0.1], [0.1, 0.2], 5\n")
    assert_one_line_error(rtbene("evaluate", "gaze", "rt-gene", tmp_path), "line 2")


def test_rt_genes_network_trains_on_them_and_joins_an_ensemble(
    rt_gene, mpiigaze, portrait, tmp_path
):
    command = ["train", "rt-gene", "--rt-gene", rt_gene, "--mpiigaze", mpiigaze, "--run", tmp_path]
    command += ["--backbone", "mobilenetv3_small_100.lamb_in1k", "--epochs", 1, "--steps", 3]
    finished = rtbene(*command, "--batch-size", 8)
    assert finished.returncode == 0, finished.stderr

    def angles(model):
        return to_angles(Pipeline(gaze_model=model).process(portrait).subjects[0].gaze.direction)

    paper, compact = angles(tmp_path / "rt-gene.safetensors"), angles("")
    (tmp_path / "gaze.tflite").write_bytes((WEIGHTS / "gaze.tflite").read_bytes())
    assert np.abs(paper - compact).max() > 0.1
    assert angles(tmp_path) == pytest.approx((paper + compact) / 2, abs=0.04)
