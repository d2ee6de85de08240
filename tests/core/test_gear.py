"""Where gear rides, also beside the chains of a cape, a skirt or a ponytail, and what those chains do carry."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from people import ball, blob, grid, hair_cards, skin_of, skirt_rings
from production import PERSON, with_and_without_names, with_either_spine
from shapes import join, tube

from autoskin_addon.core.geometry.meshes import submesh

HEIGHTS, ACROSS = np.linspace(1.45, 0.5, 20)[:, None], np.linspace(-1, 1, 15)
CAPE = np.dstack(
    np.broadcast_arrays(ACROSS * (0.39 - 0.15 * HEIGHTS), 0.325 - 0.12 * HEIGHTS - 0.05 * ACROSS**2, HEIGHTS)
)
RINGS = skirt_rings()


def with_chains(name, parent, courses):
    person = PERSON
    for number, joints in enumerate(courses):
        person = person.with_chain(f"{name}{number}_", parent, joints)
    return person


CAPED = with_chains("cape", "chest", [CAPE[1::6, column] for column in (2, 7, 12)]).wearing(Cape=grid(CAPE))
SKIRTED = with_chains("skirt", "hips", RINGS[[2, 6, 11, 15], ::4].swapaxes(0, 1)).wearing(Skirt=grid(RINGS, True))
PONYTAIL = [(0, 0.125 + 0.1 * (1.7 - z), z) for z in np.linspace(1.68, 1.1, 5)]
PONYTAILED = with_chains("hair", "head", [PONYTAIL]).wearing(Hair=hair_cards(14, 0.72, arc=0.4))


def rides_on(skinned, mesh):
    shares = skinned.weights[mesh].min(0)
    return skinned.names[shares.argmax()] if shares.max() > 0.999 else None


def test_every_piece_of_a_sword_on_a_cape_stays_on_the_back():
    start, way = np.array([-0.15, 0.23, 1.45]), np.array([0.45, 0.07, -0.7])
    sword = join(tube(0.02, start, start + way), tube(0.012, start - 0.2 * way, start + 0.01 * way, 3, 8))
    skinned = CAPED.wearing(Sword=join(sword, ball(start - 0.21 * way, 0.02))).skin()
    assert rides_on(skinned, "Sword") == "chest"
    assert skinned.share("Cape", "cape")[CAPE[..., 2].ravel() < 1.1].min() > 0.9


def test_a_named_spear_stays_off_the_chain_that_it_lies_along():
    spear = tube(0.012, (0.02, 0.17, 1.9), (0.02, 0.29, 0.6), 12, 6)
    assert rides_on(CAPED.wearing(Spear=spear).skin_with_mesh_names(), "Spear") in ("chest", "spine")


def test_a_pack_does_not_swing_with_a_ponytail_but_its_bead_does():
    pack, bead = tube(0.1, (0, 0.26, 1.35), (0, 0.26, 1.05)), ball((0, 0.155, 1.45), 0.03)
    skinned = PONYTAILED.wearing(Pack=pack, Bead=bead).skin()
    assert rides_on(skinned, "Pack") in ("chest", "spine")
    assert skinned.share("Bead", "hair").min() > 0.9


def test_a_sword_over_a_skirt_takes_none_of_its_chains_but_a_button_does():
    sword, button = tube(0.02, (0.2, -0.1, 1.05), (0.38, 0.3, 0.45)), ball(RINGS[11, 3] * (1.02, 1.02, 1), 0.012)
    skinned = SKIRTED.wearing(Sword=sword, Button=button).skin()
    assert skinned.share("Sword", "skirt").max() == 0
    assert skinned.share("Button", "skirt").min() > 0.9


@pytest.mark.parametrize("kind", ["layer", "tassel", "hem"])
def test_closed_cloth_over_a_skirt_swings_with_it(kind):
    outer = RINGS * (1.06, 1.06, 1)
    layer = grid(np.concatenate([outer, outer[::-1] * (1.02, 1.02, 1), outer[:1]]), wrap=True)
    turns = np.linspace(0, 2 * np.pi, 9)[:, None, None]
    hem = grid(outer[-1] * (1 + 0.08 * np.cos(turns) * (1, 1, 0)) + 0.02 * np.sin(turns) * (0, 0, 1), wrap=True)
    points, faces = {"layer": layer, "tassel": tube(0.008, outer[2, 2], outer[14, 2]), "hem": hem}[kind]
    assert SKIRTED.wearing(Over=(points, faces)).skin().share("Over", "skirt")[points[:, 2] < 0.7].min() > 0.9


def test_a_named_sword_takes_no_chain_when_it_is_skinned_before_the_skirt():
    person = replace(SKIRTED, meshes=PERSON.meshes).wearing(Sword=tube(0.02, (0.2, -0.1, 1.05), (0.38, 0.3, 0.45)))
    assert person.skin_with_mesh_names().share("Sword", "skirt").max() == 0


def test_strips_of_armour_all_swing_though_only_every_other_has_a_chain():
    strips = join(*(grid(RINGS[:, column : column + 2]) for column in range(0, 32, 2)))
    skinned = replace(SKIRTED, meshes=PERSON.meshes).wearing(Armor=strips).skin_with_mesh_names()
    assert skinned.share("Armor", "skirt")[strips[0][:, 2] < 0.7].min() > 0.9


@with_and_without_names
def test_a_ponytail_and_the_cape_that_it_lies_on_keep_to_their_own_chains(named):
    skinned = replace(CAPED, bones=CAPED.bones | PONYTAILED.bones, meshes=CAPED.meshes | PONYTAILED.meshes).skin(named)
    assert (skinned.share("Cape", "hair").max(), skinned.share("Hair", "cape").max()) == (0, 0)
    assert skinned.share("Hair", "hair")[PONYTAILED.meshes["Hair"][0][:, 2] < 1.4].min() > 0.9


@with_and_without_names
def test_leggings_under_a_skirt_take_none_of_its_chains(named):
    points, faces = skin_of(bulk=1.08)
    used, triangles = submesh(faces[((points[:, 2] < 1.03) & (np.abs(points[:, 0]) < 0.3))[faces].all(1)])
    assert SKIRTED.wearing(Leggings=(points[used], triangles)).skin(named).share("Leggings", "skirt").max() == 0


@pytest.mark.parametrize(
    ("start", "end", "bones"),
    [
        ((0.19, -0.06, 1.02), (0.27, 0.35, 0.45), ["hips"]),
        ((0.205, 0, 0.82), (0.2, 0, 0.62), ["thigh.L"]),
        ((0.15, 0.15, 1.48), (-0.15, 0.15, 0.8), ["chest", "spine"]),
    ],
    ids=["belt", "thigh", "back"],
)
def test_a_blade_rides_on_what_it_is_strapped_to(start, end, bones):
    assert rides_on(PERSON.wearing(Blade=tube(0.022, start, end)).skin(), "Blade") in bones


def test_a_named_collar_does_not_turn_with_the_head():
    collar = tube(0.11, (0, 0, 1.48), (0, 0.02, 1.68), 5, 16, capped=False)
    assert PERSON.wearing(Collar=collar).skin_with_mesh_names().share("Collar", "head").max() == 0


def test_a_gun_does_not_bend_between_its_socket_and_its_muzzle():
    grip, way = np.array([-0.74, -0.02, 1.18]), np.array([0, -0.1, 0])
    person = PERSON.with_bone("weapon", "hand.R", grip, grip + 2 * way)
    person = person.with_bone("muzzle", "weapon", grip + 3.5 * way, grip + 4.5 * way)
    assert rides_on(person.wearing(Gun=tube(0.03, grip - 0.7 * way, grip + 4.3 * way)).skin(), "Gun") == "weapon"


@with_either_spine
def test_a_cape_with_no_chains_takes_none_from_the_ponytail_on_it(names):
    skinned = PONYTAILED.renamed(names).wearing(Cape=grid(CAPE)).skin()
    assert skinned.share("Cape", "hair").max() == 0
    assert skinned.share("Hair", "hair")[PONYTAILED.meshes["Hair"][0][:, 2] < 1.4].min() > 0.9


@with_either_spine
def test_hair_with_no_chain_takes_none_from_the_cape_beneath_it(names):
    assert CAPED.renamed(names).wearing(Hair=hair_cards(30, 0.75, arc=0.6)).skin().share("Hair", "cape").max() == 0


def test_a_tail_does_not_lift_the_skirt_that_it_lies_on():
    joints = np.array([(0, 0.1, 0.98), (0, 0.2, 0.88), (0, 0.24, 0.72), (0, 0.27, 0.55)])
    tail = blob(*((head, end, 0.04, 0.04) for head, end in pairwise(joints)), spacing=0.02)
    skinned = PERSON.with_chain("tail", "hips", joints).wearing(Tail=tail, Skirt=grid(RINGS, True)).skin()
    assert skinned.share("Skirt", "tail").max() == 0
    assert skinned.share("Tail", "tail")[tail[0][:, 2] < 0.8].min() > 0.9


@pytest.mark.parametrize("tip", [(0.2, 0.1, 0.35), (0.21, 0.3, 0.4)])
@with_and_without_names
def test_a_sword_at_the_belt_does_not_swing_with_the_thigh(tip, named):
    sword = tube(0.02, (0.19, -0.04, 0.93), tip, 6, 4)
    assert rides_on(PERSON.wearing(Sword=sword).skin(named), "Sword") == "hips"


def test_a_sword_that_lies_flat_against_a_leg_stays_straight():
    assert rides_on(PERSON.wearing(Sword=tube(0.02, (0.19, -0.04, 0.93), (0.19, 0, 0.3), 6, 4)).skin(), "Sword")


def test_a_ties_chain_leaves_the_shirt_that_it_lies_on():
    points, faces = skin_of(bulk=1.07)
    used, faces = submesh(faces[((np.abs(points[:, 0]) < 0.3) & (np.abs(points[:, 2] - 1.23) < 0.23))[faces].all(1)])
    heights = np.linspace(1.4, 1.08, 13)
    front = [points[(np.abs(points[:, 0]) < 0.02) & (np.abs(points[:, 2] - z) < 0.02), 1].min() for z in heights]
    path = np.column_stack([0 * heights, front, heights])
    tie = grid(path[:, None] + [(-0.025, -0.005, 0), (0, -0.005, 0), (0.025, -0.005, 0)])
    skinned = PERSON.with_chain("Tie", "chest", path[::4]).wearing(Shirt=(points[used], faces), Tie=tie).skin()
    assert skinned.share("Shirt", "Tie").max() < 0.05
    assert skinned.share("Tie", "Tie")[-9:].min() > 0.9
