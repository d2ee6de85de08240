"""The pace of Reach, on a generated person with a shirt."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from people import Person, hair_cards, painted_weights, skin_of
from production import teeth_row, with_face
from scipy.spatial.transform import Rotation
from shapes import join, largest_difference, nearest

from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.repairs import pace
from autoskin_addon.core.repairs.border import measure_border
from autoskin_addon.core.repairs.reach import adjustment_of, prepare_adjustment
from autoskin_addon.core.repairs.region import Region
from autoskin_addon.core.skeleton.rig import prepare_rig
from autoskin_addon.core.skeleton.symmetry import find_mirror, find_twins, symmetrise_points
from autoskin_addon.core.weights.influences import Influences

SKELETON = Person().skeleton()
BONES = ("upper_arm.L", "thigh.R", "chest", "head", "forearm.L")
RADIUS = 0.08


def region_of(points, triangles, matrix=None):
    matrix, weights = np.eye(3) if matrix is None else matrix, painted_weights(points)
    skeleton = replace(SKELETON, heads=SKELETON.heads @ matrix, tails=SKELETON.tails @ matrix)
    weights = Influences.from_dense(weights).limited(4)
    return Region.unrestricted(np.float32(points @ matrix), triangles, prepare_rig(skeleton, np.zeros(3), 1), weights)


def skinned_region(person):
    skinned, rig = person.skin(), prepare_rig(person.skeleton(), np.zeros(3), 1)
    table, (points, triangles) = np.vstack(list(skinned.weights.values())), join(*person.meshes.values())
    region = Region.unrestricted(np.float32(points), triangles, rig, Influences.from_dense(table))
    return region, np.array(skinned.names)


@cache
def bare():
    return region_of(*skin_of())


def mask_of(*names):
    return np.isin(SKELETON.names, names)


def after(region, adjustment, reach, end="BOTH"):
    return region.weights.replaced(*adjustment.at(region, reach, 0, end)).dense(len(region.rig))


def adjusted(region, bone, reach):
    return after(region, prepare_adjustment(region, mask_of(bone), RADIUS), reach)


@pytest.mark.parametrize("end", ["BOTH", "HEAD", "TAIL"])
@pytest.mark.parametrize("bone", BONES)
def test_a_drag_moves_weight_one_way_and_never_stalls_or_jumps(bone, end):
    region = bare()
    adjustment = prepare_adjustment(region, mask_of(bone), RADIUS)
    shares = np.array([after(region, adjustment, reach, end) @ mask_of(bone) for reach in np.linspace(-1, 1, 81)])
    assert np.diff(shares, axis=0).min() > -0.05  # the limit on influences fades the weakest
    assert np.diff(shares, axis=0).max() < 0.6
    assert np.diff(shares[::10].sum(1)).min() > 0.003 * shares[40].sum()


@pytest.mark.parametrize("reach", [-0.4, 0.4])
def test_the_pace_does_not_depend_on_orientation_vertex_order_or_split_seams(reach):
    (points, faces), bone = skin_of(), "upper_arm.L"
    clean = adjusted(bare(), bone, reach)
    turned = region_of(points, faces, -Rotation.random(rng=0).as_matrix())
    assert largest_difference(adjusted(turned, bone, reach), clean) < 0.01
    split = region_of(points[faces.ravel()], np.arange(faces.size).reshape(-1, 3))
    assert largest_difference(adjusted(split, bone, reach), clean[faces.ravel()]) < 0.02


def test_a_dense_mesh_is_paced_in_pieces_with_about_the_same_result(monkeypatch):
    whole = adjusted(bare(), "chest", 0.5)
    monkeypatch.setattr(pace, "PIECE", 2000)
    monkeypatch.setattr(pace, "PROBES", 1500)
    assert 0 < largest_difference(adjusted(bare(), "chest", 0.5), whole) < 0.1


@pytest.mark.parametrize("reach", [-0.5, 0.5])
@pytest.mark.parametrize("bone", BONES[:3])
def test_a_suit_keeps_to_the_skin_as_well_as_at_an_even_pace(bone, reach):
    skin, suit = skin_of(), skin_of(1.12)
    region, count, beneath = region_of(*join(skin, suit)), len(skin[0]), nearest(suit[0], skin[0])
    border = measure_border(region, mask_of(bone), RADIUS)

    def parting(chosen_pace):
        table = after(region, adjustment_of(border, chosen_pace(border)), reach)
        return np.quantile(np.abs(table[count:] - table[beneath]).sum(1), 0.99)

    assert parting(pace.pace_of) < 1.2 * parting(pace.even_pace)


def test_a_chain_of_bones_moves_only_its_outer_border():
    region, chain = bare(), mask_of("upper_arm.L", "forearm.L")
    before, shrunk = region.weights.dense(len(chain)), after(region, prepare_adjustment(region, chain, RADIUS), -0.5)
    elbow = before[:, chain].min(1) > 0.3
    assert elbow.any()
    assert largest_difference(shrunk[elbow], before[elbow]) < 0.01
    assert (shrunk @ chain).sum() < 0.9 * (before @ chain).sum()


def with_mirror(region):
    return replace(region, mirror=find_mirror(region.rig))


@pytest.mark.parametrize("reach", [-0.5, 0.5])
@pytest.mark.parametrize("bones", [("thigh.L", "thigh.R"), ("chest",), ("thigh.L", "thigh.R", "shin.L", "shin.R")])
def test_mirrored_sides_stay_exactly_so_whatever_their_diagonals(bones, reach):
    region = with_mirror(bare())
    twins, partners = find_twins(region.vertices, region.mirror), region.mirror.partners
    region = replace(region, weights=symmetrise_points(region.vertices, region.mirror, region.weights, 8).limited(4))
    table = after(region, prepare_adjustment(region, mask_of(*bones), RADIUS), reach)
    assert (twins >= 0).mean() > 0.99
    assert largest_difference(table, region.weights.dense(len(partners))) > 0.2
    assert largest_difference(table[twins][:, partners][twins >= 0], table[twins >= 0]) < 0.002


def test_sides_that_were_painted_differently_are_each_adjusted_from_their_own_weights():
    points, thighs = bare().vertices, mask_of("thigh.L", "thigh.R")
    lopsided = Influences.from_dense(painted_weights(points + np.outer(points[:, 0], (0, 0, 0.3)))).limited(4)
    region = replace(bare(), weights=lopsided)
    tables = [after(each, prepare_adjustment(each, thighs, RADIUS), 0.5) for each in (region, with_mirror(region))]
    assert largest_difference(*tables) < 1e-6


def share_of_hair_moved(owner, bone, reach, count=60):
    skin, hair = skin_of(), hair_cards(count, 0.3)
    region, rows = region_of(*join(skin, hair)), len(skin[0]) + np.arange(len(hair[0]))
    cards = Influences.rigid(np.full(len(rows), SKELETON.names.index(owner)))
    region = replace(region, weights=region.weights.replaced(rows, cards))
    return 1 - (adjusted(region, bone, reach)[rows] @ mask_of(owner)).mean()


@pytest.mark.parametrize(("bone", "reach"), [("head", -0.5), ("neck", 0.5)])
def test_hair_stays_on_the_head_while_the_neck_is_adjusted(bone, reach):
    assert share_of_hair_moved("head", bone, reach) == 0


@pytest.mark.parametrize("count", [60, 2500])
def test_the_head_takes_back_hair_that_grows_from_it(count):
    assert share_of_hair_moved("neck", "head", 0.5, count) > 0.95


@pytest.mark.parametrize(("bone", "reach"), [("jaw", 1), ("jaw", -1), ("head", 1), ("head", -0.5)])
def test_each_row_of_teeth_keeps_its_bone(bone, reach):
    person = with_face(Person()).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    region, names = skinned_region(person)
    change = prepare_adjustment(region, names == bone, RADIUS).at(region, reach, 0)
    assert 0 < change.rows.max() < len(region.vertices) - 2 * len(teeth_row(0)[0])


def test_a_part_whose_territory_runs_out_of_the_region_moves_at_the_even_pace():
    region, head = bare(), mask_of("head")
    cut = region.vertices[:, 2] > region.vertices[:, 2].max() - 0.01
    for cuts, is_even in ((cut, True), (cut & False, False)):
        border = measure_border(replace(region, cut=cuts), head, RADIUS)
        assert np.allclose(pace.pace_of(border).shifts, pace.even_pace(border).shifts) == is_even


@pytest.mark.parametrize("reach", [-0.5, 0.5])
def test_a_seam_with_a_slight_gap_stays_shut(reach):
    points, faces = skin_of()
    above = points[faces].mean(1)[:, 2] > 1.55
    (head, own), (rest, theirs) = submesh(faces[above]), submesh(faces[~above])
    region = region_of(*join((points[head] + (0, 0, 1e-4), own), (points[rest], theirs)))
    _, ones, others = np.intersect1d(head, rest, return_indices=True)
    weights = adjusted(region, "neck", reach)
    assert largest_difference(weights[ones], region.weights.dense(len(region.rig))[ones]) > 0.1
    assert largest_difference(weights[ones], weights[len(head) + others]) < 0.02


@pytest.mark.parametrize(("bone", "reach"), [("head", -0.25), ("neck", 0.25)])
def test_hair_in_one_piece_stays_on_the_head_too(bone, reach):
    points, faces = hair_cards(1, 0.6, arc=0)
    region, rows = region_of(*join(skin_of(), (points, faces))), len(skin_of()[0]) + np.arange(len(points))
    hair = Influences.rigid(np.full(len(rows), SKELETON.names.index("head")))
    region = replace(region, weights=region.weights.replaced(rows, hair))
    assert (adjusted(region, bone, reach)[rows] @ mask_of("head")).min() == 1


@pytest.mark.parametrize("bone", ["brow.L", "head"])
def test_no_other_bone_takes_an_eyeball(bone):
    region, names = skinned_region(with_face(Person()))
    table = after(region, prepare_adjustment(region, names == bone, RADIUS), 1)
    assert (table @ (names == bone)).sum() > region.weights.only(names == bone).totals.sum()
    assert (table[len(with_face(Person()).meshes["Body"][0]) :] @ np.char.startswith(names, "eye")).min() == 1


def test_a_shoulder_takes_no_long_hair():
    hair = hair_cards(300, 0.55)
    region, _ = skinned_region(Person().wearing(Hair=hair))
    before, arm = region.weights.dense(len(region.rig)), mask_of("upper_arm.L")
    gains = (adjusted(region, "upper_arm.L", 1) - before) @ arm
    assert gains[: -len(hair[0])].max() > 0.5
    assert gains[-len(hair[0]) :].max() == 0
