"""Winks, held closures, sleepers and hidden eyes, built from real clips that have none."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import cv2
import numpy as np

from rtbene_lab.datasets.clips import Clip
from rtbene_lab.evaluation.blink_conditions import Shot, blend, nodded, round_eyes, with_noise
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
class _Case:
    frames: int
    edit: Callable[[Shot, Shot, np.random.Generator], Image]  # takes open and closed eyes
    state: Callable[[Eyes | None], bool]  # None is a face that was lost
    events: list[tuple[EventKind, bool]]  # kind, and whether it is announced while it lasts


def laid_on(target: Shot, source: Shot, mask: Image) -> tuple[Image, Image]:
    """The source and its mask, moved so that its eyes lie on the target's."""
    (a, b), (c, d) = source.eyes @ (1, 1j), target.eyes @ (1, 1j)
    turn = (d - c) / (b - a)
    shift = c - turn * a
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    size = target.image.shape[1::-1]
    share = cv2.blur(cv2.warpAffine(mask.astype(np.float32), matrix, size), (3, 3))
    return cv2.warpAffine(source.image, matrix, size), share[..., None]


def _wink(side: int) -> _Case:
    def edit(shot: Shot, closed: Shot, _: np.random.Generator) -> Image:
        return blend(shot.image, *laid_on(shot, closed, round_eyes(closed, [side], 0.36, 0.24)))

    def state(eyes: Eyes | None) -> bool:
        sides = eyes and (eyes.left_closed, eyes.right_closed)
        return sides == (side == LEFT, side == RIGHT)

    return _Case(12, edit, state, [(EventKind.WINK, False)])


def _held(_: Shot, closed: Shot, rng: np.random.Generator) -> Image:
    return with_noise(closed.image, rng)


def _sinking(_: Shot, closed: Shot, rng: np.random.Generator) -> Image:
    """Half a second upright, and then down by 35 degrees within a second."""
    return with_noise(nodded(closed, np.interp(closed.index / _RATE, (0.5, 1.5), (0, 35))), rng)


@cache
def real_hand() -> tuple[Shot, Image]:
    image = next(islice(Source(fetch(DEMO_CLIP)), _HAND_FRAME, None)).image
    mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [np.array(_HAND)], (1,))
    return Shot(image, _HAND_PINS, 0.0), mask


def _hand(shot: Shot, _: Shot, rng: np.random.Generator) -> Image:
    hand, share = laid_on(shot, *real_hand())
    under = share[..., 0] > 0.5
    gain = np.percentile(shot.image[under], 70, axis=0) / np.median(hand[under], axis=0)
    return blend(shot.image, hand * gain + rng.normal(0, 2, hand.shape), share)


def _dark_glasses(shot: Shot, _: Shot, rng: np.random.Generator) -> Image:
    """Lenses that pass a twentieth of the light, and mirror a ceiling."""
    lenses, rims = (round_eyes(shot, [LEFT, RIGHT], 0.42 + it, 0.3 + it) for it in (0, 0.06))
    above = shot.eyes[:, 1].mean() - np.indices(lenses.shape)[0]
    mirrored = 18 + 14 * np.tanh(above / 6)[..., None] + rng.normal(0, 2, shot.image.shape)
    front = np.where(lenses[..., None], 0.05 * shot.image + mirrored, 12)
    return blend(shot.image, front, cv2.blur(rims.astype(np.float32), (3, 3))[..., None])


def _unknown(eyes: Eyes | None) -> bool:
    return eyes is None or eyes.closed is None


def _closed(eyes: Eyes | None) -> bool:
    return bool(eyes and eyes.closed)


_LONG_CLOSURE = [(EventKind.LONG_CLOSURE, True), (EventKind.LONG_CLOSURE, False)]
CASES = {
    "left eye spliced closed": _wink(LEFT),
    "right eye spliced closed": _wink(RIGHT),
    "held closure": _Case(45, _held, _closed, _LONG_CLOSURE),
    "eyes close, then the head sinks": _Case(90, _sinking, _closed, _LONG_CLOSURE),
    "pasted hand": _Case(24, _hand, _unknown, []),
    "dark glasses": _Case(24, _dark_glasses, _unknown, []),
}


def score_cases(pipeline: Pipeline, clips: list[Clip]) -> dict[str, list[bool]]:
    """A case is right if its events are exactly the expected ones, and nine in ten frames are."""
    results = defaultdict(list)
    for clip in clips:
        for rest, closed in _open_and_closed(pipeline, clip):
            for name, case in CASES.items():
                results[name].append(_is_right(pipeline, case, rest, closed))
    return results


def shots_of(pipeline: Pipeline, clip: Clip) -> list[Shot]:
    """Every frame. One in which the sitter is not found takes the nearest one's eyes."""
    pipeline.camera, images, eyes, widths = None, [], {}, []
    for frame, result in pipeline.process_file(clip.video):
        images.append(frame.image)
        if sitter := sitter_of(result):
            eyes[frame.index] = [sitter.landmarks[it][::3].mean(axis=0) for it in EYE_OUTLINES]
            widths.append(sitter.box[2] - sitter.box[0])
    found, width = np.array(list(eyes)), float(np.median(widths))
    return [
        Shot(image, np.array(eyes[found[abs(found - index).argmin()]]), width, index)
        for index, image in enumerate(images)
    ]


def _open_and_closed(pipeline: Pipeline, clip: Clip) -> Iterator[tuple[list[Shot], Shot]]:
    """The longest stretch of open eyes, there and back, and a closed frame, if there is one."""
    shots = shots_of(pipeline, clip)
    still = np.flatnonzero(clip.blink_ids < 0)
    runs = np.split(still, np.flatnonzero(np.diff(still) > 1) + 1)
    rest = [shots[index] for index in max(runs, key=len)[3:-3]]
    closed = np.flatnonzero(clip.closed).tolist()
    if rest and closed:
        yield (
            rest + rest[::-1],
            shots[max(closed, key=lambda at: clip.closed[at - 1 : at + 2].sum())],
        )


def _holds(box: Array, point: Array) -> bool:
    return bool((box[:2] < point).all() and (point < box[2:]).all())


def _is_right(pipeline: Pipeline, case: _Case, rest: list[Shot], closed: Shot) -> bool:
    pipeline.reset()
    rng, states, events = np.random.default_rng(0), [], []
    sitters: set[str] = set()  # some clips have other people behind
    for index in range(2 * _REST + case.frames):
        shot, edited = rest[index % len(rest)], _REST <= index < _REST + case.frames
        image = case.edit(shot, replace(closed, index=index - _REST), rng) if edited else shot.image
        result = pipeline.process(image, index / _RATE)
        sitter = next(
            (it for it in result.subjects if _holds(it.box, shot.eyes.mean(axis=0))), None
        )
        sitters |= {sitter.id} if sitter else set()
        events += [(event.kind, event.ongoing) for event in result.events if event.id in sitters]
        if edited:
            states.append(case.state(sitter.eyes if sitter else None))
    return events == case.events and bool(np.mean(states) >= 0.9)
