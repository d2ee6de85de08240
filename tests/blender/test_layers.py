"""New clothes and hair on a body that is already painted."""

import bpy
import numpy as np
import pytest
from scenes import add_armature, add_mesh, bone_names, installed, paint, select, select_bones, select_vertices, weights
from shapes import LIMB, join, largest_difference, largest_step, sheet, sweep, tube

from sample.character import build_character

SLEEVE = tube(0.118, (0, 0, 0.1), (0, 0, 1.1), rings=41, sides=20, capped=False)


def house_style(points, middle=0.85):
    """A blend far from where Auto Skin would put it."""
    lower = np.clip((points[:, 2] - middle) / 0.3 + 0.5, 0, 1)
    return np.column_stack([1 - lower, lower])


@pytest.fixture
def body(rig, limb):
    paint(limb, rig, house_style(tube()[0]))
    return limb


def dress(rig, mesh, name="Garment", **options):
    garment = add_mesh(mesh, name)
    select(rig, garment)
    bpy.ops.object.auto_skin(**options)
    return garment


def test_a_garment_follows_the_painted_body_and_leaves_it_alone(rig, body):
    before = weights(body)
    assert largest_difference(weights(dress(rig, SLEEVE)), house_style(SLEEVE[0])) < 0.05
    assert (weights(body) == before).all()
    assert 'Followed "Limb"' in installed("blender.ui.status").status.message


def test_a_hidden_body_counts_only_if_picked(rig, body):
    body.hide_set(True)
    assert largest_difference(weights(dress(rig, SLEEVE)), house_style(SLEEVE[0])) > 0.3
    assert largest_difference(weights(dress(rig, SLEEVE, body="Limb")), house_style(SLEEVE[0])) < 0.05


def test_a_coat_on_top_is_not_the_body_though_it_is_closer(rig, body):
    coat = tube(0.121, sides=20, capped=False)
    paint(add_mesh(coat, "Coat"), rig, house_style(coat[0], 0.3))
    assert largest_difference(weights(dress(rig, SLEEVE)), house_style(SLEEVE[0])) < 0.05


def test_a_body_does_not_follow_its_clothes(rig, limb, plain):
    paint(add_mesh(SLEEVE, "Sleeve"), rig, house_style(SLEEVE[0]))
    select(limb, rig)
    bpy.ops.object.auto_skin()
    assert (weights(limb) == plain).all()


def test_a_body_does_not_follow_its_teeth(rig, limb, plain):
    teeth = tube(0.02, (0.08, 0, 0.55), (0.08, 0, 0.65), rings=3)
    paint(add_mesh(teeth, "Teeth"), rig, np.tile((0, 1), (len(teeth[0]), 1)))
    select(limb, rig)
    bpy.ops.object.auto_skin()
    assert (weights(limb) == plain).all()


def test_a_picked_body_keeps_its_weights_though_selected(rig, body):
    before, garment = weights(body), add_mesh(SLEEVE, "Garment")
    bpy.ops.object.auto_skin(body="Limb")
    assert (weights(body) == before).all()
    assert largest_difference(weights(garment), house_style(SLEEVE[0])) < 0.05


def test_a_seam_with_a_painted_mesh_stays_shut(rig):
    lower_half, upper_half = (
        tube(end=(0, 0, 0.6), rings=13, capped=False),
        tube(start=(0, 0, 0.6), rings=13, capped=False),
    )
    paint(add_mesh(lower_half), rig, house_style(lower_half[0], 0.7))
    table = weights(dress(rig, upper_half))
    assert largest_difference(table[:14], house_style(upper_half[0][:14], 0.7)) < 3e-3
    assert table[-14:, 1].min() > 0.9


@pytest.fixture
def person():
    rig, _, _ = build_character(0.025)
    bpy.ops.object.auto_skin()
    return rig


@pytest.mark.parametrize("together", [False, True], ids=["later", "with the body"])
def test_a_skirt_does_not_split_between_the_legs(person, together):
    heights = np.linspace(1.02, 0.35, 28)
    radii = np.interp(heights, (0.35, 0.88, 1.02), (0.27, 0.195, 0.135))
    skirt = sweep(np.column_stack([0 * heights, 0 * heights, heights]), radii, 48, capped=False, depth=0.85)
    garment = add_mesh(skirt, "Skirt")
    select(*([bpy.data.objects["Body"]] if together else []), garment, person)
    bpy.ops.object.auto_skin()
    left, right = (weights(garment, [f"thigh.{side}", f"shin.{side}"]).sum(1) for side in "LR")
    low = skirt[0][:, 2] < 0.6
    assert np.abs(np.diff(left.reshape(28, 48))).max() < 0.15
    assert left[low & (skirt[0][:, 0] > 0.22)].min() > 0.6
    assert largest_difference(*(side[low & (np.abs(skirt[0][:, 0]) < 1e-3)] for side in (left, right))) < 0.1


@pytest.mark.parametrize("together", [False, True], ids=["later", "with the body"])
def test_hair_follows_the_head_and_not_the_back_that_it_hangs_beside(person, together):
    points, faces = tube(0.012, (0, 0, 1.76), (0, 0, 1.15), sides=6)
    points[:, 1] += np.interp(points[:, 2], (1.15, 1.3, 1.68, 1.76), (0.165, 0.168, 0.135, 0.07))
    hair = add_mesh((points, faces), "Hair")
    select(*([bpy.data.objects["Body"]] if together else []), hair, person)
    bpy.ops.object.auto_skin()
    assert weights(hair, ["head"]).min() > 0.85


def test_a_garment_keeps_bones_of_its_own():
    rig = add_armature([*LIMB, ("tassel", (0.16, 0, 0.9), (0.6, 0, 0.9), 1)])
    paint(add_mesh(), rig, house_style(tube()[0]))
    tassel = tube(0.02, (0.1, 0, 0.9), (0.62, 0, 0.9), 14, 8)
    table = weights(dress(rig, tassel), bone_names(rig))
    assert table[tassel[0][:, 0] > 0.3, 2].min() > 0.9


def test_a_rigid_rule_for_one_loose_part(rig):
    plate = tube(0.125, (0, 0, 0.5), (0, 0, 0.9), rings=9, capped=False)
    limb = add_mesh(join(tube(), plate))
    select_vertices(limb, np.arange(len(limb.data.vertices)) == len(limb.data.vertices) - 1)
    select(rig, limb, mode="EDIT")
    bpy.ops.object.auto_skin_rule_add(kind="RIGID")
    bpy.ops.object.auto_skin()
    table = weights(limb)
    assert (table[-len(plate[0]) :] == (0, 1)).all()
    assert ((table[: -len(plate[0]), 0] > 0.2) & (table[: -len(plate[0]), 0] < 0.8)).any()


def test_only_these_bones(person):
    garment = add_mesh(tube(0.15, (0, 0, 0.95), (0, 0, 1.38), capped=False), "Corset")
    select(person, garment)
    select_bones(person, "hips", "chest")
    bpy.ops.object.auto_skin_rule_add(kind="BONES")
    bpy.ops.object.auto_skin_rule_bones(index=0)
    bpy.ops.object.auto_skin()
    table = weights(garment, ["hips", "chest"])
    assert (table.sum(1) == 1).all()
    assert min(table[0, 0], table[-1, 1]) > 0.9


def test_follow_the_body_holds_however_far_off(rig, body):
    far = tube(0.3, (0, 0, 0.1), (0, 0, 1.1), rings=21, capped=False)
    garment = add_mesh(far, "Hoop")
    select(rig, garment)
    bpy.ops.object.auto_skin_rule_add(kind="FOLLOW")
    bpy.ops.object.auto_skin()
    assert largest_difference(weights(garment), house_style(far[0])) < 0.2
    bpy.ops.object.auto_skin_rule_remove(index=0)
    bpy.ops.object.auto_skin()
    assert largest_difference(weights(garment), house_style(far[0])) > 0.3


def test_a_copy_gets_the_painted_weights_exactly(rig, limb):
    noisy = np.random.default_rng(0).dirichlet((1, 1), len(tube()[0]))
    paint(limb, rig, noisy)
    assert largest_difference(weights(dress(rig, tube(), "Copy")), noisy) < 2e-3


def test_a_seam_keeps_more_influences_than_the_limit_and_the_rest_does_not(rig):
    lower_half, upper_half = (tube(start=(0, 0, z), end=(0, 0, z + 0.6), rings=13, capped=False) for z in (0, 0.6))
    paint(add_mesh(lower_half), rig, house_style(lower_half[0], 0.65))
    table = weights(dress(rig, upper_half, max_influences=1))
    assert largest_difference(table[:14], house_style(upper_half[0][:14], 0.65)) < 3e-3
    assert (table[14:] > 0).sum(1).max() == 1


def test_a_patch_with_no_weights_meets_those_around_it(rig, body):
    points = tube()[0]
    patch = (np.abs(points[:, 2] - 0.75) < 0.16) & (points[:, 0] > 0)
    paint(body, rig, house_style(points) * ~patch[:, None])
    select_vertices(body, patch)
    select(body)
    bpy.ops.object.auto_skin(only_selected_vertices=True)
    assert largest_step(weights(body), tube()[1]) < 1.5 * largest_step(house_style(points), tube()[1])


def test_a_floor_in_the_selection_does_not_stop_a_garment_following(rig, body):
    garment, floor = add_mesh(SLEEVE, "Garment"), add_mesh(sheet((-9, -9, -0.01), (18, 0, 0), (0, 18, 0)), "Floor")
    select(rig, floor, garment)
    bpy.ops.object.auto_skin()
    assert largest_difference(weights(garment), house_style(SLEEVE[0])) < 0.05


def test_a_copy_of_a_half_painted_mesh_is_weighted_all_over(rig, limb):
    low = tube()[0][:, 2] < 0.9
    paint(limb, rig, house_style(tube()[0]) * low[:, None])
    table = weights(dress(rig, tube(), "Copy"))
    assert table.sum(1) == pytest.approx(1)
    assert largest_difference(table[low], house_style(tube()[0])[low]) < 2e-3
