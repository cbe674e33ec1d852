"""Each gives the result of the clean file."""

import shutil
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
import pytest
from commands import assert_one_line_error, records, rtbene_here
from pictures import DEMO_RATE, write_video

from rtbene_ros import Camera, Pipeline, RtbeneError
from rtbene_ros.geometry.directions import degrees_between
from rtbene_ros.io.reading import Source
from rtbene_ros.io.records import to_record

SAMPLES = Path(__file__).parent / "samples"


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
        rtbene_here("analyze", tmp_path / "a.pgm", "--output", tmp_path / "a.jsonl"),
        "a.pgm",
        "16384",
    )


@pytest.fixture(scope="module")
def small(demo):
    """Sixty frames in which she blinks twice."""
    return [cv2.resize(image, (320, 180), interpolation=cv2.INTER_AREA) for image in demo[240:300]]


def read(path):
    """The times of the readable frames, and the error."""
    times = []
    try:
        for frame in Source(path):
            times.append(frame.time)
    except RtbeneError as error:
        return times, str(error)
    return times, ""


@pytest.mark.parametrize("name", ["reordered.avi", "bare.h264", "a.MTS", "a.flv", "a.3gp", "a.mkv"])
def test_each_container_gives_every_frame_at_its_time(small, tmp_path, name, caplog):
    write_video(tmp_path / name.lower(), small).rename(tmp_path / name)
    assert read(tmp_path / name) == (pytest.approx(np.arange(60) / DEMO_RATE, abs=1e-3), "")
    assert not caplog.text


def test_an_avi_with_b_frames_gives_one_id_and_the_blinks(pipeline, small, tmp_path):
    path = write_video(tmp_path / "a.avi", small)
    with av.open(str(path)) as video:
        assert np.diff([frame.pts for frame in video.decode()]).min() < 0
    results = [result for _, result in pipeline.process_file(path)]
    assert len({subject.id for result in results for subject in result.subjects}) == 1
    assert sum(len(result.blinks) for result in results) == 2


def test_oblong_pixels_give_the_same_gaze_and_boxes_in_the_stored_pixels(demo, tmp_path):
    narrow = [cv2.resize(it, (320, 360), interpolation=cv2.INTER_AREA) for it in demo[365:370]]
    wide = write_video(tmp_path / "wide.ts", narrow, **{"x264-params": "sar=2/1"})
    plain = write_video(tmp_path / "plain.ts", demo[365:370])
    lens = Camera(640, 360, 900, 900, 319.5, 179.5)
    stored_lens = Camera(320, 360, 450, 900, 159.5, 179.5)
    for cameras in ((None, None), (lens, stored_lens)):
        wanted, got = (
            to_record("", *list(Pipeline(camera).process_file(path))[-1])["subjects"][0]
            for camera, path in zip(cameras, (plain, wide), strict=True)
        )
        assert got["box"] == pytest.approx(np.divide(wanted["box"], (2, 1, 2, 1)), abs=2)
        assert got["head"]["position"] == pytest.approx(wanted["head"]["position"], abs=0.02)
        assert degrees_between(*(np.array(it["gaze"]["direction"]) for it in (got, wanted))) < 3


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mkv", "libx264"), ("a.avi", "mpeg4"), ("a.webm", "libvpx")]
)
def test_half_a_video_gives_its_frames_and_says_so(small, tmp_path, name, codec):
    whole = write_video(tmp_path / name, small, codec, g="10").read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    times, error = read(tmp_path / name)
    assert 15 < len(times) < 45
    assert error.endswith(f"{name}: cut short at frame {len(times)}")


def test_a_hole_costs_only_its_own_frames(small, tmp_path):
    path = write_video(tmp_path / "a.mp4", small, g="10", bf="0")
    with av.open(str(path)) as video:
        starts = [packet.pos for packet in video.demux()]
    content = bytearray(path.read_bytes())
    content[starts[23] : starts[25]] = bytes(starts[25] - starts[23])
    path.write_bytes(content)
    times, error = read(path)
    assert times == pytest.approx(np.delete(np.arange(60), [23, 24]) / DEMO_RATE, abs=1e-3)
    assert error.endswith("damaged at frame 23; 58 frames were read")


def test_sound_that_outlasts_the_picture_is_no_cut(small, tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as video:
        picture = video.add_stream("mpeg4", 25, width=320, height=180)
        sound = video.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        for image in small[:5]:
            video.mux(picture.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        video.mux(picture.encode() + sound.encode(silence))
    assert read(tmp_path / "a.mkv") == (pytest.approx(np.arange(5) / 25), "")


def test_a_heic_in_tiles_is_the_whole_picture(portrait, tmp_path):
    """The sample is `portrait`, stored in six tiles as phones do."""
    with av.open(str(SAMPLES / "tiled.heic")) as video:
        assert len(video.streams.video) == 6
    for name in ("IMG_1.HEIC", "no name"):
        assert (
            cv2.absdiff(
                pixels(shutil.copy(SAMPLES / "tiled.heic", tmp_path / name)), portrait
            ).mean()
            < 3
        )


def test_a_folder_gives_all_that_can_be_decoded_and_counts_the_rest(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("card", "elsewhere"):
        Path(folder).mkdir()
    for name in ("card/a.mts", "card/b.3gp", "elsewhere/d.flv", "card/.e.mp4"):
        write_video(name, small[:2])
    Path("card/a.mts").rename("card/a.MTS")
    shutil.copy(SAMPLES / "tiled.heic", "card/c.heic")
    Path("card/linked").symlink_to("../elsewhere")
    Path("elsewhere/loop").symlink_to("../card")
    Path("card/notes.txt").write_text("some notes\n" * 999)
    Path("card/broken.mp4").write_bytes(bytes(99))
    finished = rtbene_here("analyze", "card", "--output", "a.jsonl")
    assert [
        (it["source"], len(it["subjects"])) for it in records("a.jsonl") if not it["frame"]
    ] == [(f"card/{name}", 1) for name in ("a.MTS", "b.3gp", "c.heic", "linked/d.flv")]
    assert finished.returncode == 1
    broken, left_out = finished.stderr.splitlines()[:2]
    assert "cannot read card/broken.mp4" in broken
    assert "left out 3 in card" in left_out
    assert left_out.endswith(".e.mp4, linked/loop, notes.txt")


def test_an_animation_is_a_video(small, tmp_path):
    first, *others = (PIL.Image.fromarray(image) for image in small[::20])
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=100)
    assert read(tmp_path / "a.gif") == (pytest.approx([0, 0.1, 0.2]), "")
