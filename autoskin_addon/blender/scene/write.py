"""Writes weights into vertex groups."""

from collections import Counter

import bpy
import numpy as np
from bpy.types import Object, VertexGroup

from ...core.geometry.arrays import Array, transposed
from ...core.weights.influences import Influences
from .group_users import GroupUsers
from .read import read_weights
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


def write_weights(obj: Object, armature: Object, weights: Influences, changed: Array) -> None:
    """Replaces the unlocked bones' weights of the vertices in the mask."""
    write_weights_of([obj], np.zeros(1, int), armature, weights, changed)


def write_weights_of(
    objects: list[Object],
    starts: Array,
    armature: Object,
    weights: Influences,
    changed: Array,
    current: Influences | None = None,
) -> None:
    """The same for many meshes in one pass. Each one's vertices are the rows from its start on.

    `current` is what they have now, if that has been read already.
    """
    rows, users = np.flatnonzero(changed), GroupUsers()
    bones = [(bone.name, bone.use_deform) for bone in armature.data.bones]
    owners, bounds = np.searchsorted(starts, rows, "right") - 1, [*np.searchsorted(rows, starts).tolist(), len(rows)]
    chosen, vertices, groups = weights[rows], rows - starts[owners], {}
    new = Influences(chosen.bones, rounded(chosen.weights))
    for place, obj in enumerate(objects):
        existing, own = dict(obj.vertex_groups.items()), slice(bounds[place], bounds[place + 1])
        replaced = _replaced_groups(obj, armature, bones, users) if existing else {}
        if len(replaced) * len(vertices[own]) > MOST_BLIND_REMOVALS:
            columns = {group.name: bone for bone, group in replaced.items()}
            old = current[rows[own]] if current else read_weights(obj, columns, vertices[own])
            new.weights[own] = _remove_stale(replaced, vertices[own], old, new[own])
        elif replaced:
            members = vertices[own].tolist()
            for group in replaced.values():
                group.remove(members)
        add_group = obj.vertex_groups.new
        for number, (name, deforms) in enumerate(bones, place * len(bones)):
            if deforms:
                groups[number] = existing.get(name) or add_group(name=name)
    cells = np.flatnonzero(new.weights > 0)
    used = cells // new.bones.shape[1]
    set_weights(groups, vertices[used], owners[used] * len(bones) + new.bones.take(cells), new.weights.take(cells))
    for obj in objects:
        obj.data.update()


def set_weights(groups: dict[int, VertexGroup], vertices: Array, bones: Array, values: Array) -> None:
    """Gives each vertex its value in its bone's group. The fewer different values, the quicker."""
    keys = bones.astype(np.int64) << 32 | values.astype(np.float32).view(np.int32)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    members, firsts, bounds = vertices[order].tolist(), order[starts], [*starts.tolist(), len(order)]
    adders = {bone: groups[bone].add for bone in set(bones[firsts].tolist())}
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


def _replaced_groups(
    obj: Object, armature: Object, bones: list[tuple[str, bool]], users: GroupUsers
) -> dict[int, VertexGroup]:
    """By bone number. Weights on a bone that no longer deforms go too, since they would come alive in an export."""
    unlocked = {group.name: group for group in obj.vertex_groups if not group.lock_weight}
    others = [other.data.bones for other in armatures_of(obj) if other != armature]
    return {
        number: unlocked[name]
        for number, (name, deforms) in enumerate(bones)
        if name in unlocked and (deforms or not (any(name in theirs for theirs in others) or users.uses(obj, name)))
    }


def _remove_stale(groups: dict[int, VertexGroup], vertices: Array, old: Influences, new: Influences) -> Array:
    """Removes the weights that `new` does not replace. Returns its values, with 0 for those already right."""
    # A slot at a time, since numpy is slow along short rows.
    old_bones, values, new_bones, wanted = map(transposed, (old.bones, old.weights, new.bones, new.weights))
    stale, written = values != 0, np.zeros(wanted.shape, bool)
    for slot, other in np.ndindex(len(wanted), len(values)):
        same_cell = (new_bones[slot] == old_bones[other]) & (wanted[slot] > 0)
        stale[other] &= ~same_cell
        written[slot] |= same_cell & (wanted[slot] == values[other])
    vertices, bones = vertices[np.flatnonzero(stale) % len(vertices)], old_bones[stale]
    for bone in groups.keys() & set(np.unique(bones).tolist()):
        groups[bone].remove(vertices[bones == bone].tolist())
    return new.weights * ~written.T
