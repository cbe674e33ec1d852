"""What model files say of themselves. Those in `test/released` are of format 1."""

import json
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.geometry.paper_patches import GridPatch, LevelledPatch, TwoEyePatch
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.runtime.description import Description
from rtbene_ros.runtime.eye_model import EyeModel
from rtbene_ros.weights import WEIGHTS

RELEASED = Path(__file__).parents[1] / "released"


def test_a_network_of_format_1_gives_the_answers_that_it_gave(portrait):
    model = EyeModel("gaze", str(RELEASED / "gaze.tflite"))
    ((patch, network),) = model.members
    wave = np.sin(np.arange(96, dtype=np.float32))
    (answer,) = network(wave.reshape(1, 8, 12, 1), wave[None, :2])
    # These came from its weights rounded to eight bits, and it now runs as it is stored.
    assert answer[0] == pytest.approx([-0.3271, 0.3769, -0.5748], abs=1e-3)
    assert (patch, model.fingerprint) == (PatchSpec(12, 8, 300.0), "79ea19a2")
    assert Pipeline(gaze_model=RELEASED / "gaze.tflite").process(portrait).subjects[0].gaze


@pytest.mark.parametrize(
    ("switches", "patch"),
    [
        ({}, PatchSpec(60, 36, 1070.0)),
        ({"warped": False}, LevelledPatch(60, 36, 1070.0)),
        ({"eyes": 2}, TwoEyePatch(60, 36, 1070.0)),
        ({"warped": False, "grid": 50}, GridPatch(60, 50)),
    ],
)
def test_each_kind_of_patch_is_read_from_both_formats(switches, patch):
    fields = {"width": 60, "height": 36, "scale": 1070.0, "eyes": 1, "warped": True, "grid": 0}
    old = Description.from_json(json.dumps({"format": 1, "task": "a", "patch": fields | switches}))
    assert old == Description("a", patch)
    assert Description.from_json(old.to_json()) == old


def test_names_that_were_stored_before_the_descriptor_stated_its_terms_fit_it():
    assert EyeModel("descriptor", "").fingerprint == "dc2748eb"


@pytest.mark.parametrize("task", ["head", "blink", "gaze", "regions", "localiser", "screen"])
def test_a_shipped_network_has_eight_bit_weights_and_its_recipe(task):
    model = schema.ModelT.InitFromPackedBuf((WEIGHTS / f"{task}.tflite").read_bytes(), 0)
    assert schema.TensorType.INT8 in {tensor.type for tensor in model.subgraphs[0].tensors}
    assert Description.from_json(model.description).recipe["command"] == f"rtbene train {task}"


def test_a_model_of_a_newer_format_is_refused(tmp_path):
    newer = (RELEASED / "gaze.tflite").read_bytes().replace(b'"format": 1', b'"format": 9')
    (tmp_path / "gaze.tflite").write_bytes(newer)
    with pytest.raises(RtbeneError, match="written by a newer rtbene_ros"):
        Pipeline(gaze_model=tmp_path / "gaze.tflite")


def test_a_model_for_another_task_is_refused():
    with pytest.raises(RtbeneError, match="is a gaze network, not a blink network"):
        Pipeline(blink_model=WEIGHTS / "gaze.tflite")
