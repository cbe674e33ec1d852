"""Faces that are partly out of view, and the other detectors and landmark networks."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from pictures import EYES_SHUT

from rtbene_lab.datasets.finder import webcam
from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.faces.localiser import EyeLocaliser
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.geometry.patches import aspect_ratio
from rtbene_ros.io.reading import Source
from rtbene_ros.settings import RuntimeSettings

BY_EYES = {"detector": "eye-localiser", "landmarks": "eye-localiser"}


@pytest.mark.parametrize("settings", [{}, BY_EYES], ids=["default", "localiser"])
def test_a_face_cut_off_below_the_nose_keeps_its_eyes_and_gaze(look, demo, settings):
    changes = []
    for image in demo[236:376:20]:
        whole = look(image)
        rows = int(whole.landmarks[30, 1])
        pipeline = Pipeline(replace(webcam(image), height=rows), **settings)
        (part,) = pipeline.process(image[:rows]).subjects
        assert np.abs(part.landmarks[68:] - whole.landmarks[68:]).max() < 6
        changes.append(degrees_between(part.gaze.direction, whole.gaze.direction))
    assert np.mean(changes) < 3


def test_half_a_face_is_not_taken_for_a_whole_one_on_its_side(look, data):
    for frame in islice(Source(data / "blink/zju/val/04_UNN.mp4"), 60, 140, 10):
        whole = look(frame.image)
        part = look(frame.image[: int(whole.landmarks[30, 1])])
        assert np.abs(part.landmarks[68:] - whole.landmarks[68:]).max() < 6


def test_the_localiser_sees_in_the_dark_and_behind_a_hand_and_its_lids_close(look, demo, portrait):
    localiser = EyeLocaliser(RuntimeSettings())
    dark = cv2.convertScaleAbs(
        portrait / 12 + np.random.default_rng(0).normal(2, 1, portrait.shape)
    )
    for image, clean in ((dark, portrait), (demo[190], demo[190])):
        points = localiser.find(image).points
        assert np.abs(points - look(clean).landmarks[36:48]).max() < 8
        assert aspect_ratio(points[:6]) > 0.2
    assert aspect_ratio(localiser.find(demo[EYES_SHUT]).points[:6]) < 0.1
    assert localiser.find(portrait[:, :250]) is None


@pytest.mark.parametrize("settings", [BY_EYES, {"blink_model": "eye-aspect-ratio", **BY_EYES}])
def test_the_localiser_follows_a_clip_and_its_blinks(clip, settings):
    results = [result for _, result in Pipeline(**settings).process_file(clip)]
    assert len({result.subjects[0].id for result in results}) == 1
    assert sum(len(result.blinks) for result in results) == 2


@pytest.fixture
def face_alignment(monkeypatch, tmp_path):
    """Its real classes. The networks' outputs are drawn from what the face mesh finds."""
    pytest.importorskip("face_alignment")
    import torch
    from face_alignment.api import FAN, models_urls
    from face_alignment.detection.sfd import sfd_detector

    def faces_in(batch, scale, mean=0.0):
        image = (batch[0].permute(1, 2, 0).numpy() * scale + mean).round().astype(np.uint8)
        return (
            Pipeline(min_face_width=20).process(image if scale == 1 else image[..., ::-1]).subjects
        )

    def heat_maps(_, batch):
        down, across = np.indices((64, 64))
        maps = np.random.default_rng(0).random((68, 64, 64)) * 0.2
        for face in faces_in(batch, 255)[:1]:
            x, y = (face.landmarks[:68].T[..., None, None] + 0.5) / 4 - 0.5
            maps = 0.9 * np.exp(-((across - x) ** 2 + (down - y) ** 2) / 2)
        return [torch.tensor(maps[None]).float()]

    def anchors(_, batch):
        """One level, of stride 4, whose anchors are 16 pixels wide."""
        shape = batch.shape[2] // 4, batch.shape[3] // 4
        logits, offsets = torch.zeros(1, 2, *shape), torch.zeros(1, 4, *shape)
        logits[:, 0] = 9
        for face in faces_in(batch, 1, np.array([104, 117, 123])):
            x, y = ((face.box[:2] + face.box[2:]) / 8).astype(int)
            logits[0, 1, y, x] = 18
            offsets[0, 2:, y, x] = torch.tensor(np.log((face.box[2:] - face.box[:2]) / 16) / 0.2)
        return [logits, offsets]

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    files = models_urls["3DFAN-4"], sfd_detector.models_urls["s3fd"]
    for url, kind, forward in zip(
        files, (FAN, sfd_detector.s3fd), (heat_maps, anchors), strict=True
    ):
        weights = (FAN(4) if kind is FAN else kind()).state_dict()
        torch.save(weights, tmp_path / "hub/checkpoints" / url.rpartition("/")[2])
        monkeypatch.setattr(kind, "forward", forward)


@pytest.mark.usefixtures("face_alignment")
def test_s3fd_and_fan_follow_a_face_and_notice_that_it_has_gone(look, demo):
    pipeline, ids = Pipeline(detector="s3fd", landmarks="fan", device="cpu"), set()
    for index, image in enumerate(demo[300:304]):
        (found,), expected = pipeline.process(image, index / 24).subjects, look(image)
        assert np.linalg.norm(found.landmarks - expected.landmarks, axis=1).mean() < 3
        assert degrees_between(found.head.forward, expected.head.forward) < 10
        assert degrees_between(found.gaze.measured, expected.gaze.measured) < 4
        ids.add(found.id)
    assert len(ids) == 1
    assert pipeline.process(np.zeros_like(demo[0]), 4 / 24).subjects == []


def test_weights_that_cannot_be_downloaded_are_a_clear_error(monkeypatch, tmp_path):
    detection = pytest.importorskip("face_alignment.detection.sfd.sfd_detector")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setitem(detection.models_urls, "s3fd", (tmp_path / "absent.pth").as_uri())
    with pytest.raises(RtbeneError, match=r"could not download its weights.*checkpoints"):
        Pipeline(detector="s3fd")
