"""Variations that add things around the head: braids, helmets, glasses and collars."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from autoskin_addon.core.geometry.arrays import Array, dot, norm, unit

from ..records import Record
from .hair import comb
from .landmarks import find_head_skin, find_skull, find_trunk
from .sheets import grid_triangles
from .solids import Mesh, X, Y, between, random_solid, rim, rod

LARGEST_COLLARED_HEAD = 0.18  # its radius; around a larger one a collar would look like hair


def add_braids(record: Record, rng: Generator) -> Record:
    """Strings of lobes, or tails with ties and beads, which are all the skull's."""
    if (skull := find_skull(record)) < 0 or (on_head := find_head_skin(record, skull)).sum() < 20:
        return record
    body, middle = record.outward_surface, record.vertices[on_head].mean(0)
    size, down = min(np.ptp(record.vertices[on_head], axis=0).max(), 0.4), unit(body.centre - middle)
    for _ in range(rng.integers(1, 4)):
        outwards, steps = unit(np.cross(rng.normal(size=3), down)), int(rng.integers(6, 22))
        radius, root = size * rng.uniform(0.05, 0.16), middle + 0.6 * size * unit(outwards - rng.random() * down)
        heights = np.full((1, steps), radius * rng.uniform(0.8, 2.5))
        heights[0, 0], lobed = rng.uniform(-0.2, 0.5) * radius, rng.random() < 0.4
        fall = unit(down + rng.uniform(-0.1, 0.3) * outwards) * radius * rng.uniform(1.2, 1.9 if lobed else 2.5)
        path = comb(body, root[None], fall[None], heights, 4 * radius)[0]
        if lobed:
            pieces = [rod(place - 0.7 * fall, place + 0.7 * fall, radius, rng) for place in path]
        else:
            radii = radius * np.sin(np.linspace(rng.uniform(0.4, 1.5), rng.uniform(2, 3), steps))
            pieces = [_hose(path, radii, np.stack([outwards, np.cross(down, outwards)]), rng)]
        ties = path[[1, -2]][rng.integers(3) :]
        for points, faces in pieces + [random_solid(place, radius * rng.uniform(0.5, 1.3, 3), rng) for place in ties]:
            record = record.with_part(points, faces, skull)
    return record


def _hose(path: Array, radii: Array, across: Array, rng: Generator) -> Mesh:
    """Closed at both ends, or open."""
    if rng.random() < 0.6:
        path, radii = np.vstack([path[0], path, path[-1]]), np.pad(radii, 1)
    angles = np.linspace(0, 2 * np.pi, rng.integers(5, 12))
    rings = radii[:, None, None] * (np.column_stack([np.cos(angles), np.sin(angles)]) @ across)
    return (path[:, None] + rings).reshape(-1, 3), grid_triangles(len(path), len(angles))


def add_headgear(record: Record, rng: Generator) -> Record:
    """Glasses, or a helmet that may come down to the shoulders, with a visor that may have a bone of its own."""
    if not (trunk := find_trunk(record)):
        return record
    frame, skull = np.stack([trunk.side, -trunk.back, -trunk.down]), trunk.skull
    head = record.vertices[find_head_skin(record, skull)] @ frame.T
    if len(head) < 20 or np.ptp(head, axis=0).max() > 2 * np.ptp(head, axis=0).min():
        return record
    middle, radii = (head.min(0) + head.max(0)) / 2, np.ptp(head, axis=0) / 2

    def wearing(record: Record, mesh: Mesh, bone: int) -> Record:
        return record.with_part((middle + mesh[0] * radii) @ frame, mesh[1], bone)

    def shell(scale: float, angles: Array, levels: Array) -> Mesh:
        """Round above the head's middle, and straight below."""
        widths = np.sqrt(1 - levels.clip(0) ** 2)[:, None]
        axes = np.broadcast_arrays(widths * np.sin(angles), widths * np.cos(angles), levels[:, None])
        return scale * np.dstack(axes).reshape(-1, 3), grid_triangles(len(levels), len(angles))

    if rng.random() < 0.45:
        for mesh in _glasses(rng):
            record = wearing(record, mesh, skull)
        return record
    scale, gap = rng.uniform(1.08, 1.35), rng.choice([0, 0, 0.7])
    levels = np.linspace(0.995, -rng.uniform(0.2, 1.15), rng.integers(6, 16))
    record = wearing(record, shell(scale, np.linspace(gap, 2 * np.pi - gap, rng.integers(10, 26)), levels), skull)
    if rng.random() < 0.3:
        return record
    if rng.random() < 0.5:
        ends = (middle + radii * np.array([rng.normal(0, 0.1, 3), (0, rng.uniform(0.4, 1.3), 0)])) @ frame
        record, skull = record.with_bones(ends[:1], ends[1:], skull, ["visor"]), len(record.heads)
    arc, levels = rng.uniform(0.9, 1.7), np.linspace(rng.uniform(0.1, 0.4), -rng.uniform(0.2, 0.8), rng.integers(3, 8))
    return wearing(record, shell(scale + rng.uniform(0.03, 0.15), np.linspace(-arc, arc, 13), levels), skull)


def _glasses(rng: Generator) -> Iterator[Mesh]:
    """For a head that fills the box from -1 to 1, and faces +Y."""
    front, height, wire = rng.uniform(0.8, 1.05), rng.uniform(-0.1, 0.2), float(between(0.015, 0.05, rng))
    lens, rimmed = np.array([rng.uniform(0.24, 0.33), 0.015, rng.uniform(0.12, 0.25)]), rng.random() < 0.6
    yield rod(np.array([-0.15, front, height]), np.array([0.15, front, height]), wire, rng)
    for side in (-1, 1):
        centre, hinge = np.array([0.42 * side, front, height]), np.array([0.95 * side, front, height])
        yield random_solid(centre, lens, rng)
        yield rod(centre + side * lens * X, hinge, wire, rng)
        yield rod(hinge, hinge - (front + 0.2) * Y, wire, rng)
        if rimmed:
            points, faces = rim(lens[[0, 2]], wire, rng)
            yield centre + points[:, [0, 2, 1]], faces


def add_collar(record: Record, rng: Generator) -> Record:
    """It stands on the shoulders, and the head turns inside it."""
    necks = np.flatnonzero(record.named("neck") & record.used & (record.parents >= 0))
    if not len(necks) or not (trunk := find_trunk(record)) or not record.used[chest := record.parents[necks[0]]]:
        return record
    root, head = record.heads[necks[0]], record.vertices[find_head_skin(record, trunk.skull)]
    if len(head) < 20:
        return record
    middle, tops = head.mean(0), dot(root - head, trunk.down)
    if (radius := np.quantile(norm(np.cross(head - middle, trunk.down)), 0.9)) > LARGEST_COLLARED_HEAD:
        return record
    heights = np.linspace(rng.uniform(-0.2, 0) * radius, rng.uniform(0.25, 0.65) * tops.max(), rng.integers(2, 8))
    radii = radius * np.linspace(rng.uniform(0.7, 1.1), rng.uniform(1.1, 1.8), len(heights))
    angles = np.linspace(-1, 1, rng.integers(7, 24))[:, None] * min(rng.uniform(1.3, 5), np.pi)
    ways = np.cos(angles) * trunk.back + np.sin(angles) * trunk.side
    points = root + radii[:, None, None] * ways - heights[:, None, None] * trunk.down
    return record.with_part(points.reshape(-1, 3), grid_triangles(*points.shape[:2]), int(chest))
