"""Measuring the face in each region that is thought to hold one."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces import head_outputs as outputs
from rtbene_ros.faces.appearance import PICTURE_SIDE, Picture
from rtbene_ros.faces.backends import Backend, load_backend
from rtbene_ros.faces.fit import Fit, Region
from rtbene_ros.faces.mesh import HAIRLINE
from rtbene_ros.faces.sampling import cut_view
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import aimed_axes
from rtbene_ros.geometry.head import FACE_MIDDLE, FACE_SIZE, HeadPose, mean_face, roll_of
from rtbene_ros.settings import LandmarkSettings, RuntimeSettings

_NEAR, _EXACT = 0.12, 0.03  # face sizes, and radians
_MAX_FITS = 3
_MIN_SIZE = 12.0  # pixels; a fit can collapse to less than this, a face cannot
# The network knows its mean error against its teacher. These give the 68% limit against the truth.
_ERROR_GAIN, _TEACHERS_ERROR = 1.3, math.radians(4.5)

# From the 68 points to those, the two pupils, the two eyes' centres and the face frame's origin.
_GROUPS = [
    *np.arange(68)[:, None],
    range(36, 42),
    range(42, 48),
    (42, 45),
    (36, 39),
    (36, 39, 42, 45),
]
_MEANS = np.array([np.isin(range(68), group) / len(group) for group in _GROUPS])
_EYES, _ORIGIN, _MIDDLE = slice(70, 72), 72, 73


class _View:
    """A virtual camera aimed at a region: a face in a corner looks as one in the middle does.

    Places in it are in sides of its picture, from the middle.
    """

    def __init__(self, camera: Camera, region: Region, backend: Backend) -> None:
        self._region = region = region.rounded()
        self._span, self._side = backend.span, backend.side
        self._size = region.size * backend.span / FACE_SIZE  # pixels, in the middle of the image
        self._angle = angle = self._size / camera.fx
        sight, pinhole = camera.around(region.centre, region.size / 3)
        level = [math.cos(region.roll), math.sin(region.roll), 0.0]
        self._to_camera = np.array(aimed_axes(sight.tolist(), level)).T
        self._to_image = pinhole @ self._to_camera * (angle, angle, 1)

    def cut(self, image: Image) -> Image:
        step, edge = 1 / self._side, (1 / self._side - 1) / 2
        from_pixels = np.array([[step, 0, edge], [0, step, edge], [0, 0, 1]])
        return cut_view(image, self._to_image @ from_pixels, (self._side, self._side))

    def fit(self, answer: Array, view: Image, unseen: Array) -> Fit | None:
        """`unseen` are points of the face frame to place too: its middle, and the hairline."""
        log_zoom, log_error, presence, *logits = answer[outputs.LOG_ZOOM :].tolist()
        if not presence > 0:
            return None
        turn, zoom = answer[outputs.TURN], math.exp(log_zoom)
        products = (turn[:, None] * (turn / (turn @ turn))).ravel()
        rotation = (products @ outputs.PRODUCTS_TO_ROTATION).reshape(3, 3)
        measured = _MEANS @ answer[outputs.POINTS].reshape(-1, 2)
        pose = np.concatenate([rotation[:2] * (zoom / self._span), measured[_ORIGIN, :, None]], 1)
        places = np.concatenate([measured, unseen @ pose.T])
        rays = places @ self._to_image[:, :2].T + self._to_image[:, 2]
        if not rays[:, 2].min() > 0:  # beyond the horizon of a very wide lens, or of a wrong one
            return None
        pixels = rays[:, :2] / rays[:, 2:]

        depth = self._span / (self._angle * zoom) - rotation[2] @ FACE_MIDDLE
        x, y = measured[_ORIGIN].tolist()
        position = self._to_camera @ (x * self._angle * depth, y * self._angle * depth, depth)
        clear, left, right = (0.5 + math.tanh(value / 2) / 2 for value in logits)
        told: tuple[float, tuple[float, float]] | tuple[()] = ()
        if not math.isnan(log_error):
            told = math.hypot(_ERROR_GAIN * math.exp(log_error), _TEACHERS_ERROR), (left, right)
        head = HeadPose(position, self._to_camera @ rotation, 1.0, *told)

        roll = math.remainder(self._region.roll + roll_of(rotation), math.tau)
        region = Region(pixels[_MIDDLE], self._region.size * zoom, roll)
        box = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)])
        small = cv2.resize(view, (PICTURE_SIDE, PICTURE_SIDE), interpolation=cv2.INTER_AREA)
        picture = Picture(small, self._size, pose)
        return Fit(pixels[:70], pixels[_EYES], head, presence, clear, box, region, picture)


class FaceFitter:
    """Measures the face in a region of a BGR image, with one of the `backends`."""

    def __init__(self, settings: LandmarkSettings, runtime: RuntimeSettings) -> None:
        self._backend = load_backend(settings, runtime)
        unseen = np.vstack([FACE_MIDDLE, mean_face()[HAIRLINE]])
        self._unseen = np.column_stack([unseen, np.ones(len(unseen))])

    def settle(
        self, image: Image, camera: Camera, region: Region, exactly: bool = False
    ) -> Fit | None:
        """`settle_all` for one region. None if it holds no face."""
        return self.settle_all(image, camera, [region], exactly)[0]

    def settle_all(
        self, image: Image, camera: Camera, regions: Sequence[Region], exactly: bool = False
    ) -> list[Fit | None]:
        """Fit, and again while a face lies off its region, where its points are less exact."""
        fits: list[Fit | None] = [None] * len(regions)
        unsettled = dict(enumerate(regions))
        for _ in range(_MAX_FITS):
            views = {}
            for row, region in unsettled.items():
                fits[row] = None
                if region.size >= _MIN_SIZE:
                    views[row] = _View(camera, region, self._backend)
            if not views:
                break
            pictures = [view.cut(image) for view in views.values()]
            answers = self._backend.read(pictures).astype(float)
            tried, unsettled = unsettled, {}
            for row, answer, picture in zip(views, answers, pictures, strict=True):
                fits[row] = fit = views[row].fit(answer, picture, self._unseen)
                if fit and not fit.region.is_near(tried[row], _EXACT if exactly else _NEAR):
                    unsettled[row] = fit.region
        return fits
