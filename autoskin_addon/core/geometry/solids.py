"""Solids that only touch stay apart. The boxes of a blocky robot share corners, and welding would glue its legs."""

import numpy as np

from . import kernels
from .arrays import Array, dot, unit
from .surface import Surface

OBLIQUE = np.array([0.31, 0.53, 0.79], np.float32)  # angles about an edge start here, where no modeller puts a face
MOST_POINTS = 100_000  # of the solids that touch. Blocky figures are light, and a scan would take a second.
SAME_WALL = 1e-3  # radians
LEAST_COPY = 20  # points. With fewer, a part that shares them all may be a box between others.


def find_solids(points: Array, parts: Array, vertex_points: Array, triangles: Array) -> Array | None:
    """A number for each vertex, which those at one point share unless they are of different solids."""
    sizes = np.bincount(parts)
    examined = (np.bincount(parts[np.bincount(vertex_points) > 1], minlength=len(sizes)) > 0) & (sizes <= MOST_POINTS)
    if not examined.any():
        return None
    corners = triangles.compress(examined[parts][vertex_points][triangles[:, 0]], 0)
    faces = vertex_points.take(corners)
    proper = (faces != np.roll(faces, 1, axis=1)).all(1)
    surface, corners = Surface.of(points, faces.compress(proper, 0)), corners.compress(proper, 0)
    if np.bincount(surface.side_edges.ravel()).max(initial=0) > 2:
        corners = _outwards(points[vertex_points], corners)
        surface = Surface(points, vertex_points[corners], surface.edges)
    shells, solid = _shells(surface)
    if solid.sum() < 2:
        return None
    count, corner_shells = len(solid), np.repeat(shells, 3)
    places, owners = np.divmod(np.unique(surface.triangles.ravel().astype(np.int64) * count + corner_shells), count)
    alone = np.bincount(owners, np.bincount(places)[places] == 1)
    solid &= (alone > 0) | (np.bincount(owners) < LEAST_COPY)

    # Shells are one piece if they share a vertex, or if they share a point with something that is no solid.
    vertices = count + np.arange(len(vertex_points))
    in_solid = np.bincount(corners[solid[shells]].ravel(), minlength=len(vertices)) > 0
    welded = np.bincount(vertex_points, ~in_solid)[vertex_points] > 0
    links = [(corner_shells, vertices[corners.ravel()]), (vertices[welded], vertices[-1] + 1 + vertex_points[welded])]
    return kernels.components(count + len(vertices) + len(points), np.hstack(links).T)[vertices]


def _outwards(vertices: Array, triangles: Array) -> Array:
    """A mirrored copy is inside out. A patch that seams have left open can only stay as it is."""
    triangles, patches = kernels.orient(len(vertices), triangles)
    surface = Surface.of(vertices, triangles)
    volumes = np.bincount(patches, dot(surface.face_normals, vertices[triangles[:, 0]]))
    inverted = (volumes < 0) & (np.bincount(patches, surface.on_border[triangles].any(1)) == 0)
    return np.where(inverted[patches, None], triangles[:, ::-1], triangles)


def _shells(surface: Surface) -> tuple[Array, Array]:
    """Each triangle's shell, and a mask of the shells that are closed."""
    sides = surface.side_edges.ravel()
    sharers, hinges = np.bincount(sides)[sides], sides.copy()
    crowded = np.flatnonzero(sharers > 2)
    hinges[crowded] = len(surface.edges) + _hinges(surface, crowded)
    shells = kernels.components(len(surface.edges) + len(crowded), hinges.reshape(-1, 3))[hinges[::3]]
    return shells, np.bincount(np.repeat(shells, 3), sharers % 2) == 0


def _hinges(surface: Surface, sides: Array) -> Array:
    """For triangles' sides on edges that several share: numbers that pair the two faces of each wedge of solid.

    Where the faces around an edge do not open and close such wedges in turn, they all get one number.
    """
    (faces, corners), edges = np.divmod(sides, 3), surface.side_edges.take(sides)
    starts, ends = surface.points[surface.edges[edges].T]
    closing = surface.triangles[faces, (corners + 1) % 3] == surface.edges[edges, 0]
    wings, right = surface.points[surface.triangles[faces, corners]] - starts, np.cross(ends - starts, OBLIQUE)
    up = np.cross(unit(ends - starts), right)
    order = np.lexsort((np.arctan2(dot(wings, up), dot(wings, right)) - SAME_WALL * closing, edges))
    _, firsts, fans, sizes = np.unique(edges[order], return_index=True, return_inverse=True, return_counts=True)
    places, closing = np.arange(len(order)), closing[order]
    previous = firsts[fans] + (places - firsts[fans] - 1) % sizes[fans]
    in_turn = np.bincount(fans, closing == closing[previous]) == 0
    return np.where(in_turn[fans], np.where(closing, previous, places), firsts[fans])[np.argsort(order)]
