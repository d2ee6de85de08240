"""Builds and inspects scenes in Blender."""

from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
from shapes import LIMB, tube

from sample.character import link
from sample.extension import installed


def add_armature(bones=LIMB, name="Rig"):
    armature = link(name, bpy.data.armatures.new(name))
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    made = []
    for bone_name, head, tail, parent in bones:
        made.append(armature.data.edit_bones.new(bone_name))
        made[-1].head, made[-1].tail, made[-1].parent = head, tail, made[parent] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def add_mesh(mesh=None, name="Limb"):
    points, faces = mesh or tube()
    data = bpy.data.meshes.new(name)
    data.from_pydata(np.asarray(points).tolist(), [], np.asarray(faces).tolist())
    return link(name, data)


def select(*objects, mode="OBJECT"):
    """The last becomes the active one."""
    if bpy.context.object:
        bpy.ops.object.mode_set(mode="OBJECT")
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in objects)
    if objects:
        bpy.context.view_layer.objects.active = objects[-1]
        bpy.ops.object.mode_set(mode=mode)


def click(correctives=False, **settings):
    """As the panel's button does."""
    cloth_settings = installed("core.correctives.job").ClothSettings(steps=40)
    cloth = installed("blender.jobs.correctives").ClothOptions(cloth_settings) if correctives else None
    targets = installed("blender.scene.targets").find_targets(bpy.context)
    options = installed("blender.scene.character").Options(installed("core.job").Settings(**settings))
    tasks = installed("blender.jobs.plan").plan_tasks(bpy.context, targets, options, cloth)
    return installed("blender.jobs.runner").BackgroundRun(bpy.context, tasks)


def children_of(process):
    """On Linux."""
    children = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has just ended
            if int(path.read_text().rpartition(")")[2].split()[1]) == process:
                children.append(int(path.parent.name))
    return children


def select_vertices(obj, mask):
    installed("blender.scene.selection").select_vertices(obj, np.asarray(mask))


def selected_vertices(obj):
    return np.array([vertex.select for vertex in obj.data.vertices])


def select_bones(armature, *names):
    for bone in armature.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in names


def bone_names(armature):
    return [bone.name for bone in armature.data.bones]


def weights(obj, names=("upper", "lower")):
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    columns = {obj.vertex_groups[name].index: column for column, name in enumerate(names) if name in obj.vertex_groups}
    table = np.zeros((len(obj.data.vertices), len(names)))
    for vertex in obj.data.vertices:
        for entry in vertex.groups:
            if entry.group in columns:
                table[vertex.index, columns[entry.group]] = entry.weight
    return table


def paint(obj, armature, table, names=("upper", "lower")):
    for name, column in zip(names, np.transpose(table), strict=True):
        group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
        group.remove(range(len(column)))
        for vertex in np.flatnonzero(column):
            group.add([int(vertex)], float(column[vertex]), "REPLACE")
    if not obj.find_armature():
        obj.modifiers.new("Armature", "ARMATURE").object = armature


def rest_points(obj):
    return np.array([vertex.co for vertex in obj.data.vertices])


def faces_of(obj):
    return np.array([triangle.vertices for triangle in obj.data.loop_triangles])


def world_points(obj):
    """As deformed."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def bend(armature, name, radians=1.0, axis=0):
    bone = armature.pose.bones[name]
    bone.rotation_mode = "XYZ"
    bone.rotation_euler[axis] = radians


def snapshot():
    """Whatever a failed run must leave alone."""
    objects = {
        obj.name: (
            obj.data and obj.data.name,
            obj.parent and obj.parent.name,
            obj.mode,
            [(m.name, m.type, getattr(m, "use_mirror_vertex_groups", None)) for m in obj.modifiers],
            np.array(obj.matrix_parent_inverse).tolist(),
            _mesh_contents(obj) if obj.type == "MESH" else None,
        )
        for obj in bpy.data.objects
    }
    return objects | {
        "data": [sorted(kind.keys()) for kind in (bpy.data.meshes, bpy.data.shape_keys, bpy.data.actions)]
    }


def _mesh_contents(obj):
    keys = obj.data.shape_keys
    drivers = keys.animation_data.drivers if keys and keys.animation_data else ()
    return (
        obj.vertex_groups.keys(),
        obj.data.auto_skin_checksums,
        weights(obj, obj.vertex_groups.keys()).tolist(),
        keys and keys.key_blocks.keys(),
        sorted((curve.data_path, curve.driver.expression) for curve in drivers),
    )
