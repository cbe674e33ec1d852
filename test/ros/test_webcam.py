"""OpenCV's real V4L2 code, on the device of mock_webcam.c."""

import os
import signal
import subprocess
from pathlib import Path

import cv2
import pytest
from commands import rtbene
from diagnostic_msgs.msg import DiagnosticStatus
from messages import last_subject, matrix
from rtbene_ros.msg import GazeArray
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from rtbene_ros.io.encodings import to_bgr
from rtbene_ros.nodes.channels import LATCHED


class Device:
    """`send` takes the mock's letters."""

    def __init__(self, environment):
        self.environment, self.path = environment, Path(f"/dev/shm/webcam_{os.getpid()}")
        self.plug_in()

    def plug_in(self):
        os.mkfifo(self.path)
        self._pipe = os.open(self.path, os.O_RDWR)

    def send(self, letters="f"):
        os.write(self._pipe, letters.encode())

    def unplug(self):
        self.path.unlink()
        self.send("u")
        os.close(self._pipe)


@pytest.fixture(scope="module")
def mock(tmp_path_factory, portrait):
    folder = tmp_path_factory.mktemp("webcam")
    library, picture = folder / "mock.so", folder / "picture.jpg"
    source = Path(__file__).with_name("mock_webcam.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    cv2.imwrite(str(picture), portrait)
    return {"LD_PRELOAD": str(library), "WEBCAM_PICTURE": str(picture)}


@pytest.fixture
def device(mock):
    device = Device(mock)
    yield device
    device.unplug()


def test_a_damaged_buffer_costs_that_frame_and_a_stall_does_not_hold_up_the_exit(
    graph, device, portrait
):
    images = graph.record(Image, "image_raw")
    links = graph.record(TFMessage, "tf_static", LATCHED)
    settings = [f"source:={device.path}", "frame_id:=eye", "body_frame:=camera_link"]
    words = [word for setting in settings for word in ("-p", setting)]
    camera = graph.start("camera", *words, **device.environment)
    graph.until(lambda: images and links, device.send)
    assert cv2.absdiff(to_bgr(images[0]), portrait).mean() < 2
    (link,) = links[0].transforms
    assert (link.header.frame_id, link.child_frame_id) == ("camera_link", "eye")
    assert images[0].header.frame_id == "eye"
    assert matrix(link.transform.rotation)[:, 2] == pytest.approx([1, 0, 0])

    device.path.rename(hidden := device.path.with_suffix(".hidden"))  # so it cannot be reopened
    try:
        since = graph.node.get_clock().now().nanoseconds * 1e-9
        device.send("egeegg")
        graph.until(lambda: sum(it.header.stamp.sec > since for it in images) > 1, device.send)
    finally:
        hidden.rename(device.path)

    graph.until(lambda: "stopped sending" in graph.status("camera: device").message)
    camera.send_signal(signal.SIGINT)
    camera.wait(5)  # then `ros2 launch` would send SIGTERM; OpenCV waits for 10 s
    assert camera.returncode == 0


def test_a_webcam_that_is_unplugged_is_reopened(graph, device, tmp_path):
    gazes = graph.record(GazeArray, "subjects/gaze")
    graph.run("pass", device.path, cwd=tmp_path, env=os.environ | device.environment)
    graph.until(lambda: last_subject(gazes), device.send)
    device.unplug()
    graph.until(lambda: graph.status("camera: device").level == DiagnosticStatus.ERROR)
    gazes.clear()
    device.plug_in()
    graph.until(lambda: last_subject(gazes), device.send)
    assert not list(tmp_path.iterdir())  # no image is stored


def test_the_doctor_sees_past_damaged_buffers(device):
    device.send("ef" * 16)
    finished = rtbene("doctor", device.path, **device.environment)
    assert finished.returncode == 0, finished.stdout
    assert "gives 640x360, faces in view: 1" in finished.stdout
