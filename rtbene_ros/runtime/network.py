"""Running a `.tflite` network: in LiteRT on a CPU, or in torch on either device."""

import ctypes
import importlib.util
from collections.abc import Callable
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError, muted_libraries
from rtbene_ros.settings import RuntimeSettings

# Takes float32 arrays whose first axis is the batch, and returns the same. Images are NHWC.
Network = Callable[..., list[Array]]


def load_network(path: Path, settings: RuntimeSettings) -> Network:
    device = choose_device(settings.device)
    if device == "cpu" and settings.engine == "auto":
        return LiteRtNetwork(path, settings.threads)
    if not importlib.util.find_spec("torch"):
        raise RtbeneError("engine is torch, but torch is not installed; add the `torch` extra")
    from rtbene_ros.networks.tflite_reader import TorchNetwork

    return TorchNetwork(path, device, settings.threads)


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

    def __init__(self, path: Path, threads: int) -> None:
        with muted_libraries():  # it announces its delegate
            self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=threads)
            self._interpreter.allocate_tensors()
        self._inputs = [item["index"] for item in self._interpreter.get_input_details()]
        self._outputs = [item["index"] for item in self._interpreter.get_output_details()]

    def __call__(self, *inputs: Array) -> list[Array]:
        rows = []
        for item in range(len(inputs[0])):
            for index, values in zip(self._inputs, inputs, strict=True):
                self._interpreter.set_tensor(index, values[item : item + 1])
            self._interpreter.invoke()
            rows.append([self._interpreter.get_tensor(index) for index in self._outputs])
        return [np.concatenate(column) for column in zip(*rows, strict=True)]
