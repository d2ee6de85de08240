"""A mesh's name tells steel from cloth of the same shape, and which bone is its own."""

import numpy as np
import pytest
from people import SKULL_CENTRE, Person, ball, grid, hair_cards, robot, skin_of, skirt_rings
from production import PERSON, with_face
from shapes import join, tube

from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.weights.mesh_names import named_as_solid
from sample.figure import EYES


def layer(keep):
    points, faces = skin_of(bulk=1.12)
    used, triangles = submesh(faces[keep(*points.T)[faces].all(1)])
    return points[used], triangles


VEST = layer(lambda x, _, z: (np.abs(x) < 0.16) & (z > 1.14) & (z < 1.46))
SLEEVE = layer(lambda x, _, z: (x > 0.27) & (x < 0.62) & (z > 1.1))


def bend_of(person, mesh):
    return np.ptp(person.skin_with_mesh_names().weights[mesh], axis=0).max()


@pytest.mark.parametrize("name", ["Breastplate", "SM_ChestPlate.001", "knight_cuirass_LOD0"])
def test_a_breastplate_rides_on_the_chest(name):
    assert PERSON.wearing(**{name: VEST}).skin_with_mesh_names().share(name, "chest").min() == 1


@pytest.mark.parametrize("name", ["Shirt", "Cube.004", "Plate_Straps", "Template"])
def test_the_same_shape_bends_under_another_name(name):
    assert bend_of(PERSON.wearing(**{name: VEST}), name) > 0.5


@pytest.mark.parametrize("mesh", [SLEEVE, grid(skirt_rings())], ids=["elbow", "legs"])
def test_plate_that_is_one_piece_across_a_limbs_joint_still_bends(mesh):
    assert bend_of(PERSON.wearing(Plate=mesh), "Plate") > 0.5


def test_a_suit_with_no_skin_beneath_is_rigid_by_its_names():
    person = robot()
    meshes = {name: mesh for name, mesh in person.meshes.items() if name not in ("chest", "spine")}
    cuirass = tube(0.14, (0, 0, 1.05), (0, 0, 1.46), capped=False)
    assert bend_of(Person(meshes=meshes | {"Cuirass": cuirass}), "Cuirass") == 0


@pytest.mark.parametrize("name", ["Poleyn.L", "SM_Couter", "KneePad"])
def test_a_cup_over_a_joint_does_not_bend(name):
    cup = layer(lambda x, y, z: (x > 0.05) & (x < 0.2) & (y < -0.01) & (np.abs(z - 0.5) < 0.07))
    assert bend_of(PERSON.wearing(**{name: cup}), name) == 0


def test_the_characters_own_name_says_nothing():
    assert bend_of(Person(meshes={"ShieldMaiden_Body": skin_of(), "ShieldMaiden_Top": VEST}), "ShieldMaiden_Top") > 0.5


def test_nor_does_it_on_a_body_in_many_pieces():
    meshes = {f"ShieldMaiden_{name}": mesh for name, mesh in robot().meshes.items()}
    assert bend_of(Person(meshes=meshes | {"ShieldMaiden_Top": VEST}), "ShieldMaiden_Top") > 0.5


def test_names_that_check_weights_takes_for_solid():
    names = ["Pauldrons", "LeftEye", "teeth_lower", "Armor", "SwordBelt", "Eyelashes", "Cape", "Body"]
    assert list(filter(named_as_solid, names)) == names[:4]


def head_shell(radius, angles, heights):
    widths = radius * np.sqrt(1 - (heights.clip(0) / radius) ** 2)[:, None]
    around = np.broadcast_arrays(widths * np.sin(angles), -widths * np.cos(angles), heights[:, None])
    return grid(SKULL_CENTRE + np.dstack(around))


@pytest.mark.parametrize("length", [0.05, 0.14])
def test_a_visor_takes_the_bone_of_its_name_and_the_helmet_stays_on_the_head(length):
    person = PERSON.with_bone("visor", "head", SKULL_CENTRE, SKULL_CENTRE - (0, length, 0)).wearing(
        Helmet=head_shell(0.135, np.linspace(0, 2 * np.pi, 21), np.linspace(0.134, -0.1, 12)),
        Visor=head_shell(0.142, np.linspace(-1.3, 1.3, 13), np.linspace(0.03, -0.06, 5)),
    )
    skinned = person.skin_with_mesh_names()
    assert (skinned.share("Visor", "visor").min(), skinned.share("Helmet", "head").min()) == (1, 1)


def test_a_sword_goes_to_its_bone_and_its_scabbard_does_not():
    hilt, way = np.array([0.21, -0.05, 1.08]), np.array([0.05, 0.4, -0.9])
    person = PERSON.with_bone("sword", "hips", hilt, hilt + 0.3 * way).wearing(
        Sword=join(tube(0.012, hilt, hilt + 0.7 * way), ball(hilt, 0.02)),
        Scabbard=tube(0.018, hilt + 0.15 * way, hilt + 0.72 * way),
    )
    skinned = person.skin_with_mesh_names()
    assert (skinned.share("Sword", "sword").min(), skinned.share("Scabbard", "sword").max()) == (1, 0)


@pytest.mark.parametrize(("name", "on_the_head"), [("Thing", False), ("Ponytail", True)])
def test_hair_that_lies_on_the_back_like_a_pack_keeps_its_root_on_the_head(name, on_the_head):
    solid = tube(0.04, (0, 0.14, 1.1), (0, 0.14, 1.72))
    head = PERSON.wearing(**{name: solid}).skin_with_mesh_names().share(name, "head")
    assert (head[solid[0][:, 2] > 1.7].min() > 0.5) == on_the_head


@pytest.mark.parametrize(("name", "turns"), [("Thing", True), ("Monocle", False)])
def test_a_lens_before_the_eye_stays_with_the_skull_by_its_name(name, turns):
    front = np.add(EYES[1], (0, -0.035, 0))
    person = with_face(PERSON).with_bone("eye_iris.L", "eye.L", front + (0, 0.006, 0), front - (0, 0.004, 0))
    points, faces = ball((0, 0, 0), 0.025)
    skinned = person.wearing(**{name: (front + points * (1, 0.15, 1), faces)}).skin_with_mesh_names()
    assert (skinned.share(name, "head").min() < 0.5) == turns


def test_a_hat_rides_on_its_bone_in_the_skull():
    person = PERSON.with_bone("Hat", "head", (0, -0.01, 1.76), (0, -0.01, 1.85))
    hat = tube(0.13, (0, -0.01, 1.73), (0, -0.01, 1.9), rings=5)
    assert person.wearing(Hat=hat).skin_with_mesh_names().share("Hat", "Hat").min() == 1


def test_glasses_ride_on_their_bone_though_the_eyes_are_nearer():
    person = with_face(PERSON).with_bone("Glasses", "head", (0, -0.14, 1.73), (0, -0.17, 1.73))
    lenses = [tube(0.022, (x, -0.138, 1.71), (x, -0.142, 1.71), rings=3) for x in (-0.042, 0.042)]
    assert person.wearing(Glasses=join(*lenses)).skin_with_mesh_names().share("Glasses", "Glasses").min() == 1


def test_the_rims_of_glasses_are_no_irises_for_eye_bones_with_no_balls():
    points, faces = ball((0, 0, 0), 0.02)
    lenses = [(np.add(eye, (0, -0.03, 0)) + points * (1, 0.2, 1), faces) for eye in EYES]
    person = with_face(PERSON).without("LeftEye", "RightEye").wearing(Glasses=join(*lenses))
    assert person.skin_with_mesh_names().share("Glasses", "eye").max() == 0


def test_headphones_do_not_swing_with_the_hair_that_runs_through_them():
    person, cups = PERSON.wearing(Hair=hair_cards(40, 0.3)), [ball((x, 0, 1.66), 0.035) for x in (-0.135, 0.135)]
    for side, x in zip("RL", (-0.128, 0.128), strict=True):
        person = person.with_chain(f"hair.{side}", "head", [(x, 0, z) for z in (1.76, 1.7, 1.62, 1.54)])
    skinned = person.wearing(Headphones=join(*cups)).skin_with_mesh_names()
    assert skinned.share("Headphones", "head").min() == 1
    assert skinned.share("Hair", "hair").max() > 0.9
