"""Builds a small humanoid in Blender: a smooth body, two loose eyes, and an armature. It has no weights."""

import bpy
from bpy.types import Object

from .blob import Limb, surface_around
from .figure import BONES, EYES


def link(name: str, data: object) -> Object:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    obj.select_set(True)
    return obj


def build_character(spacing: float = 0.018) -> tuple[Object, Object, Object]:
    """The armature, the body and the eyes, all selected. `spacing` is the body's edge length."""
    body = build_mesh("Body", [bone[1:] for bone in BONES.values()], spacing)
    eyes = build_mesh("Eyes", [(eye, eye, 0.022, 0.022) for eye in EYES], 0.006)
    return _build_armature(), body, eyes


def build_mesh(name: str, limbs: list[Limb], spacing: float) -> Object:
    vertices, quads = surface_around(limbs, spacing)
    obj = link(name, bpy.data.meshes.new(name))
    obj.data.from_pydata(vertices.tolist(), [], quads.tolist())
    obj.data.shade_smooth()
    return obj


def _build_armature() -> Object:
    armature = link("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, head, tail, _, _) in BONES.items():
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, armature.data.edit_bones.get(parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.show_in_front = True
    return armature
