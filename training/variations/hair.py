"""Variations that add hair with no bones of its own: locks, cards and sculpted shells."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, dot, norm, unit
from autoskin_addon.core.geometry.surface import Surface
from autoskin_addon.core.skeleton.hierarchy import ancestry_of

from ..records import Record
from .landmarks import find_head_skin, find_skull, find_trunk
from .sheets import grid_triangles


def add_hair(record: Record, rng: Generator) -> Record:
    """Locks that grow from one bone's skin and hang beside the skin of the bones above it, which they ignore."""
    body = record.outward_surface
    carried = body.areas @ record.weights
    head_like = carried**2 * (carried > 0.6 * carried @ ancestry_of(record.parents))
    firm = body.areas * (record.weights > 0.9).dot(head_like)
    if not firm.any():
        return record
    bone = record.weights[rng.choice(len(firm), p=firm.astype(float) / firm.sum(dtype=float))].argmax()
    down, steps = unit(np.average(body.points, 0, body.areas) - record.heads[bone]), rng.integers(8, 22)
    roots = np.flatnonzero((record.weights[:, bone] > 0.9) & (np.abs(body.normals @ down) < 0.7))
    for root in rng.permutation(roots)[: rng.integers(1, 6)]:
        width, gap = rng.uniform(0.008, 0.04), rng.uniform(0.008, 0.04)
        out = unit(body.normals[root] - down * (body.normals[root] @ down))
        frame = np.stack([out, np.cross(down, out), down])
        # The lock clears the highest skin that it passes over.
        local, drops = (body.points - body.points[root]) @ frame.T, np.arange(steps) * 0.04
        under = (np.abs(local[:, 1]) < width + 0.05) & (np.abs(local[:, 2] - drops[:, None]) < 0.05)
        heights = np.maximum.accumulate(np.where(under, local[:, 0], 0).max(1)) + gap + 0.01
        heights[0] = -0.005
        section = np.array([(0, -width, 0), (0.01, 0, 0), (0, width, 0), (-0.01, 0, 0)])[: rng.choice([3, 4])]
        points = (np.column_stack([heights, 0 * drops, drops])[:, None] + section).reshape(-1, 3) @ frame
        ring, side = np.mgrid[: steps - 1, : 4 if len(section) == 4 else 2].reshape(2, -1)
        a, b, next_ring = ring * len(section) + side, ring * len(section) + (side + 1) % len(section), len(section)
        faces = np.vstack([np.column_stack(t) for t in ((a, b, b + next_ring), (a, b + next_ring, a + next_ring))])
        record = record.with_part((points + body.points[root]), faces, bone)
    return record


def add_hair_cards(record: Record, rng: Generator) -> Record:
    """Cards that grow from the scalp and fall past the face, neck and back. All are the skull's."""
    if (skull := find_skull(record)) < 0:
        return record
    body, on_head = record.outward_surface, record.weights[:, ancestry_of(record.parents)[:, skull]].sum(1) > 0.8
    if on_head.sum() < 30:
        return record
    middle, size = body.points[on_head].mean(0), np.ptp(body.points[on_head], axis=0).max()
    down = unit(np.average(body.points, 0, body.areas) - middle)
    count, steps, length = rng.integers(8, 120), int(rng.integers(5, 16)), size * rng.uniform(0.3, 1.8) ** 2
    outwards = unit(np.cross(rng.normal(size=(count, 3)), down))
    lifts = size * rng.uniform(0.005, 0.08, (count, 1))
    roots = middle + 0.6 * size * unit(outwards * rng.uniform(0.1, 2.5, (count, 1)) - down)
    # Modelled hair often runs straight into the shoulders and the back.
    obstacles = replace(body, triangles=body.triangles[on_head[body.triangles].any(1) | (rng.random() < 0.5)])
    heights = np.column_stack([lifts * rng.uniform(-0.2, 0.8), np.tile(lifts, steps - 1)])
    paths = comb(obstacles, roots, (down + 0.1 * outwards) * length / (steps - 1), heights, 0.15 * size)
    columns = int(rng.choice([2, 2, 3, 5]))
    across = np.cross(outwards, down) * size * rng.uniform(0.02, 0.06) * columns / 2
    return record.with_part(*ribbons(paths, across, columns), skull)


def add_hair_shell(record: Record, rng: Generator) -> Record:
    """Sculpted hair in one piece, with a fringe over an open face. It may be a sheet or a solid, and is the skull's."""
    if not (trunk := find_trunk(record)) or len(head := record.vertices[find_head_skin(record, trunk.skull)]) < 30:
        return record
    if np.ptp(head, axis=0).max() > 0.6:
        return record
    frame, skin = np.stack([trunk.side, trunk.back, -trunk.down]), record.outward_surface
    low, high = (head @ frame.T).min(0), (head @ frame.T).max(0)
    angles, opening = np.linspace(-np.pi, np.pi, rng.integers(10, 36))[:, None], rng.uniform(1.2, 2.2)
    # Along each column, in radians over the skull and then in its radii straight down.
    lengths = np.interp(np.abs(angles), (opening - 0.4, opening), (1.8 + 5 * rng.random() ** 2, rng.uniform(0.8, 1.3)))
    along = lengths * np.linspace(0.01, 1, rng.integers(8, 24))
    slopes, falls = np.minimum(along, np.pi / 2), np.maximum(along - np.pi / 2, 0)
    widths, backwards = np.sin(slopes) + rng.uniform(-0.05, 0.12) * falls, rng.uniform(0, 0.2) * falls
    paths = np.dstack([widths * np.sin(angles), widths * np.cos(angles) + backwards, np.cos(slopes) - falls])
    if rng.random() < 0.3:
        paths = np.hstack([paths, paths[:, ::-1] * rng.uniform(0.8, 0.95), paths[:, :1]])
    points = ((low + high) / 2 + paths.reshape(-1, 3) * rng.uniform(1.02, 1.25) * (high - low) / 2) @ frame
    if rng.random() < 0.7:  # and otherwise it runs into the shoulders
        hits, gaps = kernels.closest_points(skin.points, skin.triangles, points)
        normals = unit(hits.interpolate(skin.normals)) * (gaps < 0.08)[:, None]
        points += normals * np.maximum(0.01 - dot(points - hits.interpolate(skin.points), normals), 0)[:, None]
    return record.with_part(points, grid_triangles(*paths.shape[:2]), trunk.skull)


def comb(skin: Surface, roots: Array, falls: Array, heights: Array, reach: float) -> Array:
    """(strands, steps, 3) paths that start on the skin, and slide over it at their heights while it is in reach."""
    points, path = roots, []
    for step, height in enumerate(heights.T):
        hits, gaps = kernels.closest_points(skin.points, skin.triangles, points)
        normals = unit(hits.interpolate(skin.normals)) * ((gaps < reach) | (step == 0))[:, None]
        clearance = height - dot(points - hits.interpolate(skin.points), normals)
        path.append(points := points + normals * (np.maximum(clearance, 0) if step else clearance)[:, None])
        points = points + unit(falls - normals * np.minimum(dot(falls, normals), 0)[:, None]) * norm(falls)[:, None]
    return np.stack(path, 1)


def ribbons(paths: Array, across: Array, columns: int) -> tuple[Array, Array]:
    count, steps, _ = paths.shape
    points = paths[:, :, None] + np.linspace(-1, 1, columns)[:, None] * across[:, None, None]
    faces = grid_triangles(steps, columns) + steps * columns * np.arange(count)[:, None, None]
    return points.reshape(-1, 3), faces.reshape(-1, 3)
