"""Portraits on a wall, and living people who never blink: a test of telling them apart."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from rtbene_lab.datasets import photographs, zju
from rtbene_lab.datasets.catalogue import SPLITS
from rtbene_lab.evaluation.scores import count
from rtbene_lab.evaluation.visits import Film, watch, zoomed
from rtbene_ros.arrays import Image
from rtbene_ros.io.reading import Source
from rtbene_ros.pipeline import Pipeline

_RATE, _SECONDS = 2, 45
_STARE = 30  # frames at 30 a second, which are played back and forth


def filmed(image: Image, rng: np.random.Generator, noise: float = 4.0) -> Image:
    """Through a webcam: its exposure wavers, and it adds noise and compression."""
    grain = rng.standard_normal(image.shape, np.float32) * np.float32(noise)
    exposed = np.clip(image * np.float32(rng.normal(1, 0.02)) + grain, 0, 255).astype(np.uint8)
    encoded = cv2.imencode(".jpg", exposed, (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def swayed(image: Image, time: float) -> Image:
    """As a camera that slowly turns, rolls and comes nearer would see a flat picture."""
    height, width = image.shape[:2]
    move = cv2.getRotationMatrix2D(
        (width / 2, height / 2), 3 * math.sin(time), 1 + 0.08 * math.sin(time / 3)
    )
    move[:, 2] += 0.06 * width * math.sin(time / 2), 0.03 * height * math.cos(time)
    return cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REPLICATE)


def ever_a_picture(pipeline: Pipeline, film: Film) -> bool:
    """Of a film at two frames a second."""
    pipeline.reset()
    return any(it.picture for it in watch(pipeline, film, 0.0, _RATE) if it)


def stares(data: Path) -> Iterator[Film]:
    """The first second without a blink of each ZJU person, who sit still, drawn out to 45 s."""
    for clip in (it for split in SPLITS for it in zju.in_data_folder(data, split)):
        is_open = np.convolve(clip.blink_ids < 0, np.ones(_STARE), "valid") == _STARE
        if clip.video.stem.endswith("FNN") and is_open.any():
            start = int(is_open.argmax())
            images = [frame.image for frame in islice(Source(clip.video), start, start + _STARE)]
            there_and_back = images + images[::-1]
            yield [there_and_back[7 * row % len(there_and_back)] for row in range(_RATE * _SECONDS)]


def posters(pipeline: Pipeline, data: Path) -> Iterator[str]:
    """Held-out London portraits, with faces about 90 pixels wide."""
    rng, times = np.random.default_rng(0), np.arange(_RATE * _SECONDS) / _RATE
    portraits = [zoomed(0.35)(it.image) for it in islice(photographs.london(data, "val"), 0, 40, 2)]
    fixed = [
        ever_a_picture(pipeline, [filmed(it, rng) for _ in range(15 * _RATE)]) for it in portraits
    ]
    yield f"posters found within 15 s, by a fixed camera: {count(fixed)}"
    moving = [
        ever_a_picture(pipeline, [filmed(swayed(it, time), rng) for time in times])
        for it in portraits
    ]
    yield f"posters found within {_SECONDS} s, by a camera that moves: {count(moving)}"
    living = [ever_a_picture(pipeline, [filmed(it, rng) for it in film]) for film in stares(data)]
    yield f"people who stare for {_SECONDS} s, taken for a picture: {count(living)}"
