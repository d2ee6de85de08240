"""What is held in the hand."""

import numpy as np
import pytest
from people import Person, blob, skin_of
from production import PERSON
from shapes import join

THUMB = ((0.73, -0.03, 1.215), (0.74, -0.085, 1.215), 0.016, 0.013)
HAND = PERSON.with_bone("thumb.L", "hand.L", *THUMB[:2]).wearing(Body=skin_of(spacing=0.014, extra=(THUMB,)))
GRIP = blob(((0.77, 0.04, 1.16), (0.74, -0.07, 1.19), 0.016, 0.016), spacing=0.008)
SLIDE = blob(((0.72, -0.085, 1.21), (0.92, -0.085, 1.17), 0.018, 0.016), spacing=0.008)
SWORD = blob(((0.76, 0.07, 1.15), (0.76, -0.8, 1.15), 0.015, 0.012), spacing=0.01)
AT_THE_WRIST = ((0.68, -0.01, 1.23), (0.75, -0.015, 1.21))


def test_a_pistol_that_clips_the_thumb_stays_in_one_piece():
    assert HAND.wearing(Pistol=join(GRIP, SLIDE)).skin_with_mesh_names().share("Pistol", "hand.L").min() == 1


@pytest.mark.parametrize("skin", [Person.skin, Person.skin_with_mesh_names])
@pytest.mark.parametrize("socket", ["weapon_l", "hand_l_socket", "LeftHandProp"])
def test_a_sword_takes_the_hands_socket_wherever_that_lies(socket, skin):
    skinned = skin(HAND.with_bone(socket, "hand.L", *AT_THE_WRIST).wearing(Sword=SWORD))
    assert (skinned.share("Sword", socket).min(), skinned.share("Body", socket).max()) == (1, 0)


def test_a_claw_stays_on_its_finger_beside_an_idle_socket():
    claw = blob((THUMB[1], np.add(THUMB[1], (0.01, -0.12, -0.02)), 0.012, 0.004), spacing=0.004)
    skinned = HAND.with_bone("weapon_l", "hand.L", *AT_THE_WRIST).wearing(Claw=claw).skin()
    assert skinned.share("Claw", "thumb").min() > 0.95


def test_a_scabbard_that_is_named_after_the_sword_stays_at_the_hip():
    scabbard = blob(((-0.17, -0.1, 1.05), (-0.22, 0.4, 0.6), 0.02, 0.02), spacing=0.012)
    person = HAND.with_bone("Sword", "hand.L", *AT_THE_WRIST).wearing(Sword=SWORD, Sword_Scabbard=scabbard)
    skinned = person.skin_with_mesh_names()
    assert (skinned.share("Sword", "Sword").min(), skinned.share("Sword_Scabbard", "Sword").max()) == (1, 0)


def test_a_weapons_touching_pieces_share_a_bone_across_a_joint():
    pieces = [
        ((0.25, 0.01, 1.45), (0.43, 0.02, 1.37), 0.02, 0.02),
        ((0.45, 0.02, 1.36), (0.66, -0.01, 1.28), 0.02, 0.02),
    ]
    blade = join(*(blob(piece, spacing=0.01) for piece in pieces))
    assert np.ptp(PERSON.wearing(Blade=blade).skin_with_mesh_names().weights["Blade"], axis=0).max() == 0
