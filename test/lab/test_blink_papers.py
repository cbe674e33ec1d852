"""RT-BENE's networks and experiments, on its sets' layouts, filled with the demo clip's eyes."""

import shutil
import zipfile

import cv2
import numpy as np
import pytest
from commands import assert_one_line_error, rtbene
from hypothesis import given
from hypothesis import strategies as st
from pictures import EYES_SHUT, with_dark_glasses

from rtbene_lab.datasets import rt_bene, tagged
from rtbene_lab.datasets.catalogue import Catalogue
from rtbene_lab.datasets.finder import FaceFinder
from rtbene_lab.datasets.splits import fold_of
from rtbene_lab.datasets.tiles import EyeSet, eyes_of_face
from rtbene_lab.evaluation.frame_scores import FrameScore
from rtbene_lab.papers.rt_bene.recipe import class_weights
from rtbene_ros import Pipeline, RtbeneError
from rtbene_ros.geometry.paper_patches import LevelledPatch
from rtbene_ros.geometry.patches import EYE_WIDTH

PLAIN = LevelledPatch(60, 36, 30 / EYE_WIDTH)
# Each "person" has a stretch of closed frames and one of open frames to themselves, so no network
# is scored on what it trained on. The frames that the tests look at go to the discarded one.
PEOPLE = {
    0: ("validation", range(62, 70), range(215, 231)),
    1: ("training", range(30, 38), range(255, 271)),
    3: ("training", range(38, 46), range(296, 312)),
    5: ("training", range(46, 54), range(325, 341)),
    6: ("discarded", range(54, 62), range(360, 376)),
}


@pytest.fixture(scope="module")
def published(demo, tmp_path_factory):
    root, finder = tmp_path_factory.mktemp("rt_bene"), FaceFinder()
    subjects = []
    for person, (use, closed, opened) in PEOPLE.items():
        frames = {**dict.fromkeys(closed, 1.0), **dict.fromkeys(opened, 0.0), 0: 0.5}
        faces = {frame: finder.in_portrait(demo[frame]) for frame in frames}
        folders = [f"s{person:03}_noglasses/natural/{side}/" for side in ("left", "right")]
        subjects.append(f"{person},s{person:03}_blink_labels.csv,{','.join(folders)},{use},0")
        for frame, face in faces.items():
            left, right = (patch.image for patch in face.patches(PLAIN))
            for folder, side, image in zip(
                folders, ("left", "right"), (left, right[:, ::-1]), strict=True
            ):
                (root / folder).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(root / folder / f"{side}_{frame:06}_rgb.png"), image)
        rows = [*frames.items(), (0, 0.0), (999, 0.0)]  # one is listed twice, and one has no image
        lines = (f"left_{frame:06}_rgb.png,{label}\n" for frame, label in rows)
        (root / f"s{person:03}_blink_labels.csv").write_text("".join(lines))
    (root / "rt_bene_subjects.csv").write_text("\r\n".join(subjects))
    return root


@pytest.fixture(scope="module")
def videos(clip, tmp_path_factory):
    root, blinks = tmp_path_factory.mktemp("eyeblink8"), {1: range(11, 17), 2: range(51, 57)}
    rows = []
    for frame in range(1, 70):
        name = next((name for name, frames in blinks.items() if frame in frames), -1)
        state, hidden = "C" if frame in (13, 53) else "X", "N" if frame == 30 else "X"
        rows.append(f"{frame}:{name}:X:{state}:{hidden}:{state}:X" + ":1" * 12)
    for person in "12":
        (root / person).mkdir()
        shutil.copy(clip, root / person / "a.mp4")
        text = (
            "#eye-blink annotation file version 1.1\nfree: text é\n#start\n"
            + "\n".join(rows)
            + "\n#end"
        )
        (root / person / "a.tag").write_text(text, "latin-1", newline="\r\n")
    return root


def test_the_plain_patch_is_the_same_in_training_and_in_use(portrait):
    face = FaceFinder().in_portrait(
        cv2.warpAffine(portrait, cv2.getRotationMatrix2D((440, 180), 25, 0.8), (640, 360))
    )
    from_tiles = EyeSet.of(eyes_of_face(face, "", 0.0)).patches(PLAIN)
    for ours, theirs, corners in zip(
        face.patches(PLAIN), from_tiles, ([42, 45], [39, 36]), strict=True
    ):
        assert np.corrcoef(ours.image.ravel(), theirs.image.ravel())[0, 1] > 0.93
        to_patch = np.linalg.inv(face.crop.to_image @ ours.to_crop)
        places = cv2.perspectiveTransform(face.landmarks[None, corners], to_patch)[0]
        assert places[:, 0] == pytest.approx((14.5, 44.5), abs=0.5)


def test_rt_bene_arrives_without_its_uncertain_frames_and_in_its_folds(published):
    eyes, folds = Catalogue(None, {"rt_bene": published}).with_folds("rt_bene")
    assert dict(zip(eyes.person, folds, strict=True)) == {"0": -1, "1": 0, "3": 1, "5": 2}
    assert np.bincount(eyes.closed.astype(int)).tolist() == [4 * 2 * 16, 4 * 2 * 8]
    assert len(np.unique(eyes.tile, axis=0)) == len(eyes)


def test_the_real_label_files_give_the_published_counts(data, tmp_path):
    zipfile.ZipFile(data / "blink/rt_bene/labels.zip").extractall(tmp_path)
    labels = []
    for line in (tmp_path / "rt_bene_subjects.csv").read_text().split():
        person, file, *_, fold = line.split(",")
        assert fold_of("rt_bene", person, "train") == (int(fold) if fold in "012" else None)
        labels += rt_bene.read_labels(tmp_path / file).values() if fold in "012" else ()
    assert (labels.count(0), labels.count(1)) == (72_446, 2_863)


@pytest.mark.parametrize(("text", "cause"), [("a.png;1,0", "'1,0' is no label"), ("", "no labels")])
def test_a_doubtful_label_file_is_refused(tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(RtbeneError, match=cause):
        rt_bene.read_labels(tmp_path / "labels.csv")


def test_a_real_tag_file_has_the_blinks_of_its_clip(data):
    rows = tagged.read_tags(data / "blink/zju/raw_format/000001M_FBN.tag")
    table = np.loadtxt(data / "blink/zju/train/01_FBN.csv", delimiter=",", skiprows=1)
    assert sum(closed for _, closed, _ in rows.values()) == table[:, 2].sum() > 0
    assert sum(name >= 0 for name, _, _ in rows.values()) == (table[:, 1] >= 0).sum()


@given(st.text("0123:XCN-#\n ", max_size=60))
def test_a_damaged_tag_file_is_named(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "damaged.tag"
    path.write_text(f"#start\n{text}x")
    with pytest.raises(RtbeneError, match=r"damaged\.tag"):
        tagged.read_tags(path)


def test_blinks_are_scored_on_tagged_videos(videos):
    assert rtbene("evaluate", "blink", "eyeblink8", videos).stdout.startswith("0 errors: 0 of 2 ")


def test_frame_scores():
    score = FrameScore(np.array([1, 0, 1, 1, 0, 0]), np.array([0.9, 0.8, 0.7, 0.3, 0.3, 0.1]))
    assert score.confusion.tolist() == [[2, 1], [1, 2]]
    assert score.average_precision == pytest.approx((1 + 2 / 3 + 3 / 5) / 3)
    assert (score.f1, score.at_its_best().f1) == pytest.approx((2 / 3, 3 / 4))
    parts = [score, score.at_its_best()]
    assert (FrameScore.pooled(parts).confusion == sum(part.confusion for part in parts)).all()
    assert score.calibration_error == pytest.approx((0.1 + 0.8 + 0.3 + 0.4 + 0.1) / 6)


def test_the_two_classes_weigh_alike():
    assert class_weights(np.array([0, 0, 0, 1])) == pytest.approx((4 / 6, 4 / 2))


def test_the_experiments_run_and_their_networks_serve_the_pipeline(
    published, videos, look, demo, portrait, tmp_path
):
    command = ["--rt-bene", published, "--sets", "rt_bene", "--batch-size", 8, "--epochs", 5]
    backbones = ["--backbones", "shallow", "mobilenetv3_small_100.lamb_in1k"]
    finished = rtbene("experiment", "rt-bene", "folds", *command, *backbones, "--run", tmp_path)
    assert finished.returncode == 0, finished.stderr
    rows = {
        row[1].strip(): row
        for line in (tmp_path / "results.md").read_text().splitlines()
        for row in [line.split("|")]
    }
    assert float(rows["Ensemble"][5].split()[0]) > 0.9
    assert cv2.imread(str(tmp_path / "confusion.png")).any()
    assert_one_line_error(
        rtbene("experiment", "rt-bene", "folds", *command, "--seed", 1, "--run", tmp_path),
        "other options",
    )

    across = ["across", "--eyeblink8", videos, "--test", "eyeblink8", "--no-fusion"]
    for kind in (across, ["fractions"]):
        run = ["--backbones", "shallow", "--run", tmp_path / kind[0]]
        finished = rtbene("experiment", "rt-bene", *kind, *command, *run)
        assert finished.returncode == 0, finished.stderr
    assert "| 25% | shallow |" in finished.stdout

    for model in (tmp_path / "fold0", tmp_path / "across/across/shallow.safetensors"):
        images = demo[EYES_SHUT], portrait, with_dark_glasses(portrait, look(portrait))
        states = [Pipeline(blink_model=model).process(it).subjects[0].eyes.closed for it in images]
        assert states == [True, False, None]
