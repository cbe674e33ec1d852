"""Each gives the result of the clean file."""

import json
from fractions import Fraction

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from commands import assert_one_line_error, rtbene
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from rtbene_ros import Camera, Pipeline, RtbeneError
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.io.reading import Source

CAMERA = Camera(640, 360, 900, 900, 320, 180)


def pixels(path):
    (frame,) = Source(path)
    return frame.image


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("name", ["a.png", "Zoë at home.TIFF"])
def test_sixteen_bit_pictures_of_any_depth(portrait, tmp_path, name, bits):
    content = cv2.imencode(name[name.index(".") :], portrait.astype(np.uint16) << (bits - 8))[1]
    (tmp_path / name).write_bytes(content)
    assert np.array_equal(pixels(tmp_path / name), portrait)


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA"])
def test_grey_and_alpha_pictures(portrait, tmp_path, mode):
    picture = PIL.Image.fromarray(portrait[..., ::-1]).convert(mode)
    picture.save(tmp_path / "a.PNG")
    assert np.array_equal(pixels(tmp_path / "a.PNG"), np.array(picture.convert("RGB"))[..., ::-1])


@pytest.mark.parametrize(("orientation", "quarters"), [(3, 2), (6, 1), (8, 3)])
def test_photographs_with_an_exif_rotation(portrait, tmp_path, orientation, quarters):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    stored = PIL.Image.fromarray(np.rot90(portrait[..., ::-1], quarters).copy())
    stored.save(tmp_path / "a.JPG", exif=exif, quality=98)
    assert cv2.absdiff(pixels(tmp_path / "a.JPG"), portrait).mean() < 1


def test_a_phone_video_on_its_side_with_a_variable_rate(portrait, tmp_path):
    milliseconds, path = [0, 33, 50, 150, 400], tmp_path / "IMG 1.MOV"
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", width=360, height=640, bit_rate=10**8)
        stream.codec_context.time_base = Fraction(1, 1000)
        for time in milliseconds:
            frame = av.VideoFrame.from_ndarray(np.rot90(portrait).copy(), "bgr24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    content = bytearray(path.read_bytes())
    matrix = content.index(b"tkhd") + 44  # the track's, in 16.16: turn clockwise to show
    content[matrix : matrix + 20] = (np.array([0, 1, 0, -1, 0]) << 16).astype(">i4").tobytes()
    path.write_bytes(content)
    frames = list(Source(path))
    assert [frame.time * 1000 for frame in frames] == pytest.approx(milliseconds)
    assert cv2.absdiff(frames[0].image, portrait).mean() < 3


def test_a_picture_beyond_the_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 30000 30000 255\n")
    assert_one_line_error(
        rtbene("analyze", tmp_path / "a.pgm", "--output", tmp_path / "a.jsonl"), "a.pgm", "16384"
    )


def write_bag(path, images, topics, storage="mcap"):
    old = storage == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if old else Stores.ROS2_JAZZY)
    serialise = store.serialize_ros1 if old else store.serialize_cdr

    def make(kind, *values):
        return store.types[kind.replace("/", "/msg/")](*values)

    plugin = rosbag2.StoragePlugin.MCAP if storage == "mcap" else rosbag2.StoragePlugin.SQLITE3
    writer = rosbag1.Writer(path) if old else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    with writer as bag:
        connections = {}
        for index, image in enumerate(images):
            stamp = make("builtin_interfaces/Time", 100, index * 40_000_000)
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
                bag.write(connections[topic], 10**12 + index, serialise(message, kind))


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
    finished = rtbene("analyze", tmp_path, "--output", output)
    assert (finished.returncode, finished.stderr) == (0, "")
    pipeline, records = Pipeline(CAMERA), map(json.loads, output.read_text().splitlines())
    for index, (image, record) in enumerate(zip(demo[365:370], records, strict=True)):
        (wanted,), (got,) = pipeline.process(image, index * 0.04).subjects, record["subjects"]
        assert record["time"] == pytest.approx(index * 0.04)
        assert got["head"]["position"] == pytest.approx(wanted.head.position, abs=1e-4)
        assert degrees_between(np.array(got["gaze"]["direction"]), wanted.gaze.direction) < 0.1


def test_a_bag_with_two_cameras_asks_which_and_is_never_overwritten(portrait, tmp_path):
    bag, output = tmp_path / "bag", tmp_path / "a.jsonl"
    write_bag(bag, [portrait], ["/a/image_raw", "/b/image_raw"])
    assert_one_line_error(rtbene("analyze", bag, "--output", output), "--topic", "/b/image_raw")
    chosen = "analyze", bag, "--topic", "b/image_raw", "--output"
    assert rtbene(*chosen, output).returncode == 0
    assert_one_line_error(rtbene(*chosen, bag / "metadata.yaml"), "will not write")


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
        rtbene("analyze", tmp_path / name, "--output", tmp_path / "a.jsonl"), "not a bag"
    )
