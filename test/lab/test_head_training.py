"""The head network's samples agree with their labels, and its optimiser learns."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from rtbene_lab.datasets.dense_mesh import DenseMesh, mirror_twins
from rtbene_lab.datasets.heads import Head
from rtbene_lab.recipes.head_recipe import _TWINS, HeadRecipe, _errors
from rtbene_lab.recipes.muon import Muon
from rtbene_ros.faces.head_outputs import LOGITS
from rtbene_ros.faces.mesh import DLIB_68
from rtbene_ros.geometry.head import RIGID_POINTS, fit_similarity, head_template
from rtbene_ros.runtime.eye_model import EyeModel


@pytest.fixture
def recipe(look, portrait):
    shape, _ = DenseMesh().fit(portrait, look(portrait).box, 0.0)
    scale, rotation, _ = fit_similarity(head_template(), shape[RIGID_POINTS])
    head = Head(portrait, shape[DLIB_68, :2], rotation, scale, True, shape=shape)
    return HeadRecipe(lambda *_: [head], ["fairface"], turned=40)


def test_a_stranger_turned_mirrored_and_covered_is_where_the_labels_say(recipe):
    """The shipped network, which never saw her, is the witness."""
    batch = recipe.draw(np.random.default_rng(0), 256)
    ((_, network),) = EyeModel("head", "").members
    answers = torch.from_numpy(network(batch["view"].numpy())[0])
    misses, angles, zooms = _errors(answers, batch)
    is_face, told = batch["chances"][:, 0], answers[:, LOGITS][:, 0]
    assert misses[is_face == 1].mean() < 0.03
    assert angles[is_face == 1].median().rad2deg() < 7
    assert zooms[is_face == 1].median() < 0.04
    assert (told[is_face == 1] > 0).float().mean() > 0.93
    assert (told[is_face == 0] < 0).float().mean() > 0.9


def test_turned_faces_reach_a_profile_and_a_deep_bow(recipe):
    forward = np.array([head.rotation[:, 0] for head in recipe._sets[-1]])
    assert np.abs(forward[:, 0]).max() > np.sin(np.radians(55))
    assert np.ptp(forward[:, 1]) > 2 * np.sin(np.radians(25))


def test_the_landmarks_mirror_as_the_mesh_does():
    assert np.array_equal(DLIB_68[_TWINS], mirror_twins()[DLIB_68])


def test_muon_finds_a_rotation():
    torch.manual_seed(0)
    truth = torch.tensor(Rotation.from_euler("x", 1).as_matrix()).float()
    layer, points = torch.nn.Linear(3, 3), torch.randn(64, 3)
    optimiser = Muon([layer.weight], [layer.bias], rate=0.03, decay=0.0)
    for step in range(400):
        optimiser.zero_grad()
        (layer(points) - points @ truth.T - 1).square().mean().backward()
        for group in optimiser.param_groups:
            group["lr"] = 0.03 * (1 - step / 400)
        optimiser.step()
    assert layer.weight.detach() == pytest.approx(truth, abs=0.02)
    assert layer.bias.detach() == pytest.approx(np.ones(3), abs=0.02)
