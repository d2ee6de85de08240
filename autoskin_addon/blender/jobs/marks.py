"""Marks vertices and parts for the next Auto Skin: pins, rules, and Assign, which also sets the weights."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ...core.errors import AutoSkinError
from ...core.geometry.arrays import Array
from ...core.repairs.loose_parts import whole_parts
from ...core.repairs.mirror_images import heights, mirrored_selection
from ...core.repairs.region import VISIBLE_CHANGE
from ...core.weights.influences import Influences
from ...worker import worker
from ..scene.binding import bind, check_bindable, check_not_carried
from ..scene.mirrors import WholeMesh, choose_swaps, set_swaps
from ..scene.parenting import keeps_parent, reparent
from ..scene.read import bone_numbers, read_geometry, read_group_mask, read_weights
from ..scene.regions import Placed, SceneRegion, add_group
from ..scene.rules import PART_GROUP, checksum_of, group_of, new_part_name, set_bones
from ..scene.selection import selected_vertices
from ..scene.targets import armatures_of, check_editable, find_targets, rest_matrices
from ..scene.write import make_single_user
from .scope import Scope, describe_change


def selected_parts(obj: Object) -> Array:
    """A mask of the loose parts that have selected vertices."""
    if not (selected := selected_vertices(obj)).any() or selected.all():
        return selected
    return worker.call(whole_parts, *read_geometry(obj, Matrix()), selected)


def with_images(placed: Placed, selected: Array) -> Array:
    return worker.call(
        mirrored_selection, placed.vertices, placed.gathered.character.triangles, placed.mirror, selected
    )


def add_rule(obj: Object, kind: str, members: Array | None, armature: Object | None, bones: Sequence[str]) -> None:
    """For the vertices of a mask, or with None, for the whole mesh."""
    rules = obj.auto_skin.rules
    for index, rule in reversed(list(enumerate(rules))):
        if (group := group_of(obj, rule, armature)) is None:
            rules.remove(index)
        else:  # or the new group could take the name that a renamed one had
            rule.group = group
    rule = rules.add()
    rule.kind = kind
    if members is not None and not members.all():
        rule.group, rule.checksum = add_group(obj, new_part_name()), checksum_of(np.flatnonzero(members))
        obj.vertex_groups[rule.group].add(np.flatnonzero(members).tolist(), 1, "REPLACE")
    set_bones(rule, armature, bones)


def assign_parts(context: Context, scope: Scope, name: str) -> str:
    """Puts the selected loose parts, or the whole meshes, on one bone. With X symmetry their images go to its twin."""
    if not scope.masked:  # linked duplicates stand in their own places
        shared = {obj.data for obj in scope.targets.meshes}
        meshes = [obj for obj in find_targets(context).meshes if obj.data in shared]
        scope = replace(scope, targets=replace(scope.targets, meshes=meshes))
    armature, meshes = scope.targets.armature, scope.targets.meshes
    check_editable(meshes)
    unbound = [obj for obj in meshes if armature not in armatures_of(obj)]
    placed = scope.place(context)
    gathered, names = placed.gathered, placed.rig.names
    members, bone = scope.selection(gathered), names.index(name)
    for obj in unbound:
        check_bindable(obj, armature)
    for obj in meshes:
        check_not_carried(obj, armature, meshes)
    keep_parents = [keeps_parent(obj, armature, unbound) for obj in unbound]  # which may refuse too
    if not members.all():
        members = worker.call(whole_parts, placed.vertices, gathered.character.triangles, members)
    bones = np.where(members, bone, -1)
    if scope.symmetry and (twin := placed.mirror.partners[bone]) != bone:
        bones = _share_with_twin(placed, members, bone, twin)
    assigned = np.append(placed.rig.bones, -1)[bones]
    swaps = {obj: _swaps_for(obj, mesh, armature, assigned[rows]) for obj, mesh, rows in gathered.each() if mesh.swaps}

    scene = SceneRegion(placed, bones >= 0, bones >= 0, scope.max_influences, symmetry=False, use_rules=False)
    region, allowance = scene.region, scene.region.allowance
    if (allowance.held[allowance.cases, bones[bones >= 0]] | (allowance.room < VISIBLE_CHANGE)).all():
        raise AutoSkinError(f'Locked vertex groups keep the selection off "{name}". Unlock them, and assign again.')
    make_single_user(unbound if scope.editing else meshes)
    rows = np.flatnonzero(~(region.pinned & (region.weights.totals > 0)))
    scene.write(region.change(rows, Influences(bones[bones >= 0][rows, None], np.ones((len(rows), 1), np.float32))))
    for obj, mesh, rows in gathered.each():
        own = bones[rows[: mesh.own_count]]
        for number in np.unique(own[own >= 0]):
            _remember(obj, own == number, armature, names[number])
            twin_name = bpy.utils.flip_name(names[number])
            if any(swaps.get(obj, ())) and twin_name in names and twin_name not in obj.vertex_groups:
                add_group(obj, twin_name)
    for obj, own_swaps in swaps.items():
        set_swaps(obj, own_swaps)
    for obj, rest, keep in zip(unbound, rest_matrices(context, armature, unbound), keep_parents, strict=True):
        if not keep:
            reparent(obj, armature, rest)
        bind(obj, armature)
    counts = scene.finish()
    return describe_change(f'Assigned to "{name}":', counts) + " A Rigid rule keeps the parts there."


def _swaps_for(obj: Object, mesh: WholeMesh, armature: Object, bones: Array) -> tuple[bool, ...]:
    """For its Mirror modifiers, once each vertex and image is on its bone. One with -1 keeps its weights."""
    weights = mesh.repeat_weights(read_weights(obj, bone_numbers(armature)), armature)
    return choose_swaps(obj.name, mesh, weights.riding(bones), armature)


def _share_with_twin(placed: Placed, members: Array, bone: int, twin: int) -> Array:
    """Each vertex's bone, or -1. Of a pair of parts, the one on the bone's side gets it."""
    triangles, rig = placed.gathered.character.triangles, placed.rig
    side = heights(rig.heads[[bone]] + rig.tails[[bone]], replace(placed.mirror, offset=2 * placed.mirror.offset))
    beside = heights(placed.vertices, placed.mirror) * side >= 0
    own = (
        worker.call(whole_parts, placed.vertices, triangles, members & beside) if (members & beside).any() else members
    )
    images = worker.call(whole_parts, placed.vertices, triangles, with_images(placed, own))
    return np.where(own, bone, np.where(images, twin, np.where(members, bone, -1)))


def _remember(obj: Object, members: Array, armature: Object, name: str) -> None:
    """The new rule replaces those of earlier clicks on the same parts, so that they do not pile up."""
    rules = obj.auto_skin.rules
    for index, rule in reversed(list(enumerate(rules))):
        group = obj.vertex_groups.get(rule.group)
        if rule.kind != "RIGID" or len(rule.bones) != 1 or (rule.group and not rule.group.startswith(PART_GROUP)):
            continue
        if members.all() or (group and not (read_group_mask(obj, group.name) & ~members).any()):
            rules.remove(index)
            if group and all(other.group != group.name for other in rules):
                active = obj.vertex_groups[max(obj.vertex_groups.active_index, 0)].name
                obj.vertex_groups.remove(group)
                obj.vertex_groups.active_index = max(obj.vertex_groups.find(active), 0)
    add_rule(obj, "RIGID", members, armature, [name])
    rules[-1].assigned_count = len(members) * bool(members.all())
