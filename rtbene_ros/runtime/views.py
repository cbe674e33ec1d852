"""Cutting views out of an image on the device that runs the network."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.patches import pixel_places
from rtbene_ros.runtime.architectures.layers import channels_last


class DeviceViews:
    """Cuts squares of `side` pixels, and thumbnails that are `shrink` times smaller."""

    def __init__(self, side: int, shrink: int, device: str) -> None:
        self._side, self._shrink, self._device = side, shrink, device
        places = functional.pad(torch.from_numpy(pixel_places(side, side)), (0, 1), value=1.0)
        self._places = places.to(device)

    @torch.inference_mode()
    def __call__(self, matrices: Sequence[Array], image: Image) -> tuple[Tensor, Array]:
        """RGB views from 0 to 1, and their BGR thumbnails on the host."""
        height, width = image.shape[:2]
        to_unit = np.array(
            [[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1], [0, 0, 1]]
        )
        warps = torch.tensor(to_unit @ np.array(matrices), dtype=torch.float32, device=self._device)
        seen = self._places @ warps.mT
        grid = (seen[..., :2] / seen[..., 2:]).reshape(1, -1, self._side, 2)  # the views, stacked
        frame = torch.tensor(image, device=self._device).permute(2, 0, 1)[None].float()
        views = functional.grid_sample(frame, grid, padding_mode="border", align_corners=False)
        views = views.reshape(3, -1, self._side, self._side).transpose(0, 1)
        thumbnails = channels_last(functional.avg_pool2d(views, self._shrink)).round().byte()
        rgb = channels_last(views.flip(1) / 255)
        return rgb.contiguous(), thumbnails.contiguous().cpu().numpy()
