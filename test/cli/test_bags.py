"""Bags as robots leave them."""

import re

import cv2
import numpy as np
import pytest
from commands import assert_one_line_error, records, rows, rtbene_here
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from rtbene_ros import Camera, Pipeline, RtbeneError
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.io.sources import open_source, walk

CAMERA = Camera(640, 360, 900, 900, 320, 180)
TOPIC = ["/cam/image_raw"]


def write_bag(path, images, topics, storage="mcap", stamps=None, compression=None, service=False):
    old = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if old else Stores.ROS2_JAZZY)
    serialise = store.serialize_ros1 if old else store.serialize_cdr

    def make(kind, *values):
        return store.types[kind.replace("/", "/msg/")](*values)

    plugin = rosbag2.StoragePlugin.MCAP if storage == "mcap" else rosbag2.StoragePlugin.SQLITE3
    writer = rosbag1.Writer(path) if old else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    if compression:
        writer.set_compression(compression, rosbag2.CompressionFormat.ZSTD)
    with writer as bag:
        connections = {}
        if service:
            definition = "int64 a\n---\nint64 sum\n"
            event = "/add/_service_event", "example/srv/Add_Event"
            bag.write(
                bag.add_connection(*event, msgdef=definition, rihs01="RIHS01_" + "0" * 64),
                10**12,
                bytes(8),
            )
        for index, image in enumerate(images):
            true = 100 * 10**9 + index * 40_000_000
            stamp = make(
                "builtin_interfaces/Time", *divmod(stamps[index] if stamps else true, 10**9)
            )
            header = make("std_msgs/Header", *[index] * old, stamp, "lens")
            whole = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
            lens = np.zeros(0), CAMERA.matrix.ravel(), np.zeros(9), np.zeros(12)
            for topic in ("/cam/camera_info", *topics):
                if topic.endswith("info"):
                    fields = "sensor_msgs/CameraInfo", header, 360, 640, "", *lens, 0, 0, whole
                elif topic.endswith("compressed"):
                    fields = (
                        "sensor_msgs/CompressedImage",
                        header,
                        "png",
                        cv2.imencode(".png", image)[1].ravel(),
                    )
                else:
                    fields = (
                        "sensor_msgs/Image",
                        header,
                        360,
                        640,
                        "rgb8",
                        0,
                        1920,
                        image[..., ::-1].ravel(),
                    )
                message = make(*fields)
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = bag.add_connection(topic, kind, typestore=store)
                bag.write(connections[topic], 10**12 + true, serialise(message, kind))


@pytest.mark.parametrize(
    ("name", "storage", "topics"),
    [
        ("my bag", "mcap", ["/cam/image_raw", "/cam/depth/image_raw", "/cam/image_raw/compressed"]),
        ("bag", "sqlite", ["/cam/image_raw/compressed"]),
        ("a.bag", "ros1", ["/cam/image_raw"]),
    ],
)
def test_a_bag_gives_its_frames_stamps_and_calibration(demo, tmp_path, name, storage, topics):
    write_bag(tmp_path / name, demo[365:370], topics, storage)
    output = tmp_path / "a.jsonl"
    finished = rtbene_here("analyze", tmp_path, "--output", output)
    assert (finished.returncode, finished.stderr) == (0, "")
    pipeline = Pipeline(CAMERA)
    for index, (image, record) in enumerate(zip(demo[365:370], records(output), strict=True)):
        (wanted,), (got,) = pipeline.process(image, index * 0.04).subjects, record["subjects"]
        assert record["time"] == pytest.approx(index * 0.04)
        assert record["stamp"] == [100, index * 40_000_000]
        assert got["head"]["position"] == pytest.approx(wanted.head.position, abs=1e-4)
        assert degrees_between(np.array(got["gaze"]["direction"]), wanted.gaze.direction) < 0.1


def test_a_bag_with_two_cameras_asks_which_and_is_never_overwritten(portrait, tmp_path):
    bag, output = tmp_path / "bag", tmp_path / "a.jsonl"
    write_bag(bag, [portrait], ["/a/image_raw", "/b/image_raw"])
    assert_one_line_error(
        rtbene_here("analyze", bag, "--output", output), "--topic", "/b/image_raw"
    )
    chosen = "analyze", bag, "--topic", "b/image_raw", "--output"
    assert rtbene_here(*chosen, output).returncode == 0
    assert_one_line_error(rtbene_here(*chosen, bag / "metadata.yaml"), "metadata.yaml")
    (link := tmp_path / "link.jsonl").symlink_to(bag / "metadata.yaml")
    assert_one_line_error(rtbene_here(*chosen, link), "will not write")


def test_a_damaged_image_in_a_bag_costs_that_frame(pipeline, portrait, tmp_path):
    write_bag(tmp_path / "bag", [portrait, portrait[:9], portrait], ["/cam/image_raw"])
    times = []
    with pytest.raises(RtbeneError, match="1 of its images are damaged"):
        for frame, _ in pipeline.process_file(tmp_path / "bag"):
            times.append(frame.time)
    assert times == pytest.approx([0, 0.08])


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag"])
def test_what_is_no_bag_gives_one_line(tmp_path, name):
    (tmp_path / name).write_text("notes")
    assert_one_line_error(
        rtbene_here("analyze", tmp_path / name, "--output", tmp_path / "a.jsonl"), "not a bag"
    )


@pytest.mark.parametrize("storage", ["mcap", "sqlite"])
@pytest.mark.parametrize("oddity", ["service", "blank storage", "file", "message"])
def test_an_unusual_bag_gives_its_images(demo, tmp_path, storage, oddity):
    bag, compression = tmp_path / "bag", rosbag2.CompressionMode.__members__.get(oddity.upper())
    write_bag(bag, demo[:3], TOPIC, storage, compression=compression, service=oddity == "service")
    if oddity == "blank storage":
        index = (bag / "metadata.yaml").read_text()
        (bag / "metadata.yaml").write_text(re.sub(r"(storage_identifier:) \w+", r"\1 ''", index))
    assert list(walk(tmp_path)) == [bag]
    frames = list(open_source(bag))
    assert np.array_equal([frame.image for frame in frames], demo[:3])
    assert frames[0].camera == CAMERA


@pytest.mark.parametrize("has_index", [False, True])
def test_an_mcap_that_was_cut_off_gives_its_frames_and_says_so(demo, tmp_path, has_index):
    write_bag(tmp_path / "bag", demo[365:375], TOPIC)
    if not has_index:
        (tmp_path / "bag/metadata.yaml").unlink()
    whole = (file := tmp_path / "bag/bag.mcap").read_bytes()
    file.write_bytes(whole[: int(len(whole) * 0.65)])
    finished = rtbene_here("analyze", tmp_path / "bag", "--table", tmp_path / "a.csv")
    assert_one_line_error(finished, "cut short at frame 6")
    stamps = [(row["stamp_sec"], row["stamp_nanosec"]) for row in rows(tmp_path / "a.csv")]
    assert stamps == [("100", str(index * 40_000_000)) for index in range(6)]


TRUE = 1_700_000_000_500_000_000 + np.arange(60) * 40_000_000


@pytest.mark.parametrize(
    ("stamps", "warning"),
    [
        (TRUE * 0, "zero"),
        (TRUE // 10**9 * 10**9, "whole seconds"),
        (np.repeat(TRUE[::4], 4), "repeat"),
        (TRUE + 10**9 * (np.arange(60) % 25 > 15), "leap"),
    ],
)
def test_faulty_stamps_give_the_true_times_and_one_warning(
    portrait, tmp_path, caplog, stamps, warning
):
    images = [portrait[:8, :8]] * 60
    write_bag(tmp_path / "bag", images, ["/image/compressed"], stamps=stamps.tolist())
    frames = list(open_source(tmp_path / "bag"))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(60) * 0.04, abs=0.01)
    assert [frame.stamp for frame in frames] == [divmod(stamp, 10**9) for stamp in stamps]
    (message,) = caplog.messages
    assert warning in message
