"""Variations of a character's mesh that keep its weights right."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.arrays import Array, norm, unit
from autoskin_addon.core.geometry.surface import Surface
from autoskin_addon.core.skeleton import posing
from autoskin_addon.core.skeleton.hierarchy import ancestry_of

from ..records import Record
from ..subdivision import split_triangles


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
    front = record.outward_surface.face_normals[:, depth] > 0
    vertices, heads, tails = record.vertices.copy(), record.heads.copy(), record.tails.copy()
    vertices[:, depth] = 0.02 * vertices[:, depth] + rng.uniform(0, 0.8) ** 2
    heads[:, depth] = tails[:, depth] = 0
    return replace(record, vertices=vertices, heads=heads, tails=tails).with_faces(front)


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
        keep &= ~random_patch(record, rng, rng.uniform(0.03, 0.15))
    return record.with_faces(keep)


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
    limb = record.with_faces(keep).with_bone_order(np.flatnonzero(kept))
    return replace(limb, weights=limb.weights / limb.weights.sum(1, keepdims=True), deform=limb.used)


def _deformed(record: Record, matrices: Array) -> Record:
    heads, tails = posing.apply(matrices, record.heads), posing.apply(matrices, record.tails)
    return replace(record, vertices=posing.deform(record.vertices, record.weights, matrices), heads=heads, tails=tails)


def random_patch(record: Record, rng: Generator, radius: float) -> Array:
    """The faces of one part within a ball."""
    parts, centre = kernels.components(len(record.vertices), record.triangles), rng.choice(record.triangles[:, 0])
    within = (norm(record.vertices - record.vertices[centre]) < radius) & (parts == parts[centre])
    return within[record.triangles].any(1)
