"""Writes weights into vertex groups, and binds a mesh to its armature."""

from collections import Counter

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..core.arrays import Array
from ..core.influences import Influences
from .mirrors import live_mirrors

# There is no bulk API for weights, but one call can set many vertices to one value.
WEIGHT_STEPS = 1024
# These make or place the rest shape, so the armature comes after them. It comes before all the others.
SHAPING_MODIFIERS = {
    *("MIRROR", "ARRAY", "SCREW", "BOOLEAN", "CURVE", "LATTICE", "SHRINKWRAP", "SIMPLE_DEFORM"),
    *("DATA_TRANSFER", "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY"),
}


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
    """Replaces the unlocked deform weights of the vertices in the mask."""
    rows, groups = np.flatnonzero(changed), {}
    row_list = rows.tolist()
    for number, bone in enumerate(armature.data.bones):
        if not bone.use_deform:
            continue
        if not (group := obj.vertex_groups.get(bone.name)):
            group = obj.vertex_groups.new(name=bone.name)
        elif not group.lock_weight:
            group.remove(row_list)
        groups[number] = group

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


def bind(obj: Object, armature: Object, rest_matrix: Matrix) -> None:
    """Parents the mesh where it stands, and gives it one Armature modifier for this armature."""
    _parent(obj, armature, rest_matrix)
    stack = obj.modifiers
    existing = [m for m in stack if m.type == "ARMATURE" and m.object in (armature, None)]
    modifier = max(existing, key=lambda m: m.object is not None, default=None) or stack.new("Armature", "ARMATURE")
    modifier.object, modifier.use_vertex_groups = armature, True
    others = [m for m in stack if m != modifier]
    # A modifier that the user placed stays, unless a mirror would copy its deformation to the other side.
    before = {"MIRROR"} if existing else SHAPING_MODIFIERS | {"ARMATURE"}
    earliest = max((place + 1 for place, m in enumerate(others) if m.type in before), default=0)
    place = stack.find(modifier.name)
    if place < earliest or not existing:
        stack.move(place, earliest)
    for mirror in live_mirrors(obj):
        mirror.use_mirror_vertex_groups = True


def _parent(obj: Object, armature: Object, rest_matrix: Matrix) -> None:
    if obj.parent == armature and obj.parent_type == "OBJECT":
        return
    ancestor = armature
    while ancestor := ancestor.parent:
        if ancestor == obj:
            return
    # The object's own channels stay as they are, so that its animation and constraints still hold.
    if not obj.parent:
        frame = Matrix.Identity(4)
    elif obj.constraints and obj.parent_type != "BONE":
        frame = obj.parent.matrix_world @ obj.matrix_parent_inverse
    else:
        frame = rest_matrix @ obj.matrix_basis.inverted_safe()
    obj.parent, obj.parent_type = armature, "OBJECT"
    obj.matrix_parent_inverse = armature.matrix_world.inverted_safe() @ frame
