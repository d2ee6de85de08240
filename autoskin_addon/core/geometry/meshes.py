"""Pieces of a triangle mesh."""

import numpy as np

from .arrays import Array


def submesh(faces: Array) -> tuple[Array, Array]:
    """The points that some of a mesh's faces use, in order, and those faces numbered over them alone."""
    used = np.zeros(faces.max(initial=-1) + 1, bool)
    used[faces] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[faces]


def cells_within(cells: Array, chosen: Array) -> Array:
    """The edges or faces whose corners are all in a mask of points, numbered over those points alone."""
    return (np.cumsum(chosen, dtype=np.int32) - 1)[cells[chosen[cells].all(1)]]
