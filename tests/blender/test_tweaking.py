"""Hand work is kept: locks, selections, pins and rules."""

import bpy
import numpy as np
import pytest
from painted import LEG_BONES, border, painted_legs
from scenes import (
    add_armature,
    add_mesh,
    installed,
    paint,
    rest_points,
    select,
    select_bones,
    select_vertices,
    selected_vertices,
    weights,
)
from shapes import join, largest_difference, largest_step, tube

POINTS, FACES = tube()
HEIGHTS = POINTS[:, 2]
ALL_UPPER = np.tile((1.0, 0.0), (len(POINTS), 1))
CHAIN = [(name, (0, 0, 0.3 * i), (0, 0, 0.3 * (i + 1)), i - 1) for i, name in enumerate("abcd")]
PAIR = [("arm.L", (0.2, 0, 0), (0.2, 0, 1.2), -1), ("arm.R", (-0.2, 0, 0), (-0.2, 0, 1.2), -1)]


def test_old_bone_weights_go_and_other_groups_stay(rig, limb, plain):
    paint(limb, rig, np.full((len(POINTS), 2), 0.75), ["lower", "Cloth Pin"])
    bpy.ops.object.auto_skin()
    assert (weights(limb) == plain).all()
    assert (weights(limb, ["Cloth Pin"]) == 0.75).all()


def test_a_locked_group_stays_and_the_others_share_the_rest():
    rig, limb = add_armature(CHAIN), add_mesh()
    paint(limb, rig, np.full((len(POINTS), 1), 0.3), ["d"])
    limb.vertex_groups["d"].lock_weight = True
    bpy.ops.object.auto_skin(max_influences=2)
    table = weights(limb, "abcd")
    assert (table[:, 3] == np.float32(0.3)).all()
    assert table.sum(1) == pytest.approx(1, abs=1e-6)
    assert (table > 0).sum(1).max() == 2
    assert table[HEIGHTS > 1.1, 2] == pytest.approx(0.7)


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT", "WEIGHT_PAINT"])
def test_only_selected_vertices_change_with_a_blended_border(rig, limb, plain, mode):
    paint(limb, rig, ALL_UPPER)
    chosen = HEIGHTS > 0.79
    select_vertices(limb, chosen)
    select(limb, mode=mode)
    bpy.ops.object.auto_skin(only_selected_vertices=True, border=3)
    table = weights(limb)
    assert limb.mode == mode
    assert (table[~chosen] == (1, 0)).all()
    assert largest_difference(table[HEIGHTS > 0.99], plain[HEIGHTS > 0.99]) < 0.01
    assert largest_step(table, FACES) < 0.4


@pytest.mark.parametrize("mode", ["POSE", "EDIT"])
def test_it_works_from_the_armatures_modes(rig, limb, plain, mode):
    paint(limb, rig, ALL_UPPER)
    select(rig, mode=mode)
    bpy.ops.object.auto_skin()
    assert rig.mode == mode
    assert (weights(limb) == plain).all()


def test_a_joint_moved_in_edit_mode_counts_at_once(rig, limb):
    paint(limb, rig, ALL_UPPER)
    select(rig, mode="EDIT")
    rig.data.edit_bones["upper"].tail.z = rig.data.edit_bones["lower"].head.z = 0.3
    bpy.ops.object.auto_skin()
    assert weights(limb)[np.isclose(HEIGHTS, 0.6), 1].min() > 0.9


def test_strength(rig, limb, plain):
    paint(limb, rig, ALL_UPPER)
    bpy.ops.object.auto_skin(strength=0.25)
    assert largest_difference(weights(limb), 0.75 * ALL_UPPER + 0.25 * plain) < 0.01


def test_only_selected_bones_change_and_the_others_keep_their_proportions():
    rig, limb = add_armature(CHAIN), add_mesh()
    bpy.ops.object.auto_skin()
    full = weights(limb, "abcd")
    paint(limb, rig, np.tile((0.6, 0.2, 0, 0.2), (len(POINTS), 1)), "abcd")
    select_bones(rig, "c", "d")
    select(rig, limb, mode="WEIGHT_PAINT")
    bpy.ops.object.auto_skin(only_selected_bones=True)
    table = weights(limb, "abcd")
    assert largest_difference(table[:, 2:], full[:, 2:]) < 0.02
    assert largest_difference(table[:, 0], 3 * table[:, 1]) < 0.02


def test_pins_hold_and_their_surroundings_follow(rig, limb, plain):
    ring = np.isclose(HEIGHTS, 0.75)
    plain[ring] = (0.7, 0.3)
    paint(limb, rig, plain)
    select_vertices(limb, ring)
    select(limb, mode="WEIGHT_PAINT")
    with pytest.raises(RuntimeError, match="mask"):
        bpy.ops.object.auto_skin_pin(action="PIN")
    assert "Auto Skin Pins" not in limb.vertex_groups
    limb.data.use_paint_mask_vertex = True
    bpy.ops.object.auto_skin_pin(action="PIN")
    assert limb.vertex_groups.active.name != "Auto Skin Pins"
    bpy.ops.object.auto_skin()
    table = weights(limb)
    assert (table[ring] == np.float32((0.7, 0.3))).all()
    assert table[np.isclose(HEIGHTS, 0.8), 0].min() > 0.45
    assert largest_step(table, FACES) < 0.3
    assert largest_difference(table[np.abs(HEIGHTS - 0.75) > 0.35], plain[np.abs(HEIGHTS - 0.75) > 0.35]) < 0.01
    bpy.ops.object.auto_skin_pin(action="CLEAR")
    bpy.ops.object.auto_skin()
    assert weights(limb)[ring, 0].max() < 0.3


def test_a_selection_that_is_out_of_sight_changes_nothing(rig, limb):
    coat = add_mesh(tube(0.13), "Coat")
    for obj in (limb, coat):
        paint(obj, rig, ALL_UPPER)
        select_vertices(obj, HEIGHTS > 0.8)
    select(rig, coat, limb, mode="WEIGHT_PAINT")
    bpy.ops.object.auto_skin(only_selected_vertices=True)
    assert (weights(coat) == ALL_UPPER).all()
    assert weights(limb)[:, 1].max() > 0.9


def test_a_suit_copied_from_the_skin_shares_neither_its_selection_nor_its_rules(rig, limb, plain):
    suit = add_mesh(name="Suit")
    for obj in (limb, suit):
        paint(obj, rig, ALL_UPPER)
        select_vertices(obj, np.full(len(POINTS), obj == limb))
    bpy.ops.object.auto_skin(only_selected_vertices=True)
    assert largest_difference(weights(limb), plain) < 0.02
    assert (weights(suit) == ALL_UPPER).all()
    suit.auto_skin.rules.add().kind = "RIGID"
    bpy.ops.object.auto_skin()
    assert largest_difference(weights(limb), plain) < 0.02
    assert len(np.unique(weights(suit), axis=0)) == 1


def test_pins_follow_x_symmetry_and_can_be_selected():
    rig, arms = (
        add_armature(PAIR),
        add_mesh(join(tube(0.1, (0.2, 0, 0), (0.2, 0, 1.2)), tube(0.1, (-0.2, 0, 0), (-0.2, 0, 1.2)))),
    )
    bpy.ops.object.auto_skin()
    x, _, z = rest_points(arms).T
    ring = np.isclose(z, 0.5)
    select_vertices(arms, ring & (x > 0))
    arms.use_mesh_mirror_x = True
    select(rig, arms, mode="EDIT")
    bpy.ops.object.auto_skin_pin(action="PIN")
    assert installed("blender.ui.pins").pinned_vertices(arms).tolist() == np.flatnonzero(ring).tolist()
    bpy.ops.object.auto_skin_pin(action="SELECT")
    select(arms)
    assert (selected_vertices(arms) == ring).all()


def test_add_rule_reaches_every_selected_mesh(rig, limb):
    props = [add_mesh(tube(0.02, (0.15, 0, z), (0.15, 0, z + 0.2), rings=5), f"Prop {z}") for z in (0.2, 0.5, 0.8)]
    select(*props)
    bpy.ops.object.auto_skin_rule_add(kind="RIGID")
    assert [len(obj.auto_skin.rules) for obj in (limb, *props)] == [0, 1, 1, 1]


def test_add_rule_does_not_take_an_empty_selection_for_the_whole_mesh(rig, limb):
    select_vertices(limb, HEIGHTS > 9)
    select(limb, mode="EDIT")
    with pytest.raises(RuntimeError, match="No vertices"):
        bpy.ops.object.auto_skin_rule_add(kind="RIGID")
    assert not limb.auto_skin.rules


def test_a_rule_excludes_the_bones_picked_in_pose_mode():
    rig, limb = add_armature(CHAIN), add_mesh()
    bpy.ops.object.auto_skin()
    select(limb)
    bpy.ops.object.auto_skin_rule_add(kind="EXCLUDE")
    select(rig, mode="POSE")
    select_bones(rig, "b")
    assert installed("blender.ui.rules").meshes_in_view(bpy.context) == [limb]
    bpy.ops.object.auto_skin_rule_bones(mesh="Limb", index=0)
    bpy.ops.object.auto_skin()
    table = weights(limb, "abcd")
    assert table.max(0).round(1).tolist() == [1, 0, pytest.approx(1, abs=0.15), 1]
    assert table.sum(1) == pytest.approx(1)


@pytest.mark.parametrize("option", ["only_selected_vertices", "only_selected_bones"])
def test_reskinning_follows_x_symmetry(option):
    rig, legs, (points, _) = painted_legs(knees=(0.8, 0.8))
    names = [f"Bip01_{name[-1]}_{name[:-2]}" if "." in name else name for name in LEG_BONES]
    for old, new in zip(LEG_BONES, names, strict=True):
        rig.data.bones[old].name = new
    legs.use_mesh_mirror_x, left = True, points[:, 0] > 0
    select_bones(rig, "Bip01_L_shin")
    select_vertices(legs, left & (np.abs(points[:, 2] - 0.7) < 0.35))
    bpy.ops.object.auto_skin(**{option: True})
    for side, name in ((left, "Bip01_L_shin"), (~left, "Bip01_R_shin")):
        assert border(weights(legs, [name])[side, 0], points[side, 2]) == pytest.approx(0.6, abs=0.04)


def test_reskinning_spares_the_hidden_images_of_a_selection():
    rig, legs, (points, _) = painted_legs(knees=(0.8, 0.8))
    legs.use_mesh_mirror_x, left, before = True, points[:, 0] > 0, weights(legs, LEG_BONES)
    select_vertices(legs, left & (np.abs(points[:, 2] - 0.7) < 0.35))
    legs.data.vertices.foreach_set("hide", ~left)
    select(rig, legs)
    bpy.ops.object.auto_skin(only_selected_vertices=True)
    changed = (weights(legs, LEG_BONES) != before).any(1)
    assert changed[left].any()
    assert not changed[~left].any()


def test_a_dense_patch_fades_in_over_as_long_a_way_as_a_light_one():
    def steepest(rings):
        mesh = tube(rings=rings)
        rig, limb, heights = add_armature(), add_mesh(mesh), mesh[0][:, 2]
        paint(limb, rig, np.tile((1.0, 0.0), (len(heights), 1)))
        select_vertices(limb, heights > 0.8)
        select(rig, limb)
        bpy.ops.object.auto_skin(only_selected_vertices=True)
        return largest_step(weights(limb), mesh[1]) * (rings - 1)

    assert steepest(401) < 1.5 * steepest(61)
