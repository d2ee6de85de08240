"""Loose parts as an artist sees them: whole, even where an importer split their seams."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.welding import WELD_TOLERANCE
from ..job import Progress, no_progress


def loose_parts(vertices: Array, cells: Array) -> Array:
    """Each vertex's part, given edges or triangles."""
    points, _ = kernels.weld(vertices, WELD_TOLERANCE * float(np.ptp(vertices, axis=0).max()))
    return kernels.components(len(points), points[cells])[points]


def whole_parts(vertices: Array, cells: Array, selected: Array, progress: Progress = no_progress) -> Array:
    """A mask of the parts with selected vertices."""
    parts = loose_parts(vertices, cells)
    return np.isin(parts, parts[selected])
