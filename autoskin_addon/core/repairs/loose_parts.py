"""Loose parts as an artist sees them: whole, even where an importer split their seams."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.welding import WELD_TOLERANCE, weld
from ..job import Progress, no_progress


def loose_parts(vertices: Array, triangles: Array) -> Array:
    """Each vertex's part."""
    mesh = weld(vertices, triangles, WELD_TOLERANCE * float(np.ptp(vertices, axis=0).max()))
    return mesh.parts[mesh.vertex_points]


def whole_parts(vertices: Array, triangles: Array, selected: Array, progress: Progress = no_progress) -> Array:
    """A mask of the parts with selected vertices."""
    parts = loose_parts(vertices, triangles)
    return np.isin(parts, parts[selected])
