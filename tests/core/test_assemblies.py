"""Things of several pieces, which must not come apart."""

import numpy as np
import pytest
from people import ball, blob, robot
from production import PERSON, with_and_without_names
from shapes import join, tube

from autoskin_addon.core.geometry.assemblies import find_assemblies
from autoskin_addon.core.geometry.welding import weld
from autoskin_addon.core.network.predictor import Predictor
from sample.figure import BONES


def carriers(skinned, *meshes):
    """The bones with any weight on the meshes."""
    weights = np.vstack([skinned.weights[mesh] for mesh in meshes])
    return {name for name, most in zip(skinned.names, weights.max(0), strict=True) if most > 0}


def test_plain_rods_that_cross_far_from_their_vertices_are_one_assembly():
    ends = [((-1, 0, 0), (1, 0, 0)), ((0.3, 0, -1), (0.3, 0, 1)), ((-1, 0.2, 0), (1, 0.2, 0))]
    rods = [tube(0.02, start, end, rings=2, sides=4) for start, end in ends]
    mesh = weld(*join(*rods))
    parts = mesh.parts[mesh.vertex_points[:: len(rods[0][0])]]
    first, crossing, apart = find_assemblies(mesh, np.ones(3, bool))[parts]
    assert first == crossing != apart
    assert len(set(find_assemblies(mesh, np.arange(3) != parts[1]))) == 3


@with_and_without_names
def test_the_pommel_of_a_sword_on_the_back_stays_with_its_blade_and_not_the_head(named):
    tip, way = np.array([0.25, 0.17, 0.7]), np.array([-0.37, 0, 0.93])
    guard, across = tip + 0.85 * way, 0.09 * np.cross(way, (0, 1, 0))
    sword = {
        "Blade": tube(0.025, tip, guard, 6, 4),
        "Guard": tube(0.012, guard - across, guard + across, 3, 8),
        "Grip": tube(0.014, guard, guard + 0.2 * way, 3, 8),
        "Pommel": ball(guard + 0.21 * way, 0.025),
    }
    assert carriers(PERSON.wearing(**sword).skin(named), *sword) in ({"chest"}, {"spine"})


@pytest.mark.parametrize("bone", ["forearm.L", "shield"])
def test_a_shield_stays_whole_on_the_forearm_or_on_its_socket(bone):
    centre, up = np.array([0.58, 0, 1.33]), np.array([0.31, 0, 0.95])
    shield = {"Disc": tube(0.25, centre - 0.01 * up, centre + 0.01 * up, 2, 24), "Boss": ball(centre + 0.03 * up, 0.04)}
    person = PERSON if bone in BONES else PERSON.with_bone(bone, "forearm.L", centre, centre + 0.1 * up)
    assert carriers(person.wearing(**shield).skin(), *shield) == {bone}


def test_the_tie_of_a_pigtail_goes_with_the_hair_and_not_the_arm_beside_it():
    path = np.array([(0.09, 0.04, 1.76), (0.17, 0.07, 1.7), (0.25, 0.11, 1.4), (0.28, 0.13, 1.15)])
    tail = blob(*((path[step], path[step + 1], 0.025, 0.025) for step in range(3)), spacing=0.014)
    skinned = PERSON.wearing(Tail=tail, Tie=ball(path[3] + (0, 0, 0.05), 0.03)).skin()
    assert skinned.share("Tail", "head")[tail[0][:, 2] > 1.72].min() > 0.99
    assert not {"upper_arm.L", "forearm.L"} & carriers(skinned, "Tail", "Tie")


def test_plates_that_overlap_at_a_joint_keep_their_own_bones():
    plates = {"Thigh": tube(0.035, (0.11, -0.115, 0.8), (0.12, -0.095, 0.49))}
    plates["Shin"] = tube(0.03, (0.12, -0.09, 0.51), (0.13, -0.06, 0.2))
    skinned = PERSON.wearing(**plates).skin()
    assert [carriers(skinned, plate) for plate in plates] == [{"thigh.L"}, {"shin.L"}]


def test_a_pistons_rod_and_sleeve_each_ride_on_their_own_bone():
    top, bottom = np.array([0.11, 0.13, 0.72]), np.array([0.125, 0.12, 0.3])
    person = robot().with_bone("piston_a", "thigh.L", top, (top + bottom) / 2)
    person = person.with_bone("piston_b", "shin.L", bottom, (top + bottom) / 2).wearing(
        Sleeve=tube(0.018, top, top + 0.6 * (bottom - top)), Rod=tube(0.009, bottom, bottom + 0.8 * (top - bottom))
    )
    skinned = person.skin()
    assert [carriers(skinned, part) for part in ("Sleeve", "Rod")] == [{"piston_a"}, {"piston_b"}]


def test_a_carpet_of_rivets_does_not_chain_a_plate_on_the_thigh_to_one_on_the_chest(monkeypatch):
    monkeypatch.setattr(Predictor, "judge_parts", lambda _, features, biases=0: features.choices[:, 0])  # all is rigid
    plates = {"Thigh": tube(0.035, (0.11, -0.115, 0.8), (0.12, -0.095, 0.55))}
    plates["Chest"] = tube(0.05, (0.05, -0.14, 1.25), (0.05, -0.12, 1.4))
    places = np.linspace((0.11, -0.13, 0.8), (0.05, -0.15, 1.25), 30)[:, None] + np.outer(
        np.arange(-2, 3), (0.02, 0, 0)
    )
    rivets = join(*(ball(place, 0.01) for place in places.reshape(-1, 3)))
    skinned = PERSON.wearing(**plates, Rivets=rivets).skin()
    assert [carriers(skinned, plate) for plate in plates] == [{"thigh.L"}, {"chest"}]
