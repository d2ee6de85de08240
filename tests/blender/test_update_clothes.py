"""Update Clothes, and what it counts as hand work."""

import bpy
import numpy as np
import pytest
from painted import along_chain, border, painted_chain, sleeved_chain
from scenes import (
    add_mesh,
    paint,
    rest_points,
    select,
    weights,
)
from shapes import join, tube

ops = bpy.ops.object


def dressed_chain():
    rig, limb, sleeve, skin_heights, heights = sleeved_chain()
    paint(limb, rig, along_chain(skin_heights, (0.4, 0.6, 0.9)), "abcd")
    select(limb, mode="WEIGHT_PAINT")
    return rig, sleeve, heights


def test_update_clothes_follows_the_body_and_keeps_hand_work():
    rig, sleeve, heights = dressed_chain()
    table, stroke = weights(sleeve, "abcd"), np.isclose(heights, 1)
    table[stroke] = (0, 0, 1, 0)
    paint(sleeve, rig, table, "abcd")
    ops.auto_skin_update_clothes()
    after = weights(sleeve, "abcd")
    assert border(after[:, 0], heights) == pytest.approx(0.4, abs=0.015)
    assert (after[stroke] == (0, 0, 1, 0)).all()
    ops.auto_skin_update_clothes(keep_hand_work=False)
    assert weights(sleeve, "d")[stroke].min() > 0.8


def test_update_clothes_changes_them_only_where_the_body_was_edited():
    rig, limb, (points, _) = painted_chain()
    cloth = tube(0.12, (0, 0, 0.1), (0, 0, 1.1), rings=41, capped=False)
    sleeve, heights = add_mesh(cloth, "Sleeve"), cloth[0][:, 2]
    ops.auto_skin()
    before = weights(sleeve, "abcd")
    select(limb)
    ops.auto_skin_update_clothes()
    assert (weights(sleeve, "abcd") == before).all()
    table = np.where(points[:, 2:] < 0.48, along_chain(points[:, 2], (0.2, 0.6, 0.9)), weights(limb, "abcd"))
    paint(limb, rig, table, "abcd")
    ops.auto_skin(strength=0.01, follow_body=False)  # so the last to write the body's weights was Auto Skin
    ops.auto_skin_update_clothes()
    assert border(weights(sleeve, "a")[:, 0], heights) == pytest.approx(0.2, abs=0.015)
    assert (weights(sleeve, "abcd") == before)[heights > 0.8].all()


def test_update_clothes_keeps_the_clothes_own_bones():
    rig, sleeve, heights = dressed_chain()
    select(rig, mode="EDIT")
    frill = rig.data.edit_bones.new("frill")
    frill.head, frill.tail = (0.13, 0, 0.2), (0.13, 0, 0.5)
    select(sleeve)
    own = 0.25 * (heights < 0.5)
    paint(sleeve, rig, np.column_stack([along_chain(heights) * (1 - own[:, None]), own]), [*"abcd", "frill"])
    sleeve.data.auto_skin_checksums = b""  # as on someone else's weights
    ops.auto_skin_update_clothes()
    after = weights(sleeve, [*"abcd", "frill"])
    assert (after[:, 4] == own).all()
    assert border(after[:, 0] / (1 - own), heights) == pytest.approx(0.4, abs=0.015)
    assert after.sum(1) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("with_body", "kept"), [(False, True), (True, False)])
def test_adjusting_two_garments_is_hand_work_unless_their_body_goes_along(with_body, kept):
    rig, limb, (points, _) = painted_chain()
    cloths = [tube(radius, (0, 0, 0.1), (0, 0, 1.1), rings=41, capped=False) for radius in (0.12, 0.125)]
    garments = [add_mesh(cloth, "Sleeve") for cloth in cloths]
    select(rig, *garments)
    ops.auto_skin()
    select(*garments, *[limb] * with_body)
    ops.auto_skin_adjust(bone="a", reach=0.6)
    adjusted = border(weights(garments[0], "a")[:, 0], cloths[0][0][:, 2])
    paint(limb, rig, along_chain(points[:, 2], (0.28, 0.6, 0.9)), "abcd")
    select(limb)
    ops.auto_skin_update_clothes()
    assert adjusted > 0.33
    assert (abs(border(weights(garments[0], "a")[:, 0], cloths[0][0][:, 2]) - adjusted) < 0.01) == kept


def test_update_clothes_does_not_take_a_body_for_the_garment_of_its_tail():
    rig, limb, _ = painted_chain()
    tail = add_mesh(tube(0.07, (0.03, 0, 0.45), (0.03, 0, 0.55), rings=5), "Tail")
    fin = add_mesh(tube(0.1, (0.3, 0, 0.5), (1, 0, 0.5)), "Fin")
    select(fin, tail)
    bpy.ops.object.join()
    paint(tail, rig, np.ones((len(tail.data.vertices), 1)), "d")
    band = tube(0.12, (0, 0, 0.9), (0, 0, 1.1), rings=5, capped=False)
    paint(add_mesh(band, "Band"), rig, along_chain(band[0][:, 2]), "abcd")
    before = weights(limb, "abcd")
    select(limb)
    ops.auto_skin_update_clothes()
    assert (weights(limb, "abcd") == before).all()


@pytest.mark.parametrize("joints", [(0.45, 0.6, 0.9), (0.45, 0.76, 0.9)])
def test_a_garment_with_skin_only_under_its_hems_is_updated(joints):
    rig, limb, _ = painted_chain()
    bpy.data.objects.remove(limb)
    ends = join(
        tube(0.11, (0, 0, 0), (0, 0, 0.37), 38, capped=False), tube(0.11, (0, 0, 0.73), (0, 0, 1.2), capped=False)
    )
    cloth = tube(0.118, (0, 0, 0.35), (0, 0, 0.75), rings=41, capped=False)
    limb, sleeve = add_mesh(ends), add_mesh(cloth, "Sleeve")
    paint(sleeve, rig, along_chain(cloth[0][:, 2]), "abcd")
    paint(limb, rig, along_chain(ends[0][:, 2], joints), "abcd")
    select(limb, sleeve)
    ops.auto_skin_update_clothes()
    after, heights = weights(sleeve, "abcd"), cloth[0][:, 2]
    assert after[heights < 0.355, 0].min() > 0.9
    middle = np.abs(heights - 0.54) < 0.025
    assert after[middle] == pytest.approx(along_chain(heights[middle]), abs=2e-3)


def skinned_together():
    rig, limb, _ = painted_chain()
    sleeve = add_mesh(tube(0.12, (0, 0, 0.1), (0, 0, 1.1), rings=41, capped=False), "Sleeve")
    select(rig, limb, sleeve)
    ops.auto_skin()
    select(limb)
    return rig, limb, sleeve


def test_the_clothes_keep_a_bone_that_the_body_never_had():
    rig, limb, sleeve = skinned_together()
    select(rig, mode="EDIT")
    bone = rig.data.edit_bones.new("belly")
    bone.head, bone.tail, bone.parent = (0.03, 0, 0.45), (0.11, 0, 0.45), rig.data.edit_bones["b"]
    select(sleeve)
    ops.auto_skin(follow_body=False)
    before = weights(sleeve, ["belly"])
    select(limb)
    ops.auto_skin_adjust(bone="b", reach=0.5)
    ops.auto_skin_update_clothes()
    assert before.max() > 0.3
    assert (weights(sleeve, ["belly"]) == before).all()


def test_clothes_that_were_skinned_anew_stay_so_over_untouched_skin():
    _, limb, sleeve = skinned_together()
    select(sleeve)
    ops.auto_skin(method="GEODESIC", follow_body=False)
    before = weights(sleeve, "abcd")
    select(limb)
    ops.auto_skin_update_clothes()
    assert (weights(sleeve, "abcd") == before).all()


def test_the_clothes_lose_a_bone_that_the_body_has_lost():
    rig, limb, sleeve = skinned_together()
    paint(limb, rig, along_chain(rest_points(limb)[:, 2], (0.3, 0.6, 9)), "abcd")
    assert weights(sleeve, "d").max() > 0.9
    ops.auto_skin_update_clothes()
    assert weights(sleeve, "d").max() < 0.02


def test_update_clothes_does_not_take_a_bare_body_for_a_garment():
    rig, limb, _ = painted_chain()
    wing = add_mesh(join(tube(0.07, (0.03, 0, 0.45), (0.03, 0, 0.55), rings=5), tube(0.1, (0.3, 0, 0.5), (1, 0, 0.5))))
    paint(wing, rig, np.ones((len(wing.data.vertices), 1)), "d")
    select(limb)
    with pytest.raises(RuntimeError, match="No visible clothes"):
        ops.auto_skin_update_clothes()


@pytest.mark.parametrize(("top_bone", "kept"), [("head", True), ("hand", False)])
def test_update_clothes_keeps_someone_elses_hair_but_not_a_cuff_like_it(top_bone, kept):
    rig, limb, _ = painted_chain()
    shell = tube(0.13, (0, 0, 0.7), (0, 0, 1.1), rings=9, capped=False)
    cloth, table = add_mesh(shell, "Shell"), np.tile((0, 0, 0.1, 0.9), (len(shell[0]), 1))
    paint(cloth, rig, table, "abcd")
    rig.data.bones["d"].name = top_bone
    select(limb)
    ops.auto_skin_update_clothes()
    assert (weights(cloth, [top_bone]).min() > 0.89) == kept


def test_the_clothes_follow_a_body_back_to_its_first_weights():
    _, _, sleeve = skinned_together()
    first = weights(sleeve, "abcd")
    ops.auto_skin_adjust(bone="a", reach=0.8)
    ops.auto_skin_update_clothes()
    assert np.abs(weights(sleeve, "abcd") - first).max() > 0.3
    ops.auto_skin()
    ops.auto_skin_update_clothes()
    assert np.abs(weights(sleeve, "abcd") - first).max() < 0.06


def test_limiting_a_garments_influences_is_no_hand_work():
    _, sleeve, heights = dressed_chain()
    limb = bpy.context.object
    select(sleeve)
    ops.auto_skin_limit(max_influences=1)
    select(limb)
    ops.auto_skin_update_clothes()
    assert border(weights(sleeve, "a")[:, 0], heights) == pytest.approx(0.4, abs=0.015)


@pytest.mark.parametrize("remodelled", [False, True])
def test_clothes_follow_a_painted_body_that_is_skinned_anew(remodelled):
    _, sleeve, heights = dressed_chain()
    limb = bpy.context.object
    ops.auto_skin_update_clothes()
    if remodelled:
        select(limb, mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.poke()
    select(limb)
    ops.auto_skin(follow_body=False)
    ops.auto_skin_update_clothes()
    assert border(weights(sleeve, "a")[:, 0], heights) == pytest.approx(0.3, abs=0.03)
