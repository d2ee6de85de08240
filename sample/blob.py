"""One smooth surface around a set of limbs, by surface nets (Gibson 1998). Not every Blender can remesh."""

from itertools import product

import numpy as np

from autoskin_addon.core.geometry.arrays import Array, dot, norm

Point = tuple[float, float, float]
Limb = tuple[Point, Point, float, float]  # its two ends, and the radius at each
FILLET = 0.008


def surface_around(limbs: list[Limb], spacing: float) -> tuple[Array, Array]:
    """Vertices, and quads that face outwards."""
    ends, margin = np.array([limb[:2] for limb in limbs]), max(max(limb[2:]) for limb in limbs) + 3 * spacing
    low, high = np.floor((ends.min((0, 1)) - margin) / spacing), np.ceil((ends.max((0, 1)) + margin) / spacing)
    grid = spacing * np.stack(np.meshgrid(*map(np.arange, low, high + 1), indexing="ij"), axis=-1)
    field = -FILLET * np.logaddexp.reduce([-limb_distances(grid, *limb) / FILLET for limb in limbs])

    # Each grid edge that the surface crosses gives a quad, joining the four cells around that edge.
    corners, crossings = [], []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        starts = np.argwhere(np.diff(field < 0, axis=axis))
        near, far = field[tuple(starts.T)], field[tuple((starts + step).T)]
        crossings.append(grid[tuple(starts.T)] + spacing * step * (near / (near - far))[:, None])
        around = np.array([-u * np.roll(step, 1) - v * np.roll(step, 2) for u, v in product((0, 1), repeat=2)])
        cells = np.ravel_multi_index(tuple((starts[:, None] + around[[0, 2, 3, 1]]).transpose(2, 0, 1)), field.shape)
        corners.append(np.where(near[:, None] < 0, cells, cells[:, ::-1]))
    _, quads = np.unique(np.vstack(corners), return_inverse=True)
    sums = [np.bincount(quads.ravel(), np.repeat(column, 4)) for column in np.vstack(crossings).T]
    return np.column_stack(sums) / np.bincount(quads.ravel())[:, None], quads.reshape(-1, 4)


def limb_distances(points: Array, head: Point, tail: Point, first: float, last: float) -> Array:
    offsets, axis = points - head, np.subtract(tail, head)
    along = np.clip(offsets @ axis / (dot(axis, axis) + 1e-12), 0, 1)
    return norm(offsets - along[..., None] * axis) - (first + (last - first) * along)
