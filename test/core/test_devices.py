"""The torch path, which is the GPU's, against the default runtime."""

import timeit
from functools import partial

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from rtbene_lab.datasets.finder import FaceFinder
from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.results import both_eyes
from rtbene_ros.runtime.downloads import FACE_DETECTOR, FACE_MESH, fetch
from rtbene_ros.runtime.eye_model import WEIGHTS, EyeModel
from rtbene_ros.runtime.network import LiteRtNetwork, choose_device, load_network, the_faster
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
    other, changes = Pipeline(**torch_settings).process_file(clip), []
    for (_, expected), (_, found) in zip(pipeline.process_file(clip), other, strict=True):
        (ours,), (theirs,) = found.subjects, expected.subjects
        assert ours.eyes.closed == theirs.eyes.closed
        assert len(found.blinks) == len(expected.blinks)
        if ours.gaze and theirs.gaze:
            changes.append(degrees_between(ours.gaze.measured, theirs.gaze.measured))
    assert len(changes) > 40
    assert np.mean(changes) < 0.3  # LiteRT's weights have eight bits
    assert max(changes) < 1


def test_a_crowd_goes_through_torch_in_one_batch(torch_settings, pipeline, portrait):
    crowd = np.tile(portrait[:, 300:600], (2, 3, 1))
    found, expected = (
        sorted(it.process(crowd, 0.0).subjects, key=lambda subject: subject.box[:2] @ (1, 9))
        for it in (Pipeline(**torch_settings), pipeline)
    )
    assert len(found) == 6
    for ours, theirs in zip(found, expected, strict=True):
        assert np.abs(ours.landmarks - theirs.landmarks).mean() < 0.4  # pixels, of a face of 200


@pytest.mark.parametrize("name", ["localiser", "regions", "screen"])
def test_the_other_shipped_networks_run_in_torch_too(torch_settings, name):
    path, rng = WEIGHTS / f"{name}.tflite", np.random.default_rng(0)
    shapes = [item["shape"] for item in Interpreter(str(path)).get_input_details()]
    inputs = [np.float32(rng.random((2, *shape[1:])) < 0.01) for shape in shapes]
    (found,) = load_network(path, RuntimeSettings(**torch_settings))(*inputs)
    tolerance = 2e-3 if torch_settings["device"] == "cpu" else 0.2
    np.testing.assert_allclose(found, LiteRtNetwork(path, 1)(*inputs)[0], atol=tolerance, rtol=1e-3)


def test_eight_bits_move_a_gaze_by_a_fraction_of_its_error(demo):
    finder, model = FaceFinder(), EyeModel("gaze", "")
    faces = [finder.in_portrait(image) for image in demo[160:420:10]]
    rounded = model.read(partial(both_eyes, faces), np.arange(2 * len(faces)))[0]
    model.members = [(model.members[0][0], LiteRtNetwork(WEIGHTS / "gaze.tflite", 1))]
    exact = model.read(partial(both_eyes, faces), np.arange(2 * len(faces)))[0]
    assert 0 < np.degrees(np.abs(rounded - exact)[:, :2]).mean() < 0.15


def test_auto_gives_each_batch_to_the_device_that_is_faster_on_it(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("timeit.repeat", partial(timeit.repeat, timer=lambda: clock[0]))

    def device(name, to_start, for_each):
        def run(batch):
            clock[0] += to_start + for_each * len(batch)
            return name

        return run

    run = the_faster(device("cpu", 0, 1), device("gpu", 5, 0.1), lambda count: [[0] * count])
    assert [run([0] * count) for count in (1, 4, 8, 100)] == ["cpu", "cpu", "gpu", "gpu"]
    run = the_faster(device("cpu", 0, 1), device("gpu", 5, 1), lambda count: [[0] * count])
    assert run([0] * 100) == "cpu"


@pytest.mark.skipif(HAS_CUDA, reason="there is a GPU")
def test_asking_for_a_gpu_that_is_not_there_is_a_clear_error():
    with pytest.raises(RtbeneError, match=r"device is cuda, but .*; use cpu or auto"):
        Pipeline(device="cuda")


def test_a_model_for_another_task_is_refused():
    with pytest.raises(RtbeneError, match="is a gaze network, not a blink network"):
        Pipeline(blink_model=WEIGHTS / "gaze.tflite")
