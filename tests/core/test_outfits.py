"""Thick clothes, and what is sewn or sits on clothes."""

import numpy as np
import pytest
from people import Person, ball, grid, skin_of, skirt_rings
from production import BODY, PERSON
from shapes import box, join, merged, nearest, sheet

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


def cone(top, bottom, lift=0.0, rows=20, angles=(0, 360), columns=48):
    """Part of a flared skirt. The front is at 270 degrees."""
    heights, turns = np.linspace(top, bottom, rows)[:, None], np.radians(np.linspace(*angles, columns + 1))
    radii = np.interp(heights, (0, 0.88, 1.02), (0.4, 0.2, 0.14)) + lift
    return grid(np.dstack(np.broadcast_arrays(radii * np.cos(turns), 0.85 * radii * np.sin(turns), heights)))


@pytest.mark.parametrize(
    "trim",
    [cone(0.24, 0.17, 0.003, 4), cone(0.21, 0.13, 0.003, 4), cone(1, 0.4, 0.008, angles=(220, 320), columns=14)],
    ids=["hem", "frill", "apron"],
)
def test_what_lies_on_a_skirt_goes_with_it(trim):
    skirt = cone(1.02, 0.2, rows=40)
    weights = PERSON.wearing(Skirt=skirt, Trim=trim).skin().weights
    assert np.abs(weights["Trim"] - weights["Skirt"][nearest(trim[0], skirt[0])]).sum(1).mean() < 0.08


def test_a_skirts_panels_stay_together_across_narrow_gaps():
    panels = {
        str(start): cone(1.02, 0.2, angles=(start + 0.05, start + 89.95), columns=12) for start in range(0, 360, 90)
    }
    weights = PERSON.wearing(**panels).skin().weights
    assert np.abs(weights["180"][12::13] - weights["270"][::13]).sum(1).max() < 0.05


def test_a_shoulder_plate_is_no_iris_for_an_eye_with_no_ball():
    person = PERSON
    for side, sign in (("L", 1), ("R", -1)):
        person = person.with_bone(f"eye.{side}", "head", (0.04 * sign, -0.08, 1.71), (0.04 * sign, -0.1, 1.71))
        slopes, turns = np.meshgrid(np.linspace(0.02, 1.1, 8), np.arange(20) * np.pi / 10, indexing="ij")
        dome = np.dstack([np.sin(slopes) * np.cos(turns), np.sin(slopes) * np.sin(turns), np.cos(slopes)])
        person = person.wearing(**{side: grid((0.18 * sign, 0, 1.4) + 0.1 * dome, wrap=True)})
    assert person.skin().share("L", "eye", "head").max() == 0


def test_a_thin_blade_that_lies_on_a_cloak_stays_rigid():
    cloak = sheet((-0.25, 0.15, 1.45), (0.5, 0, 0), (0, 0.1, -1.1), 12, 25)
    points, faces = merged(*box(np.array([-0.025, 0.153, 0.55]), np.array([0.025, 0.161, 1.45]), 6))
    blade = points + np.outer(1.45 - points[:, 2], (0, 1 / 11, 0)), faces
    assert PERSON.wearing(Cloak=cloak, Blade=blade).skin().weights["Blade"].min(0).max() == 1


def test_a_solidified_body_gets_the_weights_of_a_plain_one():
    rows, shell = solidified(Z > 0.02, -0.003, 0.003)
    weights = Person(meshes={"Body": shell}).skin().weights["Body"]
    assert np.abs(weights - PERSON.skin().weights["Body"][rows]).sum(1).mean() < 0.05


def test_a_cloak_whose_faces_are_doubled_to_show_both_sides_still_bends():
    points, faces = cloak = sheet((-0.25, 0.15, 1.45), (0.5, 0, 0), (0, 0.1, -1.1), 12, 25)
    doubled = PERSON.wearing(Cloak=cloak, Lining=(points, faces[:, ::-1])).skin().weights
    plain = PERSON.wearing(Cloak=cloak).skin().weights["Cloak"]
    assert max(np.abs(doubled[side] - plain).max() for side in ("Cloak", "Lining")) < 1e-3
    on_the_same_vertices = PERSON.wearing(Cloak=(points, np.vstack([faces, faces[:, ::-1]]))).skin().weights["Cloak"]
    assert np.abs(on_the_same_vertices - plain).max() < 1e-3
