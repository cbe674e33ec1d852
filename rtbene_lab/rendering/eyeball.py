"""The eyeball as two spheres, with a flat iris behind the smaller one."""

import math
from dataclasses import dataclass

import numpy as np

from .geometry import Floats, angles_deg, direction, facing, unit
from .scene import Scene

GLOBE_RADIUS_MM = 12.0
CORNEA_RADIUS_MM = 7.8
CORNEA_INDEX = 1.376
IRIS_BEHIND_APEX_MM = 3.2


@dataclass(frozen=True)
class Eyeball:
    """An eyeball centred on the origin of the head's frame."""

    axis: Floats  # the optical axis
    iris_radius_mm: float

    @classmethod
    def from_scene(cls, scene: Scene) -> "Eyeball":
        """Turn the eyeball so that its line of sight is the scene's gaze."""
        outward_deg, up_deg = angles_deg(facing(scene.head).T @ scene.gaze)
        kappa_in_deg, kappa_up_deg = scene.anatomy.kappa_deg
        axis = direction(outward_deg + kappa_in_deg, up_deg - kappa_up_deg)
        return cls(axis, scene.anatomy.iris_radius_mm)

    @property
    def cornea_centre_mm(self) -> float:
        """Distance along the axis at which the two spheres meet in the iris's rim."""
        rim = self.iris_radius_mm**2
        return math.sqrt(GLOBE_RADIUS_MM**2 - rim) - math.sqrt(CORNEA_RADIUS_MM**2 - rim)

    @property
    def iris_plane_mm(self) -> float:
        """Distance of the iris along the axis."""
        return self.cornea_centre_mm + CORNEA_RADIUS_MM - IRIS_BEHIND_APEX_MM

    def radius_mm(self, rays: Floats) -> Floats:
        """Return the distance to the surface along unit rays from the centre."""
        along = rays @ self.axis * self.cornea_centre_mm
        cornea = along + np.sqrt(along**2 + CORNEA_RADIUS_MM**2 - self.cornea_centre_mm**2)
        return np.asarray(np.maximum(cornea, GLOBE_RADIUS_MM))

    def cornea_points(self) -> Floats:
        """Return points all over the cornea, out to its rim."""
        turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        radius = self.iris_radius_mm * np.array([[0.3], [0.55], [0.8], [1.0]])
        depth = self.cornea_centre_mm + np.sqrt(CORNEA_RADIUS_MM**2 - radius**2)
        points = np.broadcast_arrays(radius * np.cos(turn), radius * np.sin(turn), -depth)
        return np.asarray(np.stack(points, axis=-1).reshape(-1, 3) @ facing(self.axis).T)

    def apparent_pupil(self, to_camera: Floats) -> Floats:
        """Return a point on the ray that leaves the pupil's centre and reaches the camera."""
        inner = np.linspace(0, np.pi / 2, 32)  # angles to the axis inside the eye
        sin_incident = np.sin(inner) * (1 - IRIS_BEHIND_APEX_MM / CORNEA_RADIUS_MM)
        sin_refracted = CORNEA_INDEX * sin_incident
        outer = inner - np.arcsin(sin_incident) + np.arcsin(sin_refracted)
        cosine = np.clip(self.axis @ to_camera, -1, 1)
        miss_mm = CORNEA_RADIUS_MM * np.interp(np.arccos(cosine), outer, sin_refracted)
        sideways = unit(self.axis - cosine * to_camera)
        return np.asarray(self.cornea_centre_mm * self.axis + miss_mm * sideways)
