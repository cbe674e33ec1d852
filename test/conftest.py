import os
from pathlib import Path

import cv2
import pytest
from hypothesis import settings
from pictures import write_video

from rtbene_ros import Pipeline
from rtbene_ros.io.reading import Source
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
cv2.setNumThreads(1)


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """No test meets the people or the profiles of whoever runs it."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def demo():
    """The demo clip's frames."""
    return [frame.image for frame in Source(fetch(DEMO_CLIP))]


@pytest.fixture(scope="session")
def portrait(demo):
    """A frame in which she faces the camera, and looks to image right."""
    return demo[370]


@pytest.fixture(scope="session")
def clip(demo, tmp_path_factory):
    """Frames 235 to 304 as a file; she blinks on its frames 13 and 53."""
    return write_video(
        tmp_path_factory.mktemp("clip") / "clip.mp4", demo[235:305], crf="23", preset="veryfast"
    )


@pytest.fixture(scope="session")
def data():
    if "RTBENE_DATA" not in os.environ:
        pytest.skip("RTBENE_DATA does not name the data sets")
    return Path(os.environ["RTBENE_DATA"])


@pytest.fixture
def pipeline():
    return Pipeline(device="cpu")


@pytest.fixture
def look(pipeline):
    """The one subject in a picture."""

    def look(image, camera=None):
        pipeline.reset()
        pipeline.camera = camera
        (subject,) = pipeline.process(image, 0.0).subjects
        return subject

    return look
