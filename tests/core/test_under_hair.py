"""Gear that long hair falls on."""

import numpy as np
import pytest
from people import ball, blob, hair_cards
from production import PERSON, with_and_without_names, with_either_spine
from shapes import box, join, merged, sheet, tube

TIP, WAY = np.array([0.25, 0.15, 0.75]), np.array([-0.35, 0, 0.94])
GUARD, ACROSS = TIP + 0.7 * WAY, 0.08 * np.cross(WAY, (0, 1, 0))
GEAR = {
    "pack": merged(*box(np.array([-0.14, 0.11, 1.15]), np.array([0.14, 0.27, 1.5]), 4)),
    "sword": join(
        tube(0.025, TIP, GUARD, 6, 4),
        tube(0.012, GUARD - ACROSS, GUARD + ACROSS, 3, 8),
        tube(0.014, GUARD, GUARD + 0.12 * WAY, 3, 8),
        ball(GUARD + 0.13 * WAY, 0.02),
    ),
}
HAIR = hair_cards(300, 0.5)


@with_and_without_names
@pytest.mark.parametrize("gear", GEAR)
def test_hair_and_the_gear_under_it_move_as_each_does_alone(gear, named):
    together = PERSON.wearing(Gear=GEAR[gear], Hair=HAIR).skin(named)
    assert together.weights["Gear"].min(0).max() == 1
    for name, mesh in (("Gear", GEAR[gear]), ("Hair", HAIR)):
        alone = PERSON.wearing(**{name: mesh}).skin(named).weights[name]
        assert np.abs(together.weights[name] - alone).sum(1).mean() < 0.05


@with_either_spine
def test_wings_and_a_bedroll_that_stand_clear_of_the_back_do_not_turn_with_the_hair(names):
    wings = PERSON.wearing(Gear=sheet((-0.5, 0.19, 1.6), (1, 0, 0), (0, 0, -0.5), 15, 11))
    pack = merged(*box(np.array([-0.14, 0.11, 1.1]), np.array([0.14, 0.27, 1.43]), 4))
    for person in wings, PERSON.wearing(Gear=tube(0.06, (-0.25, 0.22, 1.5), (0.25, 0.22, 1.5)), Pack=pack):
        assert person.wearing(Hair=HAIR).renamed(names).skin().share("Gear", names.get("head", "head")).max() < 0.05


def test_a_ponytail_that_is_tied_on_is_no_gear_under_the_other_hair():
    path = np.array([(0, 0.16, 1.74), (0, 0.2, 1.66), (0, 0.19, 1.3)])
    tail = blob(*((path[step], path[step + 1], 0.025, 0.025) for step in range(2)), spacing=0.014)
    skinned = PERSON.wearing(Tie=ball((0, 0.12, 1.74), 0.025), Tail=tail, Hair=hair_cards(60, 0.4)).skin()
    assert skinned.share("Tail", "head")[tail[0][:, 2] > 1.7].min() > 0.95


@pytest.mark.parametrize(
    ("name", "piece"),
    [
        ("Ribbon", box(np.array([-0.11, 0.21, 1.41]), np.array([0.11, 0.25, 1.49]), 6)),
        ("HairTip", tube(0.042, (0, 0.19, 1.44), (0, 0.19, 1.0))),
    ],
)
def test_what_hangs_on_a_ponytail_is_no_gear(name, piece):
    path = np.array([(0, 0.11, 1.75), (0, 0.2, 1.68), (0, 0.21, 1.4)])
    tail = blob(*((path[step], path[step + 1], 0.035, 0.035) for step in range(2)), spacing=0.016)
    assert PERSON.wearing(Hair=tail, **{name: piece}).skin_with_mesh_names().share(name, "head").max() > 0.5
