"""The morphable skin mesh, extended past the picture's edge and subdivided once."""

from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from .geometry import Floats, Indices, unit

# Positions along a lid ring, from the inner corner to the outer one.
UPPER = np.arange(11)
LOWER = -UPPER % 20
HOLE_START = 3  # the caruncle fills the opening up to this position
CARUNCLE = np.array([31, 27, 12])  # vertices between the lids at positions 1, 2 and 3
OUTSIDE_RINGS = 7.0
CAVITY_SCALES_MM = (2.0, 7.0)

Edge = tuple[int, int]


class SkinMesh:
    """The topology, in millimetres. Fine vertices start with the coarse ones, in their order."""

    def __init__(self, model_file: Path) -> None:
        with np.load(model_file) as model:
            mean = 1000 * model["skin_mean"].astype(float)
            modes = 1000 * model["skin_modes"].astype(float)
            faces, uv = model["skin_faces"].astype(np.intp), model["skin_uv"]
            self.rings: Indices = model["lid_rings"].astype(np.intp)

        rim, skirt_offsets, skirt_faces = _skirt(mean, faces, self.rings[0])
        self.mean: Floats = np.vstack([mean, mean[rim] + skirt_offsets])
        self.modes: Floats = np.concatenate([modes, modes[:, rim]], axis=1)
        self.coarse_faces: Indices = np.vstack([faces, skirt_faces])
        self.midline = np.flatnonzero(_on_midline(self.mean))

        self.brow = np.flatnonzero((mean[:, 0] > -25) & (mean[:, 1] < 0))
        # In photographs the outer corner is marked where the lash lines meet, off the eyeball.
        self.corners = self.rings[[0, 1], UPPER[[0, -1]]]

        sharp = {int(CARUNCLE[-1]), int(self.rings[0, UPPER[-1]])}
        self.faces, self._middles, self.subdivide, halve = _loop(self.coarse_faces, sharp)
        self.fine_midline = np.flatnonzero(halve @ _on_midline(self.mean) == 1)
        self.uv: Floats = halve @ np.vstack([uv, 2 * uv[rim] - 0.5])

        ring = np.full(len(self.mean), OUTSIDE_RINGS)
        ring[self.rings] = np.arange(len(self.rings))[:, None]
        ring[CARUNCLE] = -1
        upper = np.full(len(self.mean), 0.5)
        upper[self.rings[:, UPPER[1:-1]]], upper[self.rings[:, LOWER[1:-1]]] = 1, 0
        self.ring: Floats = halve @ ring  # how many rings from the opening; the caruncle is < 0
        self.upper: Floats = halve @ upper  # 1 on the upper lid, 0 on the lower

        lids = (UPPER, LOWER)
        self.hole = np.array(
            [self._refine([CARUNCLE[-1], *self.rings[0, lid[HOLE_START:]]]) for lid in lids]
        )
        self.lash_roots = np.array([self._refine(list(self.rings[1, lid[2:]])) for lid in lids])

        self._blur = _cavity_blur(self.mean, self.coarse_faces)
        corner_faces = np.repeat(np.arange(len(self.coarse_faces)), 3)
        self._sum_faces = sparse.csr_matrix(
            (np.ones(corner_faces.size), (self.coarse_faces.ravel(), corner_faces))
        )

    def normals_and_cavity(self, coarse: Floats) -> tuple[Floats, Floats]:
        """Return each fine vertex's normal, and how deep in a hollow it lies (about -1..1)."""
        normals = unit(self._sum_faces @ _face_normals(coarse, self.coarse_faces))
        normals[self.midline, 0] = 0
        cavity = np.einsum("ij,ij->i", self._blur @ coarse, normals)
        return self.subdivide @ normals, self.subdivide @ cavity

    def _refine(self, path: list[int]) -> list[int]:
        fine = path[:1]
        for a, b in pairwise(path):
            fine += [self._middles[min(a, b), max(a, b)], b]
        return fine


def grid_faces(rows: int, columns: int) -> Indices:
    """Return the triangles of a grid whose vertices are numbered row by row."""
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces: Indices = np.add(first, [0, columns, 1, 1, columns, columns + 1])
    return faces.reshape(-1, 3)


def _face_normals(points: Floats, faces: Indices) -> Floats:
    a, b, c = points[faces.T]
    return np.cross(b - a, c - a)


def _on_midline(points: Floats) -> Floats:
    return np.asarray(points[:, 0] < points[:, 0].min() + 0.5, dtype=float)


def _half_edges(faces: Indices) -> dict[Edge, int]:
    """Map each directed edge to the third vertex of its triangle."""
    return {(f[i], f[i - 2]): f[i - 1] for f in faces.tolist() for i in range(3)}


def _skirt(points: Floats, faces: Indices, opening: Indices) -> tuple[Indices, Floats, Indices]:
    """Return the outer rim's vertices, the offsets of their copies, and the triangles between."""
    edges, midline = _half_edges(faces), _on_midline(points)
    border = [
        (a, b)
        for a, b in edges
        if (b, a) not in edges and a not in opening and b not in opening
        if not (midline[a] and midline[b])
    ]
    rim = np.unique(border)
    copy = {vertex: len(points) + i for i, vertex in enumerate(rim)}
    skirt = [face for a, b in border for face in ((b, a, copy[a]), (b, copy[a], copy[b]))]
    x, y, _ = points[rim].T
    temple = np.clip(x / x.max(), 0, 1) ** 2
    offsets = np.column_stack([10 * temple, 1.4 * y, 6 + 60 * temple])
    return rim, offsets, np.array(skirt)


def _loop(
    faces: Indices, sharp: set[int]
) -> tuple[Indices, dict[Edge, int], sparse.csr_matrix, sparse.csr_matrix]:
    """Subdivide by Loop's rules, leaving the `sharp` border vertices in place.

    Returns the fine faces, the new vertex on each edge, and the matrices that take coarse values
    to fine ones smoothly and linearly.
    """
    third, count = _half_edges(faces), int(faces.max()) + 1
    edges = sorted({(min(edge), max(edge)) for edge in third})
    middles = {edge: count + i for i, edge in enumerate(edges)}
    border = {(a, b) for a, b in edges if (a, b) not in third or (b, a) not in third}
    on_border = {vertex for edge in border for vertex in edge}
    valence = Counter(vertex for edge in edges for vertex in edge)

    linear = np.eye(count + len(edges), count)
    smooth = linear.copy()
    for (a, b), middle in middles.items():
        linear[middle, [a, b]] = smooth[middle, [a, b]] = 1 / 2
        if (a, b) not in border:
            smooth[middle, [a, b, third[a, b], third[b, a]]] = 3 / 8, 3 / 8, 1 / 8, 1 / 8
        for vertex, neighbour in ((a, b), (b, a)):
            if vertex not in on_border:
                weight = 3 / 8 / valence[vertex]
            else:
                weight = 1 / 8 if (a, b) in border and vertex not in sharp else 0
            smooth[vertex, [neighbour, vertex]] += weight, -weight

    fine = []
    for a, b, c in faces.tolist():
        ab, bc, ca = (middles[min(edge), max(edge)] for edge in ((a, b), (b, c), (c, a)))
        fine += [(a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca)]
    return np.array(fine), middles, sparse.csr_matrix(smooth), sparse.csr_matrix(linear)


def _cavity_blur(points: Floats, faces: Indices) -> Floats:
    """Return the matrix that gives each vertex's offset to its surroundings, per blur radius."""
    areas = np.linalg.norm(_face_normals(points, faces), axis=1)
    vertex_areas = np.bincount(faces.ravel(), np.repeat(areas, 3))
    squared_mm = ((points[:, None] - points) ** 2).sum(axis=2)
    blur: Floats = np.zeros_like(squared_mm)
    for scale_mm in CAVITY_SCALES_MM:
        weights = vertex_areas * np.exp(-squared_mm / (2 * scale_mm**2))
        blur += (weights / weights.sum(axis=1, keepdims=True) - np.eye(len(points))) / scale_mm
    return blur
