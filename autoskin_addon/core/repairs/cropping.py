"""Finds the piece of a character around some vertices, in a few passes over its arrays."""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.meshes import any_in

GRID_CELLS = 128  # at most, along each side of the grid that finds a region
MARGIN_CELLS = 6


def bounding_frame(vertices: Array) -> tuple[Array, float]:
    """The centre and the scale that make a character 2 across."""
    low, high = np.array([(axis.min(), axis.max()) for axis in vertices.T]).T
    return (low + high) / 2, 2 / float((high - low).max())


def surroundings(vertices: Array, triangles: Array, seeds: Array, margin: float) -> Array:
    """A mask of the vertices near the seeds, and of the next ring. It has both sides of a split seam, or neither."""
    near = _within(vertices, seeds, margin)
    ring = np.zeros_like(near)
    ring[triangles[any_in(triangles, near)]] = True
    if not len(places := vertices[ring & ~near]):
        return near
    rows = np.flatnonzero(~near)
    for axis, values in enumerate(np.sort(places, axis=0).T):
        own = vertices[rows, axis]
        rows = rows[values.take(np.searchsorted(values, own), mode="clip") == own]
    near[rows] = True
    return near


def _within(vertices: Array, seeds: Array, margin: float) -> Array:
    """A mask that holds every vertex within `margin` of a seed, and few that are twice as far."""
    low, high = seeds.min(0) - margin, seeds.max(0) + margin
    size = max(margin / MARGIN_CELLS, float((high - low).max()) / GRID_CELLS)
    grid = np.zeros(((high - low) // size).astype(int) + 2, bool)
    grid[tuple(((seeds - low) // size).astype(int).T)] = True
    for axis in range(3):
        lines = np.moveaxis(grid, axis, 0)
        for _ in range(int(np.ceil(margin / size))):
            lines[1:] |= lines[:-1].copy()
            lines[:-1] |= lines[1:].copy()
    near = np.ones(len(vertices), bool)
    for axis in range(3):
        near &= (vertices[:, axis] >= low[axis]) & (vertices[:, axis] <= high[axis])
    near[near] = grid[tuple(((vertices[near] - low) // size).astype(int).T)]
    return near
