"""Writes weights into vertex groups."""

from collections import Counter

import bpy
import numpy as np
from bpy.types import Object, VertexGroup

from ...core.geometry.arrays import Array
from ...core.weights.influences import Influences
from .group_users import GroupUsers
from .read import read_cells
from .targets import armatures_of

# There is no bulk API for weights, but one call can set many vertices to one value.
WEIGHT_STEPS = 1024
# Up to this many vertices times groups (0.1 s), all are removed from each group without asking which are in it.
MOST_BLIND_REMOVALS = 2_000_000


def make_single_user(objects: list[Object]) -> list[Object]:
    """Weights and keys live in the mesh, and each of its users stands in its own place. Returns those copied."""
    users, copied = Counter(obj.data for obj in bpy.data.objects), []
    for obj in objects:
        if users[obj.data] > 1:
            users[obj.data] -= 1
            obj.data = obj.data.copy()
            copied.append(obj)
    return copied


def write_weights(
    obj: Object, armature: Object, weights: Influences, changed: Array, users: GroupUsers | None = None
) -> None:
    """Replaces the unlocked bones' weights of the vertices in the mask. One `users` can serve many objects."""
    rows, existing, users = np.flatnonzero(changed), dict(obj.vertex_groups.items()), users or GroupUsers()
    others = [other.data.bones for other in armatures_of(obj) if other != armature]
    groups, replaced = {}, {}
    for number, (name, bone) in enumerate(armature.data.bones.items()):
        group = existing.get(name)
        if bone.use_deform:
            groups[number] = group or obj.vertex_groups.new(name=name)
        # Weights left on a bone that no longer deforms do nothing in Blender, but come alive in an export.
        elif group and (any(name in bones for bones in others) or users.uses(obj, name)):
            continue
        if group and not group.lock_weight:
            replaced[number] = group
    new = Influences(weights.bones[rows], rounded(weights.weights[rows]))
    if len(replaced) * len(rows) > MOST_BLIND_REMOVALS:
        new = _remove_stale(obj, replaced, rows, new)
    elif replaced:
        vertices = rows.tolist()
        for group in replaced.values():
            group.remove(vertices)
    used = new.weights > 0
    set_weights(groups, np.broadcast_to(rows[:, None], used.shape)[used], new.bones[used], new.weights[used])
    obj.data.update()


def set_weights(groups: dict[int, VertexGroup], vertices: Array, bones: Array, values: Array) -> None:
    """Gives each vertex its value in its bone's group. The fewer different values, the quicker."""
    keys = bones.astype(np.int64) << 32 | values.astype(np.float32).view(np.int32)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    members, firsts, bounds = vertices[order].tolist(), order[starts], [*starts.tolist(), len(order)]
    adders = {bone: groups[bone].add for bone in np.unique(bones[firsts]).tolist()}
    for bone, value, start, end in zip(
        bones[firsts].tolist(), values[firsts].tolist(), bounds, bounds[1:], strict=False
    ):
        adders[bone](members[start:end], value, "REPLACE")


def rounded(weights: Array) -> Array:
    """In whole steps, with the first and heaviest weight taking up the difference."""
    values = (np.rint(weights * WEIGHT_STEPS) / WEIGHT_STEPS).astype(np.float32)
    totals = weights.sum(1)
    values[:, 0] = np.where(np.abs(totals - 1) < 1e-5, 1, totals) - values[:, 1:].sum(1)
    return values


def _remove_stale(obj: Object, groups: dict[int, VertexGroup], rows: Array, new: Influences) -> Influences:
    """Removes the weights that `new` does not replace. Returns `new` without those that are already right."""
    places, bones, values = read_cells(obj, {group.name: bone for bone, group in groups.items()}, rows)
    stale, unwritten = np.ones(len(places), bool), new.weights.copy()
    for slot in range(new.bones.shape[1]):
        wanted = new.weights[:, slot].take(places)
        same_cell = (new.bones[:, slot].take(places) == bones) & (wanted > 0)
        stale &= ~same_cell
        unwritten[places[same_cell & (wanted == values)], slot] = 0
    vertices, bones = rows[places[stale]], bones[stale]
    for bone in np.unique(bones).tolist():
        groups[bone].remove(vertices[bones == bone].tolist())
    return Influences(new.bones, unwritten)
