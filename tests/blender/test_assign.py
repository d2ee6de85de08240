"""Assign, on props that are mirrored or share their mesh."""

import bpy
import numpy as np
import pytest
from painted import LEG_BONES, painted_legs
from scenes import add_mesh, bend, select, weights, world_points
from shapes import tube

ops = bpy.ops.object


def moved_by(rig, bone, obj):
    rest = world_points(obj)
    bend(rig, bone)
    moves = np.linalg.norm(world_points(obj) - rest, axis=1)
    bend(rig, bone, 0)
    return moves > 1e-4


def test_the_image_under_a_mirror_modifier_goes_to_the_twin():
    rig, _, _ = painted_legs()
    pad = add_mesh(tube(0.03, (0.26, 0, 0.3), (0.26, 0, 0.4), rings=3), "Pad")
    pad.modifiers.new("Mirror", "MIRROR")
    select(rig, pad)
    ops.auto_skin_assign(bone="shin.L")
    left = world_points(pad)[:, 0] > 0
    assert (moved_by(rig, "shin.L", pad) == left).all()
    assert (moved_by(rig, "shin.R", pad) == ~left).all()


@pytest.mark.parametrize("has_groups", [False, True])
def test_a_prop_that_is_mirrored_about_its_own_middle_goes_whole_to_one_bone(has_groups):
    rig, _, _ = painted_legs()
    prop = add_mesh(tube(0.01, (0.02, 0, 0.3), (0.02, 0, 0.4), rings=3), "Prop")
    prop.location.x = 0.3
    prop.modifiers.new("Mirror", "MIRROR")
    for name in LEG_BONES * has_groups:
        prop.vertex_groups.new(name=name)
    select(rig, prop)
    ops.auto_skin_assign(bone="shin.L")
    assert moved_by(rig, "shin.L", prop).all()


def linked_copy(obj):
    copy = obj.copy()
    bpy.context.scene.collection.objects.link(copy)
    return copy


def test_assigning_a_linked_duplicate_leaves_its_original():
    rig, _, _ = painted_legs()
    pad = add_mesh(tube(0.03, (0.26, 0, 0.3), (0.26, 0, 0.4), rings=3), "Pad")
    select(rig, pad)
    ops.auto_skin_assign(bone="shin.L")
    other = linked_copy(pad)
    other.scale.x = -1
    select(rig, other)
    ops.auto_skin_assign(bone="shin.R")
    assert weights(pad, ["shin.L"]).min() == weights(other, ["shin.R"]).min() == 1


def test_every_selected_linked_duplicate_is_assigned():
    rig, _, _ = painted_legs()
    stud = add_mesh(tube(0.01, (0, 0.2, 1.2), (0, 0.2, 1.22), rings=3), "Stud")
    studs = [stud, linked_copy(stud), linked_copy(stud)]
    select(rig, *studs)
    ops.auto_skin_assign(bone="hips")
    assert all(moved_by(rig, "hips", each).all() for each in studs)


@pytest.mark.parametrize("locked", ["shin.L", "hips"])
def test_a_lock_that_would_stop_it_is_named_and_no_rule_changes(locked):
    rig, _, _ = painted_legs()
    pad = add_mesh(tube(0.03, (0.26, 0, 0.3), (0.26, 0, 0.4), rings=3), "Pad")
    select(rig, pad)
    ops.auto_skin_assign(bone="shin.L")
    (pad.vertex_groups.get(locked) or pad.vertex_groups.new(name=locked)).lock_weight = True
    with pytest.raises(RuntimeError, match="Locked vertex groups"):
        ops.auto_skin_assign(bone="hips")
    assert [bone.name for rule in pad.auto_skin.rules for bone in rule.bones] == ["shin.L"]
