"""The papers' networks as `.safetensors` files, which hold only numbers and text."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.runtime.architectures.region_rcnn import RegionRcnn
from rtbene_ros.runtime.architectures.rt_bene_net import RtBeneNet
from rtbene_ros.runtime.architectures.screen_nets import GazeEstimatorNet, ITracker
from rtbene_ros.runtime.architectures.two_eye_net import TwoEyeNet

_BATCH = 256
# Each is built from a patch and the keywords that it keeps in `options`.
_NETWORKS: dict[str, Any] = {
    kind.__name__: kind for kind in (GazeEstimatorNet, ITracker, RegionRcnn, RtBeneNet, TwoEyeNet)
}


def to_safetensors(network: nn.Module, description: str) -> bytes:
    weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    about = {"network": type(network).__name__, "options": json.dumps(network.options)}
    return save(weights, {"description": description, **about})


class Checkpoint:
    """Raises ValueError for a file that `to_safetensors` did not write."""

    def __init__(self, path: Path, device: str, threads: int | None) -> None:
        torch.set_num_threads(threads or torch.get_num_threads())
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata()
            self.description = metadata["description"]
            network = _build(metadata)
            network.load_state_dict(load_file(path))
        except (SafetensorError, RuntimeError) as error:
            raise ValueError(path) from error
        self.network, self._device = network.eval().to(device), device

    @torch.inference_mode()
    def __call__(self, *inputs: Array) -> list[Array]:
        batches = (torch.from_numpy(values).to(self._device).split(_BATCH) for values in inputs)
        return [torch.cat(list(map(self.network, *batches))).cpu().numpy()]


def _build(metadata: dict[str, str]) -> nn.Module:
    if "network" in metadata:
        kind, options = _NETWORKS[metadata["network"]], json.loads(metadata["options"])
    else:  # a file that names none is RT-GENE's
        kind, options = TwoEyeNet, {"backbone": metadata["backbone"]}
    # A file must not make timm fetch anything, as a prefix such as hf-hub: would.
    options.pop("pretrained", None)
    if "backbone" in options:
        options["backbone"] = options["backbone"].rpartition(":")[2]
    return kind(PatchSpec(**json.loads(metadata["description"])["patch"]), **options)
