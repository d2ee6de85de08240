"""Reads Blender's objects as arrays, in world space and the rest pose. Changes nothing."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.geometry.arrays import Array, transform
from ...core.weights.influences import Influences


def read_attribute(items: object, name: str, dtype: type, width: int = 1) -> Array:
    values: Array = np.empty(len(items) * width, dtype)  # type: ignore[arg-type]
    items.foreach_get(name, values)  # type: ignore[attr-defined]
    return values.reshape(-1, width) if width > 1 else values


def bone_numbers(armature: Object) -> dict[str, int]:
    return {bone.name: number for number, bone in enumerate(armature.data.bones)}


def bone_mask(armature: Object, names: set[str]) -> Array:
    return np.array([bone.name in names for bone in armature.data.bones], bool)


def selected_bone_names(armature: Object) -> set[str]:
    # Blender 5.0 moved the selection from the bone to the pose bone.
    return {bone.name for bone in armature.pose.bones if (bone if hasattr(bone, "select") else bone.bone).select}


def read_geometry(obj: Object, world: Matrix) -> tuple[Array, Array]:
    mesh = obj.data
    if mesh.shape_keys:
        positions = read_attribute(mesh.shape_keys.reference_key.data, "co", np.float32, 3)
    elif mesh.vertices:
        positions = read_attribute(mesh.attributes["position"].data, "vector", np.float32, 3)
    else:
        positions = np.empty((0, 3), np.float32)
    with np.errstate(invalid="ignore"):  # bad coordinates get their own error
        vertices = transform(np.array(world), positions)
    if not mesh.polygons:
        return vertices, np.empty((0, 3), np.int32)
    # Far quicker than asking each triangle for its vertices.
    corner_vertices = read_attribute(mesh.attributes[".corner_vert"].data, "value", np.int32)
    return vertices, corner_vertices[read_attribute(mesh.loop_triangles, "loops", np.int32, 3)]


def read_weights(obj: Object, columns: dict[str, int]) -> Influences:
    """The weights of the groups that `columns` names, numbered as it says."""
    count = len(obj.data.vertices)
    column_of = {group.index: columns[group.name] for group in obj.vertex_groups if group.name in columns}
    entries = [
        (row, column_of[entry.group], entry.weight)
        for row, vertex in enumerate(obj.data.vertices if column_of else ())
        for entry in vertex.groups
        if entry.group in column_of
    ]
    if not entries:
        return Influences.empty(count)
    rows, bones, values = np.array(entries).T
    rows = rows.astype(int)
    slots = np.arange(len(rows)) - np.searchsorted(rows, rows)
    weights = Influences(np.zeros((count, slots.max() + 1), np.int32), np.zeros((count, slots.max() + 1), np.float32))
    weights.bones[rows, slots], weights.weights[rows, slots] = bones, values
    return weights


def read_group_mask(obj: Object, name: str) -> Array:
    return read_weights(obj, {name: 0}).totals > 0


def read_selection(obj: Object) -> Array:
    return read_attribute(obj.data.vertices, "select", bool)
