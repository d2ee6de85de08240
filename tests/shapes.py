"""Meshes and skeletons with known right answers. Needs only numpy, so Blender's Python can use it too."""

import numpy as np

LIMB = [("upper", (0, 0, 0.06), (0, 0, 0.6), -1), ("lower", (0, 0, 0.6), (0, 0, 1.14), 0)]


def grid_faces(rows, columns, wrap):
    row, column = np.mgrid[: rows - 1, : columns if wrap else columns - 1].reshape(2, -1)
    a, b = row * columns + column, row * columns + (column + 1) % columns
    return np.vstack([np.column_stack([a, b, b + columns]), np.column_stack([a, b + columns, a + columns])])


def sweep(centres, radii, sides=14, capped=True, depth=1.0):
    """A tube along a path in the XZ plane, facing outwards. `depth` squashes it along Y."""
    centres = np.asarray(centres, float)
    tangents = np.gradient(centres, axis=0)
    across = np.cross((0, 1, 0), tangents / np.linalg.norm(tangents, axis=1, keepdims=True))
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[None, :, None]
    rings = np.cos(angles) * across[:, None] + np.sin(angles) * np.array([0, depth, 0])
    points = (centres[:, None] + np.reshape(radii, (-1, 1, 1)) * rings).reshape(-1, 3)
    faces = grid_faces(len(centres), sides, wrap=True)
    if not capped:
        return points, faces
    side, count = np.arange(sides), len(points)
    bottom = np.column_stack([np.full(sides, count), np.roll(side, -1), side])
    top = np.column_stack([np.full(sides, count + 1), count - sides + side, count - sides + np.roll(side, -1)])
    return np.vstack([points, centres[[0, -1]]]), np.vstack([faces, bottom, top])


def tube(radius=0.11, start=(0, 0, 0), end=(0, 0, 1.2), rings=25, sides=14, capped=True):
    return sweep(np.linspace(start, end, rings), radius, sides, capped)


def sheet(corner, across, along, columns=5, rows=21):
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    points = np.add(corner, u.reshape(-1, 1) * np.array(across) + v.reshape(-1, 1) * np.array(along))
    return points, grid_faces(rows, columns, wrap=False)


def box(low, high, cuts=1):
    """Facing outwards, with each side's vertices split from the next's, as in a flat-shaded export."""
    steps, sides = np.mgrid[: cuts + 1, : cuts + 1].reshape(2, -1) / cuts, []
    for axis, end in np.ndindex(3, 2):
        points = np.roll([np.full(steps.shape[1], end), *steps], axis, axis=0).T
        sides.append((low + points * np.subtract(high, low), grid_faces(cuts + 1, cuts + 1, False)[:, :: 1 - 2 * end]))
    return join(*sides)


def merged(points, faces):
    points, numbers = np.unique(points.round(6), axis=0, return_inverse=True)
    return points, numbers.ravel()[faces]


def join(*meshes):
    starts = np.cumsum([0] + [len(points) for points, _ in meshes])
    faces = [faces + start for (_, faces), start in zip(meshes, starts, strict=False)]
    return np.vstack([points for points, _ in meshes]), np.vstack(faces)


def nearest(points, among):
    return np.linalg.norm(points[:, None] - among, axis=2).argmin(1)


def largest_difference(a, b):
    return float(np.abs(np.subtract(a, b)).max())


def largest_step(weights, faces):
    """The biggest change of any weight along an edge."""
    return largest_difference(weights[faces], weights[np.roll(faces, 1, axis=1)])
