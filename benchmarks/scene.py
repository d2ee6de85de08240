"""Build a record as Blender objects, bind them, and read the weights back."""

import bpy
import numpy as np

from autoskin_addon.core.geometry.surface import Surface
from benchmarks.timing import automatic_weights
from sample.character import link
from training.subdivision import split_triangles


def build(record: dict) -> tuple:
    """An empty scene with the record's armature (active) and unweighted meshes, all selected."""
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.armatures])
    return add(record)


def add(record: dict) -> tuple:
    rig = link("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = [rig.data.edit_bones.new(str(name)) for name in record["bone_names"]]
    shortest = 1e-4 * float(np.ptp(record["vertices"], axis=0).max())
    for i, bone in enumerate(bones):
        bone.head, bone.tail = record["bone_heads"][i], record["bone_tails"][i]
        if bone.length < shortest:  # Blender deletes bones of no length
            bone.tail.z += shortest
        bone.use_deform = bool(record["bone_deform"][i])
        bone.parent = bones[record["bone_parents"][i]] if record["bone_parents"][i] >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")

    meshes = []
    for i, name in enumerate(record["object_names"]):
        members = np.flatnonzero(record["vertex_object"] == i)
        triangles = record["triangles"][record["vertex_object"][record["triangles"][:, 0]] == i]
        mesh = bpy.data.meshes.new(str(name))
        mesh.from_pydata(record["vertices"][members].tolist(), [], (triangles - members[0]).tolist())
        meshes.append(link(str(name), mesh))
    return rig, meshes


def subdivided(record: dict, levels: int) -> dict:
    """Without its weights, which would not fit in memory."""
    vertices, triangles, owners = record["vertices"], record["triangles"], record["vertex_object"]
    for _ in range(levels):
        edges, triangles = split_triangles(Surface.of(vertices, triangles))
        vertices, owners = np.vstack([vertices, vertices[edges].mean(1)]), np.append(owners, owners[edges[:, 0]])
    order = np.argsort(owners, kind="stable")
    return record | {
        "vertices": vertices[order],
        "triangles": np.argsort(order)[triangles],
        "vertex_object": owners[order],
    }


def bind(method: str) -> None:
    """`heat` is Blender's Automatic Weights; anything else is the add-on's operator."""
    if method == "heat":
        automatic_weights()
    elif method == "default":
        bpy.ops.object.auto_skin()
    else:
        bpy.ops.object.auto_skin(method=method.upper())


def read_weights(meshes: list, bone_names: np.ndarray) -> np.ndarray:
    """Vertex groups as a (vertices, bones) matrix, exactly as stored."""
    column = {str(name): i for i, name in enumerate(bone_names)}
    blocks = []
    for obj in meshes:
        group_column = [column.get(group.name) for group in obj.vertex_groups]
        block = np.zeros((len(obj.data.vertices), len(column)), np.float32)
        for vertex in obj.data.vertices:
            for entry in vertex.groups:
                if group_column[entry.group] is not None:
                    block[vertex.index, group_column[entry.group]] = entry.weight
        blocks.append(block)
    return np.vstack(blocks)
