"""Variations that hang a skirt, a cape or long hair on a character, with or without chains of bones of its own."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.geometry.arrays import Array, norm, normalise_rows, smoothstep, unit
from autoskin_addon.core.skeleton.hierarchy import ancestry_of

from ..records import Record
from .landmarks import Trunk, find_trunk


class Cut(NamedTuple):
    """Ranges to draw from. Lengths are in trunks."""

    top: tuple[float, float]  # above the hip
    length: tuple[float, float]
    arc: tuple[float, float]  # radians to each side of the back; past pi the sheet is closed
    flare: float


CUTS = {
    "skirt": Cut((0.05, 0.3), (0.4, 1.5), (1.2, 9), 0.7),
    "cape": Cut((0.75, 0.75), (0.7, 1.8), (0.6, 1.2), 0.15),
    "hair": Cut((1.08, 1.18), (0.5, 1.3), (0.3, 1.5), 0.15),
}
SLICE = 0.06  # half the height of the body's slice that a ring must clear


def grid_triangles(rows: int, columns: int) -> Array:
    row, column = np.mgrid[: rows - 1, : columns - 1].reshape(2, -1)
    a, b = row * columns + column, (row + 1) * columns + column
    return np.vstack([np.column_stack([a, a + 1, b + 1]), np.column_stack([a, b + 1, b])])


class _Sheet(NamedTuple):
    grid: Array  # (rows, columns, 3)
    ways: Array  # outwards, for each column
    anchor: int  # the bone that carries the skin at its top
    closed: bool


def _cut_sheet(record: Record, trunk: Trunk, kind: str, rng: Generator) -> _Sheet:
    cut, rows, columns = CUTS[kind], int(rng.integers(7, 30)), int(rng.integers(8, 50 if kind == "skirt" else 24))
    arc = min(rng.uniform(*cut.arc), np.pi)
    angles = np.linspace(-arc, arc, columns)
    ways = np.cos(angles)[:, None] * trunk.back + np.sin(angles)[:, None] * trunk.side
    top = trunk.hip - trunk.down * trunk.length * rng.uniform(*cut.top)
    drops = np.linspace(0, trunk.length * rng.uniform(*cut.length), rows)
    radii, anchor = _drape(record, trunk, top, drops, ways, rng.uniform(0, cut.flare) ** 1.5, rng.uniform(0.004, 0.025))
    grid = top + drops[:, None, None] * trunk.down + radii[..., None] * ways
    return _Sheet(grid, ways, trunk.skull if kind == "hair" else anchor, arc == np.pi)


def add_loose_sheet(record: Record, rng: Generator) -> Record:
    """A skirt or a cape with no bones of its own: a broad blend of the trunk and legs that it hangs around."""
    if not (trunk := find_trunk(record)):
        return record
    grid = _cut_sheet(record, trunk, str(rng.choice(["skirt", "cape"], p=[0.8, 0.2])), rng).grid
    points, skin = grid.reshape(-1, 3), rng.permutation(np.flatnonzero(_on_trunk(record)))[:600]
    distances = norm(points[:, None] - record.vertices[skin]) + 0.02
    weights = normalise_rows(distances ** -rng.uniform(4, 7) @ record.weights[skin])
    return record.with_part(points, grid_triangles(*grid.shape[:2]), normalise_rows(weights * (weights > 0.01)))


def add_chained_sheet(record: Record, rng: Generator) -> Record:
    if not (trunk := find_trunk(record)) or record.named("cloth").any():
        return record
    kind = str(rng.choice(list(CUTS), p=[0.5, 0.15, 0.35]))
    grid, ways, anchor, closed = _cut_sheet(record, trunk, kind, rng)
    (record, weights), (rows, columns, _) = _hang(record, grid, anchor, kind, closed, rng), grid.shape
    strips, depth = [np.arange(columns)], rng.uniform(0.01, 0.06) if kind == "hair" else 0.012
    if kind == "hair" and rng.random() < 0.7:
        strips = [np.arange(column, column + 2) for column in range(columns - 1)]
    for strip in strips * rng.choice([1, 1, 2]):
        points = grid[:, strip] + rng.uniform(0, depth) * ways[strip]
        table = weights[:, strip].reshape(-1, weights.shape[2])
        record = record.with_part(points.reshape(-1, 3), grid_triangles(rows, len(strip)), table)
    return record


def _on_trunk(record: Record) -> Array:
    arms = (ancestry_of(record.parents) & record.named("upperarm", "forearm", "hand")).any(1)
    return record.weights[:, arms].sum(1) < 0.2


def _drape(
    record: Record, trunk: Trunk, top: Array, drops: Array, ways: Array, flare: float, gap: float
) -> tuple[Array, int]:
    """(rows, columns) radii that clear the body and never narrow, and the bone that carries the skin at the top."""
    on_trunk = _on_trunk(record)
    heights = (record.vertices[on_trunk] - top) @ trunk.down
    level, rings = record.vertices[on_trunk] - top - heights[:, None] * trunk.down, [np.zeros(len(ways))]
    for drop in drops:
        near = level[np.abs(heights - drop) < SLICE]
        reach = np.where(unit(near) @ ways.T > 0.85, norm(near)[:, None], 0).max(0, initial=0.02)
        rings.append(np.maximum(rings[-1] + flare * drops[1], reach + gap))
    radii = np.array(rings[1:])
    for _ in range(3):
        radii = np.maximum(radii, (np.roll(radii, 1, 1) + np.roll(radii, -1, 1)) / 2)
    radii[:, 0] = radii[:, -1] = radii[:, [0, -1]].max(1)  # so that a closed sheet meets itself
    return radii, int(record.weights[on_trunk][np.abs(heights) < SLICE].sum(0).argmax())


def _hang(record: Record, grid: Array, anchor: int, name: str, closed: bool, rng: Generator) -> tuple[Record, Array]:
    """The record with chains down the grid, and (rows, columns, bones) weights."""
    (rows, columns, _), first = grid.shape, len(record.heads)
    count = int(rng.choice([4, 6, 8, 10]) if closed else rng.integers(1, 6))
    links, start = int(rng.integers(1, 5)), int(rng.integers(0, rows // 3))
    places = (np.arange(count) + 0.5) * (columns - 1) / count
    if not closed:  # the outer strands may lie well beyond the chains
        places = places.mean() + rng.uniform(0.5, 1) * (places - places.mean())
    for line in grid[:, places.round().astype(int)].transpose(1, 2, 0):
        joints = np.array([np.interp(np.linspace(start, rows - 1, links + 1), np.arange(rows), x) for x in line]).T
        parents = np.append(anchor, len(record.heads) + np.arange(links - 1))
        record = record.with_bones(joints[:-1], joints[1:], parents, [name] * links)

    period = columns - 1 if closed else None
    around = np.column_stack([np.interp(np.arange(columns), places, own, period=period) for own in np.eye(count)])
    along, soft = (np.arange(rows) - start) / (rows - 1 - start) * links, rng.uniform(0.25, 0.55)
    past = [smoothstep(link - soft * (link + start > 0), link + soft, along) for link in range(links)]
    down = -np.diff(np.column_stack([np.ones(rows), *past, np.zeros(rows)]))
    weights = np.zeros((rows, columns, len(record.heads)), np.float32)
    weights[..., anchor] = down[:, :1]
    weights[..., first:] = (down[:, None, None, 1:] * around[None, :, :, None]).reshape(rows, columns, -1)
    return record, weights
