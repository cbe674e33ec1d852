"""What GazeEstimator (Liu, Lee and Rajan, 2019) is given of each eye: a patch, and a grid."""

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.geometry.paper_patches import GridPatch

_MARGIN = 1.5  # a patch's side, in the longer sides of its landmarks' box
_ELSEWHERE = 255


def square_around(outline: Array) -> Array:
    """As left, top, right, bottom."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    half = _MARGIN * max((high - low).max(), 1) / 2
    return np.concatenate([(low + high) / 2 - half, (low + high) / 2 + half])


def cut_box(image: Image, box: Array, side: int) -> Image:
    """The picture in a box, as `side` x `side` pixels."""
    size = np.maximum(np.round(box[2:] - box[:2]).astype(int), 1).tolist()
    region = cv2.getRectSubPix(image, size, ((box[:2] + box[2:]) / 2).tolist())
    method = cv2.INTER_AREA if size[0] > side else cv2.INTER_LINEAR
    return cv2.resize(region, (side, side), interpolation=method)


def cells_under(box: Array, frame_size: tuple[int, int], cells: int) -> Array:
    """Which cells of a grid over the frame a box touches."""
    left, top, right, bottom = np.clip(box / np.tile(frame_size, 2) * cells, 0, cells)
    touched = np.full((cells, cells), False)
    touched[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = True
    return touched


def eye_grid(box: Array, frame_size: tuple[int, int], cells: int) -> Array:
    """Over the eye's region, the share of the frame that the region takes; 255 elsewhere."""
    share = (box[2:] - box[:2]).prod() / np.prod(frame_size)
    return np.where(cells_under(box, frame_size, cells), share, _ELSEWHERE)


def picture_input(pictures: Array) -> Array:
    """N colour pictures, free of brightness and contrast."""
    values = pictures.astype(np.float32)
    values -= values.mean(axis=(1, 2, 3), keepdims=True)
    return values / (values.std(axis=(1, 2, 3), keepdims=True) + 3)


def grid_inputs(boxes: Array, frame_sizes: list[tuple[int, int]], spec: GridPatch) -> Array:
    """From one eye's box in each of N frames. The network gets 0 for 255, and 1 for 0."""
    grids = [eye_grid(*it, spec.grid).ravel() for it in zip(boxes, frame_sizes, strict=True)]
    return 1 - np.array(grids, np.float32) / _ELSEWHERE
