"""Grows a selection to whole loose parts."""

import numpy as np

from ..geometry import kernels
from ..geometry.arrays import Array
from ..geometry.welding import WELD_TOLERANCE
from ..job import Progress, no_progress


def whole_parts(vertices: Array, edges: Array, selected: Array, progress: Progress = no_progress) -> Array:
    """A mask of the loose parts with selected vertices. Seams that an importer split are welded."""
    points, _ = kernels.weld(vertices, WELD_TOLERANCE * float(np.ptp(vertices, axis=0).max()))
    parts = kernels.components(len(points), points[edges])[points]
    return np.isin(parts, parts[selected])
