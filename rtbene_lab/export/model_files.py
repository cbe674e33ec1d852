"""Writing a model file, and proving that it answers as its torch module does."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save

from rtbene_lab.export.quantise import quantised
from rtbene_lab.export.tflite_writer import to_tflite
from rtbene_ros.arrays import Array
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.checkpoints import Checkpoint
from rtbene_ros.runtime.devices import noise
from rtbene_ros.runtime.files import written_whole
from rtbene_ros.runtime.network import LiteRtNetwork

_SAMPLES = 16
# The most by which a file's outputs may differ from torch's, as a share of their size.
_HALF_PRECISION, _EIGHT_BITS = 0.005, 0.1


def export(network: Any, description: str, output: Path) -> Path:
    """Write a `.tflite` or a `.safetensors` file, as the suffix says. Returns `output`.

    The network names the shapes of one sample's inputs in `input_shapes`. The file is run as the
    product would run it, and is not kept if its answers differ from the network's.

    Example:
        export(fit(recipe, schedule, run), describe("blink", recipe.PATCH), Path("blink.tflite"))
    """
    network = network.cpu().eval()
    inputs = noise(network.input_shapes, _SAMPLES)
    with torch.no_grad():
        expected = network(*map(torch.from_numpy, inputs)).numpy()

    def compare(run: Callable[..., list[Array]], limit: float) -> None:
        (found,) = run(*inputs)
        if found.shape != expected.shape:
            raise RtbeneError(f"{output} would give {found.shape} values, not {expected.shape}")
        error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        if not error <= limit:
            raise RtbeneError(f"{output} would differ from its network by {error:.1%}")

    with written_whole(output) as part:
        if output.suffix == ".tflite":
            graph = to_tflite(network, description)
            part.write_bytes(graph)
            compare(LiteRtNetwork(part, 1), _HALF_PRECISION)  # rounding would hide a small fault
            part.write_bytes(quantised(graph))
            compare(LiteRtNetwork(part, 1), _EIGHT_BITS)
        else:
            part.write_bytes(_to_safetensors(network, description))
            compare(Checkpoint(part, "cpu"), _HALF_PRECISION)
    return output


def _to_safetensors(network: Any, description: str) -> bytes:
    weights = {name: value.contiguous() for name, value in network.state_dict().items()}
    about = {"network": type(network).__name__, "options": json.dumps(network.options)}
    return save(weights, {"description": description, **about})
