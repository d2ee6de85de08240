"""Rules and the record of hand work outlast new names for bones and groups."""

import bpy
import numpy as np
import pytest
from painted import CHAIN, along_chain, border, masked, sleeved_chain
from scenes import add_armature, add_mesh, paint, select, select_bones, weights
from shapes import join, tube

ops = bpy.ops.object


def rename(rig, old, new):
    select(rig, mode="EDIT")
    rig.data.edit_bones[old].name = new
    select(rig)


def test_the_clothes_of_a_renamed_bone_are_no_hand_work():
    rig, limb, sleeve, skin_heights, heights = sleeved_chain()
    names = ["first", *"bcd"]
    rename(rig, "a", "first")
    paint(limb, rig, along_chain(skin_heights, (0.4, 0.6, 0.9)), names)
    select(limb)
    ops.auto_skin_update_clothes()
    assert border(weights(sleeve, names)[:, 0], heights) == pytest.approx(0.4, abs=0.015)


def test_a_stroke_with_a_duplicated_bone_is_hand_work():
    rig, limb, sleeve, skin_heights, heights = sleeved_chain()
    rig.data.bones["b"].auto_skin_name = "a"  # as Duplicate and Symmetrize leave it
    table, stroke = weights(sleeve, "abcd"), heights < 0.13
    table[stroke] = (0, 1, 0, 0)
    paint(sleeve, rig, table, "abcd")
    paint(limb, rig, along_chain(skin_heights, (0.2, 0.6, 0.9)), "abcd")
    select(limb)
    ops.auto_skin_update_clothes()
    assert weights(sleeve, "b")[stroke].min() == 1


def test_a_bone_stays_excluded_through_two_renamings():
    rig, limb = add_armature(CHAIN), add_mesh()
    select(rig, limb)
    ops.auto_skin()
    rename(rig, "b", "second")
    select_bones(rig, "second")
    select(limb)
    ops.auto_skin_rule_add(kind="EXCLUDE")
    ops.auto_skin_rule_bones()
    rename(rig, "second", "third")
    select(limb)
    ops.auto_skin()
    assert weights(limb, ["third"]).max() == 0


def test_an_assigned_part_keeps_its_bone_when_that_and_its_group_are_renamed():
    mesh = join(tube(), tube(0.03, (0.15, 0, 0.1), (0.15, 0, 0.2), rings=3))
    rig, obj, pad = add_armature(CHAIN), add_mesh(mesh), np.arange(len(mesh[0])) >= len(tube()[0])
    select(rig, obj)
    ops.auto_skin()
    masked(obj, rig, pad)
    ops.auto_skin_assign(bone="d")
    obj.vertex_groups[obj.auto_skin.rules[0].group].name = "Pad"
    rename(rig, "d", "last")
    select(obj)
    ops.auto_skin()
    assert weights(obj, ["last"])[pad].min() == 1
    assert weights(obj, ["a"])[~pad].max() == 1


def excluding_b():
    rig, limb = add_armature(CHAIN), add_mesh()
    select_bones(rig, "b")
    select(rig, limb)
    ops.auto_skin_rule_add(kind="EXCLUDE")
    ops.auto_skin_rule_bones(mesh="Limb")
    return rig, limb


def test_a_rule_follows_its_bone_when_two_swap_names():
    rig, limb = excluding_b()
    for old, new in (("b", "spare"), ("c", "b"), ("spare", "c")):
        rename(rig, old, new)
    select(rig, limb)
    ops.auto_skin()
    assert weights(limb, "bc").max(0).tolist() == [1, 0]
    limb.auto_skin.rules[0].bones[0].name = "b"  # a script means the bone that has the name now
    ops.auto_skin()
    assert weights(limb, "bc").max(0).tolist() == [0, 1]


def test_a_rule_stays_with_a_renamed_bone_that_is_duplicated():
    rig, limb = excluding_b()
    rename(rig, "b", "big")
    select(rig, mode="EDIT")
    bpy.ops.armature.duplicate()
    select(rig, limb)
    ops.auto_skin()
    assert "big.001" in rig.data.bones
    assert weights(limb, ["big"]).max() == 0


@pytest.mark.parametrize(
    ("skinned", "copy", "copy_leads"), [(False, "b.001", False), (True, "b", False), (True, "b.001", True)]
)
def test_a_rule_stays_with_a_bone_that_is_duplicated_and_then_renamed(skinned, copy, copy_leads):
    rig, limb = excluding_b()
    if skinned:
        ops.auto_skin()
    select(rig, mode="EDIT")
    bpy.ops.armature.duplicate()
    bones = rig.data.edit_bones
    bones["b"].name = "second"
    bones["b.001"].name = copy
    if copy_leads:
        bones["second"].parent = bones[copy]
    select(rig, limb)
    ops.auto_skin()
    assert weights(limb, ["second"]).max() == 0
    assert weights(limb, [copy]).max() > 0.5
