"""What is drawn on the frames."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rtbene_ros.cli.videos import copies_in
from rtbene_ros.draw.drawing import annotate
from rtbene_ros.draw.labels import Labels


@pytest.mark.parametrize("seed", range(10))
def test_no_label_hides_a_small_face_in_a_crowd(seed):
    cells = np.random.default_rng(seed).permutation(np.indices((12, 7)).reshape(2, -1).T)[:14]
    faces = [np.array([*cell * 52, *cell * 52 + 30]) for cell in cells]
    canvas = np.full((360, 640, 3), 128, np.uint8)
    labels = Labels(canvas, faces)
    labels.in_a_corner("clip.mp4  0:01.00")
    for face in faces:
        before = canvas.copy()
        labels.beside(face, ["p1 open", "→ camera"], (0, 255, 0))
        assert (canvas != before).any(axis=2).sum() > 200
    for left, top, right, bottom in faces:
        assert (canvas[top:bottom, left:right] != 128).any(axis=2).mean() < 0.1  # a line may cross


def test_in_a_tight_crowd_each_name_stays_beside_its_face():
    faces = [np.array([x, y, x + 55, y + 68]) for x in range(10, 480, 85) for y in (20, 110)]
    canvas = np.zeros((240, 510, 3), np.uint8)
    labels = Labels(canvas, faces)
    for face in faces:
        before = canvas.copy()
        labels.beside(face, ["p1 open", "→ camera"], (0, 255, 0))
        rows, columns = np.nonzero((canvas != before).any(axis=2))
        assert face[1] - 35 < rows.min() < rows.max() < face[3] + 35
        assert face[0] - 35 < columns.min() < columns.max() < face[2] + 35


def test_the_label_says_who_looks_at_what_and_the_caption_is_drawn(look, portrait):
    subject = look(portrait)
    at = {
        name: replace(subject, attention=replace(subject.attention, target=name)) for name in "éè"
    }
    pictures = [
        annotate(portrait, [at["é"]]),
        annotate(portrait, [at["è"]]),
        annotate(portrait, [at["é"]], {subject.id: "p1"}),
        annotate(portrait, [at["é"]], caption="a long name" * 30),
    ]
    assert len({picture.tobytes() for picture in pictures}) == 4
    assert annotate(portrait[:5, :5], [subject], caption="a").shape == (5, 5, 3)


def test_each_input_has_a_copy_of_its_own():
    inputs = [
        ("in/a/x.mp4", False),
        ("in/b/x.mp4", False),
        ("in/b/x.avi", False),
        ("in/y.png", True),
    ]
    copies = copies_in(Path("out"), [(Path(name), is_picture) for name, is_picture in inputs])
    assert list(map(str, copies)) == [
        "out/a/x.annotated.mp4",
        "out/b/x.mp4.annotated.mp4",
        "out/b/x.avi.annotated.mp4",
        "out/y.annotated.jpg",
    ]
