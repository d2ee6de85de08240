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
