"""Reads Blender's objects as arrays, in world space and the rest pose. Changes nothing."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.geometry.arrays import Array, transform
from ...core.weights.influences import Influences
from .evaluation import group_values
from .targets import armatures_of

# What reading weights costs, in seconds. Only the ratios matter.
LOOP_COST_PER_VERTEX = 4e-6
BULK_COST, BULK_COST_PER_CELL = 6e-3, 8e-9


def read_attribute(items: object, name: str, dtype: type, width: int = 1) -> Array:
    values: Array = np.empty(len(items) * width, dtype)  # type: ignore[arg-type]
    items.foreach_get(name, values)  # type: ignore[attr-defined]
    return values.reshape(-1, width) if width > 1 else values


def bone_numbers(armature: Object) -> dict[str, int]:
    return {bone.name: number for number, bone in enumerate(armature.data.bones)}


def bone_mask(armature: Object, names: set[str]) -> Array:
    bones = armature.data.bones
    return np.array([name in names for name in bones.keys()], bool) if names else np.zeros(len(bones), bool)  # noqa: SIM118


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
    if len(corner_vertices) == 3 * len(mesh.polygons):
        return vertices, corner_vertices.reshape(-1, 3)
    return vertices, corner_vertices[read_attribute(mesh.loop_triangles, "loops", np.int32, 3)]


def read_weights(obj: Object, columns: dict[str, int], rows: Array | None = None) -> Influences:
    """The weights of the groups that `columns` names, numbered as it says: of every vertex, or of those in `rows`."""
    count = len(obj.data.vertices if rows is None else rows)
    places, bones, values = read_cells(obj, columns, rows)
    if not len(places):
        return Influences.empty(count)
    order = np.argsort(places, kind="stable")
    places, counts = places[order], np.bincount(places, minlength=count)
    cells = places * counts.max() + np.arange(len(places)) - (counts.cumsum() - counts)[places]
    weights = Influences(np.zeros((count, counts.max()), np.int32), np.zeros((count, counts.max()), np.float32))
    weights.bones.ravel()[cells], weights.weights.ravel()[cells] = bones[order], values[order]
    return weights


def read_cells(obj: Object, columns: dict[str, int], rows: Array | None = None) -> tuple[Array, Array, Array]:
    """The same weights, flat: each one's place in `rows`, its column and its value, which is never 0."""
    mesh, names = obj.data, obj.vertex_groups.keys()
    column_of = {index: columns[name] for index, name in enumerate(names) if name in columns}
    loop_cost = LOOP_COST_PER_VERTEX * len(mesh.vertices if rows is None else rows) * bool(column_of)
    in_bulk = BULK_COST + BULK_COST_PER_CELL * len(mesh.vertices) * len(column_of) < loop_cost
    # An attribute hides a group of the same name from Geometry Nodes.
    if in_bulk and not mesh.is_editmode and columns.keys().isdisjoint(mesh.attributes.keys()):
        places, values = [], []
        for column in group_values(mesh, [names[index] for index in column_of]):
            wanted = column if rows is None else column[rows]
            places.append(np.flatnonzero(wanted != 0))
            values.append(wanted[places[-1]])
        bones = np.repeat(np.array(list(column_of.values()), np.int32), list(map(len, places)))
        return np.concatenate(places), bones, np.concatenate(values)

    vertices = mesh.vertices if rows is None else map(mesh.vertices.__getitem__, rows.tolist())
    cells = [
        (place, column_of[entry.group], entry.weight)
        for place, vertex in enumerate(vertices if column_of else ())
        for entry in vertex.groups
        if entry.group in column_of
    ]
    table = np.array(cells).reshape(-1, 3)
    table = table[table[:, 2] != 0]
    return table[:, 0].astype(np.int64), table[:, 1].astype(np.int32), table[:, 2].astype(np.float32)


def deform_weights(obj: Object, armature: Object) -> Array:
    """Each vertex's sum."""
    return read_weights(obj, {bone.name: 0 for bone in armature.data.bones if bone.use_deform}).totals


def is_skinned(obj: Object, armature: Object) -> bool:
    return armature in armatures_of(obj) and bool(deform_weights(obj, armature).any())


def read_group_mask(obj: Object, name: str) -> Array:
    mask = np.zeros(len(obj.data.vertices), bool)
    if name in obj.vertex_groups:
        mask[read_cells(obj, {name: 0})[0]] = True
    return mask


def read_selection(obj: Object) -> Array:
    flags = obj.data.attributes.get(".select_vert")  # far quicker than asking each vertex
    return read_attribute(flags.data, "value", bool) if flags else np.zeros(len(obj.data.vertices), bool)
