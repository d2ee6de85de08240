"""Reach and Softness."""

import bpy
import numpy as np
import pytest
from painted import CHAIN, LEG_BONES, along_chain, blended, border, leg, on_legs, painted_chain, painted_legs
from scenes import (
    add_armature,
    add_mesh,
    bend,
    installed,
    paint,
    rest_points,
    select,
    select_bones,
    snapshot,
    weights,
)
from shapes import largest_difference, largest_step, nearest, tube

ops = bpy.ops.object


@pytest.mark.parametrize("width", [0.2, 0.001])
def test_reach_moves_the_border_both_ways_and_onto_new_vertices(width):
    borders = []
    for reach in (-1, -0.5, 0, 0.5, 1):
        bpy.ops.wm.read_homefile(use_empty=True)
        _, limb, (points, _) = painted_chain(width=width)
        before = weights(limb, "abcd")
        ops.auto_skin_adjust(bone="a", reach=reach)
        after = weights(limb, "abcd")
        borders.append(border(after[:, 0], points[:, 2]))
        assert after.sum(1) == pytest.approx(1, abs=1e-3)
        assert ((after - before)[:, 0] * np.sign(reach)).min() > -1e-3
        assert (after == before)[points[:, 2] > 0.75].all()
    assert borders[2] == pytest.approx(0.3, abs=0.01)
    assert np.diff(borders).min() > 0.02
    assert after[before[:, 0] == 0, 0].max() > 0.5


@pytest.mark.parametrize("reach", [-0.6, 0.6])
@pytest.mark.parametrize(("end", "moved", "still"), [("HEAD", 0, 2), ("TAIL", 2, 0)])
def test_reach_can_keep_to_one_end_of_the_bone(end, moved, still, reach):
    _, limb, _ = painted_chain()
    before = weights(limb, "abcd")
    ops.auto_skin_adjust(bone="b", reach=reach, end=end)
    changes = np.abs(weights(limb, "abcd") - before).max(0)
    assert changes[moved] > 0.5
    assert changes[still] < 0.005


def test_reach_crosses_no_gap():
    _, legs, (points, _) = painted_legs()
    before = weights(legs, LEG_BONES)
    ops.auto_skin_adjust(bone="thigh.L", reach=1, softness=1)
    after = weights(legs, LEG_BONES)
    assert (after == before)[points[:, 0] < 0].all()
    assert after[:, 1].sum() > 1.1 * before[:, 1].sum()


@pytest.mark.parametrize("width", [0.2, 0.001])
def test_softness_changes_the_blends_width_and_not_its_place(width):
    _, limb, (points, faces) = painted_chain(width=width)
    start = weights(limb, "abcd")[:, 0]
    ops.auto_skin_adjust(bone="a", softness=1)
    soft = weights(limb, "abcd")[:, 0]
    assert blended(soft) > 1.7 * blended(start)
    assert largest_step(soft, faces) < 0.6 * largest_step(start, faces)
    assert border(soft, points[:, 2]) == pytest.approx(border(start, points[:, 2]), abs=0.015)
    ops.auto_skin_adjust(bone="a", softness=-1)
    assert blended(weights(limb, "abcd")[:, 0]) < 0.6 * blended(soft)


def test_softness_also_works_between_the_selected_bones():
    rig, limb, (points, _) = painted_chain()
    knee = np.abs(points[:, 2] - 0.3) < 0.13
    before = blended(weights(limb, "a")[knee])
    select_bones(rig, "a", "b")
    select(rig, mode="POSE")
    ops.auto_skin_adjust(softness=1)
    assert blended(weights(limb, "a")[knee]) > 1.3 * before


def test_reach_gives_skin_to_a_bone_that_had_none():
    rig, limb, (points, _) = painted_chain()
    paint(limb, rig, along_chain(points[:, 2], (0.3, 0.6, 5)), "abcd")
    limb.vertex_groups.remove(limb.vertex_groups["d"])
    ops.auto_skin_adjust(bone="d", reach=1)
    assert weights(limb, "d")[points[:, 2] > 1].min() > 0.8
    assert weights(limb, "d")[points[:, 2] < 0.5].max() == 0


def test_adjust_follows_x_symmetry_and_the_active_group_and_ignores_the_pose():
    rig, legs, (points, _) = painted_legs()
    bend(rig, "shin.L", 1.5)
    legs.use_mesh_mirror_x = True
    legs.vertex_groups.active = legs.vertex_groups["shin.L"]
    select(legs, mode="WEIGHT_PAINT")
    ops.auto_skin_adjust(reach=0.6)
    table = weights(legs, LEG_BONES)
    assert table[:, 2].sum() > 1.05 * on_legs(points)[:, 2].sum()
    assert largest_difference(table[nearest(points * (-1, 1, 1), points), 4], table[:, 2]) < 0.01


def test_adjust_works_through_a_mirror_modifier():
    _, half, (points, _) = painted_legs(leg(1))
    half.modifiers.new("Mirror", "MIRROR")
    ops.auto_skin_adjust(bone="shin.R", reach=0.6)
    table = weights(half, LEG_BONES)
    assert table[:, 2].sum() > 1.05 * on_legs(points)[:, 2].sum()
    assert not table[:, 3:].any()


@pytest.mark.parametrize("clothes", [False, True])
def test_adjust_takes_the_clothes_along_if_asked(clothes):
    rig, limb, (points, _) = painted_chain()
    cloth = tube(0.12, (0, 0, 0.1), (0, 0, 1.1), rings=33, sides=11, capped=False)
    sleeve = add_mesh(cloth, "Sleeve")
    paint(sleeve, rig, along_chain(cloth[0][:, 2]), "abcd")
    select(limb)
    ops.auto_skin_adjust(bone="a", reach=0.8, clothes=clothes)
    skin = border(weights(limb, "a")[:, 0], points[:, 2])
    assert skin > 0.35
    assert border(weights(sleeve, "a")[:, 0], cloth[0][:, 2]) == pytest.approx(skin if clothes else 0.3, abs=0.015)
    body = weights(limb, "abcd")
    select(sleeve)
    ops.auto_skin_adjust(bone="a", reach=0.8, clothes=True)
    assert (weights(limb, "abcd") == body).all()


def test_a_drag_depends_only_on_where_it_ends_and_can_be_cancelled():
    _, limb, _ = painted_chain()
    limb.vertex_groups.remove(limb.vertex_groups["d"])
    before, scope = snapshot(), installed("blender.jobs.scope").Scope.of(bpy.context, 4)
    session = installed("blender.jobs.adjust").AdjustSession(bpy.context, scope, ["b", "d"], clothes=False)
    for reach, softness in ((1, 0), (-1, 1), (0.3, -0.2)):
        session.show(reach, softness)
    dragged = weights(limb, "abcd")
    session.cancel()
    assert snapshot() == before
    session.show(0.3, -0.2)
    assert (weights(limb, "abcd") == dragged).all()


def test_reach_takes_the_doubtful_plate_first_and_never_one_across_a_gap():
    rig, limb, _ = painted_chain()
    places = {"doubtful": (0.13, 0.29, 0.37), "plainly b's": (0.13, 0.43, 0.51), "d's, held out": (0.6, 0.1, 0.18)}
    plates = [add_mesh(tube(0.01, (x, 0, low), (x, 0, high), 4, 6), name) for name, (x, low, high) in places.items()]
    for plate, bone in zip(plates, "bbd", strict=True):
        paint(plate, rig, np.ones((len(rest_points(plate)), 1)), bone)
    select(rig, limb, *plates)
    ops.auto_skin_adjust(bone="a", reach=0.25)
    assert [set(weights(plate, "abcd")[:, 0]) for plate in plates] == [{1}, {0}, {0}]
    ops.auto_skin_adjust(bone="a", reach=1)
    assert weights(plates[2], "abcd")[:, 3].min() == 1


def test_head_leaves_the_far_joint_alone_where_the_near_one_is_cut_away():
    rig, mesh = add_armature([*CHAIN, ("e", (0, 0, 0), (0, 0.3, 0), 0)]), tube(start=(0, 0, 0.75))
    limb = add_mesh(mesh)
    paint(limb, rig, along_chain(mesh[0][:, 2]), "abcd")
    select(limb)
    before = weights(limb, "abcd")
    ops.auto_skin_adjust(bone="c", reach=0.5, end="HEAD")
    assert (weights(limb, "abcd") == before).all()


def test_reach_comes_to_the_next_ring_however_far_that_is():
    rig, mesh = add_armature(CHAIN), tube(0.02, rings=5, capped=False)
    limb = add_mesh(mesh)
    paint(limb, rig, np.eye(4)[[0, 0, 2, 2, 3]].repeat(14, axis=0), "abcd")
    select(limb)
    ops.auto_skin_adjust(bone="c", reach=1, end="HEAD")
    assert weights(limb, "c")[np.isclose(mesh[0][:, 2], 0.3)].min() > 0.1
