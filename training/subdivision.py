"""Needs only numpy, so the benchmarks can use it inside Blender."""

import numpy as np

from autoskin_addon.core.geometry.arrays import Array
from autoskin_addon.core.geometry.surface import Surface


def split_triangles(surface: Surface) -> tuple[Array, Array]:
    """The edges, whose midpoints are to follow the surface's points, and four times the triangles."""
    (a, b, c), (bc, ca, ab) = surface.triangles.T, surface.side_edges.T + len(surface.points)
    quarters = ((a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca))
    return surface.edges, np.vstack([np.column_stack(corners) for corners in quarters])
