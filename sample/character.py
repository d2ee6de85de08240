"""Builds a small humanoid in Blender: a smooth body, two loose eyes, and an armature. It has no weights."""

import bmesh
import bpy
import numpy as np
from bpy.types import Object

Point = tuple[float, float, float]

# name: (parent, head, tail, radius at the head, radius at the tail). Left bones get a twin on the right.
BONES: dict[str, tuple[str, Point, Point, float, float]] = {
    "hips": ("", (0, 0, 0.92), (0, 0, 1.06), 0.125, 0.11),
    "spine": ("hips", (0, 0, 1.06), (0, 0, 1.22), 0.11, 0.125),
    "chest": ("spine", (0, 0, 1.22), (0, 0, 1.44), 0.135, 0.085),
    "neck": ("chest", (0, 0, 1.44), (0, 0, 1.56), 0.05, 0.045),
    "head": ("neck", (0, 0, 1.56), (0, -0.01, 1.7), 0.05, 0.115),
    "shoulder.L": ("chest", (0.03, 0, 1.4), (0.18, 0, 1.4), 0.08, 0.06),
    "upper_arm.L": ("shoulder.L", (0.18, 0, 1.4), (0.44, 0.02, 1.31), 0.058, 0.042),
    "forearm.L": ("upper_arm.L", (0.44, 0.02, 1.31), (0.68, -0.01, 1.23), 0.044, 0.03),
    "hand.L": ("forearm.L", (0.68, -0.01, 1.23), (0.79, -0.02, 1.195), 0.03, 0.04),
    "thigh.L": ("hips", (0.095, 0, 0.9), (0.12, -0.015, 0.5), 0.085, 0.056),
    "shin.L": ("thigh.L", (0.12, -0.015, 0.5), (0.135, 0.015, 0.09), 0.058, 0.038),
    "foot.L": ("shin.L", (0.135, 0.015, 0.09), (0.14, -0.14, 0.04), 0.042, 0.04),
}
BONES |= {
    name[:-1] + "R": (parent.replace(".L", ".R"), (-head[0], *head[1:]), (-tail[0], *tail[1:]), first, last)
    for name, (parent, head, tail, first, last) in BONES.items()
    if name.endswith(".L")
}
BALLS_PER_BONE = 14


def link(name: str, data: object) -> Object:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    obj.select_set(True)
    return obj


def build_character(spacing: float = 0.018) -> tuple[Object, Object, Object]:
    """The armature, the body and the eyes, all selected. `spacing` is the body's edge length."""
    body = build_body([bone[1:] for bone in BONES.values()], spacing)
    eyes = link("Eyes", _balls([((side * 0.042, -0.105, 1.71), 0.022) for side in (-1, 1)]))
    eyes.data.shade_smooth()
    return _build_armature(), body, eyes


def build_body(limbs: list[tuple[Point, Point, float, float]], spacing: float) -> Object:
    """One smooth surface around limbs, each with its two ends and the radius at each."""
    body = link("Body", _balls([ball for limb in limbs for ball in _balls_along(*limb)]))
    body.modifiers.new("Merge", "REMESH").voxel_size = spacing
    body.modifiers.new("Smooth", "SMOOTH").iterations = round(6 * (0.018 / spacing) ** 2)
    body.data = bpy.data.meshes.new_from_object(body.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    body.modifiers.clear()
    body.data.shade_smooth()
    return body


def _balls_along(head: Point, tail: Point, first: float, last: float) -> list[tuple[tuple[float, ...], float]]:
    shares = [step / BALLS_PER_BONE for step in range(BALLS_PER_BONE + 1)]
    return [
        (tuple(a + (b - a) * t for a, b in zip(head, tail, strict=True)), first + (last - first) * t) for t in shares
    ]


def _balls(balls: list[tuple[tuple[float, ...], float]]) -> object:
    shape, mesh = bmesh.new(), bpy.data.meshes.new("Balls")
    bmesh.ops.create_icosphere(shape, subdivisions=3, radius=1)
    points = np.array([vertex.co for vertex in shape.verts])
    faces = np.array([[vertex.index for vertex in face.verts] for face in shape.faces])
    all_points = np.vstack([points * radius + centre for centre, radius in balls])
    mesh.from_pydata(all_points.tolist(), [], np.vstack([faces + i * len(points) for i in range(len(balls))]).tolist())
    return mesh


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
