"""Running the papers' networks from `.safetensors` files, which hold only numbers and text."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file

from rtbene_ros.arrays import Array
from rtbene_ros.runtime.architectures.gaze_estimator import GazeEstimatorNet, ITracker
from rtbene_ros.runtime.architectures.mask_rcnn import RegionRcnn
from rtbene_ros.runtime.architectures.rt_bene import RtBeneNet
from rtbene_ros.runtime.architectures.rt_gene import TwoEyeNet
from rtbene_ros.runtime.description import Description
from rtbene_ros.runtime.devices import checked_device, noise

_BATCH = 256
# Each is built from a patch and the keywords that it keeps in `options`.
_NETWORKS: dict[str, Any] = {
    kind.__name__: kind for kind in (GazeEstimatorNet, ITracker, RegionRcnn, RtBeneNet, TwoEyeNet)
}


class Checkpoint:
    """A `Network` in torch. Raises ValueError or KeyError for a file that is not ours."""

    def __init__(self, path: Path, device: str, threads: int | None = None) -> None:
        torch.set_num_threads(threads or torch.get_num_threads())
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata()
            self.description = Description.from_json(metadata["description"])
            kind = _NETWORKS[metadata["network"]]
            self.network = kind(self.description.patch, **_options(metadata)).eval()
            self.network.load_state_dict(load_file(path))
        except (SafetensorError, RuntimeError) as error:
            raise ValueError(path) from error
        self._move_to(checked_device(device, self._answers_on))

    @torch.inference_mode()
    def __call__(self, *inputs: Array) -> list[Array]:
        batches = (torch.from_numpy(values).to(self._device).split(_BATCH) for values in inputs)
        return [torch.cat(list(map(self.network, *batches))).cpu().numpy()]

    def _move_to(self, device: str) -> None:
        self._device = device
        self.network.to(device)

    def _answers_on(self, device: str) -> list[Array]:
        self._move_to(device)
        return self(*noise(self.network.input_shapes, 2))


def _options(metadata: dict[str, str]) -> dict[str, Any]:
    """A file must not make timm fetch anything, as a prefix such as hf-hub: would."""
    options = json.loads(metadata["options"])
    options.pop("pretrained", None)
    if "backbone" in options:
        options["backbone"] = options["backbone"].rpartition(":")[2]
    return options
