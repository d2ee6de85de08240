"""Writes weights into vertex groups."""

from collections import Counter

import bpy
import numpy as np
from bpy.types import Object

from ...core.geometry.arrays import Array
from ...core.weights.influences import Influences
from .targets import armatures_of

# There is no bulk API for weights, but one call can set many vertices to one value.
WEIGHT_STEPS = 1024


def make_single_user(objects: list[Object]) -> list[Object]:
    """Weights and keys live in the mesh, and each of its users stands in its own place. Returns those copied."""
    users, copied = Counter(obj.data for obj in bpy.data.objects), []
    for obj in objects:
        if users[obj.data] > 1:
            users[obj.data] -= 1
            obj.data = obj.data.copy()
            copied.append(obj)
    return copied


def write_weights(obj: Object, armature: Object, weights: Influences, changed: Array) -> None:
    """Replaces the unlocked bones' weights of the vertices in the mask."""
    rows, groups = np.flatnonzero(changed), {}
    row_list, others = rows.tolist(), [other for other in armatures_of(obj) if other != armature]
    for number, bone in enumerate(armature.data.bones):
        group = obj.vertex_groups.get(bone.name)
        # Weights left on a bone that no longer deforms do nothing in Blender, but come alive in an export.
        if group and not group.lock_weight and (bone.use_deform or all(bone.name not in o.data.bones for o in others)):
            group.remove(row_list)
        if bone.use_deform:
            groups[number] = group or obj.vertex_groups.new(name=bone.name)

    values = _rounded(weights.weights[rows])
    used = values > 0
    keys = weights.bones[rows][used].astype(np.int64) << 32 | values[used].view(np.int32)
    order = np.argsort(keys)
    vertices = np.broadcast_to(rows[:, None], values.shape)[used][order].tolist()
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    bounds = [*starts.tolist(), len(vertices)]
    batches = zip(
        (keys[order[starts]] >> 32).tolist(), values[used][order[starts]].tolist(), bounds, bounds[1:], strict=False
    )
    for bone, value, start, end in batches:
        groups[bone].add(vertices[start:end], value, "REPLACE")
    obj.data.update()


def _rounded(weights: Array) -> Array:
    """In whole steps, with the first and heaviest weight taking up the difference."""
    values = (np.rint(weights * WEIGHT_STEPS) / WEIGHT_STEPS).astype(np.float32)
    totals = weights.sum(1)
    values[:, 0] = np.where(np.abs(totals - 1) < 1e-5, 1, totals) - values[:, 1:].sum(1)
    return values
