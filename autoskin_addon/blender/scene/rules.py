"""The rules that are stored with a mesh. Their bones and parts are found again after a renaming."""

import secrets
import zlib
from collections.abc import Sequence

import numpy as np
from bpy.types import Object, PropertyGroup

from ...core.geometry.arrays import Array
from ...core.repairs.region import VISIBLE_CHANGE
from ...core.weights.comparison import difference
from ...core.weights.influences import Influences
from .first_names import first_names, keep_first_names, present_names
from .read import bone_mask, bone_numbers, read_cells, read_group_mask, read_weights

PART_GROUP = "Auto Skin Part"  # begins the names of the groups that are made for rules
FORMER_PART = "Former Part"


def new_part_name() -> str:
    """Join merges groups of one name, even those of objects from different files."""
    return f"{PART_GROUP} {secrets.token_hex(3)}"


def rename_part(obj: Object, rule: PropertyGroup, name: str = "") -> None:
    """A duplicate has its original's groups, which must not merge once their rules differ."""
    if rule.group.startswith(PART_GROUP) and rule.group in obj.vertex_groups and obj.data.users == 1:
        group = obj.vertex_groups[rule.group]
        sharing = [other for other in obj.auto_skin.rules if other.group == group.name]
        group.name = name or new_part_name()
        for other in sharing:
            other.group = group.name


def release_part(obj: Object, rule: PropertyGroup) -> None:
    """Its group outlasts the rule, but must not merge with that of a duplicate which still has one."""
    if sum(other.group == rule.group for other in obj.auto_skin.rules) == 1:
        rename_part(obj, rule, FORMER_PART)


def set_bones(rule: PropertyGroup, armature: Object | None, names: Sequence[str]) -> None:
    rule.bones.clear()
    if armature and names:
        keep_first_names(armature)
        firsts = first_names(armature)
        for name in names:
            bone = rule.bones.add()
            bone.name, bone.first_name = name, firsts[name]


def bones_of(rule: PropertyGroup, armature: Object | None) -> list[str]:
    """Their present names. One that is gone keeps its last."""
    present, bones = (present_names(armature), armature.data.bones) if armature and rule.bones else ({}, ())
    # A script gives only the name, and means the bone that has it now.
    return [
        name if not first and name in bones else present.get(first or name, name)
        for name, first in ((bone.name, bone.first_name) for bone in rule.bones)
    ]


def checksum_of(vertices: Array) -> str:
    return f"{zlib.crc32(np.sort(vertices).astype('<i8').tobytes()):x}"


def group_of(obj: Object, rule: PropertyGroup, armature: Object | None) -> str | None:
    """Its present name, or None if it was made for the rule and is gone: an undo in Edit Mode leaves only the rule."""
    if rule.group in obj.vertex_groups or not rule.group.startswith(PART_GROUP):
        return rule.group
    taken = {other.group for other in obj.auto_skin.rules} | set(armature.data.bones.keys() if armature else ())
    names = [group.name for group in obj.vertex_groups if group.name not in taken]
    vertices, columns, _ = read_cells(obj, {name: column for column, name in enumerate(names)})
    return next((name for i, name in enumerate(names) if checksum_of(vertices[columns == i]) == rule.checksum), None)


def moves_unruled_part(obj: Object, armature: Object, weights: Influences, rows: Array) -> bool:
    """Whether the mesh's `rows` of these weights take a part off its bone, now that a join has dropped its rule."""
    ruled = {rule.group for rule in obj.auto_skin.rules}
    for group in obj.vertex_groups:
        if group.name.startswith(PART_GROUP) and group.name not in ruled:
            part = np.flatnonzero(read_group_mask(obj, group.name))
            old, new = read_weights(obj, bone_numbers(armature), part), weights[rows[part]]
            if len(part) and (old.weights.max(1) == 1).all() and difference(old, new).max() > VISIBLE_CHANGE:
                return True
    return False


def whole_mesh_of(obj: Object, rule: PropertyGroup, armature: Object) -> Array:
    """A mask for a rule with no group. Of what has been joined to an assigned mesh, it spares what has other bones."""
    count = len(obj.data.vertices)
    if rule.assigned_count in (0, count):
        return np.ones(count, bool)
    weights = read_weights(obj, bone_numbers(armature))
    own = weights.only(bone_mask(armature, set(bones_of(rule, armature)))).totals
    return (own == weights.totals) | ~own.any()
