"""S3FD and FAN as back ends."""

import numpy as np
import pytest
import torch
from face_alignment.api import FAN, models_urls
from face_alignment.detection.sfd import sfd_detector

from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.faces.face_alignment import load_fan, load_s3fd
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.runtime import devices
from rtbene_ros.settings import RuntimeSettings


@pytest.fixture
def face_alignment(monkeypatch, tmp_path):
    """Its real classes. The networks' outputs are drawn from what the face mesh finds."""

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
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setitem(sfd_detector.models_urls, "s3fd", (tmp_path / "absent.pth").as_uri())
    with pytest.raises(RtbeneError, match=r"could not download its weights.*checkpoints"):
        Pipeline(detector="s3fd")


@pytest.mark.usefixtures("face_alignment")
def test_both_stay_on_the_cpu_if_the_gpu_fails(monkeypatch, caplog):
    if torch.cuda.is_available():
        pytest.skip("there is a GPU that works")
    monkeypatch.setattr(devices, "_why_no_cuda", lambda: None)
    for kind in (FAN, sfd_detector.s3fd):
        monkeypatch.setattr(kind, "forward", lambda _, batch: [batch])
    runtime = RuntimeSettings()
    load_s3fd(runtime)
    load_fan(runtime)
    assert caplog.text.count("fails on the GPU") == 2
