"""Hair: short, long, and with chains of its own."""

from itertools import pairwise

import numpy as np
import pytest
from people import SKULL_CENTRE, SKULL_RADIUS, blob, grid, hair_cards, skin_of
from production import BY_JOINT, PERSON, with_and_without_names
from scipy.spatial.transform import Rotation
from shapes import join

from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.meshes import submesh

TO_THE_WAIST = hair_cards(80, 0.75, arc=0.8)


def share_in_the_body(weights, names, degrees):
    """Of the hair below the shoulders, once the head has tilted back."""
    points, joint = TO_THE_WAIST[0], np.array(PERSON.bones["head"][1])
    tilted = Rotation.from_euler("x", -degrees, degrees=True).apply(points - joint) + joint
    posed = points + weights[:, [names.index("head")]] * (tilted - points)
    return (kernels.winding_numbers(*skin_of(), posed[points[:, 2] < 1.4]) > 0.5).mean()


@with_and_without_names
def test_hair_cards_follow_the_head(named):
    assert (PERSON.wearing(Hair=hair_cards(400, 0.28)).skin(named).share("Hair", "head") > 0.8).mean() > 0.98


@with_and_without_names
def test_long_hair_hands_over_to_its_chain_which_takes_no_skin(named):
    joints = [(0, 0.125 + 0.1 * (1.7 - z), z) for z in np.linspace(1.68, 1.25, 4)]
    hair = hair_cards(14, 0.6, arc=0.5)
    skinned = PERSON.with_chain("hair", "head", joints).wearing(Hair=hair).skin(named)
    assert skinned.share("Hair", "hair")[hair[0][:, 2] < 1.5].min() > 0.9
    assert skinned.share("Hair", "head")[hair[0][:, 2] > 1.77].min() > 0.9
    assert skinned.share("Body", "hair").max() == 0


def test_the_outer_strands_of_wide_hair_swing_with_the_rest():
    joints = [(0, 0.125 + 0.1 * (1.7 - z), z) for z in np.linspace(1.68, 1.25, 4)]
    hair = hair_cards(20, 0.6, arc=1.0)
    skinned = PERSON.with_chain("hair", "head", joints).wearing(Hair=hair).skin()
    assert skinned.share("Hair", "hair")[hair[0][:, 2] < 1.5].min() > 0.9


def test_a_fringe_swings_without_the_glasses_beneath_it():
    def on_the_face(turns, slopes, lift):
        ways = np.sin(turns) * np.cos(slopes), -np.cos(turns) * np.cos(slopes), np.sin(slopes)
        return SKULL_CENTRE + (SKULL_RADIUS + lift) * np.dstack(np.broadcast_arrays(*ways))

    person, locks, falling = PERSON, [], np.linspace(1.2, 0.1, 10)[:, None]
    for number, turn in enumerate((-0.45, -0.15, 0.15, 0.45)):
        locks.append(grid(on_the_face(turn + np.array([-0.1, 0, 0.1]), falling, 0.014)))
        person = person.with_chain(f"hair{number}_", "head", on_the_face(turn, falling[3::3], 0.012)[:, 0])
    glasses = grid(on_the_face(np.linspace(-0.7, 0.7, 16), np.array([[0.1], [0.2], [0.3]]), 0.009))
    fringe = join(*locks)
    skinned = person.wearing(Fringe=fringe, Glasses=glasses).skin()
    assert skinned.share("Glasses", "head").min() > 0.99
    assert skinned.share("Fringe", "hair")[fringe[0][:, 2] < 1.74].min() > 0.9


def test_each_lock_keeps_to_its_own_chain_and_never_hands_back_to_the_head():
    card, card_faces = hair_cards(1, 0.4, arc=0)
    turns = [Rotation.from_euler("z", angle) for angle in np.linspace(-0.6, 0.6, 5)]
    points, faces = join(*((turn.apply(card - SKULL_CENTRE) + SKULL_CENTRE, card_faces) for turn in turns))
    person, cards = PERSON, points.reshape(5, 9, 2, 3)
    for number, card in enumerate(cards):
        person = person.with_chain(f"hair{number}_", "head", card[2::2].mean(1))
    skinned = person.wearing(Hair=(points, faces)).skin()
    for number in range(5):
        own = skinned.share("Hair", f"hair{number}_").reshape(5, 9, 2)[number]
        assert own[4:].min() > 0.95
        assert np.diff(own, axis=0).min() > -0.01
    assert skinned.share("Hair", "head").reshape(5, 9, 2)[:, :3].min() > 0.99


def test_twin_tails_that_rise_before_they_fall_swing_to_their_tips():
    person, tails = PERSON, {}
    for side in (-1, 1):
        joints = np.array([(0.1, 0.02, 1.76), (0.18, 0.04, 1.82), (0.24, 0.06, 1.65), (0.25, 0.08, 1.45)]) * (
            side,
            1,
            1,
        )
        person = person.with_chain(f"hair{side}_", "head", joints)
        tails[f"hair{side}_"] = blob(*((head, tail, 0.025, 0.025) for head, tail in pairwise(joints)), spacing=0.012)
    skinned = person.wearing(**tails).skin()
    assert all(skinned.share(name, name)[points[:, 2] < 1.6].min() > 0.95 for name, (points, _) in tails.items())


def test_a_hair_chain_takes_no_skin_from_a_body_that_is_skinned_first():
    joints = [(0, 0.14, z) for z in np.linspace(1.68, 1.15, 4)]
    assert PERSON.with_chain("ponytail", "head", joints).skin().share("Body", "ponytail").max() == 0


@with_and_without_names
def test_long_hair_with_no_chain_lies_on_the_back_while_the_head_moves(named):
    skinned, heights = PERSON.wearing(Hair=TO_THE_WAIST).skin(named), TO_THE_WAIST[0][:, 2]
    on_the_head = np.ones((len(heights), len(skinned.names)))
    assert share_in_the_body(on_the_head, skinned.names, 25) > 0.5
    assert share_in_the_body(skinned.weights["Hair"], skinned.names, 25) < 0.02
    assert skinned.share("Hair", "head")[heights > 1.68].min() > 0.99
    assert skinned.share("Hair", "upper_arm", "forearm", "thigh").max() == 0
    assert np.diff(skinned.share("Hair", "head").reshape(80, 9, 2), axis=1).max() < 0.01


def test_an_arm_that_is_named_shoulder_does_not_drag_long_hair():
    assert PERSON.wearing(Hair=TO_THE_WAIST).renamed(BY_JOINT).skin().share("Hair", "Shoulder", "Elbow").max() == 0


@with_and_without_names
def test_long_hair_in_one_piece_hangs_from_the_head_and_ignores_the_arms(named):
    angles, along = np.linspace(-1.5, 1.5, 17), np.linspace(0.1, 5.5, 24)[:, None]
    slopes, falls = np.minimum(along, np.pi / 2), np.maximum(along - np.pi / 2, 0)
    ways = np.sin(slopes) * np.sin(angles) * (1 + 0.1 * falls), np.sin(slopes) * np.cos(angles) + 0.25 * falls**0.5
    shell = grid(SKULL_CENTRE + 0.125 * np.dstack(np.broadcast_arrays(*ways, np.cos(slopes) - falls)))
    skinned = PERSON.wearing(Hair=shell).skin(named)
    assert skinned.share("Hair", "head")[shell[0][:, 2] > 1.68].min() > 0.99
    assert skinned.share("Hair", "upper_arm", "forearm").max() == 0


def test_a_hooded_top_is_no_hair_and_keeps_its_sleeves():
    points, faces = skin_of(bulk=1.12)
    x, y, z = points.T
    used, triangles = submesh(faces[((np.abs(x) < 0.4) & (z > 1.2) & ((z < 1.55) | (y > -0.05)))[faces].all(1)])
    skinned = PERSON.wearing(Top=(points[used], triangles)).skin()
    assert skinned.share("Top", "head").mean() > 0.15
    assert skinned.share("Top", "upper_arm", "forearm")[np.abs(x[used]) > 0.33].min() > 0.9


def test_a_beard_stays_on_the_head_beside_long_hair():
    goatee = blob(((0, -0.09, 1.62), (0, -0.12, 1.54), 0.02, 0.008), spacing=0.008)
    assert PERSON.wearing(Hair=TO_THE_WAIST, Goatee=goatee).skin().share("Goatee", "head").min() > 0.99


@pytest.mark.parametrize("side", [-1, 1])
def test_a_horn_that_sweeps_down_clear_of_the_back_stays_rigid(side):
    bend, tip = (0.1 * side, 0.4, 1.7), (0.1 * side, 0.45, 1.1)
    horn = blob(((0.05 * side, 0.06, 1.76), bend, 0.04, 0.03), (bend, tip, 0.03, 0.01), spacing=0.012)
    assert PERSON.wearing(Horn=horn).skin().share("Horn", "head").min() > 0.99


@pytest.mark.parametrize("parent", ["neck", "chest"])
@with_and_without_names
def test_hair_keeps_chains_that_hang_from_below_the_head(parent, named):
    joints = [(0, 0.125 + 0.1 * (1.7 - z), z) for z in np.linspace(1.58, 1.25, 4)]
    hair = hair_cards(14, 0.6, arc=0.5)
    skinned = PERSON.with_chain("hair", parent, joints).wearing(Hair=hair).skin(named)
    assert skinned.share("Hair", "hair")[hair[0][:, 2] < 1.42].min() > 0.9


def test_twin_tails_that_hang_clear_of_the_back_bend_without_a_kink():
    def tail(side):
        tie, bend, tip = (0.07 * side, 0.06, 1.76), (0.16 * side, 0.19, 1.7), (0.16 * side, 0.2, 1.05)
        return blob((tie, bend, 0.02, 0.04), (bend, tip, 0.04, 0.015), spacing=0.012)

    points, faces = join(tail(1), tail(-1))
    head, ends = PERSON.wearing(Hair=(points, faces)).skin().share("Hair", "head"), np.roll(faces, 1, axis=1)
    assert head[points[:, 2] < 1.1].max() < 0.3
    assert (np.abs(head[faces] - head[ends]) / (np.linalg.norm(points[faces] - points[ends], axis=2) + 0.003)).max() < 5
