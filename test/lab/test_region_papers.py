"""Training the segmentation networks on outlines from the VGG Image Annotator."""

import csv
import json

import cv2
import numpy as np
import pytest
import torch
from commands import rtbene
from safetensors.torch import load_file

from rtbene_lab.datasets import via
from rtbene_lab.datasets.masks import IRIS, SCLERA
from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.results import EyePart
from rtbene_ros.runtime.architectures.mask_rcnn import _best_masks

SHAPES = [
    ({"name": "circle", "cx": 40, "cy": 18, "r": 6}, {"part": " Iris"}),
    (
        {"name": "ellipse", "cx": 30, "cy": 18, "rx": 15, "ry": 7, "theta": 0},
        {"part": {"sclera": True}},
    ),
    ({"name": "rect", "x": 39, "y": 17, "width": 2, "height": 2}, {"note": "", "part": "pupil"}),
]


def annotations(**images):
    return {
        f"{name}.png1": {
            "filename": f"{name}.png",
            "regions": [
                {"shape_attributes": shape, "region_attributes": about} for shape, about in shapes
            ],
        }
        for name, shapes in images.items()
    }


@pytest.fixture
def folder(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.full((36, 60, 3), 99, np.uint8))
    return tmp_path


@pytest.mark.parametrize("form", ["export", "project", "version 1", "csv"])
def test_every_form_gives_the_same_masks(folder, form):
    content, path = (
        annotations(a=SHAPES, unmarked=[]),
        folder / ("a.csv" if form == "csv" else "a.json"),
    )
    if form == "version 1":
        content["a.png1"]["regions"] = dict(enumerate(content["a.png1"]["regions"]))
    path.write_text(
        json.dumps({"_via_img_metadata": content} if form == "project" else content), "utf-8-sig"
    )
    if form == "csv":
        with path.open("w", newline="") as file:
            rows = [["a.png", *map(json.dumps, shape)] for shape in SHAPES]
            header = ["#filename", "region_shape_attributes", "region_attributes"]
            csv.writer(file).writerows([header, *rows, ["unmarked.png", "{}", "{}"]])
    eyes, zoom = via.load(path), 1600 * 0.056 / 60
    assert eyes.pupil.tolist() == [pytest.approx([47.5 + 10 * zoom, 31.5], abs=0.1)]
    assert (eyes.allowed == IRIS).sum() == pytest.approx(np.pi * (6 * zoom) ** 2, rel=0.1)
    assert eyes.allowed[0, 31, 35] == SCLERA


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (annotations(a=[(SHAPES[0][0], {"part": "lid"})]), "a.png in .* one of the names"),
        (annotations(a=[({"name": "point"}, {"part": "iris"})]), "no area"),
        (annotations(a=[]), "outlines nothing"),
        ([1], "not a VGG Image Annotator file"),
    ],
)
def test_a_bad_outline_is_named(folder, content, cause):
    (folder / "a.json").write_text(json.dumps(content))
    with pytest.raises(RtbeneError, match=cause):
        via.load(folder / "a.json")


@pytest.fixture(scope="module")
def outlined(demo, tmp_path_factory):
    """The demo clip's eyes, model-labelled by the shipped network. No test looks at these."""
    root, images = tmp_path_factory.mktemp("via"), {}
    for frame in (35, 50, 180, 300, 345):
        eye = Pipeline(eye_regions=True).process(demo[frame]).subjects[0].regions.left
        patch = cv2.warpPerspective(demo[frame], np.linalg.inv(eye.to_image), (60, 36))
        cv2.imwrite(str(root / f"f{frame}.png"), patch)
        images[f"f{frame}"] = [
            ({"name": "polygon", "all_points_x": x, "all_points_y": y}, {"part": part.name})
            for part in list(EyePart)[1:]
            for outline in cv2.findContours(np.uint8(eye.mask == part), 0, 1)[0]
            for x, y in [(outline[:, 0].T + 0.5).tolist()]
        ]
    (root / "eyes.json").write_text(json.dumps(annotations(**images)))
    return root / "eyes.json"


def test_the_compact_network_learns_users_outlines(outlined, demo, portrait, tmp_path):
    schedule = ["--epochs", 1, "--steps", 250, "--batch-size", 16]
    finished = rtbene("train", "regions", "--via", outlined, "--run", tmp_path, *schedule)
    assert finished.returncode == 0, finished.stderr
    theirs = Pipeline(eye_regions=True).process(portrait).subjects[0].regions.left
    pipeline = Pipeline(eye_regions=True, region_model=tmp_path / "regions.tflite")
    ours = pipeline.process(portrait, 9).subjects[0].regions.left
    assert ours.pupil == pytest.approx(theirs.pupil, abs=2)
    assert pipeline.process(demo[60], 0).subjects[0].regions.left.closed


def test_mask_rcnn_trains_fine_tunes_and_serves_the_pipeline(outlined, portrait, tmp_path):
    command = [
        "train",
        "mask-rcnn",
        "--via",
        outlined,
        "--epochs",
        1,
        "--steps",
        2,
        "--batch-size",
        4,
    ]
    first, second = (tmp_path / run / "mask-rcnn.safetensors" for run in "ab")
    for file, options in (
        (first, ["--backbone", "mobilenetv3_small_100.lamb_in1k", "--width", 16]),
        (second, ["--start", first, "--seed", 1]),
    ):
        finished = rtbene(*command, "--run", file.parent, *options)
        assert finished.returncode == 0, finished.stderr
    before, after = (load_file(it)["rcnn.roi_heads.box_head.fc6.weight"] for it in (first, second))
    assert 0 < (after - before).abs().max() < 0.003
    (subject,) = Pipeline(eye_regions=True, region_model=second).process(portrait).subjects
    assert subject.regions.left.mask.shape == (36, 60)


def test_each_class_keeps_its_most_confident_mask_and_the_eyelid_must_dominate():
    def parts(*scores):
        labels = [EyePart.IRIS, EyePart.IRIS, EyePart.SCLERA, EyePart.EYELID]
        found = {"labels": labels, "scores": scores, "masks": torch.eye(4).reshape(4, 1, 1, 4)}
        found["boxes"] = torch.tensor([[0.0, 0, 4, 1]] * 4)
        return _best_masks(found, torch.zeros(1, 1, 4, 1)).argmax(dim=0)[0].tolist()

    assert parts(0.6, 0.9, 0.5, 0.8) == [0, EyePart.IRIS, EyePart.SCLERA, 0]
    assert parts(0.6, 0.7, 0.5, 0.8) == [0, 0, 0, EyePart.EYELID]
