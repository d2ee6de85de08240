"""Thick clothes, and the small things that sit on clothes."""

import numpy as np
import pytest
from people import Person, ball, grid, skin_of, skirt_rings
from production import BODY, PERSON
from shapes import box, join, merged, nearest

from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.geometry.surface import Surface

X, _, Z = np.abs(BODY).T
SHIRT, TROUSERS = (Z > 0.85) & (Z < 1.48) & (X < 0.62), (Z < 1.05) & (Z > 0.1) & (X < 0.3)


def solidified(kept, lift, thickness=0.002):
    """The skin's vertices that it lies over, and a closed shell."""
    skin = Surface.of(*skin_of())
    rows, faces = submesh(skin.triangles[kept[skin.triangles].all(1)])
    sides, count = {(a, b) for face in faces.tolist() for a, b in zip(face, np.roll(face, -1), strict=True)}, len(rows)
    rim = [face for a, b in sides if (b, a) not in sides for face in ((b, a, a + count), (b, a + count, b + count))]
    points = np.vstack([(BODY + height * skin.normals)[rows] for height in (lift + thickness, lift)])
    return np.tile(rows, 2), (points, np.vstack([faces, faces[:, ::-1] + count, rim]))


@pytest.mark.parametrize("lift", [0.02, 0.026])
def test_thick_clothes_follow_the_skin(lift):
    cuts = {"Trousers": solidified(TROUSERS, 0.005), "Shirt": solidified(SHIRT, 0.012)}
    cuts["Jacket"] = solidified(SHIRT & (Z > 1.05) & (X < 0.56), lift)
    weights = PERSON.wearing(**{name: mesh for name, (_, mesh) in cuts.items()}).skin().weights
    for name, (rows, _) in cuts.items():
        assert np.abs(weights[name] - weights["Body"][rows]).sum(1).mean() < 0.15


def test_thick_clothes_with_no_skin_beneath_move_together():
    (upper, shirt), (lower, trousers) = solidified(SHIRT, 0.015), solidified(TROUSERS, 0.005)
    weights = Person(meshes={"Shirt": shirt, "Trousers": trousers}).skin().weights
    _, ones, others = np.intersect1d(upper, lower, return_indices=True)
    for side in (ones, ones + len(upper) // 2):
        assert np.abs(weights["Shirt"][side] - weights["Trousers"][others]).sum(1).mean() < 0.1


def test_buttons_stay_on_a_skirt_between_the_legs():
    skirt = grid(skirt_rings(), wrap=True)
    places = skirt_rings()[4::3, [23, 25]].reshape(-1, 3)
    buttons = join(*(ball(place, 0.011) for place in places))
    weights = PERSON.wearing(Skirt=skirt, Buttons=buttons).skin().weights
    assert np.abs(weights["Buttons"] - weights["Skirt"][nearest(buttons[0], skirt[0])]).sum(1).max() < 0.45


def test_a_buckle_keeps_its_shape_and_its_place_on_a_belt_across_a_joint():
    _, belt = solidified((np.abs(Z - 1.06) < 0.04) & (X < 0.2), 0.004)
    front = belt[0][:, 1].min()
    buckle = merged(*box(np.array([-0.035, front - 0.01, 1.035]), np.array([0.035, front, 1.085]), 2))
    skinned = PERSON.wearing(Belt=belt, Buckle=buckle).skin_with_mesh_names()
    seat = skinned.weights["Belt"][nearest(buckle[0], belt[0])].mean(0)
    assert np.ptp(skinned.weights["Buckle"], axis=0).max() == 0
    assert np.abs(skinned.weights["Buckle"][0] - seat).sum() < 0.2
