"""Model files against the torch modules that they come from."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from rtbene_lab.export.model_files import export
from rtbene_lab.papers.gaze_estimator.hourglass import Hourglass
from rtbene_lab.recipes.region_net import RegionNet
from rtbene_ros import RtbeneError
from rtbene_ros.geometry.paper_patches import GridPatch
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.runtime.architectures.gaze_estimator import GazeEstimatorNet
from rtbene_ros.runtime.architectures.layers import channels_first, channels_last
from rtbene_ros.runtime.devices import noise
from rtbene_ros.runtime.eye_model import EyeModel, describe

SQUARE, GRID = PatchSpec(32, 32, 600.0), GridPatch(32, 4)


class OneStep(nn.Module):
    """A convolution, and then the step to be tried."""

    input_shapes = ((8, 8, 8),)

    def __init__(self, step):
        super().__init__()
        self.first, self.step = nn.Conv2d(8, 8, 1), step

    def forward(self, image):
        result = self.step(self.first(channels_first(image)))
        return channels_last(result) if result.ndim == 4 else result


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda it: torch.cat([it, it], dim=2), "concatenation"),
        (lambda it: it.mean(dim=(1, 2)), "mean"),
        (lambda it: functional.interpolate(it, (16, 16)), "interpolation"),
        (lambda it: functional.interpolate(it, 16, None, "bilinear", True), "interpolation"),
        (nn.Conv2d(8, 8, 3, dilation=2), "dilated"),
        (torch.tanh, "tanh"),
        # The writer takes these three, and only the comparison shows that it is wrong to.
        (lambda it: it.permute(0, 1, 3, 2), "would differ"),
        (lambda it: it.flatten(1), "would differ"),
        (nn.MaxPool2d(3, 2, 1), "would differ"),
    ],
)
def test_a_network_that_the_file_would_not_match_is_refused(tmp_path, step, cause):
    torch.manual_seed(0)
    with pytest.raises(RtbeneError, match=cause):
        export(OneStep(step), "", tmp_path / "a.tflite")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("kind", "patch", "name"),
    [
        (RegionNet, SQUARE, "a.tflite"),
        (Hourglass, SQUARE, "a.tflite"),
        (GazeEstimatorNet, GRID, "a.tflite"),
        (GazeEstimatorNet, GRID, "a.safetensors"),
    ],
)
def test_the_product_runs_an_export_as_torch_runs_its_module(tmp_path, kind, patch, name):
    torch.manual_seed(0)
    network = kind(patch)
    inputs = [values + 0.5 for values in noise(network.input_shapes, 32)]
    with torch.no_grad():
        for _ in range(8):  # gives the batch norms something to fold
            network(*map(torch.from_numpy, inputs))
        expected = network.eval()(*map(torch.from_numpy, inputs)).numpy()
    file = export(network, describe("task", patch), tmp_path / name)
    ((declared, run),) = EyeModel("task", str(file)).members
    assert declared == patch
    assert np.linalg.norm(run(*inputs)[0] - expected) < 0.05 * np.linalg.norm(expected)


def test_a_safetensors_file_of_format_1_gives_the_answers_that_it_gave():
    file = Path(__file__).parents[1] / "released/screen.safetensors"
    ((patch, network),) = EyeModel("screen", str(file)).members
    wave = np.sin(np.arange(32 * 32 * 3, dtype=np.float32))
    picture, grid = wave.reshape(1, 32, 32, 3), wave[None, :16]
    assert network(picture, picture, grid, grid)[0][0] == pytest.approx([0.0948, 0.0757], abs=1e-4)
    assert patch == GRID
