"""Each bone keeps the name under which Auto Skin first met it, so that rules and checksums outlast a renaming."""

import bpy
from bpy.types import Object

from .targets import armatures_of, is_linked


def present_names(armature: Object) -> dict[str, str]:
    """By first name. Duplicate and Symmetrize copy it, and then the original counts."""
    bearers: dict[str, list[str]] = {}
    for bone in armature.data.bones:
        if first := bone.auto_skin_name:
            bearers.setdefault(first, []).append(bone.name)
    groups = _group_names(armature) if any(len(names) > 1 for names in bearers.values()) else set()
    # Blender renames a bone's groups with it, makes none for a copy, and lists that after the original.
    return {first: max(names, key=lambda name: (name in groups, name == first)) for first, names in bearers.items()}


def first_names(armature: Object) -> dict[str, str]:
    """By present name, for every bone. No two are the same, though a new bone may have a renamed one's old name."""
    present = present_names(armature)
    firsts = {name: first for first, name in present.items()}
    for bone in armature.data.bones:
        if (first := bone.name) not in firsts:
            while first in present:
                first += "+"
            firsts[bone.name], present[first] = first, bone.name
    return {name: firsts[name] for name in armature.data.bones.keys()}  # noqa: SIM118


def keep_first_names(armature: Object) -> None:
    if is_linked(armature.data):
        return
    for bone, first in zip(armature.data.bones, first_names(armature).values(), strict=True):
        if bone.auto_skin_name != first:
            bone.auto_skin_name = first


def _group_names(armature: Object) -> set[str]:
    """Of the first mesh that it deforms. A click gives each a group for every bone."""
    skinned = (obj for obj in bpy.data.objects if obj.vertex_groups and armature in armatures_of(obj))
    return next((set(obj.vertex_groups.keys()) for obj in skinned), set())
