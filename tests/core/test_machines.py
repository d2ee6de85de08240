"""Robots and suits of armour: metal stays rigid, and what joins two segments bends."""

import numpy as np
import pytest
from people import Person, ball, grid, robot
from production import PERSON, with_and_without_names
from shapes import box, join, merged, sweep, tube

from autoskin_addon.core.character import Character
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.weights.estimate import dressed_proxy
from sample.figure import BONES

KNEE = np.array(BONES["shin.L"][1])


def along(bone, share):
    head, tail = np.array(BONES[bone][1:3])
    return head + share * (tail - head)


def segment(bone, start=0.1, end=0.9, scale=0.8, capped=True):
    return tube(scale * BONES[bone][4], along(bone, start), along(bone, end), 6, 16, capped)


def block(low, high, cuts):
    return merged(*box(np.array(low), np.array(high), cuts))


ROBOT = Person(
    meshes={name: segment(name) for name in BONES if not name.startswith("foot")}
    | {
        f"foot.{side}": block((x - 0.05, -0.16, 0), (x + 0.05, 0.06, 0.11), 1)
        for side, x in (("L", 0.14), ("R", -0.14))
    }
)


def is_rigid(weights):
    return weights.min(0).max() > 0.999


@with_and_without_names
def test_a_hull_over_two_links_of_the_spine_and_the_clavicles_rides_on_the_chest(named):
    robot = ROBOT.without("spine", "chest", "shoulder.L", "shoulder.R")
    skinned = robot.wearing(Hull=block((-0.19, -0.13, 1.09), (0.19, 0.13, 1.46), 6)).skin(named)
    assert skinned.share("Hull", "chest").min() == 1


def test_a_foot_in_one_piece_still_has_its_toes():
    robot = ROBOT.with_bone("foot.L", "shin.L", (0.135, 0.015, 0.09), (0.14, -0.08, 0.05))
    robot = robot.with_bone("toe.L", "foot.L", (0.14, -0.08, 0.05), (0.14, -0.19, 0.05))
    foot = block((0.09, -0.2, 0), (0.19, 0.06, 0.11), 6)
    toes = robot.wearing(**{"foot.L": foot, "Ankle": ball(along("foot.L", 0), 0.04)}).skin().share("foot.L", "toe")
    assert toes[foot[0][:, 1] < -0.19].min() > 0.8
    assert toes[foot[0][:, 1] > 0.05].max() < 0.1


def test_a_rubber_leg_bends():
    leg = sweep([along(bone, share) for bone in ("thigh.L", "shin.L") for share in np.arange(12) / 12], 0.04)
    skinned = ROBOT.without("thigh.L", "shin.L").wearing(Leg=leg).skin()
    assert min(skinned.share("Leg", bone).max() for bone in ("thigh.L", "shin.L")) > 0.95


@with_and_without_names
def test_both_ends_of_a_cable_stay_in_their_sockets(named):
    steps = np.linspace(0, 1, 17)[:, None]
    path = (1 - steps) * along("thigh.L", 0.5) + steps * along("shin.L", 0.5)
    path += (0.035 + 0.3 * steps * (1 - steps)) * np.array([1, 0, 0])
    skinned = ROBOT.wearing(Cable=sweep(path, 0.008, 8, capped=False)).skin(named)
    thigh, shin = (skinned.share("Cable", bone).reshape(17, 8).mean(1) for bone in ("thigh.L", "shin.L"))
    assert min(thigh[0], shin[-1]) > 0.99
    assert np.abs(np.diff(shin)).max() < 0.15


def test_a_bellows_joins_the_thigh_to_the_shin():
    path = np.linspace(along("thigh.L", 0.88), along("shin.L", 0.12), 9)
    skinned = ROBOT.wearing(Knee=sweep(path, 0.045 - 0.008 * (np.arange(9) % 2), 8)).skin()
    assert skinned.share("Knee", "thigh.L")[:8].min() > 0.99
    assert skinned.share("Knee", "shin.L")[64:72].min() > 0.99


def test_a_piston_across_the_knee_and_a_ball_in_it_stay_rigid():
    top, bottom = along("thigh.L", 0.6) + (0.05, 0, 0), along("shin.L", 0.4) + (0.04, 0, 0)
    barrel, rod = tube(0.016, top, (top + bottom) / 2 - (0, 0, 0.02), 7), tube(0.008, (top + bottom) / 2, bottom, 7)
    weights = ROBOT.wearing(Barrel=barrel, Rod=rod, Knee=ball(KNEE, 0.05)).skin().weights
    assert [name for name in ("Barrel", "Rod", "Knee") if not is_rigid(weights[name])] == []


def test_among_a_thousand_bolts_no_joint_is_left_out_of_the_proxy():
    rng, joints = np.random.default_rng(0), [name for name in BONES if name.startswith(("shin", "foot", "forearm"))]
    places = [(0.1 * np.cos(a), 0.1 * np.sin(a), z) for a, z in rng.uniform((0, 1.26), (6.3, 1.4), (1000, 2))]
    bolts = [block(np.subtract(place, 0.012), np.add(place, 0.012), 1) for place in places]
    mesh = join(*ROBOT.meshes.values(), *bolts, *(ball(along(name, 0), 0.03) for name in joints))
    (figure,) = find_figures(*weld_character(Character(*mesh, ROBOT.skeleton())))
    proxy = dressed_proxy(figure)
    gaps = np.linalg.norm(proxy.embedding.interpolate(proxy.surface.points) - figure.mesh.points, axis=1)
    assert gaps[figure.worn].max() < 0.1


def test_a_bolt_stays_on_the_end_of_a_shin_guard_beside_the_thigh():
    x, y, z = KNEE
    guard = block((x - 0.03, y - 0.06, z - 0.25), (x + 0.03, y - 0.048, z + 0.07), 1)
    bolt = block((x - 0.006, y - 0.068, z + 0.05), (x + 0.006, y - 0.058, z + 0.062), 1)
    skinned = ROBOT.wearing(Guard=guard, Bolt=bolt).skin()
    assert [skinned.share(part, "shin.L").min() for part in ("Guard", "Bolt")] == [1, 1]


def test_a_claw_is_no_sole():
    robot = ROBOT.with_bone("toe.L", "foot.L", (0.14, -0.16, 0.04), (0.14, -0.28, 0.03))
    claws = {f"Claw{n}": tube(0.016, (x, -0.165, 0.04), (x, -0.28, 0.03), 2) for n, x in enumerate((0.1, 0.14, 0.18))}
    weights = robot.wearing(**claws).skin().weights
    assert [name for name in claws if not is_rigid(weights[name])] == []


def half_shell(side):
    angles, heights = np.meshgrid(np.linspace(-1.45, 1.45, 9), np.linspace(0.88, 1.42, 6))
    return grid(np.dstack([0.16 * np.sin(angles), 0.13 * side * np.cos(angles), heights]))


def test_an_empty_suit_of_armour_is_one_figure():
    plates = [segment(name, 0.05, 0.95, 1.2, capped=False) for name in BONES if name.startswith(("forearm", "shin"))]
    suit = join(*plates, ball((0, 0, 1.66), 0.12), half_shell(-1), half_shell(1))
    assert len(find_figures(*weld_character(Character(*suit, PERSON.skeleton())))) == 1


def test_a_ponytail_that_touches_a_robots_back_is_no_cable():
    shares = np.linspace(0, 1, 24)[:, None]
    course = (0, 0.05, 1.74) + np.hstack([0 * shares, 0.5 * shares * (1 - shares) ** 2 + 0.035 * shares, -0.5 * shares])
    person = ROBOT.with_chain("hair", "head", course[::6]).wearing(Tail=sweep(course, 0.012, 8))
    assert person.skin().share("Tail", "hair").mean() > 0.8


@pytest.mark.parametrize("names", [("Piston_A", "Piston_B"), ("Bone.101", "Bone.102")])
def test_each_half_of_a_piston_rides_on_the_bone_inside_it(names):
    start, middle, end = np.linspace((0.33, 0.01, 1.44), (0.53, 0.01, 1.37), 3)
    person = robot().with_bone(names[0], "upper_arm.L", start, middle).with_bone(names[1], "forearm.L", end, middle)
    cylinder, rod = (
        tube(0.016, start, middle + 0.1 * (end - start), 5),
        tube(0.008, middle - 0.35 * (end - start), end, 5),
    )
    skinned = person.wearing(Cylinder=cylinder, Rod=rod).skin()
    assert (skinned.share("Cylinder", names[0]).min(), skinned.share("Rod", names[1]).min()) == (1, 1)
