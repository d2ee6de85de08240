"""Props, plates and robots: which loose parts ride on one bone, and which bend."""

import numpy as np
import pytest
from characters import weights_of
from people import Person, blob, grid, robot, skin_of, skirt_rings
from production import PERSON, with_and_without_names
from shapes import box, join, largest_difference, merged, tube

from autoskin_addon.core.geometry.welding import weld
from sample.figure import BONES, GEAR


@pytest.mark.parametrize("spacing", [0.009, 0.012])
def test_the_samples_dagger_stays_rigid_though_its_hilt_sinks_into_the_hip(spacing):
    gear = {name: blob(*limbs, spacing=spacing) for name, limbs in GEAR.items()}
    assert PERSON.wearing(Body=skin_of(spacing=0.018), **gear).skin().weights["Dagger"].min(0).max() == 1


def test_a_short_skirt_bends_though_it_is_a_closed_solid():
    rings = skirt_rings()[:8]
    skirt = grid(np.concatenate([rings, rings[::-1] * (1.04, 1.04, 1), rings[:1]]), wrap=True)
    skinned = PERSON.wearing(Skirt=skirt).skin()
    assert min(skinned.share("Skirt", f"thigh.{side}").max() for side in "LR") > 0.3


def test_a_dagger_beside_the_hip_and_a_pack_on_the_back_stay_rigid():
    dagger, pack = tube(0.015, (0.21, 0, 1.0), (0.22, 0.03, 0.65)), tube(0.08, (0, 0.2, 1.1), (0, 0.2, 1.4))
    skinned = PERSON.wearing(Dagger=dagger, Pack=pack).skin()
    for part in ("Dagger", "Pack"):
        assert max(skinned.share(part, bone).min() for bone in BONES) > 0.999


def test_a_socket_carries_every_piece_of_its_prop():
    x, y, z = -0.75, -0.02, 1.205
    person = PERSON.with_bone("weapon", "hand.R", (x, y, z), (x, y, z + 0.15)).wearing(
        Grip=tube(0.012, (x, y, z - 0.09), (x, y, z + 0.09), 5, 8),
        Guard=tube(0.01, (x - 0.07, y, z + 0.095), (x + 0.07, y, z + 0.095), 5, 8),
        Blade=tube(0.018, (x, y, z + 0.1), (x, y, z + 0.8), 9, 4),
    )
    skinned = person.skin()
    assert [skinned.share(piece, "weapon").min() for piece in ("Grip", "Guard", "Blade")] == [1, 1, 1]


def test_armour_plates_stay_rigid():
    plates = {}
    for name, radius in (("thigh.L", 0.1), ("shin.R", 0.075), ("forearm.L", 0.058)):
        head, tail = map(np.array, BONES[name][1:3])
        plates[name] = tube(radius, head + 0.3 * (tail - head), head + 0.85 * (tail - head), 6, 14, capped=False)
    skinned = PERSON.wearing(**plates).skin()
    assert [skinned.share(name, name).min() for name in plates] == [1, 1, 1]


@with_and_without_names
def test_each_segment_of_a_robot_rides_on_its_own_bone(named):
    skinned = robot().skin(named)
    assert [name for name in BONES if skinned.share(name, name).min() < 1] == []


BLOCKS = [
    (("body", (0, 0, 12), (0, 0, 24), -1), (-4, -2, 12), (4, 2, 24)),
    (("head", (0, 0, 24), (0, 0, 32), 0), (-4, -4, 24), (4, 4, 32)),
    *((("arm", (6 * x, 0, 22), (6 * x, 0, 12), 0), (6 * x - 2, -2, 12), (6 * x + 2, 2, 24)) for x in (1, -1)),
    *((("leg", (2 * x, 0, 12), (2 * x, 0, 0), 0), (2 * x - 2, -2, 0), (2 * x + 2, 2, 12)) for x in (1, -1)),
]


@pytest.mark.parametrize("cuts", [1, 4])
@pytest.mark.parametrize("saved", ["whole", "split", "half inside out"])
def test_boxes_that_share_corners_each_ride_on_their_own_bone(cuts, saved):
    boxes = [box(low, high, cuts) for _, low, high in BLOCKS]
    if saved != "split":
        boxes = [merged(*each) for each in boxes]
    if saved == "half inside out":
        boxes[::2] = [(points, faces[:, ::-1]) for points, faces in boxes[::2]]
    weights = weights_of(join(*boxes), [bone for bone, _, _ in BLOCKS])
    assert largest_difference(weights, np.repeat(np.eye(len(boxes)), len(boxes[0][0]), axis=0)) < 1e-6


@pytest.mark.parametrize("flipped", [False, True])
def test_a_closed_mesh_and_its_double_are_welded_into_one(flipped):
    points, faces = tube()
    mesh = weld(*join((points, faces), (points, faces[:, ::-1] if flipped else faces)))
    assert (len(mesh.points), mesh.part_count) == (len(points), 1)


@pytest.mark.parametrize(("thickness", "cuts"), [(0.012, 3), (0.035, 2), (0.05, 4)])
@with_and_without_names
def test_a_separate_sole_bends_with_the_toes_though_their_bone_lies_in_it(thickness, cuts, named):
    person = PERSON.with_bone("foot.L", "shin.L", (0.135, 0.015, 0.09), (0.14, -0.09, 0.02))
    person = person.with_bone("toe.L", "foot.L", (0.14, -0.09, 0.02), (0.14, -0.18, -0.015))
    sole = merged(*box(np.array([0.09, -0.19, -thickness]), np.array([0.19, 0.06, 0.004]), cuts))
    toes = person.wearing(Sole=sole).skin(named).share("Sole", "toe")
    assert toes[sole[0][:, 1] < -0.18].min() > 0.6
    assert toes[sole[0][:, 1] > 0.05].max() < 0.25


def test_a_body_whose_only_main_bone_is_a_toe_is_no_sole():
    bones = {"eye": ("", (0, 0, 0.1), (0, 0, 0.5)), "toe": ("eye", (0, 0, 0.5), (0, 0, 0.9))}
    body = tube(0.1, (0, 0, 0), (0, 0, 1))
    toe = Person(bones, {"Body": body}).skin().share("Body", "toe")
    assert toe[body[0][:, 2] > 0.8].min() > 0.9
