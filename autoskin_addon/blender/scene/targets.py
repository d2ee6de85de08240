"""Works out which armature and meshes the user means."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
from bpy.types import ID, Constraint, Context, Object
from mathutils import Matrix

from ...core.errors import AutoSkinError


@dataclass(frozen=True)
class Targets:
    armature: Object
    meshes: list[Object]  # by name, so that the order of selection does not matter


def find_targets(context: Context) -> Targets:
    chosen = {obj for obj in context.view_layer.objects if obj and obj.select_get()}
    if context.object and context.object.mode != "OBJECT":
        chosen.add(context.object)
    armatures = {obj for obj in chosen if obj.type == "ARMATURE"}
    meshes = sorted((obj for obj in chosen if obj.type == "MESH"), key=lambda obj: obj.name)
    armatures = {obj for obj in armatures if generated_rig(obj) not in armatures}
    if len(armatures) > 1 and context.object in armatures:
        armatures = {context.object}
    armatures = armatures or {armature for obj in meshes for armature in armatures_of(obj)}
    if len(armatures) > 1:
        raise AutoSkinError(f"There are several armatures ({quoted(armatures)}). Select only the one to skin to.")
    if not armatures:
        subject = f"There is no armature for {quoted(meshes)}" if meshes else "Nothing is selected"
        raise AutoSkinError(f"{subject}. Select the meshes and their armature.")
    (armature,) = armatures
    if not meshes and armature.mode != "OBJECT":  # posing or editing bones leaves only the armature selected
        meshes = bound_meshes(context, armature)
    widgets = widgets_of(armature)
    if not (meshes := [obj for obj in meshes if obj not in widgets]):
        raise AutoSkinError(f'No mesh is selected. Select the meshes to skin to "{armature.name}".')
    return Targets(armature, meshes)


def is_linked(*blocks: ID) -> bool:
    """Whether any comes from a library, overridden or not."""
    return any(block.library or block.override_library for block in blocks)


def check_editable(meshes: list[Object]) -> None:
    for obj in meshes:
        if is_linked(obj, obj.data):
            raise AutoSkinError(
                f'Mesh "{obj.name}" is linked from a library. Skin it in its own file, '
                "or use Object > Relations > Make Local."
            )


def armatures_of(obj: Object) -> list[Object]:
    bound = [m.object for m in obj.modifiers if m.type == "ARMATURE" and m.object]
    return bound + [obj.parent] if deformed_by_parent(obj) and obj.parent.type == "ARMATURE" else bound


def deformed_by_parent(obj: Object) -> bool:
    """By an armature, a lattice or a curve. Blender stores all three as one parent type, with two names."""
    return bool(obj.parent) and obj.parent_type in ("ARMATURE", "LATTICE")


def is_superseded_by(old: Object, armature: Object) -> bool:
    """A rig with much the same bones reads the same groups, and the two would each move the mesh."""
    theirs = [bone.name for bone in old.data.bones if bone.use_deform]
    return sum(name in armature.data.bones for name in theirs) > len(theirs) / 2


def generated_rig(armature: Object) -> Object | None:
    """The rig that a Rigify metarig has generated. The stored property is read, since Rigify may be disabled."""
    data = armature.data
    # Blender 5.0 moved add-ons' properties out of the custom properties.
    stored = data.bl_system_properties_get() if hasattr(data, "bl_system_properties_get") else data
    return stored.get("rigify_target_rig") if stored is not None else None


def bound_meshes(context: Context, armature: Object) -> list[Object]:
    """The visible meshes that the armature deforms."""
    meshes = (obj for obj in context.view_layer.objects if obj and obj.type == "MESH" and obj.data.polygons)
    return sorted((obj for obj in meshes if armature in armatures_of(obj) and obj.visible_get()), key=lambda o: o.name)


def widgets_of(armature: Object) -> set[Object]:
    return {bone.custom_shape for bone in armature.pose.bones if bone.custom_shape}


def quoted(objects: set[Object] | list[Object]) -> str:
    names = sorted(f'"{obj.name}"' for obj in objects)
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def bone_constraints(obj: Object) -> list[Constraint]:
    """Those by which bones carry the whole object."""
    live = [constraint for constraint in obj.constraints if constraint.enabled and constraint.influence]
    return [c for c in live if c.type == "ARMATURE" or (c.type == "CHILD_OF" and c.target and c.subtarget)]


def hangs_from_bone(obj: Object | None) -> bool:
    if obj is None:
        return False
    return bool(obj.parent and obj.parent_type == "BONE") or bool(bone_constraints(obj)) or hangs_from_bone(obj.parent)


def _any_moves_with_pose(objects: list[Object]) -> bool:
    children = set(objects)
    while children:
        for obj in children:
            on_skin = obj.parent_type.startswith("VERTEX") and obj.parent and armatures_of(obj.parent)
            if on_skin or (obj.parent_type == "BONE" and obj.parent) or any(map(_follows_bone, obj.constraints[:])):
                return True
        children = {obj.parent for obj in children} - {None}
    return False


def _follows_bone(constraint: Constraint) -> bool:
    return constraint.type == "ARMATURE" or bool(getattr(constraint, "subtarget", ""))


def rest_matrices(context: Context, armature: Object, objects: list[Object]) -> list[Matrix]:
    """Where the objects are in the rest pose: one that hangs from a bone moves with it."""
    mirrors = [m.mirror_object for obj in objects for m in obj.modifiers if m.type == "MIRROR" and m.mirror_object]
    with _evaluated(context, [armature, *objects, *mirrors]):
        if armature.data.pose_position == "REST" or not _any_moves_with_pose(objects):
            return [obj.matrix_world.copy() for obj in objects]
        armature.data.pose_position = "REST"
        try:
            context.view_layer.update()
            return [obj.matrix_world.copy() for obj in objects]
        finally:
            armature.data.pose_position = "POSE"
            context.view_layer.update()


@contextmanager
def _evaluated(context: Context, objects: list[Object]) -> Iterator[None]:
    """A disabled or excluded object has a stale matrix, unless a visible object depends on it."""
    if not (unseen := [obj for obj in objects if not obj.visible_get()]):
        yield
        return
    watcher = bpy.data.objects.new("Auto Skin Watcher", bpy.data.meshes.new("Auto Skin Watcher"))
    try:
        for obj in unseen:
            watcher.constraints.new("COPY_LOCATION").target = obj
            if obj.type == "ARMATURE":  # with envelopes it depends on every bone, and so on the bendy ones' curves
                modifier = watcher.modifiers.new("Armature", "ARMATURE")
                modifier.object, modifier.use_bone_envelopes = obj, True
        context.scene.collection.objects.link(watcher)
        context.view_layer.update()
        yield
    finally:
        bpy.data.batch_remove([watcher, watcher.data])


@contextmanager
def outside_edit_mode(context: Context) -> Iterator[None]:
    """In Edit and Sculpt Mode the data is stale, and whatever is written to it is lost."""
    mode = context.object and context.object.mode
    editing = mode in ("EDIT", "SCULPT")
    if editing:
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        context.view_layer.update()
        yield
    finally:
        if editing:
            bpy.ops.object.mode_set(mode=mode)
