"""The segmentation stage: each eye's parts, its pupil and the gap between its lids."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from rtbene_ros.arrays import Array
from rtbene_ros.geometry.patches import SIDES
from rtbene_ros.regions.pupils import centre_of_heat, centre_of_outline
from rtbene_ros.results import EyePart, EyeRegion, EyeRegions, Eyes, Face, both_eyes
from rtbene_ros.runtime.eye_model import Cutter, EyeModel
from rtbene_ros.settings import RegionSettings, RuntimeSettings

_LEAST_IRIS = 4  # pixels


class RegionEstimator:
    """Labels each pixel of each eye, in a picture of the size of `patch`.

    Example:
        (regions,) = RegionEstimator(RegionSettings(), RuntimeSettings()).process([face], [None])
    """

    def __init__(self, settings: RegionSettings, runtime: RuntimeSettings) -> None:
        self._model = EyeModel("regions", settings.region_model, runtime, ensemble=False)
        self.patch = self._model.members[0][0]

    def process(self, faces: Sequence[Face], states: Sequence[Eyes | None]) -> list[EyeRegions]:
        """An eye that the blink stage cannot see has no regions. Unchecked ones count as seen."""
        if not faces:
            return []
        maps, patches = self._model.read(partial(both_eyes, faces), np.arange(2 * len(faces)))
        found = []
        for row, (face, eyes) in enumerate(zip(faces, states, strict=True)):
            closed = (eyes.left_closed, eyes.right_closed) if eyes else (False, False)
            sides: list[EyeRegion | None] = [None, None]
            for side in SIDES:
                if closed[side] is not None:
                    eye = 2 * row + side
                    to_image = face.crop.to_image @ patches[eye].to_crop
                    sides[side] = self._region(maps[eye], to_image, face.head.size)
            found.append(EyeRegions(*sides))
        return found

    def read(self, cut: Cutter, count: int) -> list[EyeRegion]:
        """Of any patches, in their own pixels."""
        return [
            self._region(it, np.eye(3), 1.0) for it in self._model.read(cut, np.arange(count))[0]
        ]

    def _region(self, maps: Array, to_image: Array, head_size: float) -> EyeRegion:
        mask = maps[..., : len(EyePart)].argmax(axis=-1).astype(np.uint8)
        _, sclera, iris, eyelid = np.bincount(mask.ravel(), minlength=len(EyePart)).tolist()
        closed = eyelid > sclera + iris
        # Only what dominates is kept, so that the mask never says both open and closed.
        mask[(mask == EyePart.EYELID) != closed] = EyePart.SKIN
        pupil = None
        if not closed and iris >= _LEAST_IRIS:
            has_heat = maps.shape[-1] > len(EyePart)
            centre = (
                centre_of_heat(maps[..., -1])
                if has_heat
                else centre_of_outline(mask, self.patch.scale)
            )
            x, y, w = to_image @ (*centre, 1)
            pupil = np.array([x / w, y / w])
        # The mean of the tallest columns, for an answer finer than a pixel.
        rows = 0.0 if closed else np.sort((mask > 0).sum(axis=0))[-7:].mean()
        return EyeRegion(
            mask, to_image, closed, pupil, 1000 * float(rows) * head_size / self.patch.scale
        )
