"""After Ctrl-J, each rule covers only what it covered."""

import bpy
import numpy as np
import pytest
from painted import CHAIN, masked
from scenes import add_armature, add_mesh, installed, rest_points, select, select_bones, weights
from shapes import join, tube

ops = bpy.ops.object


def stud(x, z):
    return tube(0.02, (x, 0, z), (x, 0, z + 0.05), rings=3)


@pytest.fixture
def chain():
    rig, limb = add_armature(CHAIN), add_mesh()
    ops.auto_skin()
    return rig, limb


def join_and_skin(*objects):
    """Into the last. Returns its vertices' x and z."""
    select(*objects)
    ops.join()
    ops.auto_skin()
    return rest_points(objects[-1]).T[::2]


def test_parts_of_two_objects_do_not_merge_under_one_rule(chain):
    rig, limb = chain
    first, second = (add_mesh(join(stud(x, 0.1), stud(x, 0.7)), "Studs") for x in (0.15, -0.15))
    select(rig, first, second)
    ops.auto_skin()
    for obj, bone in ((first, "d"), (second, "a")):
        masked(obj, rig, rest_points(obj)[:, 2] < 0.3)
        ops.auto_skin_assign(bone=bone)
    x, z = join_and_skin(limb, second, first)
    assert weights(first, "d")[(x > 0.125) & (z < 0.3)].min() == 1
    assert weights(first, "a")[(x < -0.125) & (z < 0.3)].min() == 1


def test_a_body_that_is_joined_into_an_assigned_prop_keeps_its_bones(chain):
    rig, limb = chain
    select(rig, prop := add_mesh(stud(0.15, 0.1), "Prop"))
    ops.auto_skin_assign(bone="d")
    x, z = join_and_skin(limb, prop)
    assert weights(prop, "d")[x > 0.125].min() == 1
    assert weights(prop, "d")[(x < 0.125) & (z < 0.5)].max() == 0


def with_low_stud_assigned(rig):
    select(rig, prop := add_mesh(join(stud(0.15, 0.1), stud(0.15, 0.7)), "Prop"))
    ops.auto_skin()
    masked(prop, rig, rest_points(prop)[:, 2] < 0.3)
    ops.auto_skin_assign(bone="d")
    return prop


@pytest.mark.parametrize("change", [ops.auto_skin_rule_bones, ops.auto_skin_rule_remove])
def test_a_duplicate_whose_rule_has_changed_does_not_take_its_originals(chain, change):
    rig, limb = chain
    prop = with_low_stud_assigned(rig)
    select(prop)
    ops.duplicate()
    copy = bpy.context.object
    copy.location.x = -0.3
    select_bones(rig, "a")
    change()
    x, z = join_and_skin(limb, copy, prop)
    assert weights(prop, "d")[(x > 0.125) & (z < 0.3)].min() == 1
    assert weights(prop, "a")[(x < -0.125) & (z < 0.3)].min() == 1


def test_a_click_says_once_that_a_joined_prop_has_lost_its_bone(chain):
    rig, limb = chain
    join_and_skin(with_low_stud_assigned(rig), limb)
    status = installed("blender.ui.status").status
    assert 'part of "Limb" has lost its rule' in status.message
    ops.auto_skin()
    assert "lost its rule" not in status.message


def test_a_rule_for_a_whole_mesh_outlasts_its_groups(chain):
    select(chain[0], prop := add_mesh(stud(0.15, 0.1), "Prop"))
    ops.auto_skin_assign(bone="d")
    prop.vertex_groups.clear()
    ops.auto_skin()
    assert weights(prop, "d").min() == 1


def test_a_rule_for_a_whole_mesh_outlasts_a_remesh_and_takes_no_influence(chain):
    select(chain[0], prop := add_mesh(stud(0.15, 0.1), "Prop"))
    ops.auto_skin_assign(bone="d")
    assert not any(name.startswith("Auto Skin") for name in prop.vertex_groups.keys())  # noqa: SIM118
    select(prop)
    prop.modifiers.new("Remesh", "REMESH").voxel_size = 0.01
    ops.modifier_apply(modifier="Remesh")
    ops.auto_skin()
    assert weights(prop, "d").min() == 1


def test_a_rigid_rule_for_linked_duplicates_makes_one_group_and_allows_an_array(chain):
    prop = add_mesh(stud(0.15, 0.1), "Prop")
    prop.modifiers.new("Array", "ARRAY")
    select(prop)
    ops.duplicate(linked=True)
    select(prop, copy := bpy.context.object)
    ops.auto_skin_rule_add(kind="RIGID")
    assert len(prop.vertex_groups) <= 1
    select(chain[0], prop, copy)
    ops.auto_skin()
    assert len(np.unique(weights(copy, "abcd"), axis=0)) == 1
