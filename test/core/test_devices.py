"""The torch path, which is the GPU's, against the default runtime."""

import cv2
import numpy as np
import pytest

from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.runtime.downloads import FACE_DETECTOR, FACE_MESH, fetch
from rtbene_ros.runtime.eye_model import WEIGHTS, EyeModel
from rtbene_ros.runtime.network import choose_device, load_network
from rtbene_ros.settings import RuntimeSettings

HAS_CUDA = choose_device("auto") == "cuda"
NEEDS_CUDA = pytest.mark.skipif(not HAS_CUDA, reason="no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
def torch_settings(request):
    pytest.importorskip("torch")
    return {"device": request.param, "engine": "torch"}


@pytest.mark.parametrize("name", ["detector", "mesh", "blink", "gaze"])
def test_each_network_gives_the_same_numbers_in_torch(torch_settings, demo, name):
    default = RuntimeSettings(device="cpu")
    faces = [image[:, 260:620] for image in (demo[60], demo[370])]
    if name in ("detector", "mesh"):
        path = fetch(FACE_DETECTOR if name == "detector" else FACE_MESH)
        inputs = [np.float32([cv2.resize(face, (192, 192)) for face in faces]) / 255]
    else:
        path, patch = WEIGHTS / f"{name}.tflite", EyeModel(name, "", default).members[0][0]
        eyes = [cv2.resize(face[110:170, 200:300], (patch.width, patch.height)) for face in faces]
        inputs = [np.float32(eyes)[..., :1] / 64 - 2, np.float32([[0.1, -0.2], [0.0, 0.3]])]
    expected = load_network(path, default)(*inputs)
    found = load_network(path, RuntimeSettings(**torch_settings))(*inputs)
    tolerance = 2e-3 if torch_settings["device"] == "cpu" else 0.2  # a GPU rounds to TF32
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=1e-3)


def test_the_pipeline_gives_the_same_results_in_torch(torch_settings, pipeline, clip):
    other = Pipeline(**torch_settings).process_file(clip)
    for (_, expected), (_, found) in zip(pipeline.process_file(clip), other, strict=True):
        (ours,), (theirs,) = found.subjects, expected.subjects
        assert ours.eyes.closed == theirs.eyes.closed
        assert len(found.blinks) == len(expected.blinks)
        assert not theirs.gaze or degrees_between(ours.gaze.direction, theirs.gaze.direction) < 0.5


@pytest.mark.skipif(HAS_CUDA, reason="there is a GPU")
def test_asking_for_a_gpu_that_is_not_there_is_a_clear_error():
    with pytest.raises(RtbeneError, match=r"device is cuda, but .*; use cpu or auto"):
        Pipeline(device="cuda")


def test_a_model_for_another_task_is_refused():
    with pytest.raises(RtbeneError, match="is a gaze network, not a blink network"):
        Pipeline(blink_model=WEIGHTS / "gaze.tflite")
