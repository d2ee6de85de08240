"""Finds what already moves a whole mesh with a rig's bones, so that weights would move it twice."""

from collections.abc import Collection, Iterator

import numpy as np
from bpy.types import Bone, Constraint, Modifier, Object

from .actions import animated_paths
from .read import deform_weights, is_skinned, read_geometry
from .targets import armatures_of

TIES = {"ARMATURE", "CHILD_OF", "COPY_TRANSFORMS", "COPY_LOCATION", "COPY_ROTATION"}
DEFORMERS = {"HOOK", "LATTICE", "MESH_DEFORM", "SURFACE_DEFORM"}


def find_carrier(obj: Object, armature: Object, skinned: Collection[Object]) -> Constraint | Modifier | None:
    """`skinned` are the meshes of this click. On a mesh that has its weights, whatever else moves it is meant to."""
    carriers = [tie for tie in _live_ties(obj) if any(map(_moves_skin, _bones_behind(tie, armature, {obj})))]
    carriers += [modifier for modifier in obj.modifiers if _carries(modifier, armature, skinned)]
    return carriers[0] if carriers and not is_skinned(obj, armature) else None


def _live_ties(obj: Object) -> list[Constraint]:
    """A prop that is picked up has no influence until then."""
    ties = [constraint for constraint in obj.constraints if constraint.type in TIES and constraint.enabled]
    return [tie for tie in ties if tie.influence or tie.path_from_id("influence") in animated_paths(obj)]


def _bones_behind(tie: Constraint, armature: Object, seen: set[Object]) -> Iterator[Bone]:
    for link in getattr(tie, "targets", [tie]):
        yield from _bones_moving(link.target, link.subtarget, armature, seen)


def _bones_moving(target: Object | None, bone: str, armature: Object, seen: set[Object]) -> Iterator[Bone]:
    """The named bone if the target is the armature, or else those that it hangs from or is tied to."""
    if target == armature:
        if bone in armature.data.bones:
            yield armature.data.bones[bone]
    elif target and target not in seen:
        seen.add(target)
        yield from _bones_moving(target.parent, target.parent_bone * (target.parent_type == "BONE"), armature, seen)
        for tie in _live_ties(target):
            yield from _bones_behind(tie, armature, seen)


def _moves_skin(bone: Bone) -> bool:
    """A control with no deform bone above or below it adds a motion that weights do not have."""
    return any(each.use_deform for each in (bone, *bone.parent_recursive, *bone.children_recursive))


def _carries(modifier: Modifier, armature: Object, skinned: Collection[Object]) -> bool:
    if modifier.type not in DEFORMERS or not (modifier.show_viewport or modifier.show_render):
        return False
    if modifier.vertex_group or getattr(modifier, "strength", 1) == 0 or not getattr(modifier, "is_bound", True):
        return False
    obj = modifier.id_data
    if modifier.type == "HOOK":
        fades = modifier.falloff_radius and modifier.falloff_type != "NONE"
        whole = not fades and len(modifier.vertex_indices) == len(obj.data.vertices)
        return whole and any(map(_moves_skin, _bones_moving(modifier.object, modifier.subtarget, armature, set())))
    cage = modifier.target if modifier.type == "SURFACE_DEFORM" else modifier.object
    if not cage or not (cage in skinned or _is_wholly_weighted(cage, armature)):
        return False
    return modifier.type != "MESH_DEFORM" or _encloses(cage, obj)


def _is_wholly_weighted(cage: Object, armature: Object) -> bool:
    if armature not in armatures_of(cage):
        return False
    if cage.type == "MESH":
        return bool(deform_weights(cage, armature).all())
    deforming = {bone.name for bone in armature.data.bones if bone.use_deform}
    groups = {group.index for group in cage.vertex_groups if group.name in deforming}
    return all(any(entry.group in groups and entry.weight for entry in point.groups) for point in cage.data.points)


def _encloses(cage: Object, obj: Object) -> bool:
    """By their bounds. Mesh Deform leaves alone what lies outside its cage."""
    outer, inner = (read_geometry(each, each.matrix_world)[0] for each in (cage, obj))
    return bool(np.all((inner >= outer.min(0, initial=np.inf)) & (inner <= outer.max(0, initial=-np.inf))))
