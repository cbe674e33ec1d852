"""From real and scripted scenes, through the result file, to the tables and the report."""

import base64
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from commands import assert_one_line_error, records, rows, rtbene_here
from pictures import DEMO_RATE, EYES_SHUT, LOOKS_UP_AND_LEFT, write_video
from scipy.spatial.transform import Rotation

from rtbene_ros import RtbeneError
from rtbene_ros.geometry.directions import from_angles
from rtbene_ros.geometry.head import FRONTAL
from rtbene_ros.study.columns import EpisodeTable, FrameTable, SummaryTable, head_angles
from rtbene_ros.study.episodes import EpisodeKind
from rtbene_ros.study.observer import Observer
from rtbene_ros.study.people import Correction
from rtbene_ros.study.tables import make_tables

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "test/cli/samples/results_0.1.0.jsonl"  # the demo clip's frames 238 to 261
GUIDE = (ROOT / "docs/study.md").read_text()
TABLES = "--table", "t.csv", "--episodes", "e.csv", "--summary", "s.csv"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def succeed(*arguments):
    finished = rtbene_here(*arguments)
    assert finished.returncode == 0, finished.stderr


def written():
    return [Path(name).read_bytes() for name in TABLES[1::2]]


def test_a_scene_of_real_faces_gives_its_looks_and_blinks(demo):
    up, shut = demo[LOOKS_UP_AND_LEFT], demo[EYES_SHUT]
    aside = demo[240]
    script = [(aside, 2), (shut, 0.2), (aside, 1.8), (up, 3), (shut, 0.2), (up, 1.8), (aside, 3)]
    images = [image for image, seconds in script for _ in range(round(15 * seconds))]
    write_video("a.mp4", images, rate=15, preset="ultrafast")
    zones = "--zone", "door=12:60,-20:30", "--zone", "floor=-90:90,-90:-50"
    succeed("analyze", "a.mp4", *TABLES, *zones)

    episodes = rows("e.csv")
    for kind, wanted in (("blink", [(2, 2.2), (7, 7.2)]), ("look_at_target", [(4, 9)])):
        found = [(float(it["start"]), float(it["end"])) for it in episodes if it["kind"] == kind]
        assert np.array(found) == pytest.approx(np.array(wanted), abs=0.21)
    (summary,) = rows("s.csv")
    assert (summary["person"], summary["blinks"], summary["target_floor_share"]) == (
        "p1",
        "2",
        "0.0",
    )
    figures = [float(summary[name]) for name in ("time_seen", "blink_rate", "target_door_share")]
    assert figures == pytest.approx([12, 10, 5 / 12], rel=0.06)

    first = written()
    for again in (("tables", "t.jsonl"), ("analyze", "a.mp4", *zones)):
        succeed(*again, *TABLES)
        assert written() == first
    succeed("tables", "t.jsonl", *TABLES, *zones)
    assert written()[1:] == first[1:]


def test_python_and_the_table_agree_on_the_clip(pipeline, clip):
    succeed("analyze", clip, *TABLES, "--with-landmarks", "--eye-regions")
    observer, episodes = Observer(), []
    for row, (frame, result) in zip(rows("t.csv"), pipeline.process_file(clip), strict=True):
        episodes += observer.process(result)
        (subject,) = result.subjects
        assert (int(row["frame"]), row["closed"]) == (frame.index, str(int(subject.eyes.closed)))
        assert [float(row["x_69"]), float(row["y_69"])] == pytest.approx(
            subject.landmarks[69], abs=0.06
        )
        if subject.gaze:
            angles = np.radians([float(row["gaze_pitch"]), float(row["gaze_yaw"])])
            assert from_angles(angles) == pytest.approx(subject.gaze.direction, abs=1e-3)
            assert float(row["left_pupil_x"]) == pytest.approx(float(row["x_69"]), abs=8)
        else:
            assert row["gaze_yaw"] == ""
    episodes += observer.finish()
    assert observer.summaries()[0].time_readable == pytest.approx(subject.statistics.covered)
    assert [(it["kind"], float(it["end"])) for it in rows("e.csv")] == [
        (it.kind.value, pytest.approx(it.end, abs=1e-5)) for it in episodes
    ]
    assert {EpisodeKind.BLINK, EpisodeKind.FIXATION} <= {it.kind for it in episodes}
    assert [(it["blinks"], it["blink_rate"]) for it in rows("s.csv")] == [("2", "")]


def test_the_signs_are_those_of_the_docs(demo):
    up = demo[LOOKS_UP_AND_LEFT]
    clockwise = cv2.warpAffine(up, cv2.getRotationMatrix2D((420, 180), -20, 1), (640, 360))
    for name, image in (("a", up), ("b", up[:, ::-1]), ("c", clockwise)):
        cv2.imwrite(f"{name}.png", image)
    succeed("analyze", "a.png", "b.png", "c.png", "--table", "t.csv", "--field-of-view", 15)
    plain, mirrored, turned = rows("t.csv")
    assert float(plain["gaze_yaw"]) > 5 and float(mirrored["gaze_yaw"]) < -5
    assert float(plain["gaze_pitch"]) > 5
    assert float(turned["head_roll"]) - float(plain["head_roll"]) == pytest.approx(20, abs=4)


@pytest.mark.parametrize("seed", range(10))
def test_head_angles_undo_the_turns_that_they_name(seed):
    yaw, pitch, roll = np.random.default_rng(seed).uniform(-1, 1, 3) * (170, 80, 170)
    turn = Rotation.from_euler("YXZ", [yaw, -pitch, roll], degrees=True) * Rotation.from_matrix(
        FRONTAL
    )
    assert head_angles(*turn.as_quat()) == pytest.approx((yaw, pitch, roll))


def test_a_result_file_of_the_first_release_gives_tables_and_a_report():
    succeed("tables", RELEASED, *TABLES, "--report", "r.html", "--zone", "all=-90:90,-90:90")
    assert len(rows("t.csv")) == 24
    assert [it["start"] for it in rows("e.csv") if it["kind"] == "blink"] == ["0.375375"]
    (summary,) = rows("s.csv")
    assert (summary["blinks"], summary["target_all_count"]) == ("1", "1")
    assert float(summary["time_seen"]) == pytest.approx(23 / DEMO_RATE, abs=1e-3)
    assert "the recording was not found" in Path("r.html").read_text()
    refused = rtbene_here("tables", RELEASED, *TABLES, "--with-landmarks")
    assert_one_line_error(refused, "has no landmarks")


def scene(source="day/a.mp4", **names):
    """Twelve seconds. x and y face each other; y leaves at 5 s, and is back as z at 6 s."""
    model = records(RELEASED)[0]["subjects"][0]

    def subject(name, left, other):
        look = {"kind": "person", "target": other, "mutual": True} if other else {}
        fields = {"id": name, "person": names.get(name), "box": [left, 0, left + 90, 90]}
        return model | fields | {"attention": model["attention"] | look}

    lines = []
    for frame in range(121):
        other = "y" if frame <= 50 else "z" if frame >= 60 else None
        subjects = [subject(other, 300, "x")] if other else []
        record = {"source": source, "frame": frame, "time": frame / 10}
        record["subjects"] = [*subjects, subject("x", 0, other)]
        if frame in (20, 90):
            record["blinks"] = [{"id": other, "start": frame / 10 - 0.2, "end": frame / 10}]
        if frame in (48, 55):
            end = {"last_seen": 5.0} if frame == 55 else {}
            record["long_closures"] = [{"id": "y", "start": 4.0, "end": None, **end}]
        lines.append(json.dumps(record) + "\n")
    with Path("r.jsonl").open("a") as file:
        file.writelines(lines)


def test_two_heads_in_profile_have_mutual_gaze_also_with_other_targets():
    model = records(RELEASED)[0]["subjects"][0]

    def facing(name, x, other):
        turn = Rotation.from_euler("y", np.sign(x) * 90, degrees=True).as_matrix() @ FRONTAL
        head = {"position": [x, 0, 1], "orientation": Rotation.from_matrix(turn).as_quat().tolist()}
        look = {"kind": "person", "target": other, "mutual": True, "by_head": True}
        fields = {"id": name, "box": [200 + 300 * x, 0, 290 + 300 * x, 90], "gaze": None}
        return model | fields | {"head": head, "attention": model["attention"] | look}

    subjects = [facing("x", -0.4, "y"), facing("y", 0.4, "x")]
    frames = (
        {"source": "a", "frame": it, "time": it / 10, "subjects": subjects} for it in range(20)
    )
    Path("r.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
    for targets in ((), ("--point", "cup=0,1,1")):
        succeed("tables", "r.jsonl", *TABLES, *targets)
        assert people() == [("p1", "0", "1"), ("p2", "0", "1")]
        assert {row["attention_by_head"] for row in rows("t.csv")} == {"1"}


def people():
    return [(it["person"], it["blinks"], it["mutual_gaze_count"]) for it in rows("s.csv")]


def test_people_are_numbered_from_the_left_as_they_appear_unless_the_file_names_them():
    scene()
    scene("b.mp4", y="p1", z="p1")
    succeed("tables", "r.jsonl", *TABLES)
    assert people() == [
        *(("p1", "0", "2"), ("p2", "1", "1"), ("p3", "1", "1")),
        *(("p2", "0", "2"), ("p1", "2", "2")),
    ]


@pytest.mark.parametrize(
    "options",
    [
        ("--merge", "a.mp4:p2,p3", "--rename", "day/*:p2=Zoë"),
        ("--rename", "p2=Zoë", "--rename", "day/a.mp4:p3=Zoë"),
        ("--people", "people.yaml"),
    ],
)
def test_merged_people_have_one_row_and_are_looked_at_by_name(options):
    scene()
    Path("people.yaml").write_text("a.mp4: {p2: Zoë, p3: Zoë}", encoding="utf-8")
    succeed("tables", "r.jsonl", *TABLES, *options)
    assert people() == [("p1", "0", "2"), ("Zoë", "2", "2")]
    assert float(rows("s.csv")[1]["blink_rate"]) == pytest.approx(2 * 60 / 11.1, abs=1e-3)
    assert {it["target"] for it in rows("e.csv") if it["person"] == "p1"} == {"", "Zoë"}
    assert {it["track"] for it in rows("t.csv") if it["person"] == "Zoë"} == {"p2", "p3"}


def test_a_dropped_person_is_gone_and_so_are_the_looks_at_them():
    scene()
    succeed("tables", "r.jsonl", *TABLES, "--drop", "p2,p3")
    assert people() == [("p1", "0", "0")]
    assert rows("s.csv")[0]["look_away_share"] == "1.0"
    assert {it["person"] for it in rows("t.csv") + rows("e.csv")} == {"p1"}


def test_a_closure_whose_end_was_not_seen_does_not_read_as_reopened(demo):
    images = [demo[240]] * 5 + [demo[EYES_SHUT]] * 15 + [demo[240] * 0] * 10
    write_video("a.mp4", images, rate=10, preset="ultrafast")
    succeed("analyze", "a.mp4", "--output", "r.jsonl", "--blinks", "b.csv", "--episodes", "e.csv")
    announced, lost = (it for record in records("r.jsonl") for it in record["long_closures"])
    assert (announced["end"], lost["end"], lost["last_seen"]) == (None, None, 1.9)
    assert [(it["end"], it["last_seen"]) for it in rows("b.csv")] == [("", "1.900")]
    closures = [it for it in rows("e.csv") if it["kind"] == "long_closure"]
    assert [(it["end"], it["cut"]) for it in closures] == [("1.9", "1")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--merge", "p1,p2"), "both are on frame 0 of day/a.mp4"),
        (("--merge", "p9,p2"), "cannot find p2 and p9"),
        (("--merge", "p1"), "two or more"),
        (("--drop", "b.mp4:p1"), "cannot find p1 in b.mp4"),
        (("--drop", "p1", "--rename", "p1=Anna"), "two ways"),
        (("--rename", "p1="), "needs a name"),
        (("--rename", "p1"), "p1=Anna"),
    ],
)
def test_a_bad_correction_is_refused_and_leaves_the_tables(options, cause):
    scene()
    succeed("tables", "r.jsonl", *TABLES)
    before = written()
    assert_one_line_error(rtbene_here("tables", "r.jsonl", *TABLES, *options), cause)
    assert written() == before


def test_a_cut_off_result_file_is_read_and_a_wrong_one_is_named(caplog):
    Path("r.jsonl").write_text(RELEASED.read_text()[:-300])
    make_tables("r.jsonl", table="t.csv")
    assert len(rows("t.csv")) == 23
    assert "cut off" in caplog.text
    Path("r.jsonl").write_text(RELEASED.read_text().replace('"frame": 3', '"farme": 3'))
    with pytest.raises(RtbeneError, match=r"r\.jsonl: line 4 is no record"):
        make_tables("r.jsonl", table="t.csv")


@pytest.mark.parametrize("name", ["=1+1", "@a", "007", "1-2", "1e5", "NA", "TRUE"])
def test_names_stay_text(name):
    pandas = pytest.importorskip("pandas")
    scene(name)
    make_tables("r.jsonl", episodes="e.csv", corrections=[Correction("p2", name)])
    table = pandas.read_csv("e.csv")
    assert set(table["source"]) == {f"./{name}"}
    assert f"'{name}" in set(table["person"]) & set(table["target"])
    assert table["start"].dtype == float


def test_the_report_has_pictures_and_keeps_text_as_text(look, portrait):
    name = '<img src=x onerror="alert(1)"> & Zoë'
    cv2.imwrite(f"{name}.png", portrait)
    zone = f"{name}=0:9,0:9"
    finished = rtbene_here(
        "analyze", f"{name}.png", "<b>.mp4", "--report", "r.html", "--zone", zone
    )
    page = Path("r.html").read_text("utf-8")
    assert finished.returncode == 1
    assert "cannot read &lt;b&gt;.mp4" in page
    assert "&lt;img src=x onerror=&quot;alert(1)&quot;&gt; &amp; Zoë" in page
    assert not re.search(r"<script|<img src=x|https?:", page)
    (picture,) = re.findall(r'src="data:image/jpeg;base64,([^"]+)', page)
    face = cv2.imdecode(np.frombuffer(base64.b64decode(picture), np.uint8), cv2.IMREAD_COLOR)
    assert look(face).landmarks.mean(axis=0) == pytest.approx((64, 68), abs=12)


def test_the_guide_names_every_column():
    columns = {*FrameTable.COLUMNS, *EpisodeTable.COLUMNS, *SummaryTable.COLUMNS}
    assert columns | {kind.value for kind in EpisodeKind} <= set(re.findall(r"`(\w+)`", GUIDE))


def test_the_guides_commands_take_clips_to_a_plot(demo):
    pytest.importorskip("pandas")
    Path("clips").mkdir()
    awake = [cv2.resize(it, (256, 144), interpolation=cv2.INTER_AREA) for it in demo[140::2]]
    away = [awake[0] * 0] * 96
    write_video("clips/first.mp4", awake[:70] + away + awake[70:140], rate=12, preset="ultrafast")
    write_video("clips/second.mp4", awake[:130], rate=12, preset="ultrafast")
    variables = {}
    for language, code in re.findall(r"```(bash|python)\n(.*?)```", GUIDE, re.DOTALL):
        if language == "bash":
            succeed(*shlex.split(code.replace("\\\n", ""))[1:])
        else:
            exec(code, variables)
    figures = variables["figures"]
    assert list(figures.index) == ["Anna", "Ben"]
    assert figures["blink_rate"].between(10, 35).all()
    assert figures["eye_contact_share"].eq(0).all()  # she looks above the lens, and beside it
    assert cv2.imread("people.png").std() > 20
    assert len(list(Path("checked").iterdir())) == 2


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_the_tables_as_they_are():
    scene()
    succeed("tables", "r.jsonl", *TABLES)
    code = 't <- read.csv("t.csv"); cat(names(t)[1], nrow(t), class(t$gaze_yaw), sum(t$mutual))'
    said = subprocess.check_output(["env", "LC_ALL=C.UTF-8", "Rscript", "-e", code], text=True)
    assert said == "source 233 numeric 224"
