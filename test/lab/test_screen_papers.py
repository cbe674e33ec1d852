"""GazeEstimator's loaders, networks and experiment."""

import json

import cv2
import numpy as np
import pytest
import torch
from commands import assert_one_line_error, rtbene
from pictures import EYES_SHUT
from scipy.io import savemat

from rtbene_lab.datasets import gazecapture, w300_lp
from rtbene_lab.datasets.outlines import SPAN
from rtbene_lab.recipes.loop import read_log
from rtbene_ros import Pipeline
from rtbene_ros.faces.mesh import DLIB_68
from rtbene_ros.geometry.directions import aimed_at, from_angles
from rtbene_ros.geometry.head import FRONTAL, mean_face
from rtbene_ros.geometry.paper_patches import GridPatch
from rtbene_ros.runtime.architectures.gaze_estimator import GazeEstimatorNet, ITracker


@pytest.fixture(scope="module")
def recordings(demo, tmp_path_factory):
    """As GazeCapture lays them out. The dots are made up, on a phone held upright and sideways."""
    root = tmp_path_factory.mktemp("gazecapture")
    images = [*demo[220:380:20], demo[EYES_SHUT], np.zeros_like(demo[0])]
    points = np.random.default_rng(0).uniform(0, 300, (10, 2))
    offsets = np.repeat([[-2.5, -1.0], [1.0, 2.5]], 5, axis=0)
    dots = np.hstack([points, offsets + points * (0.016, -0.016)]).T.tolist()

    def boxes(*box):
        valid = [0, *[1] * 9]
        return {
            key: [it * value for it in valid]
            for key, value in zip([*"XYWH", "IsValid"], (*box, 1), strict=True)
        }

    for person, split in (("00002", "train"), ("00003", "val"), ("00010", "test")):
        (root / person / "frames").mkdir(parents=True)
        for index, image in enumerate(images):
            cv2.imwrite(str(root / person / f"frames/{index:05}.jpg"), image)
        files = {
            "frames": [f"{index:05}.jpg" for index in range(10)],
            "info": {"Dataset": split, "DeviceName": "iPhone 6", "TotalFrames": 10},
            "screen": {
                "W": [320] * 5 + [568] * 5,
                "H": [568] * 5 + [320] * 5,
                "Orientation": [1] * 5 + [3] * 5,
            },
            "dotInfo": dict(zip(("XPts", "YPts", "XCam", "YCam"), dots, strict=True)),
            "appleFace": boxes(340.5, 70, 210, 210),
            "appleLeftEye": boxes(120, 20, 60, 60),
            "appleRightEye": boxes(30, 20, 60, 60),
            "faceGrid": boxes(14, 6, 8, 14),
        }
        for name, content in files.items():
            (root / person / f"{name}.json").write_text(json.dumps(content))
    return root


def test_boxes_orientations_and_the_cameras_offset(recordings):
    invalid, upright, *_, sideways = gazecapture.shots(recordings)[:10]
    assert invalid.boxes is None
    assert upright.boxes[0].tolist() == [460.5, 90, 520.5, 150]
    assert upright.face_cells.tolist() == [13, 5, 21, 19]
    assert (upright.device, upright.orientation, sideways.orientation) == ("phone", 1, 3)
    assert upright.screen.ravel() == pytest.approx([-2.5, -1 - 568 * 0.016, -2.5 + 320 * 0.016, -1])
    assert sideways.screen[0, 0] == pytest.approx(1.0)


def test_the_experiment_cleans_splits_and_compares(recordings, portrait, tmp_path):
    command = [
        "experiment",
        "gaze-estimator",
        recordings,
        "--side",
        64,
        "--width",
        4,
        "--epochs",
        2,
    ]
    finished = rtbene(*command, "--seeds", 2, "--run", tmp_path)
    assert finished.returncode == 0, finished.stderr
    report = (tmp_path / "results.md").read_text()
    assert "Kept 24 of 30 frames: 3 show no eyes, and 3 have" in report
    assert "8 train and 8 of 1 people test; 7 of those" in report
    assert report.count("±") == 11
    model = tmp_path / "grid25/seed0.safetensors"
    assert (
        Pipeline(screen_method="gaze-estimator", screen_model=model)
        .process(portrait)
        .subjects[0]
        .screen
    )
    finished = rtbene(*command, "--seeds", 1, "--split", "frame", "--run", tmp_path / "frames")
    assert finished.returncode == 0, finished.stderr
    assert " of 1 people" not in finished.stdout
    assert "iTracker" in finished.stdout


@pytest.mark.parametrize("kind", [GazeEstimatorNet, ITracker])
def test_both_networks_run_at_the_papers_size(kind):
    network = kind(GridPatch(224, 50))
    assert network(*(torch.rand(2, *shape) for shape in network.input_shapes)).shape == (2, 2)
    if kind is GazeEstimatorNet:
        assert sum(it.numel() for it in network.resnet.parameters()) == 11_176_512  # ResNet-18's


def test_a_narrow_network_trains_on_two_threads():
    torch.set_num_threads(2)
    network = GazeEstimatorNet(GridPatch(64, 50), 4).to(memory_format=torch.channels_last)
    for count in range(7, 24):
        network(*(torch.randn(count, *shape) for shape in network.input_shapes)).sum().backward()
    assert all(weights.grad.isfinite().all() for weights in network.parameters())


def test_rendered_recordings_look_at_their_dots(data, tmp_path):
    assert rtbene("render-screens", data, "--output", tmp_path, "--count", 12).returncode == 0
    truth, found = [], []
    for shot in gazecapture.shots(tmp_path):
        for subject in Pipeline().process(shot.image()).subjects[:1]:
            truth += [shot.point] if subject.screen else []
            found += [-100 * subject.screen.position[:2]] if subject.screen else []
    assert np.median(np.linalg.norm(np.subtract(found, truth), axis=1)) < 4
    assert_one_line_error(rtbene("render-screens", data, "--output", tmp_path), "not empty")


def write_300w_lp(folder, image, landmarks):
    for part in ("AFW", "landmarks/AFW"):
        (folder / part).mkdir(parents=True)
    cv2.imwrite(str(folder / "AFW/AFW_1_1_0.jpg"), image)
    savemat(folder / "landmarks/AFW/AFW_1_1_0_pts.mat", {"pts_2d": landmarks + 1})


@pytest.mark.parametrize("angles", [(0.3, 0.5), (-0.3, 0.5), (0.3, -0.5)])
def test_300w_lp_gives_level_eyes_and_the_way_that_the_head_points(portrait, tmp_path, angles):
    forward = from_angles(np.array(angles))
    rotation = aimed_at(-forward, np.array([1.0, 0, 0])).T @ FRONTAL
    write_300w_lp(tmp_path, portrait, (mean_face()[DLIB_68] @ rotation.T)[:, :2] * 900 + 200)
    (face,) = w300_lp.load(tmp_path, "train")
    assert face.points[9] - face.points[0] == pytest.approx((SPAN, 0), abs=1e-6)
    assert face.forward == pytest.approx(forward[:2], abs=0.08)


def test_the_localiser_learns_from_300w_lp(look, portrait, tmp_path):
    write_300w_lp(tmp_path, portrait, look(portrait).landmarks[:68])
    schedule = ["--epochs", 2, "--steps", 12, "--batch-size", 8, "--run", tmp_path]
    finished = rtbene("train", "localiser", "--w300-lp", tmp_path, *schedule)
    assert finished.stdout.strip().endswith("localiser.tflite"), finished.stderr
    first, second = read_log(tmp_path)["loss"]
    assert second < 0.9 * first
