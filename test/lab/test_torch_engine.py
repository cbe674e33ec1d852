"""The torch path, which is the GPU's, against the default runtime."""

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from rtbene_ros import Pipeline
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.runtime import devices, torch_engine
from rtbene_ros.runtime.downloads import FACE_DETECTOR, FACE_MESH, fetch
from rtbene_ros.runtime.network import LiteRtNetwork, load_network
from rtbene_ros.settings import RuntimeSettings
from rtbene_ros.weights import WEIGHTS

BY_MESH = {"landmarks": "face-mesh"}  # with no eight-bit layers, both engines cut the same views
NEEDS_CUDA = pytest.mark.skipif(devices.choose_device("auto") != "cuda", reason="no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
def torch_settings(request):
    return {"device": request.param, "engine": "torch"}


@pytest.mark.parametrize("model", [FACE_DETECTOR, FACE_MESH], ids=["detector", "mesh"])
def test_each_face_model_gives_the_same_numbers_in_torch(torch_settings, demo, model):
    faces = [cv2.resize(image[:, 260:620], (192, 192)) for image in (demo[60], demo[370])]
    inputs = np.float32(faces) / 255
    expected = LiteRtNetwork(fetch(model), 1)(inputs)
    found = load_network(fetch(model), RuntimeSettings(**torch_settings))(inputs)
    tolerance = 2e-3 if torch_settings["device"] == "cpu" else 0.2  # a GPU rounds to TF32
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=1e-3)


@pytest.mark.parametrize("name", ["blink", "gaze", "head", "localiser", "regions", "screen"])
def test_each_shipped_network_runs_in_torch(torch_settings, name):
    """LiteRT rounds a layer's input to eight bits, as its weights are, and torch does not."""
    path = WEIGHTS / f"{name}.tflite"
    inputs = devices.noise(
        [it["shape"][1:] for it in Interpreter(str(path)).get_input_details()], 8
    )
    (expected,) = LiteRtNetwork(path, 1)(*inputs)
    (found,) = load_network(path, RuntimeSettings(**torch_settings))(*inputs)
    assert np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)


def test_the_pipeline_gives_the_same_results_in_torch(torch_settings, clip):
    pipeline, changes, slips = Pipeline(**BY_MESH), [], []
    other = Pipeline(**torch_settings, **BY_MESH).process_file(clip)
    for (_, expected), (_, found) in zip(pipeline.process_file(clip), other, strict=True):
        (ours,), (theirs,) = found.subjects, expected.subjects
        assert ours.eyes.closed == theirs.eyes.closed
        assert len(found.blinks) == len(expected.blinks)
        if ours.gaze and theirs.gaze:
            changes.append(degrees_between(ours.gaze.measured, theirs.gaze.measured))
            slips.append(np.abs(ours.landmarks - theirs.landmarks).max())
    assert len(changes) > 40
    assert np.mean(changes) < 0.3  # LiteRT rounds to eight bits
    # Each fit places the next, so now and then a rounding error gives one engine another view.
    same_fit = np.array(slips) < 0.5  # pixels
    assert same_fit.mean() > 0.95
    assert np.array(changes)[same_fit].max() < 1


def test_the_head_network_follows_a_clip_alike_in_torch(torch_settings, pipeline, clip):
    """LiteRT's rounding gives it slightly other views, and so other crops of the eyes."""
    other, heads, gazes = Pipeline(**torch_settings).process_file(clip), [], []
    for (_, expected), (_, found) in zip(pipeline.process_file(clip), other, strict=True):
        (ours,), (theirs,) = found.subjects, expected.subjects
        assert ours.eyes.closed == theirs.eyes.closed
        heads.append(degrees_between(ours.head.forward, theirs.head.forward))
        if ours.gaze and theirs.gaze:
            gazes.append(degrees_between(ours.gaze.measured, theirs.gaze.measured))
    assert len(gazes) > 40
    assert np.mean(heads) < 0.5
    assert np.mean(gazes) < 0.6


def test_a_crowd_goes_through_torch_in_one_batch(torch_settings, portrait):
    crowd = np.tile(portrait[:, 300:600], (2, 3, 1))
    found, expected = (
        sorted(it.process(crowd, 0.0).subjects, key=lambda subject: subject.box[:2] @ (1, 9))
        for it in (Pipeline(**torch_settings, **BY_MESH), Pipeline(**BY_MESH))
    )
    assert len(found) == 6
    for ours, theirs in zip(found, expected, strict=True):
        assert np.abs(ours.landmarks - theirs.landmarks).mean() < 0.4  # pixels, of a face of 200


@pytest.mark.parametrize(("fault", "stay"), [(0.0, 0), (0.1, 6)])
def test_auto_tries_every_network_on_the_gpu_first(monkeypatch, caplog, portrait, fault, stay):
    """The CPU plays a GPU, whose answers are off by `fault`."""

    class Engine(torch_engine.TorchNetwork):
        def __init__(self, path, device, threads):
            super().__init__(path, "cpu", threads)
            self.gain = 1 + fault if device == "cuda" else 1

        def __call__(self, *inputs):
            return [self.gain * output for output in super().__call__(*inputs)]

    expected = Pipeline(device="cpu", engine="torch").process(portrait).subjects[0]
    monkeypatch.setattr(devices, "_why_no_cuda", lambda: None)
    monkeypatch.setattr(torch_engine, "TorchNetwork", Engine)
    found = Pipeline(device="auto", engine="torch").process(portrait).subjects[0]
    assert caplog.text.count("stays on the CPU") == stay
    assert found.gaze.direction == pytest.approx(expected.gaze.direction)
