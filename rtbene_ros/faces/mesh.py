"""MediaPipe's face mesh: 468 points in a region that is thought to hold a face."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from rtbene_ros.arrays import Array, Image
from rtbene_ros.faces.appearance import describe_face
from rtbene_ros.geometry.boxes import centre, longer_side
from rtbene_ros.geometry.camera import Camera
from rtbene_ros.geometry.directions import aimed_at, pixels_to_rays, unit
from rtbene_ros.runtime.downloads import FACE_MESH, fetch
from rtbene_ros.runtime.network import load_network
from rtbene_ros.settings import RuntimeSettings

_SIDE = 192  # of the network's input, in pixels
_MARGIN = 1.5  # the network was trained on squares this much larger than the face
_MIDDLE = (_SIDE - 1) / 2
_NEAR, _EXACT = 0.1, 0.025  # face sizes, and radians
_MAX_FITS = 3
_MIN_SIZE = 12.0  # pixels; a fit can collapse to less than this, a face cannot

WHOLE_FACE = 15.0  # presence logit that a half-covered face seldom reaches
EYE_CORNERS = np.array([[362, 263], [133, 33]])  # left and right eye; inner and outer corner
DLIB_68 = np.array([
    34, 227, 137, 177, 215, 135, 170, 171, 175, 396, 395, 364, 435, 401, 366, 447, 264,  # jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    6, 197, 4, 1, 242, 141, 94, 370, 462,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91,  # outer lips
    62, 41, 12, 271, 292, 403, 15, 179,  # inner lips
])  # fmt: skip


@dataclass(frozen=True)
class Region:
    """Where a face is expected, in pixels."""

    centre: Array
    size: float  # the face's longer side
    roll: float

    @classmethod
    def around(cls, box: Array, roll: float) -> "Region":
        return cls(centre(box), longer_side(box), roll)

    def rounded(self) -> "Region":
        """On a grid of under 1% of its size.

        Each frame's fit places the next, so without this a rounding error grows until two runs over
        the same video, such as the ROS graph's and `Pipeline`'s, differ by a degree of gaze.
        """
        grid = 2.0 ** math.floor(math.log2(self.size / 128))
        middle, size = np.round(self.centre / grid) * grid, round(self.size / grid) * grid
        return Region(middle, size, round(self.roll * 128) / 128)

    def is_near(self, other: "Region", limit: float) -> bool:
        shift = math.dist(self.centre, other.centre) + abs(self.size - other.size)
        turn = abs(math.remainder(self.roll - other.roll, math.tau))
        return shift < limit * self.size and turn < limit


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Array  # 468 x 2 pixels
    shape: Array  # 468 x 3: the same in the optical frame, were the face at a distance of 1
    presence: float  # logit that a face is there
    box: Array
    region: Region  # the one that fits these points
    appearance: Array

    @property
    def eye_centres(self) -> Array:
        """Midway between the corners of the left eye, and of the right."""
        return self.points[EYE_CORNERS].sum(axis=1) / 2

    @property
    def facing(self) -> Array:
        """Roughly where the face points: from between the ears to the nose, as a unit vector."""
        return unit(self.shape[4] - (self.shape[234] + self.shape[454]) / 2)

    @property
    def landmarks(self) -> Array:
        """REP-155's 70 points. The mesh has no iris, so the pupils are the openings' centres."""
        points = self.points[DLIB_68]
        return np.concatenate([points, points[36:48].reshape(2, 6, 2).sum(axis=1) / 6])


class FaceMesh:
    def __init__(self, runtime: RuntimeSettings) -> None:
        self._network = load_network(fetch(FACE_MESH, runtime.model_folder), runtime)

    def fit(self, image: Image, camera: Camera, region: Region) -> Mesh | None:
        """The face in the region, if there is one.

        The network gets the view of a virtual camera that is aimed at the face, so a face in a
        corner of a wide image looks to it just as one in the middle does.
        """
        if region.size < _MIN_SIZE:
            return None
        region = region.rounded()
        right = np.array([math.cos(region.roll), math.sin(region.roll), 0.0])
        sight, pinhole = camera.around(region.centre, region.size / 3)
        step = region.size * _MARGIN / _SIDE  # pixels, were the face in the middle of the image
        to_rays = pixels_to_rays(aimed_at(sight, right), step / camera.fx, (_MIDDLE, _MIDDLE))
        to_image = pinhole @ to_rays
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        square = cv2.warpPerspective(
            image, to_image, (_SIDE, _SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        rgb = np.multiply(cv2.cvtColor(square, cv2.COLOR_BGR2RGB), 1 / 255, dtype=np.float32)
        coordinates, presence = self._network(rgb[None])
        if not presence.item() > 0:
            return None

        # The network puts pixel centres at halves.
        local = np.subtract(coordinates.reshape(-1, 3).T, 0.5, order="C", dtype=float)
        distances = 1 + (local[2] - local[2].sum() / len(local[2])) * (step / camera.fx)
        local[2] = 1
        seen = to_image @ local
        if not seen[2].min() > 0:  # beyond the horizon of a very wide lens, or of a wrong one
            return None
        flat = seen[:2] / seen[2]
        low, high = local.min(axis=1), local.max(axis=1)
        middle = to_image @ (low + high)
        across, down, _ = local[:, 263] - local[:, 33]
        return Mesh(
            points=flat.T,
            shape=(to_rays @ local * distances).T,
            presence=presence.item(),
            box=np.concatenate([flat.min(axis=1), flat.max(axis=1)]),
            region=Region(
                centre=middle[:2] / middle[2],
                size=float((high - low).max() * step),
                roll=math.remainder(region.roll + math.atan2(down, across), math.tau),
            ),
            appearance=describe_face(square, local[:2].T),
        )

    def settle(
        self, image: Image, camera: Camera, region: Region, exactly: bool = False
    ) -> Mesh | None:
        """Fit, and again while the face lies off the region, where its points are less exact."""
        for _ in range(_MAX_FITS):
            mesh = self.fit(image, camera, region)
            if mesh is None or mesh.region.is_near(region, _EXACT if exactly else _NEAR):
                break
            region = mesh.region
        return mesh
