"""Sews pieces whose open edges nearly meet, such as a head and a body that were scaled or decimated apart."""

import numpy as np

from . import kernels
from .arrays import Array, dot, mask_of, mean_by, norm, reduce_by, sum_by, unit
from .meshes import any_in
from .surface import Surface, area_normals
from .welding import WeldedMesh

PIECES = 24  # the largest parts, which are the only ones examined
GAP, NARROW = 0.001, 0.02  # the widest seam, where the character is 2 across, and as a share of its loop's extent
SAG = 0.003  # the most that a coarse side's straight edges may add to that
SEWN = 0.7  # of a loop
PANEL, SEWN_PANEL = 0.1, 0.4  # the area of a piece that needs less, as a skirt's with its free waist and hem does
ONWARDS = -0.3  # the cosine between the ways into the two pieces. A hem that lies on the skin's edge goes the same way.


def sew(mesh: WeldedMesh, stitches: Array) -> WeldedMesh:
    if not len(stitches):
        return mesh
    numbers = kernels.components(len(mesh.points), stitches)
    points = mean_by(numbers, mesh.points, np.ones(len(numbers), np.float32), int(numbers.max()) + 1)
    return WeldedMesh(points, numbers[mesh.triangles], numbers[mesh.vertex_points])


def find_stitches(mesh: WeldedMesh, cut: Array | None = None) -> Array:
    """Pairs of points on seams that are each other's nearest, so the two sides may be meshed differently.

    `cut` masks the points where the mesh goes on beyond a region, and so has no open edge.
    """
    if mesh.part_count == 1:
        return np.empty((0, 2), np.int32)
    points, parts = mesh.points, mesh.parts
    areas = sum_by(parts[mesh.triangles[:, 0]], norm(area_normals(points, mesh.triangles)), mesh.part_count)
    edges, inwards = _open_edges(points, mesh.faces_of(mask_of(np.argsort(-areas, kind="stable")[:PIECES], len(areas))))
    edges = edges if cut is None else edges[~any_in(edges, cut)]
    rows, lines = np.unique(edges), edges[:, [0, 1, 1]]
    if len(np.unique(parts[rows])) < 2:
        return edges[:0]
    hits, gaps = kernels.closest_points(points, lines, points[rows], GAP + SAG, (parts, parts[rows]))
    if np.isinf(gaps).all():
        return edges[:0]
    loops = np.unique(kernels.components(len(points), edges)[rows], return_inverse=True)[1]
    extents = norm(reduce_by(np.maximum, loops, points[rows]) - reduce_by(np.minimum, loops, points[rows]))
    # An edge is a chord of the round seam, and leaves it between its ends.
    to_ends = norm(points[hits.corners[:, :2]] - hits.interpolate(points)[:, None])
    gaps = gaps - np.sqrt(2) * to_ends.prod(1) / (extents[loops] + 1e-9)
    close = gaps < np.minimum(GAP, NARROW * extents[loops])
    meets = close & (dot(inwards[rows], unit(hits.interpolate(inwards))) < ONWARDS)
    least = np.where(areas[parts[rows]] > PANEL, SEWN_PANEL, SEWN)
    meets &= np.bincount(loops, meets)[loops] > least * np.bincount(loops)[loops]
    # At a seam's end the way into a piece is also along the seam.
    meets = close & np.isin(rows, edges[any_in(edges, mask_of(rows[meets], len(points)))])
    ones, others = rows[meets], hits.nearest_corners()[meets]
    partners = np.full(len(points), -1)
    partners[rows] = hits.nearest_corners()
    return np.column_stack([ones, others])[partners[others] == ones]


def _open_edges(points: Array, faces: Array) -> tuple[Array, Array]:
    """And for each point on them, the way into its own faces."""
    sides = Surface.of(points, faces).side_edges
    owners, corners = np.nonzero(np.bincount(sides.ravel())[sides] == 1)
    apexes, starts, ends = faces[owners, (corners + np.arange(3)[:, None]) % 3]
    along = unit(points[ends] - points[starts])
    ways = unit(np.cross(along, np.cross(points[apexes] - points[starts], along)))
    edges = np.column_stack([starts, ends])
    return edges, unit(sum_by(edges.ravel(), np.repeat(ways, 2, axis=0), len(points)))
