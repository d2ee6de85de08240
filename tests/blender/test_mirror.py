"""Mirror: which bones and which surfaces are each other's images."""

import bpy
import numpy as np
import pytest
from painted import (
    LEG_BONES,
    leg,
    masked,
    on_legs,
    painted_legs,
)
from scenes import (
    add_armature,
    add_mesh,
    paint,
    rest_points,
    select,
    weights,
)
from shapes import join, largest_difference, tube

ops = bpy.ops.object


@pytest.mark.parametrize(("active", "knee"), [("thigh.L", 0.7), ("thigh.R", 0.5)])
def test_mirror_copies_the_active_bones_side_onto_another_meshing(active, knee):
    _, legs, (points, _) = painted_legs(join(leg(1, rings=49), leg(-1, rings=38, sides=9)), knees=(0.7, 0.5))
    legs.vertex_groups.active = legs.vertex_groups[active]
    legs.vertex_groups[active].lock_weight = True
    ops.auto_skin_mirror()
    assert largest_difference(weights(legs, LEG_BONES), on_legs(points, (knee, knee))) < 0.03


@pytest.mark.parametrize(
    "pattern", ["mixamorig:{word}{bone}", "Bip01 {letter} {bone}", "{bone}_{letter}", "{bone}.{letter}_0{number}"]
)
def test_mirror_pairs_bones_by_name_where_the_joints_differ(pattern):
    rig, legs, (points, _) = painted_legs(knees=(0.7, 0.5))
    select(rig, mode="EDIT")
    for name in ("thigh.R", "shin.R"):
        rig.data.edit_bones[name].head.y += 0.04
    select(rig, legs)
    for number, bone in enumerate(rig.data.bones[1:]):
        stem, letter = bone.name.split(".")
        word = {"L": "Left", "R": "Right"}[letter]
        bone.name = pattern.format(bone=stem.title(), letter=letter, word=word, number=number)
    ops.auto_skin_mirror(direction="POSITIVE_X")
    assert largest_difference(weights(legs, legs.vertex_groups.keys()), on_legs(points, (0.7, 0.7))) < 0.03


def test_mirror_pairs_nameless_bones_whose_joints_differ_a_little():
    rig, legs, (points, _) = painted_legs(knees=(0.7, 0.5))
    select(rig, mode="EDIT")
    rig.data.edit_bones["shin.R"].head.y += 0.02
    select(rig, legs)
    for number, bone in enumerate(rig.data.bones):
        bone.name = f"Bone.{number:03}"
    ops.auto_skin_mirror(direction="POSITIVE_X")
    assert largest_difference(weights(legs, legs.vertex_groups.keys()), on_legs(points, (0.7, 0.7))) < 0.03


def test_mirror_keeps_layers_apart_and_leaves_what_has_no_image():
    pouch = tube(0.015, (-0.26, 0, 0.55), (-0.26, 0, 0.65), rings=5)
    pieces = [leg(1, 0.1), leg(-1, 0.1), leg(1, 0.104, capped=False), leg(-1, 0.104, sides=9, capped=False), pouch]
    rig, legs, (points, _) = painted_legs(join(*pieces))
    piece = np.repeat(np.arange(5), [len(p) for p, _ in pieces])
    table = np.where((piece == 2)[:, None], on_legs(points, (0.8, 0.8)), on_legs(points))
    table[piece == 4] = (1, 0, 0, 0, 0)
    paint(legs, rig, table, LEG_BONES)
    ops.auto_skin_mirror(direction="POSITIVE_X")
    table[piece == 3] = on_legs(points, (0.8, 0.8))[piece == 3]
    assert largest_difference(weights(legs, LEG_BONES), table) < 0.03


def test_mirror_keeps_to_the_images_of_the_selection():
    rig, legs, (points, _) = painted_legs(knees=(0.7, 0.5))
    masked(legs, rig, (points[:, 0] < 0) & (points[:, 1] > 0.01))
    ops.auto_skin_mirror()
    expected = np.where((points[:, 1] > 0.01)[:, None], on_legs(points, (0.5, 0.5)), on_legs(points, (0.7, 0.5)))
    assert largest_difference(weights(legs, LEG_BONES), expected) < 0.01


def test_mirror_finds_each_finger_of_a_hand_that_rests_a_little_higher():
    places = {"L": (1, 0), "R": (-1, 0.03)}
    ends = {
        f"finger{number}.{side}": ((0.3 * x, 0, 0.03 * number + lift), (x, 0, 0.03 * number + lift))
        for side, (x, lift) in places.items()
        for number in range(4)
    }
    rig = add_armature([("root", (0, 0, 0), (0, 0, 0.2), -1), *((name, *span, 0) for name, span in ends.items())])
    fingers = [tube(0.01, *span, rings=9, sides=6) for span in ends.values()]
    hands, right = add_mesh(join(*fingers)), np.repeat(np.eye(8), len(fingers[0][0]), axis=0)
    paint(hands, rig, np.where(rest_points(hands)[:, :1] > 0, right, np.eye(8)[4]), list(ends))
    select(hands)
    ops.auto_skin_mirror(direction="POSITIVE_X")
    assert largest_difference(weights(hands, list(ends)), right) < 0.01


def test_mirror_finds_each_finger_where_the_skin_is_uneven_and_the_bones_are_not():
    spans = {
        f"finger{number}.{side}": np.array([(0.3 * x, 0, 0.023 * number), (x, 0, 0.023 * number)])
        for side, x in (("L", 1), ("R", -1))
        for number in range(4)
    }
    rig = add_armature([("root", (0, 0, 0), (0, 0, 0.2), -1), *((name, *span, 0) for name, span in spans.items())])
    fingers = [
        tube(0.01, *span + (0, 0, 0.007 * name.endswith("R")), rings=9, sides=10) for name, span in spans.items()
    ]
    (points, faces), count = join(*fingers), len(fingers[0][0])
    webs = [(finger * count, finger * count + 1, (finger + 1) * count) for finger in (0, 1, 2, 4, 5, 6)]
    hands, right = add_mesh((points, np.vstack([faces, webs]))), np.repeat(np.eye(8), count, axis=0)
    paint(hands, rig, np.where(points[:, :1] > 0, right, np.eye(8)[4]), list(spans))
    select(hands)
    ops.auto_skin_mirror(direction="POSITIVE_X")
    clear = np.abs(points[:, 0]) > 0.35
    assert largest_difference(weights(hands, list(spans))[clear], right[clear]) < 0.01
