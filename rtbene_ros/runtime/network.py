"""Running a `.tflite` network: in LiteRT on a CPU, or in torch on either device."""

import ctypes
import importlib.util
import math
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError, muted_libraries
from rtbene_ros.runtime.quantise import quantised
from rtbene_ros.settings import RuntimeSettings

# Takes float32 arrays whose first axis is the batch, and returns the same. Images are NHWC.
Network = Callable[..., list[Array]]
_Answer = TypeVar("_Answer")
_TIMED_BATCHES = 1, 2, 4, 8, 16, 32, 64


def load_network(path: Path, settings: RuntimeSettings, eight_bits: bool = False) -> Network:
    def in_torch(device: str) -> Network:
        from rtbene_ros.runtime.torch_engine import TorchNetwork

        return TorchNetwork(path, device, settings.threads)

    def blank(count: int) -> list[Array]:
        shapes = (it["shape"][1:] for it in Interpreter(str(path)).get_input_details())
        return [np.zeros((count, *shape), np.float32) for shape in shapes]

    return load(
        settings, lambda: LiteRtNetwork(path, settings.threads, eight_bits), in_torch, blank
    )


def load(
    settings: RuntimeSettings,
    in_litert: Callable[[], Callable[..., _Answer]],
    in_torch: Callable[[str], Callable[..., _Answer]],
    blank: Callable[[int], Sequence[Any]],
) -> Callable[..., _Answer]:
    """Build what the settings ask for. `blank` gives arguments for a batch of some size."""
    device = choose_device(settings.device)
    if device == "cpu" and settings.engine == "auto":
        return in_litert()
    if not importlib.util.find_spec("torch"):
        raise RtbeneError("engine is torch, but torch is not installed; add the `torch` extra")
    if settings.device == settings.engine == "auto":
        return the_faster(in_litert(), in_torch(device), blank)
    return in_torch(device)


def the_faster(
    few: Callable[..., _Answer], many: Callable[..., _Answer], blank: Callable[[int], Sequence[Any]]
) -> Callable[..., _Answer]:
    """Time both, and give `many` the batches from the size on at which it wins."""

    def seconds(run: Callable[..., _Answer], count: int) -> float:
        return min(timeit.repeat(partial(run, *blank(count)), number=1, repeat=4))

    wins = (count for count in _TIMED_BATCHES if seconds(many, count) < seconds(few, count))
    least = next(wins, math.inf)
    return lambda *inputs: (many if len(inputs[0]) >= least else few)(*inputs)


def choose_device(device: str) -> str:
    """Turn `auto` into `cpu` or `cuda`, and refuse a `cuda` that is not there."""
    obstacle = device == "cpu" or _why_no_cuda()
    if device == "cuda" and obstacle:
        raise RtbeneError(f"device is cuda, but {obstacle}; use cpu or auto")
    return "cpu" if obstacle else "cuda"


def _why_no_cuda() -> str | None:
    try:
        ctypes.CDLL("libcuda.so.1")  # asked first, since importing torch takes seconds
    except OSError:
        return "this machine has no NVIDIA driver"
    if not importlib.util.find_spec("torch"):
        return "torch is not installed (it comes with the `torch` extra)"
    import torch

    return None if torch.cuda.is_available() else "torch finds no GPU"


class LiteRtNetwork:
    """Runs a graph made for a batch of one over each item of a batch."""

    def __init__(self, path: Path, threads: int, eight_bits: bool = False) -> None:
        content = quantised(path.read_bytes()) if eight_bits else path.read_bytes()
        with muted_libraries():  # it announces its delegate
            self._interpreter = engine = Interpreter(model_content=content, num_threads=threads)
            engine.allocate_tensors()
        # Each gives a view of a tensor's own memory, which must not be held while the graph runs.
        self._inputs = [engine.tensor(item["index"]) for item in engine.get_input_details()]
        self._outputs = [engine.tensor(item["index"]) for item in engine.get_output_details()]
        self._shapes = [output().shape[1:] for output in self._outputs]

    def __call__(self, *inputs: Array) -> list[Array]:
        results = [np.empty((len(inputs[0]), *shape), np.float32) for shape in self._shapes]
        for item in range(len(inputs[0])):
            for tensor, values in zip(self._inputs, inputs, strict=True):
                tensor()[0] = values[item]
            self._interpreter.invoke()
            for tensor, result in zip(self._outputs, results, strict=True):
                result[item] = tensor()
        return results

    def run_scaled(self, image: Image, factor: float) -> list[Array]:
        """On one 8-bit image, converted straight into the graph's memory."""
        np.multiply(image, np.float32(factor), out=self._inputs[0]()[0], dtype=np.float32)
        self._interpreter.invoke()
        return [tensor().copy() for tensor in self._outputs]
