"""Smooth, Fill and Assign, and what every repair must respect."""

from functools import partial

import bpy
import numpy as np
import pytest
from painted import (
    CHAIN,
    LEG_BONES,
    LEGS,
    along_chain,
    leg,
    masked,
    painted_chain,
    painted_legs,
)
from scenes import (
    add_armature,
    add_mesh,
    paint,
    rest_points,
    select,
    select_bones,
    select_vertices,
    snapshot,
    weights,
)
from shapes import join, largest_difference, largest_step, tube

ops = bpy.ops.object


REPAIRS = {
    "grow": lambda: ops.auto_skin_adjust(bone="b", reach=1, softness=1),
    "shrink": lambda: ops.auto_skin_adjust(bone="b", reach=-1),
    "smooth": lambda: ops.auto_skin_smooth(strength=1),
    "fill": ops.auto_skin_fill,
}


@pytest.mark.parametrize("name", REPAIRS)
def test_locks_pins_masks_and_max_influences_hold(name):
    rig, limb, (points, _) = painted_chain()
    table = along_chain(points[:, 2], width=0.1) * 0.8
    table[:, 3] += 0.2
    pinned, chosen = np.isclose(points[:, 2], 0.35), (points[:, 2] > 0.2) & (points[:, 2] < 0.63)
    paint(limb, rig, np.column_stack([table, pinned]), [*"abcd", "Auto Skin Pins"])
    limb.vertex_groups["d"].lock_weight = True
    bpy.context.scene.auto_skin.max_influences = 3
    masked(limb, rig, chosen)
    before = weights(limb, "abcd")
    REPAIRS[name]()
    after = weights(limb, "abcd")
    assert largest_difference(after, before) > 0.1
    assert (after == before)[pinned | ~chosen].all()
    assert (after[:, 3] == before[:, 3]).all()
    assert (after > 0).sum(1).max() <= 3
    assert after.sum(1) == pytest.approx(1, abs=1e-3)


def test_a_rule_holds_against_a_repair():
    _, limb, _ = painted_chain()
    rule = limb.auto_skin.rules.add()
    rule.kind, rule.bones.add().name = "EXCLUDE", "a"
    before = weights(limb, "abcd")
    ops.auto_skin_adjust(bone="b", reach=-1)
    after = weights(limb, "abcd")
    assert (after[:, 0] == before[:, 0]).all()
    assert after[:, 2].sum() > 1.1 * before[:, 2].sum()


def test_bad_input_changes_nothing():
    rig, limb, (points, _) = painted_chain()
    masked(limb, rig, np.zeros(len(points), bool))
    limb.vertex_groups["b"].lock_weight = True
    before = snapshot()
    for call, words in (
        (lambda: ops.auto_skin_adjust(bone="tail", reach=1), 'no deform bone "tail"'),
        (lambda: ops.auto_skin_adjust(bone="a", reach=1), "No vertices"),
        (lambda: ops.auto_skin_adjust(bone="b", reach=1), '"b" is locked'),
        (ops.auto_skin_update_clothes, "No visible clothes"),
    ):
        with pytest.raises(RuntimeError, match=words):
            call()
    assert snapshot() == before


def test_smooth_takes_out_steps_and_shrinks_no_bone():
    rig, limb, (points, faces) = painted_chain()
    before = along_chain(points[:, 2], (0.31, 0.41, 0.91), width=0.001)
    paint(limb, rig, before, "abcd")
    ops.auto_skin_smooth(all_bones=True, strength=1)
    after = weights(limb, "abcd")
    assert largest_step(after, faces) < 0.4
    assert (after.argmax(1) == before.argmax(1)).all()
    assert (after.sum(0) / before.sum(0)).min() > 0.93


def test_smooth_without_a_mask_keeps_to_the_active_bone():
    _, limb, (points, faces) = painted_chain(width=0.001)
    limb.vertex_groups.active_index = 0
    before = weights(limb, "abcd")
    ops.auto_skin_smooth()
    after = weights(limb, "abcd")
    assert largest_step(after[:, 0], faces) < 0.75 * largest_step(before[:, 0], faces)
    assert (after == before)[points[:, 2] > 0.5].all()


@pytest.mark.parametrize("how", ["unweighted", "selected"])
def test_fill_restores_a_patch_and_leaves_no_ridge(how):
    rig, limb, (points, faces) = painted_chain()
    good, patch = weights(limb, "abcd"), np.linalg.norm(points - (0.11, 0, 0.6), axis=1) < 0.08
    paint(limb, rig, np.where(patch[:, None], (how == "selected", 0, 0, 0), good), "abcd")
    if how == "selected":
        select_vertices(limb, patch)
        select(limb, mode="EDIT")
    ops.auto_skin_fill()
    after = weights(limb, "abcd")
    assert largest_difference(after, good) < 0.12
    assert largest_step(after, faces) <= largest_step(good, faces) + 0.01
    assert (after == good)[~patch].all()


def test_fill_gives_an_unweighted_mesh_the_weights_beside_it():
    rig, _, _ = painted_chain()
    button = add_mesh(tube(0.01, (0.13, 0, 0.44), (0.13, 0, 0.46), rings=3), "Button")
    paint(button, rig, np.zeros((len(button.data.vertices), 0)), [])
    select(button)
    ops.auto_skin_fill()
    assert weights(button, "b").min() > 0.99


@pytest.mark.parametrize("mode", ["WEIGHT_PAINT", "EDIT"])
def test_hidden_vertices_stay_as_they_are(mode):
    _, legs, (points, _) = painted_legs(knees=(0.7, 0.5))
    hidden, before = points[:, 1] > 0.01, weights(legs, LEG_BONES)
    select_vertices(legs, hidden)
    select(legs, mode="EDIT")
    bpy.ops.mesh.hide()
    bpy.ops.mesh.select_all(action="SELECT")
    select(legs, mode=mode)
    ops.auto_skin_mirror(direction="POSITIVE_X")
    ops.auto_skin_adjust(bone="shin.L", reach=0.5)
    select(legs)
    changed = (weights(legs, LEG_BONES) != before).any(1)
    assert changed.any()
    assert not changed[hidden].any()


def test_fill_leaves_hidden_vertices_without_weights():
    rig, limb, (points, _) = painted_chain()
    empty, hidden = np.abs(points[:, 2] - 0.45) < 0.06, points[:, 0] > 0.01
    paint(limb, rig, along_chain(points[:, 2]) * ~empty[:, None], "abcd")
    select_vertices(limb, hidden)
    select(limb, mode="EDIT")
    bpy.ops.mesh.hide()
    ops.auto_skin_fill()
    select(limb)
    assert (weights(limb, "abcd").any(1) == ~(empty & hidden)).all()


@pytest.mark.parametrize("bone", "abcd")
@pytest.mark.parametrize(
    "repair", [ops.auto_skin_smooth, partial(ops.auto_skin_adjust, reach=0.7)], ids=["smooth", "reach"]
)
def test_a_coarse_mesh_that_is_split_into_faces_stays_shut(repair, bone):
    rig, (points, faces) = add_armature(CHAIN), tube(0.03, rings=6, sides=5)
    limb = add_mesh((points[faces.ravel()], np.arange(faces.size).reshape(-1, 3)))
    paint(limb, rig, along_chain(points[faces.ravel(), 2], width=0.05), "abcd")
    select(limb)
    repair(bone=bone)
    after, firsts = weights(limb, "abcd"), np.unique(faces, return_index=True)[1]
    assert largest_difference(after, after[firsts][faces.ravel()]) < 0.005


def test_assign_takes_whole_parts_and_their_images_and_outlasts_a_click():
    pads = [tube(0.02, (0.26 * side, 0, 0.5), (0.26 * side, 0, 0.7), rings=5) for side in (1, -1)]
    rig, legs, (points, _) = painted_legs(join(leg(1), leg(-1), *pads))
    x, before = points[:, 0], weights(legs, LEG_BONES)
    on_pads = np.arange(len(x)) >= len(x) - 2 * len(pads[0][0])
    legs.use_mesh_mirror_x = True
    masked(legs, rig, np.arange(len(x)) == x.argmax())
    ops.auto_skin_assign(bone="thigh.L")
    ops.auto_skin_assign(bone="shin.L")
    assert (weights(legs, LEG_BONES) == before)[~on_pads].all()
    assert len(legs.auto_skin.rules) == 2
    for _ in range(2):
        assert (weights(legs, ["shin.L", "shin.R"]) == np.column_stack([x > 0, x < 0]))[on_pads].all()
        ops.auto_skin()


def test_assign_binds_new_props_to_the_active_bone():
    rig, limb, _ = painted_chain()
    props = [add_mesh(tube(0.02, (0.15, y, 0), (0.15, y, 1), rings=5), "Prop") for y in (0, 0.1)]
    select(*props, rig, mode="POSE")
    select_bones(rig, "c")
    ops.auto_skin_assign()
    for prop in props:
        assert prop.find_armature() == rig
        assert weights(prop, "c").sum() == len(rest_points(prop))
    select(limb, mode="WEIGHT_PAINT")
    with pytest.raises(RuntimeError, match="paint mask"):
        ops.auto_skin_assign(bone="c")


@pytest.mark.parametrize("seed", range(8))
def test_any_repair_of_any_soup_leaves_valid_weights_or_a_clear_error(seed):
    """With loose vertices, slivers, bare patches, weights that sum to anything, and a selection all over."""
    rng, rig = np.random.default_rng(seed), add_armature(LEGS)
    count = int(rng.choice([4, 12, 60]))
    points = (rng.random((count, 3)) * (0.6, 0.2, 1.4) - (0.3, 0.1, 0)).round(1)
    faces = [rng.choice(count, 3, replace=False) for _ in range(count // 3)]
    soup = add_mesh((points, faces))
    table = rng.random((count, 5)) * (rng.random((count, 5)) < rng.choice([0, 0.2, 0.9]))
    calls = [ops.auto_skin_fill, ops.auto_skin_mirror, ops.auto_skin_limit, ops.auto_skin_check]
    calls += [partial(call, bone="thigh.L") for call in (ops.auto_skin_smooth, ops.auto_skin_assign)]
    calls += [partial(ops.auto_skin_adjust, bone="shin.R", reach=r, softness=r, clothes=True) for r in (-1, 1)]
    soup.use_mesh_mirror_x = bool(seed & 1)
    if seed & 2:
        masked(soup, rig, np.arange(count) % 3 == 0)
    for call in calls:
        soup.auto_skin.rules.clear()
        paint(soup, rig, table, LEG_BONES)
        before = weights(soup, LEG_BONES)
        try:
            call()
        except RuntimeError as error:
            assert "no weights to fill" in str(error)
        after = weights(soup, LEG_BONES)
        changed = after[(after != before).any(1)]
        assert changed.sum(1) == pytest.approx(1, abs=1e-3)
        assert (changed > 0).sum(1).max(initial=0) <= 4


def halves_of_a_limb(gap):
    rig, halves = add_armature(CHAIN), []
    for name, low, high in (("Lower", 0, 0.6), ("Upper", 0.6 + gap, 1.2)):
        mesh = tube(start=(0, 0, low), end=(0, 0, high), capped=False)
        halves.append(add_mesh(mesh, name))
        paint(halves[-1], rig, along_chain(mesh[0][:, 2], width=0.1), "abcd")
    select(halves[0])
    return halves


@pytest.mark.parametrize("gap", [0, 1e-4])
@pytest.mark.parametrize("name", ["grow", "shrink", "smooth"])
def test_a_seam_with_a_mesh_that_is_not_selected_stays_as_it_is(name, gap):
    lower, _ = halves_of_a_limb(gap)
    lower.vertex_groups.active = lower.vertex_groups["b"]
    before, seam = weights(lower, "abcd"), rest_points(lower)[:, 2] > 0.599
    REPAIRS[name]()
    assert largest_difference(weights(lower, "abcd"), before) > 0.1
    assert (weights(lower, "abcd") == before)[seam].all()


def test_with_clothes_on_the_mesh_beyond_a_seam_is_adjusted_too():
    lower, upper = halves_of_a_limb(0)
    ops.auto_skin_adjust(bone="b", reach=0.5, clothes=True)
    ends = [weights(obj, "abcd")[np.abs(rest_points(obj)[:, 2] - 0.6) < 1e-3] for obj in (lower, upper)]
    assert ends[0][:, 1].min() > 0.6
    assert largest_difference(*ends) < 0.002


def test_smoothing_again_and_again_wears_no_small_bone_away():
    rig = add_armature([*CHAIN, ("lid", (0.05, 0, 0.45), (0.1, 0, 0.45), 1)])
    points, _ = mesh = tube(rings=161, sides=80)
    limb, spot = add_mesh(mesh), np.linalg.norm(points - (0.11, 0, 0.45), axis=1) < 0.022
    paint(limb, rig, np.column_stack([along_chain(points[:, 2]) * ~spot[:, None], spot]), [*"abcd", "lid"])
    select(limb)
    for _ in range(3):
        ops.auto_skin_smooth(bone="lid")
    shares = weights(limb, ["lid"])[:, 0]
    assert (shares[~spot] > 0.1).any()
    assert shares.max() > 0.7
    assert (shares > 0.5).sum() > 0.7 * spot.sum()


def test_a_slip_on_a_seam_can_be_filled_beside_a_broken_mesh():
    lower, _ = halves_of_a_limb(0)
    rig, good, points = lower.find_armature(), weights(lower, "abcd"), rest_points(lower)
    slip = np.linalg.norm(points - (0.11, 0, 0.6), axis=1) < 0.06
    paint(lower, rig, np.where(slip[:, None], (0, 0, 0, 1), good), "abcd")
    broken = add_mesh(tube(0.01, (0.12, 0, 0.5), (0.12, 0, 0.7)), "Broken")
    paint(broken, rig, np.ones((len(broken.data.vertices), 1)), "b")
    broken.data.vertices[100].co.x = np.nan
    masked(lower, rig, slip)
    ops.auto_skin_fill()
    assert weights(lower, "d").max() == 0
