"""Choosing between the CPU and a GPU."""

import ctypes
import importlib.util
import logging
import math
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError

_log = logging.getLogger(__name__)
_TIMED_BATCHES = 1, 2, 4, 8, 16, 32, 64
_AGREEMENT = 0.005  # of an output's largest value; a GPU rounds its products to 0.001


def choose_device(device: str) -> str:
    """Turn `auto` into `cpu` or `cuda`, and refuse a `cuda` that is not there."""
    if device == "cpu":
        return device
    obstacle = _why_no_cuda()
    if device == "cuda" and obstacle:
        raise RtbeneError(f"device is cuda, but {obstacle}; use cpu or auto")
    return "cpu" if obstacle else "cuda"


def checked_device(device: str, answers_on: Callable[[str], Sequence[Array]]) -> str:
    """As `choose_device`, but `auto` takes a GPU only if a network answers there as on the CPU.

    `answers_on` runs the network on the device that it is given, always with the same input.
    """
    chosen = choose_device(device)
    if device != "auto" or chosen == "cpu":
        return chosen
    expected = answers_on("cpu")
    try:
        found = answers_on(chosen)
    except RuntimeError as error:  # as when it is out of memory, or too old for this torch
        _log.warning("a network stays on the CPU, since it fails on the GPU: %s", error)
        return "cpu"
    if len(found) == len(expected) and all(map(_agrees, found, expected)):
        return chosen
    _log.warning("a network stays on the CPU, since it gives other answers on the GPU")
    return "cpu"


def noise(shapes: Sequence[Sequence[int]], count: int) -> list[Array]:
    """Inputs to try a network on: for each shape, a batch of `count`. They are always the same."""
    rng = np.random.default_rng(0)
    return [rng.standard_normal((count, *shape), np.float32) for shape in shapes]


def the_faster[Answer](
    few: Callable[..., Answer],
    many: Callable[..., Answer],
    sample: Callable[[int], Sequence[Any]],
) -> Callable[..., Answer]:
    """Time both, and give `many` the batches from the size on at which it wins.

    `sample` gives their arguments for a batch of some size.
    """

    def seconds(run: Callable[..., Answer], count: int) -> float:
        return min(timeit.repeat(partial(run, *sample(count)), number=1, repeat=4))

    wins = (count for count in _TIMED_BATCHES if seconds(many, count) < seconds(few, count))
    least = next(wins, math.inf)

    def run(*inputs: Any) -> Answer:
        return many(*inputs) if len(inputs[0]) >= least else few(*inputs)

    return run


def _agrees(found: Array, expected: Array) -> bool:
    limit = _AGREEMENT * max(float(np.abs(expected).max()), 1.0)
    return found.shape == expected.shape and bool(np.abs(found - expected).max() <= limit)


def _why_no_cuda() -> str | None:
    try:
        ctypes.CDLL("libcuda.so.1")  # asked first, since importing torch takes seconds
    except OSError:
        return "this machine has no NVIDIA driver"
    if not importlib.util.find_spec("torch"):
        return "torch is not installed (it comes with the `torch` extra)"
    import torch

    return None if torch.cuda.is_available() else "torch finds no GPU"
