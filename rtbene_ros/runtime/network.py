"""Running a `.tflite` network: in LiteRT on a CPU, or in torch on either device."""

import importlib.util
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError, muted_libraries
from rtbene_ros.runtime.devices import checked_device, noise, the_faster
from rtbene_ros.settings import RuntimeSettings

# Takes float32 arrays whose first axis is the batch, and returns the same. Images are NHWC.
Network = Callable[..., list[Array]]
# LiteRT announces its first delegate. Muting later loads could swallow another thread's warning.
_HUSHES: Iterator[AbstractContextManager[None]] = chain([muted_libraries()], repeat(nullcontext()))


def load_network(file: Path | bytes, settings: RuntimeSettings) -> Network:
    """A `.tflite` file, in the engine and on the device that the settings ask for."""
    content = _content(file)

    @cache
    def in_torch(device: str) -> Network:
        from rtbene_ros.runtime.torch_engine import TorchNetwork

        return TorchNetwork(content, device, settings.threads)

    def sample(count: int) -> list[Array]:
        inputs = Interpreter(model_content=content).get_input_details()
        return noise([it["shape"][1:] for it in inputs], count)

    device = checked_device(settings.device, lambda on: in_torch(on)(*sample(2)))
    if device == "cpu" and settings.engine == "auto":
        return LiteRtNetwork(content, settings.threads)
    if not importlib.util.find_spec("torch"):
        raise RtbeneError("engine is torch, but torch is not installed; add the `torch` extra")
    if settings.device == settings.engine == "auto":
        return the_faster(LiteRtNetwork(content, settings.threads), in_torch(device), sample)
    return in_torch(device)


def _content(file: Path | bytes) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()


class LiteRtNetwork:
    """Runs a graph made for a batch of one over each item of a batch."""

    def __init__(self, file: Path | bytes, threads: int) -> None:
        content = _content(file)
        with next(_HUSHES):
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
