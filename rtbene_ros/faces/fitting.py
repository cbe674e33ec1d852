"""Fitting a mesh to each region that is thought to hold a face."""

import math
from collections.abc import Sequence

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.appearance import describe_face
from rtbene_ros.faces.backends import MARGIN, SIDE, Reading, load_backend
from rtbene_ros.faces.mesh import Mesh, Region
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import aimed_at, pixels_to_rays
from rtbene_ros.settings import RuntimeSettings

_MIDDLE = ((SIDE - 1) / 2,) * 2
_NEAR, _EXACT = 0.1, 0.025  # face sizes, and radians
_MAX_FITS = 3
_MIN_SIZE = 12.0  # pixels; a fit can collapse to less than this, a face cannot


class _View:
    """A virtual camera aimed at a region: a face in a corner looks as one in the middle does."""

    def __init__(self, camera: Camera, region: Region) -> None:
        region = region.rounded()
        self._roll = region.roll
        self._step = region.size * MARGIN / SIDE  # pixels, were the face in the middle of the image
        self._angle = self._step / camera.fx
        sight, pinhole = camera.around(region.centre, region.size / 3)
        rotation = aimed_at(sight, (math.cos(region.roll), math.sin(region.roll), 0.0))
        self._to_rays = pixels_to_rays(rotation, self._angle, _MIDDLE)
        self.to_image = pinhole @ self._to_rays

    def mesh(self, reading: Reading) -> Mesh | None:
        if not reading.presence > 0:
            return None
        # Rows of x, y and 1 in the view, and then of the same in the image.
        rows = np.empty((6, len(reading.points)))
        local, seen = rows[:3], rows[3:]
        np.subtract(reading.points.T, 0.5, out=local)  # pixel centres come at halves
        depths = local[2] * self._angle
        depths += 1 - np.add.reduce(depths) / len(depths)
        local[2] = 1
        np.matmul(self.to_image, local, out=seen)
        seen[:2] /= seen[2]
        left, top, _, *low, nearest = np.minimum.reduce(rows, axis=1).tolist()
        if not nearest > 0:  # beyond the horizon of a very wide lens, or of a wrong one
            return None
        right, bottom, _, *high, _ = np.maximum.reduce(rows, axis=1).tolist()
        x, y, z = (self.to_image @ (left + right, top + bottom, 2)).tolist()
        turn = math.atan2(local[1, 263] - local[1, 33], local[0, 263] - local[0, 33])
        size = max(right - left, bottom - top) * self._step
        return Mesh(
            points=seen[:2].T,
            shape=(self._to_rays @ local * depths).T,
            presence=reading.presence,
            box=np.array(low + high),
            region=Region(
                np.array([x / z, y / z]), size, math.remainder(self._roll + turn, math.tau)
            ),
            appearance=describe_face(reading.thumbnail, local[:2]),
        )


class MeshFitter:
    """Finds a face's mesh in a region of a BGR image, with one of the `backends`."""

    def __init__(self, runtime: RuntimeSettings, backend: str = "face-mesh") -> None:
        self._backend = load_backend(backend, runtime)

    def settle(
        self, image: Image, camera: Camera, region: Region, exactly: bool = False
    ) -> Mesh | None:
        """`settle_all` for one region. None if it holds no face."""
        return self.settle_all(image, camera, [region], exactly)[0]

    def settle_all(
        self, image: Image, camera: Camera, regions: Sequence[Region], exactly: bool = False
    ) -> list[Mesh | None]:
        """Fit, and again while a face lies off its region, where its points are less exact."""
        meshes: list[Mesh | None] = [None] * len(regions)
        unsettled = dict(enumerate(regions))
        for _ in range(_MAX_FITS):
            views = {}
            for row, region in unsettled.items():
                meshes[row] = None
                if region.size >= _MIN_SIZE:
                    views[row] = _View(camera, region)
            if not views:
                break
            matrices: list[Array] = [view.to_image for view in views.values()]
            tried, unsettled = unsettled, {}
            for (row, view), reading in zip(
                views.items(), self._backend(matrices, image), strict=True
            ):
                meshes[row] = mesh = view.mesh(reading)
                if mesh and not mesh.region.is_near(tried[row], _EXACT if exactly else _NEAR):
                    unsettled[row] = mesh.region
        return meshes
