"""People who come, go and come back, composed from real clips: a test of who is who."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.datasets.archive import Archive
from rtbene_lab.datasets.tables import HEAD_POSES
from rtbene_lab.evaluation.scenes import cut_out_head
from rtbene_lab.evaluation.scores import count
from rtbene_ros.arrays import Image
from rtbene_ros.io.reading import Source
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import Subject

Change = Callable[[Image], Image]
Film = list[Image]

_RATE = 10  # frames a second
_ABSENCE, _BETWEEN = 60.0, 1.0  # seconds before the return, and between two visitors
_GLANCES = [(0, 0), (15, 0), (0, 0), (-15, 0), (0, 15)]  # pan and tilt, in degrees


def lit(left: float, right: float) -> Change:
    """Light that runs between these factors across the middle third of a picture."""

    def change(image: Image) -> Image:
        factors = np.interp(np.linspace(0, 3, image.shape[1]), (1, 2), (left, right))
        return cv2.convertScaleAbs(image * factors[:, None].astype(np.float32))

    return change


def zoomed(factor: float) -> Change:
    """The same picture at another size."""
    return lambda image: cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def grey(image: Image) -> Image:
    """As from a camera without colour."""
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


# The ZJU clip in which people return, and what else is changed. All first come as in FNN.
RETURNS: dict[str, tuple[str, Change]] = {
    "thin glasses, dim light from one side": ("FTN", lit(0.3, 0.8)),
    "black glasses, at 0.7 of the size": ("FBN", zoomed(0.7)),
    "from below, at 1.5 times the size": ("UNN", zoomed(1.5)),
}
SHADOWS = {
    "a third of the light": lit(0.33, 0.33),
    "twice the light": lit(2, 2),
    "a shadow over one side": lit(0.25, 1),
}


@dataclass(frozen=True)
class Visitors:
    """ZJU's and Pointing'04's people, of whom the descriptor has seen none in training."""

    data: Path

    def films(self, clip: str, series: str) -> dict[str, Film]:
        """A second and a half of each person, from that ZJU clip or that series of Pointing'04."""
        films = {}
        for video in sorted(self.data.glob(f"blink/zju/*/*_{clip}.mp4")):
            films[f"zju {video.name[:2]}"] = [it.image for it in islice(Source(video), 0, 45, 3)]
        for person, poses in self.poses(series, _GLANCES).items():
            films[f"pointing {person}"] = [image for image in poses for _ in range(3)]
        return films

    def poses(self, series: str, angles: Sequence[tuple[int, int]]) -> dict[str, Film]:
        """Each of Pointing'04's people at these pans and tilts."""
        archive = Archive.named(self.data, "gaze/pointing04")
        rows = archive.table("labels.csv", {**HEAD_POSES, "series": str})
        files = {(it["person"], it["series"], it["pan_deg"], it["tilt_deg"]): it for it in rows}
        return {
            person: [archive.image(files[person, series, *pose]["file"]) for pose in angles]
            for person in sorted({row["person"] for row in rows})
        }

    def heads(self) -> list[Film]:
        """GRID's and ZJU's people at 30 frames a second, all in one place and of one size."""
        clips = [*self.data.glob("demo/grid_*.mp4"), *self.data.glob("blink/zju/*/*_FNN.mp4")]
        return [cut_out_head(clip) for clip in sorted(clips)]


def watch(
    pipeline: Pipeline, film: Film, start: float, rate: float = _RATE
) -> list[Subject | None]:
    """The largest face on each frame, if there is one."""
    results = (pipeline.process(image, start + row / rate) for row, image in enumerate(film))
    return [max(it.subjects, key=lambda s: s.box[2] - s.box[0], default=None) for it in results]


def come_back(
    pipeline: Pipeline, first: dict[str, Film], again: dict[str, Film]
) -> tuple[list[bool], int]:
    """Whether each was known again within a second, and how many `person`s went to two people."""
    pipeline.reset()
    time, bearers, numbers, known = 0.0, dict[str, set[str]](), dict[str, str | None](), []
    for films in (first, again):
        time += _ABSENCE
        for who, film in films.items():
            people = [it.person if it else None for it in watch(pipeline, film, time)]
            time += len(film) / _RATE + _BETWEEN
            for person in filter(None, people):
                bearers.setdefault(person, set()).add(who)
            if films is first:
                numbers[who] = people[-1]
            else:
                known.append(people[_RATE] is not None and people[_RATE] == numbers[who])
    return known, sum(len(whose) > 1 for whose in bearers.values())


def returns(pipeline: Pipeline, visitors: Visitors) -> Iterator[str]:
    """Everybody visits in turn, and again in other conditions."""
    first, everybody = visitors.films("FNN", "1"), []
    for title, (clip, change) in RETURNS.items():
        again = {who: list(map(change, film)) for who, film in visitors.films(clip, "2").items()}
        known, shared = come_back(pipeline, first, again)
        everybody += known
        yield f"known again, {title}: {count(known)}; given to two people: {shared}"
    yield f"known again, in all: {count(everybody)}"


def inherits(pipeline: Pipeline, before: Film, after: Film, rate: int) -> bool:
    """Whether a stranger has the id or the person of the one before, 0.3 s after a cut or later."""
    pipeline.reset()
    first, second = before[: 12 : 30 // rate], after[: 15 : 30 // rate]
    seen = watch(pipeline, first + second, 0.0, rate)
    earlier, later = (
        {name for it in part if it for name in (it.id, it.person) if name}
        for part in (seen[: len(first)], seen[len(first) + round(0.3 * rate) :])
    )
    return bool(earlier & later)


def cuts(pipeline: Pipeline, heads: list[Film]) -> Iterator[str]:
    """From each person to each other one."""
    greys = [list(map(grey, film[:15])) for film in heads]
    for title, films, rate in (
        ("", heads, 30),
        ("", heads, 10),
        (" in grey", greys, 30),
        (" in grey", greys, 10),
    ):
        kept = [inherits(pipeline, *pair, rate) for pair in combinations(films, 2)]
        yield f"a stranger keeps the id or person, at {rate} frames a second{title}: {count(kept)}"


def stays(pipeline: Pipeline, film: Film, rate: float) -> tuple[bool, bool]:
    """Whether the last frame has the first one's id, and its person."""
    pipeline.reset()
    first, *_, last = watch(pipeline, film, 0.0, rate)
    if not (first and last):
        return False, False
    return first.id == last.id, bool(first.person) and first.person == last.person


def hardships(pipeline: Pipeline, visitors: Visitors, heads: list[Film]) -> Iterator[str]:
    """One person under a sudden change of light, or in profile for five seconds."""
    trials = {
        title: [stays(pipeline, film[:15] + list(map(change, film[15:45])), 30) for film in heads]
        for title, change in SHADOWS.items()
    }
    turn = list(range(0, 90, 15))
    pans = [0] * 5 + turn + [90] * 5 * _RATE + turn[::-1] + [0] * _RATE
    films = visitors.poses("1", [(pan, 0) for pan in pans]).values()
    trials["five seconds in profile"] = [stays(pipeline, film, _RATE) for film in films]
    for title, results in trials.items():
        ids, people = zip(*results, strict=True)
        yield f"{title}: the same id {count(ids)}, the same person {count(people)}"
