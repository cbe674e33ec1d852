"""Videos composed from two real clips, in which it is known who is where: a test of tracking."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.datasets.finder import FaceFinder, portrait_camera
from rtbene_ros.arrays import Image
from rtbene_ros.errors import RtbeneError
from rtbene_ros.geometry.boxes import centre
from rtbene_ros.io.reading import Source
from rtbene_ros.pipeline import Pipeline

_WIDTH, _HEIGHT, _RATE, _SECONDS = 640, 360, 30, 4
_FACE = 100  # pixels wide
_CUTOUT = 150, 190  # head and hair
_BOARD_COLOUR = (70, 100, 130)


@dataclass(frozen=True)
class Layout:
    """One moment: the x of each person, the second in front; and what hides them."""

    first: float | None
    second: float | None
    board: tuple[float, float] = (0, 0)  # left and right edge
    pan: float = 0.0  # the camera's, in pixels


def _glide(time: float, start: float, end: float, origin: float, goal: float) -> float:
    return float(np.interp(time, (start, end), (origin, goal)))


SCENES: dict[str, Callable[[float], Layout]] = {
    "slow crossing": lambda t: Layout(_glide(t, 0.3, 3.7, 170, 470), _glide(t, 0.3, 3.7, 470, 170)),
    "fast crossing": lambda t: Layout(_glide(t, 1, 1.6, 120, 520), _glide(t, 1, 1.6, 520, 120)),
    "passing in front": lambda t: Layout(320, _glide(t, 0.5, 3.5, 100, 540)),
    "behind a pillar": lambda t: Layout(_glide(t, 0, 4, 60, 460), 570, board=(160, 360)),
    "hidden for a second": lambda t: Layout(200, 440, board=(100, 300 if 1 < t < 2 else 100)),
    "swapped seats": lambda t: Layout(
        *((200, 440) if t < 1.5 else (440, 200)), board=(0, _WIDTH if 1 < t < 2 else 0)
    ),
    "swapped at a cut": lambda t: Layout(*((200, 440) if t < 2 else (440, 200))),
    "replaced by a stranger": lambda t: Layout(320 if t < 1 else None, 320 if t > 2 else None),
    "panning camera": lambda t: Layout(220, 420, pan=290 * math.sin(math.pi * t)),
    "fast movement": lambda t: Layout(220 + 130 * math.sin(3 * math.pi * t), 540),
}


@dataclass(frozen=True)
class TrackingScore:
    """Counts over one scene or, added up, over several."""

    switches: int = 0  # times that a person's id changed
    stolen: int = 0  # ids given to both people
    ghosts: int = 0  # faces published where none could be seen
    in_view: int = 0  # faces in plain view, over all frames...
    published: int = 0  # ...and how many of them were published

    def __add__(self, other: "TrackingScore") -> "TrackingScore":
        return TrackingScore(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return (
            f"{self.switches} id switches, {self.stolen} stolen ids, {self.ghosts} ghosts, "
            f"{self.published} of {self.in_view} faces in plain view published"
        )


def cut_out_head(clip: Path, first_frame: int = 0) -> list[Image]:
    """The frames of a clip's head, at the size that it has in a scene."""
    images = [frame.image for frame in islice(Source(clip), first_frame, first_frame + 120)]
    face = images and FaceFinder().in_frame(images[0], 0.0, portrait_camera(images[0]))
    if not face:
        raise RtbeneError(f"{clip} does not begin with a face")
    zoom, middle = _FACE / (face.box[2] - face.box[0]), centre(face.box)
    scaled = (
        cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for image in images
    )
    heads = [cv2.getRectSubPix(image, _CUTOUT, (middle * zoom).tolist()) for image in scaled]
    return heads + heads[::-1]


def play(pipeline: Pipeline, scene: str, heads: tuple[list[Image], list[Image]]) -> TrackingScore:
    """Score one of `SCENES`, played by two heads from `cut_out_head`."""
    pipeline.reset()
    blotches = np.random.default_rng(0).integers(60, 200, (6, 16, 3), np.uint8)
    room = cv2.resize(blotches, (2 * _WIDTH, _HEIGHT))
    ids: tuple[list[str], list[str]] = [], []
    ghosts = in_view = published = 0
    for frame in range(_RATE * _SECONDS):
        layout = SCENES[scene](frame / _RATE)
        image, places, shown = _compose(room, layout, [head[frame % len(head)] for head in heads])
        found = set()
        for subject in pipeline.process(image, frame / _RATE).subjects:
            gaps = [
                abs(centre(subject.box)[0] - x) if part else math.inf
                for x, part in zip(places, shown, strict=True)
            ]
            person = int(np.argmin(gaps))
            if gaps[person] < 0.6 * _FACE:
                ids[person].append(subject.id)
                found.add(person)
            else:
                ghosts += 1
        plain = {person for person in (0, 1) if shown[person] == 1}
        in_view, published = in_view + len(plain), published + len(plain & found)
    switches = sum(before != after for names in ids for before, after in pairwise(names))
    return TrackingScore(switches, len(set(ids[0]) & set(ids[1])), ghosts, in_view, published)


def _compose(
    room: Image, layout: Layout, heads: list[Image]
) -> tuple[Image, list[float], list[float]]:
    """The picture, each person's x in it, and the share of each face's width that shows."""
    left = round(_WIDTH / 2 + layout.pan)
    image = room[:, left : left + _WIDTH].copy()
    owner = np.full((_HEIGHT, _WIDTH), -1)
    oval = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, _CUTOUT)
    places = [-_WIDTH if x is None else x - layout.pan for x in (layout.first, layout.second)]
    for person, (head, x) in enumerate(zip(heads, places, strict=True)):
        move = np.array([[1, 0, x - _CUTOUT[0] / 2], [0, 1, (_HEIGHT - _CUTOUT[1]) / 2]])
        mask = cv2.warpAffine(oval, move, (_WIDTH, _HEIGHT)) > 0
        image[mask], owner[mask] = cv2.warpAffine(head, move, (_WIDTH, _HEIGHT))[mask], person
    board = slice(*map(round, layout.board))
    image[:, board], owner[:, board] = _BOARD_COLOUR, -1
    columns = np.arange(_WIDTH)
    shown = [
        min(np.sum((owner[_HEIGHT // 2] == person) & (abs(columns - x) <= _FACE / 2)) / _FACE, 1.0)
        for person, x in enumerate(places)
    ]
    return image, places, shown
