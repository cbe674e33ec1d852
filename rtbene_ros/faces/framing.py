"""Virtual cameras aimed at faces, and the way from what they show back to the real camera.

A face in a corner thus looks as one in the middle does. Places in a view are in sides of its
picture, from the middle. All faces of a frame are taken together, since NumPy's time goes on calls.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces import head_outputs as outputs
from rtbene_ros.faces.appearance import Picture
from rtbene_ros.faces.fit import Fit, Region
from rtbene_ros.faces.mesh import HAIRLINE
from rtbene_ros.faces.sampling import cut_view
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import aimed_axes
from rtbene_ros.geometry.head import FACE_MIDDLE, FACE_SIZE, HeadPose, mean_face, roll_of

# The network knows its mean error against its teacher. These give the 68% limit against the truth.
_ERROR_GAIN, _TEACHERS_ERROR, _MORE_IN_PROFILE = 1.3, math.radians(4.1), math.radians(3.0)

# From the 68 points to those, the two pupils, the two eyes' centres and the face frame's origin.
_DERIVED = range(36, 42), range(42, 48), (42, 45), (36, 39), (36, 39, 42, 45)
_MEANS = np.vstack([np.eye(68), *(np.isin(range(68), it) / len(it) for it in _DERIVED)]).T.copy()
_LANDMARKS, _EYES, _ORIGIN, _MIDDLE = slice(70), slice(70, 72), 72, 73


@cache
def _unmeasured() -> Array:
    """The face's middle and its hairline, as rows of x, y, z and 1 in the face frame."""
    points = np.vstack([FACE_MIDDLE, mean_face()[HAIRLINE]])
    return np.vstack([points.T, np.ones(len(points))])


class Framing:
    """`pictures` show the regions of a BGR image, each as `span` metres in `side` pixels."""

    def __init__(
        self, image: Image, camera: Camera, regions: Sequence[Region], side: int, span: float
    ) -> None:
        self._regions, self._span = [region.rounded() for region in regions], span
        self._fx = camera.fx
        axes, pinholes, steps = [], [], []
        for region in self._regions:
            sight, pinhole = camera.around(region.centre, region.size / 3)
            level = [math.cos(region.roll), math.sin(region.roll), 0.0]
            angle = self._size_of(region) / camera.fx
            axes.append(aimed_axes(sight.tolist(), level))
            pinholes.append(pinhole)
            steps.append([(angle, angle, 1.0)])
        self._to_camera = np.array(axes).transpose(0, 2, 1)
        self._to_rays = self._to_camera * steps
        self._to_image = np.array(pinholes) @ self._to_rays
        step, edge = 1 / side, (1 / side - 1) / 2
        matrices = self._to_image @ np.array([[step, 0, edge], [0, step, edge], [0, 0, 1]])
        self.pictures = [cut_view(image, matrix, (side, side)) for matrix in matrices]

    def _size_of(self, region: Region) -> float:
        """Of its view in pixels, were that in the middle of the image."""
        return region.size * self._span / FACE_SIZE

    def fits(self, answers: Array) -> Iterator[Fit | None]:
        """From a row of `head_outputs` for each picture. None where it shows no face."""
        rotations = outputs.rotations(answers[:, outputs.TURN])
        zooms = np.exp(answers[:, outputs.LOG_ZOOM, None, None])
        places = np.ones((len(answers), 3, _MIDDLE + 1 + len(HAIRLINE)))
        measured = answers[:, outputs.POINTS].reshape(-1, 68, 2).transpose(0, 2, 1) @ _MEANS
        turned = rotations[:, :2] * (zooms / self._span)
        poses = np.concatenate([turned, measured[:, :, _ORIGIN, None]], axis=2)
        places[:, :2, :_MIDDLE], places[:, :2, _MIDDLE:] = measured, poses @ _unmeasured()

        seen = self._to_image @ places
        seen[:, :2] /= seen[:, 2:]
        lows, highs = np.minimum.reduce(seen, axis=2), np.maximum.reduce(seen, axis=2)
        boxes = np.concatenate([lows[:, :2], highs[:, :2]], axis=1)
        sights = self._to_rays @ places[:, :, _ORIGIN, None]
        in_camera, nearer = self._to_camera @ rotations, (rotations[:, 2] @ FACE_MIDDLE).tolist()

        for row, numbers in enumerate(answers[:, outputs.LOG_ZOOM :].tolist()):
            log_zoom, log_error, presence, *logits = numbers
            # A point may lie beyond the horizon of a very wide lens, or of a wrong one.
            if not (presence > 0 and lows[row, 2] > 0):
                yield None
                continue
            region, pixels = self._regions[row], seen[row, :2].T
            size = region.size * math.exp(log_zoom)
            position = sights[row, :, 0] * (self._fx * FACE_SIZE / size - nearer[row])
            clear, left, right = (0.5 + math.tanh(value / 2) / 2 for value in logits)
            if math.isnan(log_error):
                head = HeadPose(position, in_camera[row])
            else:
                taught = _TEACHERS_ERROR + _MORE_IN_PROFILE * rotations.item(row, 2, 1) ** 2
                error = math.hypot(_ERROR_GAIN * math.exp(log_error), taught)
                head = HeadPose(position, in_camera[row], 1.0, error, (left, right))
            roll = math.remainder(region.roll + roll_of(rotations[row]), math.tau)
            yield Fit(
                landmarks=pixels[_LANDMARKS],
                eyes=pixels[_EYES],
                head=head,
                presence=presence,
                clear=clear,
                box=boxes[row],
                region=Region(pixels[_MIDDLE], size, roll),
                picture=Picture.of(self.pictures[row], self._size_of(region), poses[row]),
            )
