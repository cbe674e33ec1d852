"""Winks, held closures and hidden eyes, built from real clips that have none."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import cv2
import numpy as np

from rtbene_lab.datasets.clips import Clip
from rtbene_lab.evaluation.predictions import sitter_of
from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import LEFT, RIGHT
from rtbene_ros.io.reading import Source
from rtbene_ros.pipeline import Pipeline
from rtbene_ros.results import EYE_OUTLINES, EventKind, Eyes
from rtbene_ros.runtime.downloads import DEMO_CLIP, fetch

_RATE, _REST = 30, 15  # frames a second, and of open eyes before and after
# A real hand in the demo clip: its frame, its outline, and the points that go on the two eyes.
_HAND_FRAME = 133
_HAND = [[425, 182], [445, 192], [438, 260], [425, 320], [415, 357], [342, 357], [385, 232]]
_HAND_PINS = np.array([[415.0, 250], [388, 315]])


@dataclass(frozen=True)
class _Shot:
    image: Image
    eyes: Array  # the left one's centre, and the right one's


@dataclass(frozen=True)
class _Case:
    frames: int
    edit: Callable[[_Shot, _Shot, np.random.Generator], Image]  # takes open and closed eyes
    state: Callable[[Eyes | None], bool]  # None is a face that was lost
    events: list[tuple[EventKind, bool]]  # kind, and whether it is announced while it lasts


def _laid_on(target: _Shot, source: _Shot, mask: Image) -> tuple[Image, Image]:
    """The source and its mask, moved so that its eyes lie on the target's."""
    (a, b), (c, d) = source.eyes @ (1, 1j), target.eyes @ (1, 1j)
    turn = (d - c) / (b - a)
    shift = c - turn * a
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    size = target.image.shape[1::-1]
    share = cv2.blur(cv2.warpAffine(mask.astype(np.float32), matrix, size), (3, 3))
    return cv2.warpAffine(source.image, matrix, size), share[..., None]


def _blend(back: Image, front: Image, share: Image) -> Image:
    return cv2.convertScaleAbs(back * (1 - share) + front * share)


def _round_eyes(shot: _Shot, sides: list[int], across: float, down: float) -> Image:
    """Ellipses whose half axes are shares of the distance between the eyes."""
    line = (shot.eyes[LEFT] - shot.eyes[RIGHT]) @ (1, 1j)
    rows, columns = np.indices(shot.image.shape[:2])
    offsets = [(columns + 1j * rows - shot.eyes[side] @ (1, 1j)) / line for side in sides]
    return np.any([np.hypot(it.real / across, it.imag / down) < 1 for it in offsets], axis=0)


def _wink(side: int) -> _Case:
    def edit(shot: _Shot, closed: _Shot, _: np.random.Generator) -> Image:
        return _blend(shot.image, *_laid_on(shot, closed, _round_eyes(closed, [side], 0.36, 0.24)))

    def state(eyes: Eyes | None) -> bool:
        sides = eyes and (eyes.left_closed, eyes.right_closed)
        return sides == (side == LEFT, side == RIGHT)

    return _Case(12, edit, state, [(EventKind.WINK, False)])


def _held(_: _Shot, closed: _Shot, rng: np.random.Generator) -> Image:
    return cv2.convertScaleAbs(closed.image + rng.normal(0, 2, closed.image.shape))


@cache
def _real_hand() -> tuple[_Shot, Image]:
    image = next(islice(Source(fetch(DEMO_CLIP)), _HAND_FRAME, None)).image
    mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [np.array(_HAND)], (1,))
    return _Shot(image, _HAND_PINS), mask


def _hand(shot: _Shot, _: _Shot, rng: np.random.Generator) -> Image:
    hand, share = _laid_on(shot, *_real_hand())
    under = share[..., 0] > 0.5
    gain = np.percentile(shot.image[under], 70, axis=0) / np.median(hand[under], axis=0)
    return _blend(shot.image, hand * gain + rng.normal(0, 2, hand.shape), share)


def _dark_glasses(shot: _Shot, _: _Shot, rng: np.random.Generator) -> Image:
    """Lenses that pass a twentieth of the light, and mirror a ceiling."""
    lenses, rims = (_round_eyes(shot, [LEFT, RIGHT], 0.42 + it, 0.3 + it) for it in (0, 0.06))
    above = shot.eyes[:, 1].mean() - np.indices(lenses.shape)[0]
    mirrored = 18 + 14 * np.tanh(above / 6)[..., None] + rng.normal(0, 2, shot.image.shape)
    front = np.where(lenses[..., None], 0.05 * shot.image + mirrored, 12)
    return _blend(shot.image, front, cv2.blur(rims.astype(np.float32), (3, 3))[..., None])


def _unknown(eyes: Eyes | None) -> bool:
    return eyes is None or eyes.closed is None


CASES = {
    "left eye spliced closed": _wink(LEFT),
    "right eye spliced closed": _wink(RIGHT),
    "held closure": _Case(
        45,
        _held,
        lambda eyes: bool(eyes and eyes.closed),
        [(EventKind.LONG_CLOSURE, True), (EventKind.LONG_CLOSURE, False)],
    ),
    "pasted hand": _Case(24, _hand, _unknown, []),
    "dark glasses": _Case(24, _dark_glasses, _unknown, []),
}


def score_cases(pipeline: Pipeline, clips: list[Clip]) -> dict[str, list[bool]]:
    """A case is right if its events are exactly the expected ones, and nine in ten frames are."""
    results = defaultdict(list)
    for clip in clips:
        for rest, closed in _shots(pipeline, clip):
            for name, case in CASES.items():
                results[name].append(_is_right(pipeline, case, rest, closed))
    return results


def _shots(pipeline: Pipeline, clip: Clip) -> Iterator[tuple[list[_Shot], _Shot]]:
    """The longest stretch of open eyes, there and back, and a closed frame, if there is one."""
    pipeline.camera, shots = None, {}
    for frame, result in pipeline.process_file(clip.video):
        if sitter := sitter_of(result):
            eyes = [sitter.landmarks[rows][::3].mean(axis=0) for rows in EYE_OUTLINES]
            shots[frame.index] = _Shot(frame.image, np.array(eyes))
    still = np.array([index for index in shots if clip.blink_ids[index] < 0])
    runs = np.split(still, np.flatnonzero(np.diff(still) > 1) + 1)
    rest = [shots[index] for index in max(runs, key=len)[3:-3]]
    closed = [index for index in shots if clip.closed[index]]
    if rest and closed:
        yield (
            rest + rest[::-1],
            shots[max(closed, key=lambda at: clip.closed[at - 1 : at + 2].sum())],
        )


def _holds(box: Array, point: Array) -> bool:
    return bool((box[:2] < point).all() and (point < box[2:]).all())


def _is_right(pipeline: Pipeline, case: _Case, rest: list[_Shot], closed: _Shot) -> bool:
    pipeline.reset()
    rng, states, events = np.random.default_rng(0), [], []
    sitters: set[str] = set()  # some clips have other people behind
    for index in range(2 * _REST + case.frames):
        shot, edited = rest[index % len(rest)], _REST <= index < _REST + case.frames
        image = case.edit(shot, closed, rng) if edited else shot.image
        result = pipeline.process(image, index / _RATE)
        sitter = next(
            (it for it in result.subjects if _holds(it.box, shot.eyes.mean(axis=0))), None
        )
        sitters |= {sitter.id} if sitter else set()
        events += [(event.kind, event.ongoing) for event in result.events if event.id in sitters]
        if edited:
            states.append(case.state(sitter.eyes if sitter else None))
    return events == case.events and bool(np.mean(states) >= 0.9)
