"""Check Weights: what it finds, what it lets pass, and that each fix does its job."""

import bpy
import numpy as np
import pytest
from painted import CHAIN, LEG_BONES, along_chain, on_legs, painted_chain, painted_legs, ramp
from scenes import add_armature, add_mesh, bend, installed, paint, select, selected_vertices, weights
from shapes import join, sheet, tube

from sample.character import build_character

ops = bpy.ops.object


def check(**options):
    ops.auto_skin_check(**options)
    return [(found.kind, found.mesh, *found.bones) for found in installed("blender.jobs.check").findings]


def finds_and_fixes(*expected):
    assert check() == [expected]
    ops.auto_skin_finding_fix(index=0)
    assert check() == []


def test_our_own_weights_pass():
    rig, *_ = build_character(0.03)
    ops.auto_skin()
    bend(rig, "forearm.L")
    assert check() == []
    assert installed("blender.ui.status").status.message == "No faults found."


def test_it_selects_and_fixes_each_simple_fault():
    points, faces = tube()
    rig = add_armature(CHAIN)
    limb = add_mesh((np.vstack([points, points[200]]), faces))
    table = np.eye(4)[np.minimum(np.append(points[:, 2], points[200, 2]) // 0.3, 3).astype(int)]
    table[5], table[9], table[168], table[-1] = 0, (0.9, 0, 0, 0.1), 0.25, (0, 0.5, 0.5, 0)
    paint(limb, rig, table, "abcd")
    expected = {"UNWEIGHTED": [5], "STRAY": [9], "TOO_MANY": [168], "SEAMS": [200, len(points)]}
    for fault, vertices in expected.items():
        ops.auto_skin_check(select={fault}, max_influences=3)
        assert np.flatnonzero(selected_vertices(limb)).tolist() == vertices, fault
    select(limb, mode="EDIT")
    ops.auto_skin_check(max_influences=3)
    assert limb.data.total_vert_sel == 5
    assert (weights(limb, "abcd") == table.astype(np.float32)).all()
    for index in range(4):
        ops.auto_skin_finding_fix(index=index, max_influences=3)
    assert check(max_influences=3) == []


def test_hair_glued_to_a_far_bone_that_it_hangs_beside():
    rig, _, _ = painted_chain()
    strand = sheet((0.13, -0.03, 1.15), (0, 0.06, 0), (0, 0, -1.05))
    hair, tips = add_mesh(strand, "Hair"), 1 - ramp(strand[0][:, 2], 0.25, 0.1)
    paint(hair, rig, np.column_stack([tips, 1 - tips]), "ad")
    finds_and_fixes("STRAY", "Hair", "a")
    assert weights(hair, "d").min() > 0.99


def test_weight_from_the_other_leg_but_not_a_robe_over_both():
    rig, legs, (points, _) = painted_legs()
    cloth = tube(0.3, (0, 0, 0.1), (0, 0, 1.2), capped=False)
    left = ramp(cloth[0][:, :1], 0, 0.4)
    sides = [on_legs(cloth[0] * (0, 1, 1) + (x, 0, 0)) for x in (1, -1)]
    paint(add_mesh(cloth, "Robe"), rig, left * sides[0] + (1 - left) * sides[1], LEG_BONES)
    assert check() == []
    table = on_legs(points)
    table[(np.linalg.norm(points - (0.01, 0, 0.2), axis=1) < 0.06) & (points[:, 0] > 0)] = (0, 0, 0.4, 0, 0.6)
    paint(legs, rig, table, LEG_BONES)
    finds_and_fixes("STRAY", "Legs", "shin.R")


def test_a_bone_that_carries_nothing():
    rig, limb, (points, _) = painted_chain()
    paint(limb, rig, along_chain(points[:, 2], (0.3, 0.75, 0.75)), "abcd")
    finds_and_fixes("IDLE", "Limb", "c")


@pytest.mark.parametrize(("name", "capped"), [("Thing", True), ("Knee Plate", False)])
def test_a_solid_part_that_bends(name, capped):
    rig, _, _ = painted_chain()
    shape = tube(0.03, (0.145, 0, 0.58), (0.145, 0, 0.66), rings=7, capped=capped)
    paint(add_mesh(shape, name), rig, along_chain(shape[0][:, 2], width=0.1), "abcd")
    finds_and_fixes("BENT", name, "c")


@pytest.mark.parametrize(("blend", "findings"), [(0.002, []), (0.1, [("BENT", "Teeth", "jaw")])])
def test_a_gum_may_be_hinged_between_the_rows_but_not_melt(blend, findings):
    rig, _, _ = painted_chain()
    shape = tube(0.03, (0.145, 0, 0.58), (0.145, 0, 0.66), rings=7)
    paint(add_mesh(shape, "Teeth"), rig, along_chain(shape[0][:, 2], width=blend), "abcd")
    rig.data.bones["c"].name = "jaw"
    assert check() == findings


def test_the_worst_stretch_in_an_action():
    rig, _, _ = painted_chain(rings=48, width=0.001)
    for frame, angle in ((1, 0), (10, 2.0), (20, 0)):
        bend(rig, "c", angle)
        rig.pose.bones["c"].keyframe_insert("rotation_euler", frame=frame)
    finds_and_fixes("STRETCH", "Limb", "c")


@pytest.mark.parametrize("linked", [False, True])
def test_skin_through_clothes(linked, tmp_path):
    rig, limb, _ = painted_chain()
    if linked:
        bpy.data.libraries.write(str(tmp_path / "body.blend"), {limb.data})
        with bpy.data.libraries.load(str(tmp_path / "body.blend"), link=True) as (stored, loaded):
            loaded.meshes = stored.meshes
        limb.data = loaded.meshes[0]
    cloth = tube(0.118, (0, 0, 0.1), (0, 0, 1.1), rings=41, capped=False)
    sleeve = add_mesh(cloth, "Sleeve")
    paint(sleeve, rig, along_chain(cloth[0][:, 2]), "abcd")
    select(rig, sleeve if linked else limb)
    bend(rig, "c")
    assert check() == []
    paint(sleeve, rig, along_chain(cloth[0][:, 2], (0.3, 0.72, 0.9)), "abcd")
    finds_and_fixes("SHOWING", "Sleeve", "c")


def test_skin_through_clothes_that_are_part_of_the_same_mesh():
    rig, (skin, cloth) = add_armature(CHAIN), (tube(rings=49), tube(0.118, (0, 0, 0.1), (0, 0, 1.1), 41, capped=False))
    limb = add_mesh(join(skin, cloth))
    paint(limb, rig, np.vstack([along_chain(skin[0][:, 2]), along_chain(cloth[0][:, 2], (0.3, 0.72, 0.9))]), "abcd")
    before = weights(limb, "abcd")[: len(skin[0])]
    select(rig, limb)
    bend(rig, "c")
    finds_and_fixes("SHOWING", "Limb", "c")
    assert (weights(limb, "abcd")[: len(before)] == before).all()


def test_a_click_on_a_finding_selects_it_for_painting():
    rig, limb, (points, _) = painted_chain()
    patch = points[:, 2] > 1.1
    paint(limb, rig, np.where(patch[:, None], (1, 0, 0, 0), along_chain(points[:, 2])), "abcd")
    assert check(select=set()) == [("STRAY", "Limb", "a")]
    select(rig, mode="POSE")
    ops.auto_skin_finding_show(index=0)
    assert (bpy.context.object, limb.mode, limb.vertex_groups.active.name) == (limb, "WEIGHT_PAINT", "a")
    assert limb.data.use_paint_mask_vertex
    assert (selected_vertices(limb) == patch).all()
    select(limb, mode="EDIT")
    bpy.ops.mesh.delete()
    with pytest.raises(RuntimeError, match="changed since the check"):
        ops.auto_skin_finding_fix(index=0)


def test_a_slip_of_the_brush_onto_the_other_thigh():
    rig, legs, (points, _) = painted_legs()
    table, slip = on_legs(points), np.linalg.norm(points - (0.23, 0, 0.9), axis=1) < 0.06
    table[slip] = np.array(LEG_BONES) == "thigh.R"
    paint(legs, rig, table, LEG_BONES)
    finds_and_fixes("STRAY", "Legs", "thigh.R")


def test_a_seam_with_a_mesh_that_is_not_selected_but_not_a_copy_that_lies_on_it():
    rig, halves = add_armature(CHAIN), []
    for name, low, high in (("Lower", 0, 0.6), ("Upper", 0.6, 1.2)):
        mesh = tube(start=(0, 0, low), end=(0, 0, high), capped=False)
        halves.append(add_mesh(mesh, name))
        paint(halves[-1], rig, along_chain(mesh[0][:, 2] + 0.05 * low), "abcd")
    select(halves[0])
    finds_and_fixes("SEAMS", "Lower")
    paint(add_mesh(mesh, "Copy"), rig, along_chain(mesh[0][:, 2] + 0.1 * (mesh[0][:, 2] > 0.8)), "abcd")
    paint(halves[1], rig, along_chain(mesh[0][:, 2]), "abcd")
    halves[0].hide_set(True)
    select(halves[1])
    assert "SEAMS" not in [kind for kind, *_ in check()]
