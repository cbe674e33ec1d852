"""Users' own eye images, outlined in the VGG Image Annotator (Dutta and Zisserman, 2019).

Reads a project, or annotations exported as JSON or CSV, from its versions 1 and 2. The images lie
beside the file and are framed as RT-BENE's: the eye in the middle, and half as wide.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rtbene_lab.datasets.masks import EYELID, IRIS, NOWHERE, SCLERA, SKIN, MaskSet, tile_of
from rtbene_lab.datasets.tables import Columns, read_table
from rtbene_lab.datasets.tiles import TILE
from rtbene_ros.arrays import Array, Image
from rtbene_ros.errors import RtbeneError, naming
from rtbene_ros.geometry.patches import EYE_WIDTH
from rtbene_ros.io.encodings import decode_image
from rtbene_ros.regions.pupils import centre_of_outline
from rtbene_ros.results import EyePart

_PARTS = {"eyelid": EYELID, "sclera": SCLERA, "iris": IRIS, "pupil": IRIS}  # from back to front
_CSV: Columns = {
    "filename": str,
    "region_shape_attributes": json.loads,
    "region_attributes": json.loads,
}
_FINER = 4  # outlines are filled at this many times the image's size
_Region = dict[str, Any]


def load(path: Path) -> MaskSet:
    """Images without an outline are left out. An iris with no pupil gets its circle's centre."""
    try:
        eyes = [_eye(path, name, regions) for name, regions in _regions(path).items() if regions]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise RtbeneError(f"{path} is not a VGG Image Annotator file, or a damaged one") from error
    if not eyes:
        raise RtbeneError(f"{path} outlines nothing")
    return MaskSet.of(eyes)


def _regions(path: Path) -> dict[str, list[_Region]]:
    found = defaultdict(list)
    if path.suffix.lower() == ".csv":
        content = path.read_bytes().replace(b"#filename", b"filename", 1)
        for row in read_table(content, str(path), _CSV):
            if shape := row["region_shape_attributes"]:
                found[row["filename"]].append({**row, "shape_attributes": shape})
    else:
        project = json.loads(path.read_bytes())
        for image in project.get("_via_img_metadata", project).values():
            listed = image["regions"]
            found[image["filename"]] += listed.values() if isinstance(listed, dict) else listed
    return found


def _eye(path: Path, name: str, regions: list[_Region]) -> tuple[Image, Image, Array, str]:
    with naming(path.parent / name):
        image = decode_image((path.parent / name).read_bytes())
    image = cv2.resize(image, None, fx=_FINER, fy=_FINER)
    allowed, pupil = np.full(image.shape[:2], SKIN, np.uint8), NOWHERE
    step = image.shape[1] / (2 * EYE_WIDTH * TILE.scale)
    shift = (np.array(image.shape[1::-1]) - 1) / 2 - step * np.array(TILE.centre)

    with naming(f"{name} in {path}"):
        outlines = [(_part(it), _outline(it["shape_attributes"]) * _FINER - 0.5) for it in regions]
    for part, outline in sorted(outlines, key=lambda pair: list(_PARTS).index(pair[0])):
        cv2.fillPoly(allowed, [outline.round().astype(np.int32)], (_PARTS[part],))
        if part == "pupil":
            pupil = ((outline.min(axis=0) + outline.max(axis=0)) / 2 - shift) / step
    tile, allowed = tile_of(image, allowed, np.column_stack([np.eye(2) * step, shift]))
    if pupil is NOWHERE and (allowed == IRIS).any():
        parts = np.select([allowed == IRIS, allowed == SCLERA], [EyePart.IRIS, EyePart.SCLERA])
        pupil = centre_of_outline(parts, TILE.scale)
    return tile, allowed, pupil, name


def _part(region: _Region) -> str:
    """The value of any attribute, typed or chosen or ticked."""
    words = set()
    for value in region["region_attributes"].values():
        chosen = [key for key in value if value[key]] if isinstance(value, dict) else [value]
        words |= {str(word).strip().lower() for word in chosen}
    if len(parts := words & _PARTS.keys()) != 1:
        raise RtbeneError(f"each outline needs one of the names {', '.join(_PARTS)}")
    return parts.pop()


def _outline(shape: dict[str, Any]) -> Array:
    kind = shape["name"]
    if kind in ("polygon", "polyline"):
        return np.column_stack([shape["all_points_x"], shape["all_points_y"]]).astype(float)
    if kind == "rect":
        corners = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
        return corners * (shape["width"], shape["height"]) + (shape["x"], shape["y"])
    if kind not in ("circle", "ellipse"):
        raise RtbeneError(f"a {kind} has no area; use a polygon, circle, ellipse or rectangle")
    x, y = (shape.get(axis) or shape["r"] for axis in ("rx", "ry"))
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    points = (x * np.cos(angles) + 1j * y * np.sin(angles)) * np.exp(1j * shape.get("theta", 0))
    return np.column_stack([points.real + shape["cx"], points.imag + shape["cy"]])
