"""Rasterise a posed eye with OpenGL, through EGL so that no display is needed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import moderngl
import numpy as np

from . import textures
from .eyeball import CORNEA_INDEX, Eyeball
from .geometry import Floats, Indices, facing
from .mesh import SkinMesh, grid_faces
from .posing import LASH_ROWS, OPENING_ROWS, Pose
from .scene import Scene, Spectacles
from .textures import Pixels

SHADERS = Path(__file__).parent / "shaders"
DEPTH_RANGE_MM = 150.0
SHADOW_SIZE_PX = 80
SHADOW_HALF_WIDTH_MM = 45.0
SEAM_OVERLAP_MM = (1.0, 0.0, 0.3)  # tucks the mirrored half of the face under the near one
SPECTACLE_ARM_MM = 100.0
VERTEX_FLOATS = 12  # position, normal, and two groups of values that each shader defines
SAMPLERS = ("noise_map", "shadow_map", "raised_map", "lowered_map", "eyeball_map", "lash_map")


class _Surface:
    """A triangle mesh with fixed topology and the program that shades it."""

    def __init__(self, gl: moderngl.Context, shader: str, faces: Indices) -> None:
        def source(name: str) -> str:
            return (SHADERS / "common.glsl").read_text() + (SHADERS / f"{name}.glsl").read_text()

        self.program = gl.program(source("vertex"), source(shader))
        self._uniforms = {
            name: member
            for name in self.program
            if isinstance(member := self.program[name], moderngl.Uniform)
        }
        self.vertices = np.zeros((faces.max() + 1, VERTEX_FLOATS), np.float32)
        self._buffer = gl.buffer(self.vertices, dynamic=True)
        attributes = ("in_position", "in_normal", "in_coordinates", "in_shading")
        self._array = gl.vertex_array(
            self.program,
            [(self._buffer, "3f 3f 3f 3f", *attributes)],
            gl.buffer(faces.astype(np.uint32)),
            skip_errors=True,
        )

    def upload(self, *columns: Floats) -> None:
        """Set the leading values of every vertex."""
        values = np.column_stack(columns)
        self.vertices[:, : values.shape[1]] = values
        self._buffer.write(self.vertices)

    def draw(self, uniforms: Mapping[str, Any]) -> None:
        for name, uniform in self._uniforms.items():
            if name in SAMPLERS:
                uniform.value = SAMPLERS.index(name)
            else:
                uniform.write(np.asarray(uniforms[name], np.float32).T.tobytes())
        self._array.render()


class Canvas:
    """An OpenGL context with the model's textures. Use it from the thread that made it."""

    def __init__(
        self, model_folder: Path, mesh: SkinMesh, size_px: tuple[int, int], px_per_mm: float
    ) -> None:
        self._mesh, self._size_px = mesh, size_px
        self._half_size_mm = np.array(size_px) / px_per_mm / 2
        settings: dict[str, Any] = {"backend": "egl"}
        self._gl = gl = moderngl.create_standalone_context(**settings)

        skins = textures.load_skins(model_folder)
        self._skins = [(self._texture(up), self._texture(down)) for up, down in skins]
        self._eyeballs = [self._texture(image) for image in textures.load_eyeballs(model_folder)]
        self._lash_maps = [self._texture(image) for image in textures.load_lashes(model_folder)]
        self._noise = self._texture(textures.tiling_noise(), repeat=True)

        self._colour, depth = gl.texture(size_px, 4), gl.depth_renderbuffer(size_px)
        self._picture = gl.framebuffer(self._colour, depth)
        self._picture_depth = gl.framebuffer(depth_attachment=depth)
        self._shadow_map = gl.depth_texture((SHADOW_SIZE_PX, SHADOW_SIZE_PX))
        self._shadow_map.compare_func = ""
        self._shadow_map.repeat_x = self._shadow_map.repeat_y = False
        self._shadow = gl.framebuffer(depth_attachment=self._shadow_map)

        lash_columns = mesh.lash_roots.shape[1]
        ribbon = grid_faces(LASH_ROWS, lash_columns)
        self._lash_coordinates = np.indices((2, LASH_ROWS, lash_columns)).reshape(3, -1).T / (
            np.array([1, LASH_ROWS - 1, lash_columns - 1])
        )
        self._skin = _Surface(gl, "skin", mesh.faces)
        self._far_skin = _Surface(gl, "skin", mesh.coarse_faces)
        self._caster = _Surface(gl, "depth", mesh.coarse_faces)
        self._eye = _Surface(gl, "eyeball", grid_faces(OPENING_ROWS, mesh.hole.shape[1]))
        self._lashes = _Surface(gl, "lashes", np.vstack([ribbon, ribbon + ribbon.max() + 1]))
        self._spectacles = _Surface(gl, "spectacles", grid_faces(4, 2))

    def draw(self, scene: Scene, eyeball: Eyeball, pose: Pose) -> Pixels:
        """Return a BGRA picture whose alpha is the label: 0 skin, 1 sclera, 2 iris, 3 pupil."""
        uniforms = self._uniforms(scene, eyeball, pose)
        with self._gl:
            self._upload(scene, pose)
            self._draw_shadow_map(uniforms)
            self._draw_picture(scene, uniforms)
            pixels = np.frombuffer(self._picture.read(components=4), np.uint8)
        return pixels.reshape(self._size_px[1], self._size_px[0], 4)

    def _texture(self, image: Pixels, repeat: bool = False) -> moderngl.Texture:
        height, width, channels = image.shape
        texture = self._gl.texture((width, height), channels, image.tobytes())
        texture.repeat_x = texture.repeat_y = repeat
        return texture

    def _uniforms(self, scene: Scene, eyeball: Eyeball, pose: Pose) -> dict[str, Any]:
        head, light = facing(scene.head), scene.lighting
        key_direction = light.key_direction @ head
        half_size_mm = self._half_size_mm / scene.anatomy.size
        return {
            **vars(scene.appearance),
            **vars(light),
            **(vars(scene.spectacles) if scene.spectacles else {}),
            "brow_z_mm": pose.brow_z_mm,
            "key_direction": key_direction,
            "fill_direction": light.fill_direction @ head,
            "head": head,
            "view": _orthographic(head, pose.centre, *half_size_mm),
            "key_view": _orthographic(
                facing(key_direction).T, pose.centre, SHADOW_HALF_WIDTH_MM, SHADOW_HALF_WIDTH_MM
            ),
            "depth_range_mm": DEPTH_RANGE_MM,
            "midline_mm": pose.midline_mm,
            "lid_drop": pose.lid_drop,
            "closure": scene.closure,
            "eye": facing(eyeball.axis),
            "iris_radius_mm": eyeball.iris_radius_mm,
            "iris_plane_mm": eyeball.iris_plane_mm,
            "cornea_centre_mm": eyeball.cornea_centre_mm,
            "cornea_index": CORNEA_INDEX,
        }

    def _upload(self, scene: Scene, pose: Pose) -> None:
        mesh, look = self._mesh, scene.appearance
        maps = (
            self._noise,
            self._shadow_map,
            *_choose(self._skins, look.skin_choice),
            _choose(self._eyeballs, look.iris_choice),
            _choose(self._lash_maps, look.lash_choice),
        )
        for location, texture in enumerate(maps):
            texture.use(location)

        self._skin.upload(pose.skin, pose.normals, mesh.uv, mesh.ring, mesh.upper, pose.cavity)
        coarse = self._skin.vertices[: len(mesh.mean)].copy()
        self._caster.upload(coarse)
        coarse[:, 0], coarse[:, 3] = 2 * pose.midline_mm - coarse[:, 0], -coarse[:, 3]
        coarse[mesh.midline, :3] += SEAM_OVERLAP_MM
        self._far_skin.upload(coarse)

        edges = (pose.opening[0], pose.opening[-1], pose.opening[0, 0])
        edge_mm = np.linalg.norm(np.stack([pose.opening - edge for edge in edges], -2), axis=-1)
        points = pose.opening.reshape(-1, 3)
        self._eye.upload(points, points, edge_mm.reshape(-1, 3))
        points = pose.lashes.reshape(-1, 3)
        self._lashes.upload(points, points, self._lash_coordinates)
        if scene.spectacles:
            self._spectacles.upload(_spectacle_sheet(scene.spectacles, pose))

    def _draw_shadow_map(self, uniforms: dict[str, Any]) -> None:
        self._shadow.use()
        self._shadow.clear()
        self._gl.enable_only(moderngl.DEPTH_TEST)
        self._caster.draw(uniforms | {"view": uniforms["key_view"]})

    def _draw_picture(self, scene: Scene, uniforms: dict[str, Any]) -> None:
        unlabelled = np.pad(scene.appearance.backdrop.clip(0, 255), ((0, 0), (0, 0), (0, 1)))
        self._colour.write(cv2.resize(unlabelled.astype(np.uint8), self._size_px))
        self._picture_depth.clear()
        self._picture.use()
        for surface in (self._skin, self._far_skin, self._eye):
            surface.draw(uniforms)

        # See-through layers have premultiplied colour and leave the labels alone.
        self._gl.enable(moderngl.BLEND)
        over, keep = (moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA), (moderngl.ZERO, moderngl.ONE)
        self._gl.blend_func = (*over, *keep)  # type: ignore[assignment]
        self._lashes.draw(uniforms)
        if scene.spectacles:
            self._spectacles.draw(uniforms)


def _choose[T](options: Sequence[T], choice: float) -> T:
    return options[int(choice * len(options)) % len(options)]


def _orthographic(rotation: Floats, centre: Floats, half_x_mm: float, half_y_mm: float) -> Floats:
    """Return the matrix from the head's frame to clip space, where y runs down the rows read."""
    linear = rotation / np.array([[half_x_mm], [half_y_mm], [DEPTH_RANGE_MM]])
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, -linear @ centre
    return matrix


def _spectacle_sheet(spectacles: Spectacles, pose: Pose) -> Floats:
    """Return a sheet folded along one arm, the front and the other arm, to cut the frame from."""
    x, y, z = spectacles.lens_offset_mm + np.array([0, 0, pose.brow_z_mm])
    half_width, half_height = np.add(spectacles.lens_half_size_mm, spectacles.rim_mm[0])
    near = x + half_width + 5
    far, ear = 2 * pose.midline_mm - near, z + SPECTACLE_ARM_MM
    folds = ((near + 6, ear), (near, z), (far, z), (far - 6, ear))
    return np.array([(u, y + side * half_height, w) for u, w in folds for side in (-1, 1)])
