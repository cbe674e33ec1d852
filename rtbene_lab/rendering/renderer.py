"""Turn a scene into a picture and its labels."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from rtbene_ros.errors import RtbeneError

from .eyeball import Eyeball
from .geometry import Floats, facing
from .mesh import SkinMesh
from .posing import pose_eye
from .scene import Scene
from .textures import Pixels

WIDTH_PX, HEIGHT_PX = 96, 64
PX_PER_MM = 1.6
SUPERSAMPLING = 2
SKIN, SCLERA, IRIS, PUPIL = range(4)


@dataclass(frozen=True)
class RenderedEye:
    """A person's left eye, nose to the left, centred between its corners and without roll.

    Directions are unit vectors in the camera's optical frame, where (0, 0, -1) faces the lens.
    `mask` and `iris_visible` count what skin hides, but see through lashes and spectacles.
    """

    image: Pixels  # BGR, 64 x 96
    gaze: Floats  # the line of sight
    face: Floats
    closure: float  # 0 at rest, 1 shut
    opening_mm: float  # the largest gap between the lids
    pupil: tuple[float, float]  # x, y in pixels, also when hidden
    mask: Pixels  # 0 skin, 1 sclera, 2 iris, 3 pupil
    iris_visible: float  # 0..1


class EyeRenderer:
    """Draws scenes with the morphable eye model in a folder. Needs `moderngl` and EGL.

    The projection is parallel: from a webcam's distance an eye shows next to no perspective.
    """

    def __init__(self, model_folder: Path) -> None:
        from .drawing import Canvas  # scenes can be sampled without OpenGL

        if not (model_folder / "model.npz").is_file():
            raise RtbeneError(f"{model_folder} is not the eye model's folder: it has no model.npz")
        self._mesh = SkinMesh(model_folder / "model.npz")
        size_px = (SUPERSAMPLING * WIDTH_PX, SUPERSAMPLING * HEIGHT_PX)
        self._canvas = Canvas(model_folder, self._mesh, size_px, SUPERSAMPLING * PX_PER_MM)

    def render(self, scene: Scene) -> RenderedEye:
        """Draw a scene. The same scene always gives the same picture."""
        eyeball = Eyeball.from_scene(scene)
        pose = pose_eye(self._mesh, scene.anatomy, eyeball, scene.closure)
        samples = self._canvas.draw(scene, eyeball, pose)
        picture = cv2.resize(samples, (WIDTH_PX, HEIGHT_PX), interpolation=cv2.INTER_AREA)
        labels = samples[..., 3]

        head = facing(scene.head)
        to_pixels = PX_PER_MM * scene.anatomy.size * head[:2].T
        x, y = (eyeball.apparent_pupil(-head[2]) - pose.centre) @ to_pixels
        outline = cv2.convexHull((eyeball.cornea_points() @ to_pixels).astype(np.float32))
        iris_px = int(np.count_nonzero(labels >= IRIS)) / SUPERSAMPLING**2
        return RenderedEye(
            image=np.ascontiguousarray(picture[..., :3], np.uint8),
            gaze=scene.gaze,
            face=scene.head,
            closure=scene.closure,
            opening_mm=scene.anatomy.size * pose.opening_mm,
            pupil=(float(x) + (WIDTH_PX - 1) / 2, float(y) + (HEIGHT_PX - 1) / 2),
            mask=labels[::SUPERSAMPLING, ::SUPERSAMPLING].copy(),
            iris_visible=min(iris_px / cv2.contourArea(outline), 1.0),
        )


@cache
def renderer_of(model_folder: Path) -> EyeRenderer:
    """This process's own. It is slow to make, and its graphics memory is never freed."""
    return EyeRenderer(model_folder)
