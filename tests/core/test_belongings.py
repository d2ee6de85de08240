"""A thing with a bone of its own comes off whole, and takes no skin or hair with it."""

import numpy as np
import pytest
from people import SKULL_CENTRE, Person, ball, blob, grid, hair_cards, skin_of
from production import PERSON, with_face
from shapes import box, join, largest_difference, merged, tube

from sample.figure import GEAR

IN_THE_SKULL, AT_THE_CROWN = ((0, -0.01, 1.7), (0, -0.01, 1.8)), ((0, -0.01, 1.79), (0, -0.01, 1.9))
with_and_without_mesh_names = pytest.mark.parametrize("skin", [Person.skin, Person.skin_with_mesh_names])


def turned(*profile):
    """About the skull's upright axis, from pairs of a radius and a height."""
    (radii, heights), angles = np.array(profile).T[..., None], np.arange(16) * np.pi / 8
    return grid(SKULL_CENTRE + np.dstack([radii * np.sin(angles), radii * np.cos(angles), heights + 0 * angles]), True)


HAT = join(turned((0.22, 0.05), (0.135, 0.05), (0.13, 0.2), (0.001, 0.21)), turned((0.138, 0.055), (0.137, 0.09)))
GLASSES = join(
    *(tube(0.022, (x, -0.14, 1.71), (x + 0.001, -0.14, 1.714), rings=3) for x in (-0.042, 0.042)),
    tube(0.003, (-0.06, -0.14, 1.712), (0.06, -0.14, 1.712), rings=5),
)
PACK = join(merged(*box((-0.13, 0.13, 1.1), (0.13, 0.27, 1.4), 3)), ball((0, 0.29, 1.18), 0.04))


def assert_comes_off(skinned, mesh, bone):
    assert skinned.share(mesh, bone).min() == 1
    assert max(skinned.share(other, bone).max() for other in skinned.weights if other != mesh) == 0


@with_and_without_mesh_names
@pytest.mark.parametrize("place", [IN_THE_SKULL, AT_THE_CROWN])
@pytest.mark.parametrize("bone", ["Hat", "DEF-cap", "Bip01 Hat_Socket"])
def test_a_hat_comes_off_with_its_band_and_leaves_the_scalp_and_the_hair(bone, place, skin):
    person = PERSON.with_bone(bone, "head", *place).wearing(Hair=hair_cards(30, 0.25), Hat_Cap=HAT)
    assert_comes_off(skin(person), "Hat_Cap", bone)


@with_and_without_mesh_names
def test_glasses_come_off_though_their_bone_is_in_the_middle_of_the_head(skin):
    plain = with_face(PERSON).wearing(Hair=hair_cards(30, 0.25), Glasses=GLASSES)
    skinned = skin(plain.with_bone("J_Opt_C_Glasses_01", "head", *IN_THE_SKULL))
    assert_comes_off(skinned, "Glasses", "J_Opt")
    assert largest_difference(skinned.weights["Body"][:, :-1], skin(plain).weights["Body"]) < 0.05


@with_and_without_mesh_names
def test_a_pack_comes_off_with_its_pocket(skin):
    person = PERSON.with_bone("Backpack", "chest", (0, 0.09, 1.27), (0, 0.25, 1.27)).wearing(Backpack=PACK)
    assert_comes_off(skin(person), "Backpack", "Backpack")


def test_any_thing_rides_on_the_bone_of_its_name():
    badge = join(ball((0.07, -0.125, 1.3), 0.015), ball((0.07, -0.135, 1.27), 0.012))
    person = PERSON.with_bone("Medal_jnt", "chest", (0.06, -0.095, 1.35), (0.06, -0.11, 1.35)).wearing(SM_Medals=badge)
    assert_comes_off(person.skin_with_mesh_names(), "SM_Medals", "Medal")


@pytest.mark.parametrize("bone", ["Hat", "Glasses"])
def test_its_bone_takes_nothing_while_the_thing_is_not_selected(bone):
    person = PERSON.with_bone(bone, "head", (0, -0.01, 1.66), (0, -0.01, 1.74))
    skinned = person.wearing(Hair=turned((0.125, 0), (0.11, 0.07), (0.001, 0.125))).skin_with_mesh_names()
    assert (skinned.share("Body", bone).max(), skinned.share("Hair", bone).max()) == (0, 0)


def test_a_hat_that_is_modelled_onto_the_head_keeps_its_bone():
    points, faces = skin_of(extra=tuple(GEAR["Hat"]), spacing=0.016)
    person = PERSON.with_bone("Hat", "head", (0, 0.01, 1.85), (0, 0.05, 2)).wearing(Body=(points, faces))
    assert person.skin().share("Body", "Hat")[points[:, 2] > 1.92].min() > 0.8


def test_a_floppy_hat_bends_along_its_chain():
    hat = blob(*GEAR["Hat"], spacing=0.012)
    person = PERSON.with_chain("hat", "head", [(0, 0, 1.8), (0, 0.025, 1.9), (0, 0.05, 2)]).wearing(Hat=hat)
    tip = person.skin().share("Hat", "hat1")
    assert tip[hat[0][:, 2] > 1.97].min() > 0.8 > 0.2 > tip[hat[0][:, 2] < 1.82].max()


def test_a_foot_that_is_named_for_its_shoe_keeps_its_skin():
    shoe = blob(((0.135, 0.015, 0.09), (0.14, -0.14, 0.04), 0.055, 0.052), spacing=0.02)
    skinned = PERSON.renamed({"foot.L": "shoe.L"}).wearing(Shoe=shoe).skin_with_mesh_names()
    assert skinned.share("Body", "shoe").max() > 0.9


def test_what_another_mesh_adds_to_a_pack_comes_off_with_it():
    person = PERSON.with_bone("Backpack", "chest", (0, 0.09, 1.27), (0, 0.25, 1.27))
    person = person.wearing(Backpack=PACK, Bedroll=tube(0.04, (-0.16, 0.21, 1.435), (0.16, 0.21, 1.435), rings=5))
    assert person.skin_with_mesh_names().share("Bedroll", "Backpack").min() == 1


def test_a_bone_does_not_take_its_namesake_on_the_other_side():
    pouches = {f"Pouch_{side}": ball((x, -0.02, 1), 0.04) for side, x in (("L", 0.17), ("R", -0.17))}
    person = PERSON.with_bone("Pouch_L", "hips", (0.17, -0.02, 1.02), (0.17, -0.02, 0.97)).wearing(**pouches)
    assert_comes_off(person.skin_with_mesh_names(), "Pouch_L", "Pouch_L")


def test_a_crowns_bone_takes_neither_of_two_horns():
    horns = join(*(tube(0.015, (0.06 * side, 0, 1.79), (0.14 * side, 0, 1.95), rings=5) for side in (-1, 1)))
    skinned = PERSON.with_bone("Crown", "head", (0, 0, 1.83), (0, 0, 1.9)).wearing(Horns=horns).skin()
    assert skinned.share("Horns", "head").min() == 1


def test_a_helmet_takes_its_plume_along_and_leaves_the_scalp():
    joints = [(0, -0.01, 1.9), (0, 0.04, 2), (0, 0.16, 2)]
    plume = blob((*joints[:2], 0.012, 0.025), (*joints[1:], 0.025, 0.012), spacing=0.01)
    person = PERSON.with_bone("Helmet", "head", *IN_THE_SKULL).with_chain("Plume", "Helmet", joints)
    skinned = person.wearing(Helmet=HAT, Plume=plume).skin_with_mesh_names()
    assert (skinned.share("Helmet", "Helmet").min(), skinned.share("Body", "Helmet").max()) == (1, 0)
    assert skinned.share("Plume", "Plume", "Helmet").min() == pytest.approx(1)
    assert skinned.share("Plume", "Plume1").max() > 0.9
