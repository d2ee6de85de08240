"""Random boxes, rods and rims, of which the variations build their things."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from autoskin_addon.core.geometry.arrays import Array, norm, unit

from .sheets import grid_triangles

Mesh = tuple[Array, Array]
X, Y, Z = np.eye(3)  # along a thing, across it, and away from its wearer


def between(low: float | Array, high: float | Array, rng: Generator) -> Array:
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def random_solid(centre: Array, radii: Array, rng: Generator) -> Mesh:
    """A box, a capped tube or an ellipsoid."""
    kind, rings, sides = rng.integers(3), rng.integers(2, 9), rng.integers(4, 15)
    if kind == 0:
        points = np.mgrid[-1:2:2, -1:2:2, -1:2:2].reshape(3, -1).T.astype(float)
    elif kind == 1:
        along, angles = np.meshgrid(np.linspace(-1, 1, rings), np.arange(sides) * 2 * np.pi / sides)
        points = np.dstack([along, *((1 - 0.02 * along**2) * wave(angles) for wave in (np.cos, np.sin))]).reshape(-1, 3)
    else:
        points = unit(rng.normal(size=(rng.integers(20, 160), 3)))
    return centre + points * radii, ConvexHull(points, qhull_options="QJ").simplices


def rod(start: Array, end: Array, radius: float, rng: Generator) -> Mesh:
    points, faces = random_solid(np.zeros(3), np.array([norm(end - start) / 2, radius, radius]), rng)
    return (start + end) / 2 + Rotation.align_vectors(end - start, X)[0].apply(points), faces


def rim(radii: Array, wire: float, rng: Generator) -> Mesh:
    around, section = np.meshgrid(*(np.linspace(0, 2 * np.pi, count) for count in (rng.integers(10, 30), 6)))
    flat = [(radii[axis] + wire * np.cos(section)) * wave(around) for axis, wave in enumerate((np.cos, np.sin))]
    return np.dstack([*flat, wire * np.sin(section)]).reshape(-1, 3), grid_triangles(*around.shape)
