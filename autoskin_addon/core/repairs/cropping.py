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


def surroundings(vertices: Array, seeds: Array, margin: float) -> Array:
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


def with_neighbours(chosen: Array, triangles: Array) -> Array:
    """A mask of vertices, and those that share a face with them."""
    grown = chosen.copy()
    grown[triangles[any_in(triangles, chosen)]] = True
    return grown
