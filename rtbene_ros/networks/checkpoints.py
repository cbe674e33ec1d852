"""The papers' networks as `.safetensors` files, which hold only numbers and text."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.patches import PatchSpec
from rtbene_ros.networks.two_eye_net import TwoEyeNet

_BATCH = 256


def to_safetensors(network: TwoEyeNet, description: str) -> bytes:
    weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    return save(weights, {"description": description, "backbone": network.backbone})


class Checkpoint:
    """Raises ValueError for a file that `to_safetensors` did not write."""

    def __init__(self, path: Path, device: str, threads: int) -> None:
        torch.set_num_threads(threads)
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata()
            self.description = metadata["description"]
            # Without a prefix such as hf-hub:, so that a file cannot make timm fetch anything.
            backbone = metadata["backbone"].rpartition(":")[2]
            network = TwoEyeNet(PatchSpec(**json.loads(self.description)["patch"]), backbone)
            network.load_state_dict(load_file(path))
        except (SafetensorError, RuntimeError) as error:
            raise ValueError(path) from error
        self._network, self._device = network.eval().to(device), device

    @torch.inference_mode()
    def __call__(self, *inputs: Array) -> list[Array]:
        batches = (torch.from_numpy(values).to(self._device).split(_BATCH) for values in inputs)
        return [torch.cat(list(map(self._network, *batches))).cpu().numpy()]
