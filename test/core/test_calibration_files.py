"""One lens, as each program saves it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rtbene_ros import Camera, RtbeneError

LENS = Camera(800, 600, 700, 710, 395, 305, (0.05, -0.1, 0.001, 0.002, 0))
K, D = LENS.matrix.ravel().tolist(), list(LENS.distortion)
ECHO = f"""header:
  frame_id: lens
height: 600
width: 800
distortion_model: plumb_bob
d: {D}
k: {K}
---
"""
KALIBR = f"""cam0:
  cam_overlaps: []
  camera_model: pinhole
  distortion_coeffs: {D[:4]}
  distortion_model: radtan
  intrinsics: [700, 710, 395, 305]
  resolution: [800, 600]
"""
COMMAS = """image_width: 800
image_height: 600
camera_matrix: {rows: 3, cols: 3, data: [700, 0, 395, 0, 710, 305, 0, 0, 1]}
distortion_coefficients: {rows: 1, cols: 5, data: [0,05, -0,1, 0, 0, 0,01]}
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "lens.txt").write_text(text)
        return Camera.from_file(tmp_path / "lens.txt")

    return read


def opencv(name, matrix=LENS.matrix, distortion=D, **more):
    storage = cv2.FileStorage(name, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    fields = {"image_width": 800, "image_height": 600, "camera_matrix": matrix.copy(), **more}
    for key, value in (fields | {"distortion_coefficients": np.array([distortion])}).items():
        storage.write(key, value)
    return storage.releaseAndGetString()


@pytest.mark.parametrize(
    "text",
    [
        opencv(".xml"),
        opencv(".json"),
        opencv(".yaml"),
        "%YAML:1.0\n" + opencv(".yaml").partition("\n")[2],
        "%YAML 1.2\n" + opencv(".yaml").partition("\n")[2],
        KALIBR,
        ECHO * 3,
        ECHO.replace("\nk:", "\nK:").replace("\nd:", "\nD:"),
    ],
    ids=range(8),
)
def test_each_form_gives_the_lens(read, text):
    assert read(text) == LENS


def test_kalibrs_and_opencvs_four_values_follow_their_model(read):
    plain = replace(LENS, distortion=LENS.distortion[:4])
    fisheye = replace(plain, fisheye=True)
    assert read(opencv(".xml", distortion=D[:4], fisheye_model=0)) == plain
    assert read(KALIBR.replace("radtan", "equidistant")) == fisheye
    assert read(opencv(".xml", distortion=D[:4], fisheye_model=1)) == fisheye


def test_an_echoed_binning_counts(read):
    camera = read("binning_x: 2\nbinning_y: 2\n" + ECHO)
    assert (camera.width, camera.fx, camera.cy) == (400, 350, 152.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (opencv(".yaml", LENS.matrix.T), "transposed"),
        (opencv(".xml", distortion=D[:4]), "fisheye_model"),
        (opencv(".xml")[:200], "damaged"),
        (KALIBR + KALIBR.replace("cam0", "cam1"), "several cameras"),
        (KALIBR.replace("pinhole", "omni"), "omni"),
        (KALIBR.replace("radtan", "fov"), "fov"),
        (ECHO.replace("700.0", "700,5"), "9 numbers"),
        (ECHO.replace("800", "1.280"), "whole number"),
        (COMMAS, "not 8; write 0.5"),
        ("width: 640\n" + ECHO, "twice"),
    ],
    ids=range(10),
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(RtbeneError, match=f"lens.txt: .*{cause}"):
        read(text)
