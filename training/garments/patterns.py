"""The pieces that generated garments are made of. Bodies stand along Z, and are about as tall as a person in metres."""

import numpy as np

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, dot, mean_by, unit
from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.geometry.surface import Surface

Mesh = tuple[Array, Array]
WAIST_POINTS = 12


def shell(body: Surface, covered: Array, gaps: Array, spacing: float, smoothing: int, folds: Array) -> Mesh:
    """Part of the skin, smoothed like cloth and held off the body, with a meshing of its own.

    `folds` is the wave vector of its wrinkles.
    """
    used, faces = submesh(body.triangles[covered[body.triangles].all(1)])
    cloth, gaps = Surface.of(body.points[used], faces), gaps[used]
    points, ends = cloth.points + body.normals[used] * gaps[:, None], np.vstack([cloth.edges, cloth.edges[:, ::-1]])
    ends = ends[~cloth.on_border[ends[:, 0]] | cloth.on_border[ends[:, 1]]]
    for step in range(1, smoothing + 1):
        points = (points + mean_by(ends[:, 0], points[ends[:, 1]], np.ones(len(ends)), len(points))) / 2
        if (smoothing - step) % 3 == 0:
            hits, _ = kernels.closest_points(body.points, body.triangles, points)
            normals = unit(hits.interpolate(body.normals))
            points += normals * np.maximum(gaps - dot(points - hits.interpolate(body.points), normals), 0)[:, None]
    points += normals * (0.25 * gaps * np.sin(points @ folds))[:, None]
    _, seeds, spans = kernels.cluster(points, np.full(len(points), spacing), faces)
    used, faces = submesh(spans[(np.diff(spans) > 0).all(1)])
    points = points[seeds[used]]
    inwards = dot(Surface.of(points, faces).face_normals, normals[seeds[used]][faces].sum(1)) < 0
    return points, np.where(inwards[:, None], faces[:, ::-1], faces)


def skirt(
    skin: Array, top: float, bottom: float, flare: float, spacing: float, pleats: int, gap: float, slit: Array | None
) -> Mesh:
    """Falls from `top`, past the widest point above each height. It is open towards `slit`, as a coat is."""
    heights = np.arange(top, min(bottom, top - 2.5 * spacing), -spacing)
    angles = np.linspace(0, 2 * np.pi, round(1.23 / spacing), endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    waist = np.argsort(np.abs(skin[:, 2] - top))[:WAIST_POINTS]  # a coarse body may have no point at that height
    centre = skin[np.union1d(waist, np.flatnonzero(np.abs(skin[:, 2] - top) < 0.1)), :2].mean(0)
    above = [(skin[:, 2] > height - spacing) & (skin[:, 2] < top + spacing) for height in heights]
    above = [np.union1d(waist, np.flatnonzero(mask)) for mask in above]
    support = np.array([((skin[mask, :2] - centre) @ directions.T).max(0) for mask in above])
    radii = (support[:, None, :] / np.maximum(directions @ directions.T, 1e-3)).min(2)
    radii += gap + flare * (top - heights)[:, None] * (1 + 0.2 * np.sin(pleats * angles))
    points = np.dstack([centre + radii[..., None] * directions, np.broadcast_to(heights[:, None], radii.shape)])
    row, column = np.mgrid[: len(heights) - 1, : len(angles)].reshape(2, -1)
    sewn = column != (-1 if slit is None else (directions @ slit).argmax())
    a, b = (row[sewn] * len(angles) + (column[sewn] + side) % len(angles) for side in (0, 1))
    down = len(angles)
    return points.reshape(-1, 3), np.vstack([np.column_stack(t) for t in ((a, b + down, b), (a, a + down, b + down))])
