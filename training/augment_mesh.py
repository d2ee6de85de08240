"""Variations of a character's mesh that keep its weights right."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, norm, unit
from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.geometry.proxy import face_outwards
from autoskin_addon.core.geometry.surface import Surface
from autoskin_addon.core.skeleton import posing
from autoskin_addon.core.skeleton.rig import ancestry_of

from .records import Record
from .subdivision import split_triangles


def repose(record: Record, rng: Generator) -> Record:
    """A new rest pose. Limbs swing further than the trunk, as between a T-pose and an A-pose."""
    degrees = np.where(rng.random(len(record.heads)) < 0.15, 30, 8) * record.used * rng.uniform(0.3, 1)
    matrices = record.random_pose(degrees, rng)
    return _deformed(record, matrices)


def reproportion(record: Record, rng: Generator) -> Record:
    """Longer, shorter, thicker and thinner limbs."""
    count = len(record.heads)
    sizes = rng.normal(0, 0.09, count) * record.used
    for bone in np.flatnonzero(record.parents >= 0).tolist():
        sizes[bone] += 0.8 * sizes[record.parents[bone]]
    return _resized(record, sizes + rng.normal(0, 0.1, count), sizes + rng.normal(0, 0.2))


def caricature(record: Record, rng: Generator) -> Record:
    """Cartoon proportions: a huge head, hands or feet, on stubby or spindly limbs."""
    is_ancestor, areas = ancestry_of(record.parents), Surface.of(record.vertices, record.triangles).areas
    carried = areas @ record.weights / areas.sum() + 1e-9
    branches = carried @ is_ancestor
    ends = (branches < 0.3) & (carried > 0.4 * branches) & (branches > 0.015)
    grown = ends & ((is_ancestor & ends).sum(1) == 1)
    in_end = (is_ancestor & grown).any(1)
    sizes = is_ancestor @ (grown * rng.uniform(0, 0.9, len(ends)) * np.minimum(1, 15 * branches))
    return _resized(record, sizes + ~in_end * rng.normal(-0.25, 0.25), sizes + ~in_end * rng.normal(0.1, 0.25))


def _resized(record: Record, log_lengths: Array, log_widths: Array) -> Record:
    count, axes = len(record.heads), unit(record.tails - record.heads)
    along, across = np.exp(log_lengths)[:, None, None], np.exp(log_widths)[:, None, None]
    linear = across * np.eye(3) + (along - across) * axes[:, :, None] * axes[:, None, :]
    matrices = np.zeros((count, 3, 4))
    for bone, parent in enumerate(record.parents):
        head = record.heads[bone]
        moved = matrices[parent] @ np.append(head, 1) if parent >= 0 else head
        matrices[bone] = np.column_stack([linear[bone], moved - linear[bone] @ head])
    return _deformed(record, matrices)


def stretch_and_turn(record: Record, rng: Generator) -> Record:
    matrix = np.diag(np.exp(rng.normal(0, 0.12, 3)))
    if rng.random() < 0.3:
        matrix = matrix @ Rotation.random(rng=rng).as_matrix()
    vertices, heads, tails = (p @ matrix.astype(np.float32) for p in (record.vertices, record.heads, record.tails))
    return replace(record, vertices=vertices, heads=heads, tails=tails)


def cut_out(record: Record, rng: Generator) -> Record:
    """The character's front half as a flat picture, with the bones behind it."""
    depth = np.ptp(record.vertices, axis=0).argmin()
    front = _outward_surface(record).face_normals[:, depth] > 0
    vertices, heads, tails = record.vertices.copy(), record.heads.copy(), record.tails.copy()
    vertices[:, depth] = 0.02 * vertices[:, depth] + rng.uniform(0, 0.8) ** 2
    heads[:, depth] = tails[:, depth] = 0
    return keep_faces(replace(record, vertices=vertices, heads=heads, tails=tails), front)


def subdivide(record: Record, rng: Generator) -> Record:
    """Four times the faces, once or twice, with weights interpolated."""
    for _ in range(rng.integers(1, 3)):
        if len(record.vertices) > 4000:
            break
        edges, triangles = split_triangles(Surface.of(record.vertices, record.triangles))
        vertices, weights = (np.vstack([rows, rows[edges].mean(1)]) for rows in (record.vertices, record.weights))
        record = replace(record, vertices=vertices, triangles=triangles, weights=weights)
    return record


def punch_holes(record: Record, rng: Generator) -> Record:
    keep = np.ones(len(record.triangles), bool)
    for _ in range(rng.integers(1, 4)):
        keep &= ~_patch(record, rng, rng.uniform(0.03, 0.15))
    return keep_faces(record, keep)


def add_layer(record: Record, rng: Generator) -> Record:
    """A piece of clothing: part of the surface, lifted off it, with the weights of the skin beneath."""
    lifted = record.vertices + _outward_surface(record).normals * rng.uniform(0.005, 0.035)
    layer = keep_faces(replace(record, vertices=lifted), _patch(record, rng, rng.uniform(0.2, 0.7)))
    return _with_part(record, layer.vertices, layer.triangles, layer.weights)


def add_prop(record: Record, rng: Generator) -> Record:
    """A rigid horn, plate or bag that grows from skin which follows one bone."""
    firm = np.flatnonzero(record.weights.max(1) > 0.9)
    if not len(firm):
        return record
    anchor = rng.choice(firm)
    bone = record.weights[anchor].argmax()
    ball = unit(rng.normal(size=(rng.integers(12, 60), 3)))
    reach = np.exp(rng.uniform(np.log(0.02), np.log([0.3, 0.08, 0.08])))
    away = record.vertices[anchor] - (record.heads[bone] + record.tails[bone]) / 2
    frame = Rotation.align_vectors(unit(away) + 0.4 * rng.normal(size=3), [1, 0, 0])[0]
    points = record.vertices[anchor] + frame.apply((ball + [0.8, 0, 0]) * reach)
    return _with_part(record, points.astype(np.float32), ConvexHull(ball).simplices, _rigid(record, bone, len(ball)))


def add_hair(record: Record, rng: Generator) -> Record:
    """Locks that grow from one bone's skin and hang beside the skin of the bones above it, which they ignore."""
    body = _outward_surface(record)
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
        record = _with_part(
            record, (points + body.points[root]).astype(np.float32), faces, _rigid(record, bone, len(points))
        )
    return record


def add_armour(record: Record, rng: Generator) -> Record:
    """Rigid shells around some bones' skin, or a robot made of nothing else."""
    owners, whole_robot = record.weights.argmax(1), rng.random() < 0.5
    original_faces, source = len(record.triangles), record
    for bone in np.unique(owners):
        points = source.vertices[source.weights[:, bone] > min(0.35, 0.9 * source.weights[:, bone].max())]
        if len(points) < 6 or not (whole_robot or rng.random() < 0.25):
            continue
        points = rng.permutation(points)[: rng.integers(15, 80)]
        points = points.mean(0) + (points - points.mean(0)) * (rng.uniform(0.85, 1.1) if whole_robot else 1.15)
        corners, faces = submesh(ConvexHull(points, qhull_options="QJ").simplices)
        record = _with_part(record, points[corners].astype(np.float32), faces, _rigid(record, bone, len(corners)))
    if whole_robot:
        record = keep_faces(record, np.arange(len(record.triangles)) >= original_faces)
    return replace(record, deform=record.used)


def keep_limb(record: Record, rng: Generator) -> Record:
    """Only the skin of a short chain of bones, as in a rig for an arm or a tentacle."""
    kept = np.zeros(len(record.heads), bool)
    mass = record.weights.sum(0).astype(float) ** 0.5 * norm(record.tails - record.heads) + 1e-12
    bone = rng.choice(len(mass), p=mass / mass.sum())
    for _ in range(rng.integers(2, 5)):
        kept[bone] = True
        if (bone := record.parents[bone]) < 0:
            break
    keep = (record.weights[:, kept].sum(1) > 0.7)[record.triangles].all(1)
    if keep.sum() < 40 or (kept & record.used).sum() < 2:
        return record
    limb = keep_faces(record, keep)
    weights = limb.weights[:, kept] / limb.weights[:, kept].sum(1, keepdims=True)
    parents = np.arange(kept.sum()) - 1
    return Record(limb.vertices, limb.triangles, limb.heads[kept], limb.tails[kept], parents, weights.any(0), weights)


def _outward_surface(record: Record) -> Surface:
    bones = np.stack([record.heads, record.tails], 1)
    return Surface.of(record.vertices, face_outwards(record.vertices, record.triangles, bones))


def _deformed(record: Record, matrices: Array) -> Record:
    heads, tails = posing.apply(matrices, record.heads), posing.apply(matrices, record.tails)
    return replace(record, vertices=posing.deform(record.vertices, record.weights, matrices), heads=heads, tails=tails)


def _patch(record: Record, rng: Generator, radius: float) -> Array:
    """The faces of one part within a ball."""
    parts, centre = kernels.components(len(record.vertices), record.triangles), rng.choice(record.triangles[:, 0])
    within = (norm(record.vertices - record.vertices[centre]) < radius) & (parts == parts[centre])
    return within[record.triangles].any(1)


def keep_faces(record: Record, keep: Array) -> Record:
    if not keep.any():
        return record
    used, triangles = submesh(record.triangles[keep])
    return replace(record, vertices=record.vertices[used], weights=record.weights[used], triangles=triangles)


def _rigid(record: Record, bone: int, count: int) -> Array:
    return np.tile(np.arange(len(record.heads)) == bone, (count, 1)).astype(np.float32)


def _with_part(record: Record, vertices: Array, triangles: Array, weights: Array) -> Record:
    return replace(
        record,
        vertices=np.vstack([record.vertices, vertices]),
        triangles=np.vstack([record.triangles, triangles + len(record.vertices)]),
        weights=np.vstack([record.weights, weights]),
    )
