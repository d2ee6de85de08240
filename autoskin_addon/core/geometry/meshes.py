"""Pieces of a triangle mesh."""

from functools import reduce

import numpy as np

from .arrays import Array


def all_in(cells: Array, chosen: Array) -> Array:
    """A mask of the edges or faces whose corners are all in a mask of points. `all` is slow on such short rows."""
    return reduce(np.logical_and, chosen.take(cells).T)


def any_in(cells: Array, chosen: Array) -> Array:
    return reduce(np.logical_or, chosen.take(cells).T)


def submesh(faces: Array) -> tuple[Array, Array]:
    """The points that some of a mesh's faces use, in order, and those faces numbered over them alone."""
    used = np.zeros(faces.max(initial=-1) + 1, bool)
    used[faces] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[faces]


def cells_within(cells: Array, chosen: Array) -> Array:
    """The edges or faces whose corners are all in a mask of points, numbered over those points alone."""
    return (np.cumsum(chosen, dtype=np.int32) - 1).take(cells.compress(all_in(cells, chosen), 0))


def cut_by(faces: Array, chosen: Array) -> Array:
    """For the points of a mask, whether the mesh goes on from there beyond the mask."""
    cut = np.zeros(len(chosen), bool)
    cut[faces[any_in(faces, chosen) & ~all_in(faces, chosen)]] = True
    return cut[chosen]
