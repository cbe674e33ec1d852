"""Shape the skin, move the lids, and build the surfaces that hang on them."""

import math
from dataclasses import dataclass

import numpy as np

from .eyeball import GLOBE_RADIUS_MM, Eyeball
from .geometry import Floats, angles_deg, unit
from .mesh import CARUNCLE, HOLE_START, LOWER, UPPER, SkinMesh
from .scene import Anatomy

# Moves the model's eyeball so that a frontal pupil lies between the corners as in photographs.
EYEBALL_SHIFT_MM = np.array([-0.95, -0.45, 0.0])
UPPER_RING_FOLLOW = np.array([1, 1, 0.97, 0.75, 0.4, 0.15])[:, None]
LOWER_RING_FOLLOW = np.array([1, 1, 0.85, 0.65, 0.45, 0.25])[:, None]
RING_FIT = np.array([1, 1, 0.7, 0.4, 0.2, 0])[:, None]
LID_FOLLOW = np.array([0, 0.08, 0.35, 0.7, 0.93, 1, 1, 0.95, 0.8, 0.55, 0])  # corner to corner
LID_SKEW_DEG = np.array([0, 0, -2, -4, -4, -2, 1, 4, 5, 3, 0])
ARCH_FOLLOW = 0.015  # skew for each degree of a sideways look: the cornea lifts the lid
HOOD_DROP_DEG = np.array([0, 0, 0, 3, 11, 11])[:, None]
HOOD_SWELL_MM = np.array([0, 0, 0.1, 0.7, 1.5, 0.3])[:, None]
EPICANTHUS_DROP_DEG = np.array([0, 2, 2, -2, -2, 0, 1, 2, 2, 1, 0])
MIN_OPEN_DEG = 15.0  # a resting eye never looks shut
LID_THICKNESS_MM = 0.9
OPENING_ROWS = 9
LASH_ROWS = 4
LOWER_LASH_LENGTH = 0.55  # of the upper lashes'


@dataclass(frozen=True)
class Pose:
    """Surfaces in the head's frame, in the millimetres of a person of size 1."""

    skin: Floats  # fine vertices
    normals: Floats
    cavity: Floats
    opening: Floats  # the eyeball between the lids: rows from the upper lid to the lower
    lashes: Floats  # upper and lower ribbon: rows from root to tip
    centre: Floats  # midway between the eye's corners
    brow_z_mm: float  # its foremost point
    midline_mm: float  # x of the face's plane of symmetry
    lid_drop: float  # 0..1, how far lowering the upper lid has unfolded its crease

    @property
    def opening_mm(self) -> float:
        """The largest gap between the lids."""
        return float(np.linalg.norm(self.opening[0] - self.opening[-1], axis=1).max())


def pose_eye(mesh: SkinMesh, anatomy: Anatomy, eyeball: Eyeball, closure: float) -> Pose:
    """Return a person's eye region, wrapped around the turned eyeball."""
    outward_deg, up_deg = angles_deg(eyeball.axis)
    # A closing eye lets go of the gaze: shut lids lie alike wherever the eyeball points.
    look_deg = (1 - 0.7 * closure) * np.array([outward_deg, up_deg])
    coarse = _shape(mesh, anatomy, look_deg[1])
    drop_deg = _move_lids(coarse, mesh, anatomy, look_deg, closure)
    _seat_lids(coarse, mesh, eyeball)
    normals, cavity = mesh.normals_and_cavity(coarse)

    skin = mesh.subdivide @ coarse
    rays = unit(skin)
    surface_mm = eyeball.radius_mm(rays)
    clear_mm = surface_mm + LID_THICKNESS_MM * np.clip(mesh.ring, 0, 1.3)
    radius_mm = np.maximum(np.einsum("ij,ij->i", skin, rays), clear_mm)
    radius_mm[mesh.hole] = surface_mm[mesh.hole]
    skin = rays * radius_mm[:, None]
    midline_mm = float(skin[mesh.fine_midline, 0].mean())
    skin[mesh.fine_midline, 0] = midline_mm

    # Only the eyeball between the lids is meshed, so it can neither poke through nor leave a gap.
    top, bottom = rays[mesh.hole]
    across = unit(np.linspace(top, bottom, OPENING_ROWS))
    return Pose(
        skin=skin,
        normals=normals,
        cavity=cavity,
        opening=across * eyeball.radius_mm(across)[..., None],
        lashes=_lashes(skin[mesh.lash_roots], anatomy, drop_deg),
        centre=skin[mesh.corners].mean(axis=0),
        brow_z_mm=float(skin[mesh.brow, 2].min()),
        midline_mm=midline_mm,
        lid_drop=min(max(drop_deg / 35, 0.0), 1.0),
    )


def _shape(mesh: SkinMesh, anatomy: Anatomy, pitch_deg: float) -> Floats:
    """Return the coarse vertices, with traits that the model's scans mostly lack."""

    def around(x_mm: float, y_mm: float, width_mm: float, height_mm: float) -> Floats:
        offsets = (mesh.mean[:, :2] - (x_mm, y_mm)) / (width_mm, height_mm)
        return np.asarray(np.exp(-(offsets**2).sum(axis=1)))

    points: Floats = mesh.mean + np.tensordot(anatomy.shape, mesh.modes, 1)
    points -= EYEBALL_SHIFT_MM + anatomy.eyeball_offset_mm
    inner_corner, nose, brow = around(-16, 2, 6, 8), around(-32, 0, 12, 35), around(0, -22, 30, 10)
    x, y, z = points.T
    x += anatomy.epicanthus * 3 * inner_corner
    z += anatomy.epicanthus * (6 * nose + 3 * brow - 2 * inner_corner)
    y += anatomy.brow_drop_mm * brow
    y -= anatomy.corner_gain * GLOBE_RADIUS_MM * math.radians(pitch_deg) * around(4, 0, 28, 16)
    y -= math.radians(anatomy.tilt_deg) * x * around(0, 0, 30, 20)
    return points


def _elevation_deg(points: Floats) -> Floats:
    return np.asarray(np.degrees(np.arctan2(-points[..., 1], -points[..., 2])))


def _lifted(points: Floats, angle_deg: Floats) -> Floats:
    """Turn points upward about the x axis."""
    turned = (points[..., 2] + 1j * points[..., 1]) * np.exp(1j * np.radians(angle_deg))
    return np.stack([points[..., 0], turned.imag, turned.real], axis=-1)


def _move_lids(
    points: Floats, mesh: SkinMesh, anatomy: Anatomy, look_deg: Floats, closure: float
) -> float:
    """Move the lids in place and return the degrees by which the upper one came down."""
    upper, lower = mesh.rings[:, UPPER], mesh.rings[:, LOWER]
    top, bottom = points[upper], points[lower]
    rest_gap_deg = _elevation_deg(top[0]) - _elevation_deg(bottom[0])

    outward_deg, pitch_deg = look_deg
    upper_gain = anatomy.upper_lid_gains[int(pitch_deg > 0)] - anatomy.corner_gain
    lower_gain = anatomy.lower_lid_gain - anatomy.corner_gain
    top_deg = (
        LID_FOLLOW * (anatomy.upper_lid_deg + upper_gain * pitch_deg)
        + (anatomy.lid_skew + ARCH_FOLLOW * outward_deg) * LID_SKEW_DEG
        - anatomy.epicanthus * EPICANTHUS_DROP_DEG
    )
    bottom_deg = LID_FOLLOW * (anatomy.lower_lid_deg + lower_gain * pitch_deg)
    gap_deg = rest_gap_deg + top_deg - bottom_deg
    widen_deg = np.maximum(MIN_OPEN_DEG * LID_FOLLOW - gap_deg, 0)
    blink_deg = closure * (gap_deg + widen_deg)
    top_deg += widen_deg / 2 - (1 - anatomy.lower_lid_blink_share) * blink_deg
    bottom_deg += anatomy.lower_lid_blink_share * blink_deg - widen_deg / 2

    hood = anatomy.hood * (1 - 0.6 * closure) * np.sqrt(LID_FOLLOW)
    top = _lifted(top, UPPER_RING_FOLLOW * top_deg - hood * HOOD_DROP_DEG)
    top += unit(top) * (hood * HOOD_SWELL_MM)[..., None]
    bottom = _lifted(bottom, LOWER_RING_FOLLOW * bottom_deg)
    # Opposite vertices also differ in x and depth, so weld them at the very end of a blink.
    top += closure**6 * UPPER_RING_FOLLOW[..., None] * (bottom[0] - top[0])

    caruncle = slice(1, HOLE_START + 1)
    recess = points[CARUNCLE] - (points[upper[0, caruncle]] + points[lower[0, caruncle]]) / 2
    points[CARUNCLE] = (top[0, caruncle] + bottom[0, caruncle]) / 2 + (1 - closure) * recess
    points[upper], points[lower] = top, bottom
    return -float(top_deg[len(top_deg) // 2])


def _seat_lids(points: Floats, mesh: SkinMesh, eyeball: Eyeball) -> None:
    """Slide the lids onto the eyeball in place, keeping their thickness."""
    rings = mesh.rings[:, HOLE_START : 1 - HOLE_START]
    rays = unit(points[rings])
    sink_mm = np.linalg.norm(points[rings[0]], axis=1) - eyeball.radius_mm(rays[0])
    points[rings] -= rays * (RING_FIT * sink_mm)[..., None]


def _lashes(roots: Floats, anatomy: Anatomy, drop_deg: float) -> Floats:
    """Grow two curling ribbons from the lids' edges."""
    curl_deg = np.linspace(0, anatomy.lash_curl_deg, LASH_ROWS - 1)
    lift = np.radians([anatomy.lash_lift_deg - 1.1 * drop_deg + curl_deg, -25 - curl_deg / 2])
    lift = lift[..., None]
    fan = 0.15 + 0.55 * roots[:, None, :, 0] / GLOBE_RADIUS_MM
    steps = unit(np.stack(np.broadcast_arrays(fan, -np.sin(lift), -np.cos(lift)), axis=-1))
    taper = np.interp(np.linspace(0, 1, roots.shape[1]), [0, 0.35, 0.75, 1], [0.2, 0.85, 1, 0.6])
    length_mm = anatomy.lash_length_mm * np.outer([1, LOWER_LASH_LENGTH], taper)
    steps *= length_mm[:, None, :, None] / (LASH_ROWS - 1)
    return np.asarray(np.concatenate([roots[:, None], steps], axis=1).cumsum(axis=1))
