"""RT-BENE's segmentation network: torchvision's Mask R-CNN, adapted to small eye images."""

import timm
import torch
from torch import Tensor, nn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.mask_rcnn import MaskRCNN, MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

from rtbene_ros.geometry.patches import PatchSpec, pixel_places
from rtbene_ros.results import EyePart
from rtbene_ros.runtime.architectures.layers import channels_first, channels_last

_ANCHORS = (8,), (16,), (32,), (64,)  # pixels, on the levels of stride 2 to 16
_SHAPES = 0.35, 0.6, 1.0  # height over width: no part of an eye is tall
_BOX_CELLS, _MASK_CELLS = 7, 14
_MIN_SCORE = 0.3


class _Pyramid(nn.Module):
    def __init__(self, backbone: str, width: int, pretrained: bool) -> None:
        super().__init__()
        self.out_channels = width
        self.body = timm.create_model(backbone, pretrained, in_chans=1, features_only=True)
        self.pyramid = FeaturePyramidNetwork(self.body.feature_info.channels(), width)  # type: ignore[union-attr, operator]

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        levels = self.pyramid({str(index): it for index, it in enumerate(self.body(images))})
        return dict(list(levels.items())[: len(_ANCHORS)])


class RegionRcnn(nn.Module):
    """`width` is that of the pyramid and the heads; Mask R-CNN's own is 256."""

    def __init__(
        self, patch: PatchSpec, backbone: str, width: int = 256, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.options = {"backbone": backbone, "width": width}
        self.input_shapes = (patch.height, patch.width, 1), (2,)
        self.rcnn = MaskRCNN(
            _Pyramid(backbone, width, pretrained),
            # Left to itself, torchvision would enlarge every image to 800 pixels.
            min_size=patch.height,
            max_size=patch.width,
            size_divisible=16,
            image_mean=[0.0],
            image_std=[1.0],
            rpn_anchor_generator=AnchorGenerator(_ANCHORS, (_SHAPES,) * len(_ANCHORS)),
            # An image holds two things at most, so few proposals do.
            rpn_pre_nms_top_n_train=30,
            rpn_pre_nms_top_n_test=30,
            rpn_post_nms_top_n_train=16,
            rpn_post_nms_top_n_test=16,
            rpn_batch_size_per_image=64,
            box_batch_size_per_image=12,
            box_positive_fraction=0.34,
            box_score_thresh=_MIN_SCORE,
            box_roi_pool=MultiScaleRoIAlign(["0"], _BOX_CELLS, 1),
            box_head=TwoMLPHead(width * _BOX_CELLS**2, 4 * width),
            box_predictor=FastRCNNPredictor(4 * width, len(EyePart)),
            mask_roi_pool=MultiScaleRoIAlign(["0"], _MASK_CELLS, 1),
            mask_head=MaskRCNNHeads(width, (width,) * 4, 1),
            mask_predictor=MaskRCNNPredictor(width, width, len(EyePart)),
        )
        # It would paste the masks at whole pixels, which is too coarse for an iris of twelve.
        self.rcnn.transform.postprocess = lambda found, *_: found

    def forward(self, patches: Tensor, _head_angles: Tensor | None = None) -> Tensor:
        """For each pixel, a value for each `EyePart`, of which the largest wins."""
        found = self.rcnn(list(channels_first(patches)))
        return channels_last(torch.stack([_best_masks(it, patches) for it in found]))


def _best_masks(found: dict[str, Tensor], patches: Tensor) -> Tensor:
    """Each class's most confident mask: the eyelid's alone if it dominates, or else the others."""
    maps, scores = patches.new_zeros(len(EyePart), *patches.shape[1:3]), [0.0] * len(EyePart)
    columns = (found[name] for name in ("labels", "scores", "masks", "boxes"))
    for part, score, mask, box in zip(*columns, strict=True):
        if score > scores[part]:
            scores[part], maps[part] = score, _pasted(mask, box, patches.shape[1:3])
    closed = scores[EyePart.EYELID] == max(scores)
    maps[[EyePart.SCLERA, EyePart.IRIS] if closed else [EyePart.EYELID]] = 0
    maps[EyePart.SKIN] = 0.5
    return maps


def _pasted(mask: Tensor, box: Tensor, shape: torch.Size) -> Tensor:
    places = box.new_tensor(pixel_places(*shape)).reshape(1, *shape, 2) + 0.5
    grid = 2 * (places - box[:2]) / (box[2:] - box[:2]) - 1
    inside = nn.functional.grid_sample(mask[None], grid, padding_mode="border", align_corners=False)
    return inside[0, 0] * (grid[0].abs() <= 1).all(dim=-1)
