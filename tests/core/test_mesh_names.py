"""A mesh's name tells steel from cloth of the same shape."""

import numpy as np
import pytest
from people import Person, grid, skin_of, skirt_rings
from production import PERSON

from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.weights.mesh_names import named_as_solid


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


def test_the_characters_own_name_says_nothing():
    assert bend_of(Person(meshes={"ShieldMaiden_Body": skin_of(), "ShieldMaiden_Top": VEST}), "ShieldMaiden_Top") > 0.5


def test_names_that_check_weights_takes_for_solid():
    names = ["Pauldrons", "LeftEye", "teeth_lower", "Armor", "SwordBelt", "Eyelashes", "Cape", "Body"]
    assert list(filter(named_as_solid, names)) == names[:4]
