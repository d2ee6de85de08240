"""Long skirts with no bones of their own."""

import numpy as np
import pytest
from people import Person, grid, skin_of
from production import BODY, BY_JOINT, PERSON, with_and_without_names
from shapes import box, merged, sheet, tube

from autoskin_addon.core.geometry.meshes import submesh


def gown(hem, radius):
    heights, angles = np.linspace(1.02, hem, 30)[:, None], np.arange(48) * 2 * np.pi / 48
    radii = np.interp(heights, (hem, 0.88, 1.02), (radius, 0.2, 0.14))
    return grid(np.dstack(np.broadcast_arrays(radii * np.cos(angles), 0.85 * radii * np.sin(angles), heights)), True)


@pytest.mark.parametrize(("hem", "radius"), [(0.3, 0.25), (0.05, 0.24), (0.05, 0.4)])
def test_a_gown_loses_nothing_to_the_limit_of_four_influences(hem, radius):
    person = PERSON.wearing(Gown=gown(hem, radius))
    limited, free = (person.skin(max_influences=most).weights["Gown"][48 * 8 :] for most in (4, 8))
    assert np.abs(limited - free).sum(1).max() < 0.1


@pytest.mark.parametrize("radius", [0.24, 0.4, 0.6])
@with_and_without_names
def test_a_gowns_hem_goes_with_the_shins_and_not_the_feet(radius, named):
    skinned = PERSON.wearing(Gown=gown(0.03, radius)).skin(named)
    assert skinned.share("Gown", "shin")[-48:].min() > 0.6
    assert skinned.share("Gown", "foot").max() == 0


def test_a_gown_finds_legs_that_are_named_for_their_joints():
    skinned = PERSON.wearing(Gown=gown(0.03, 0.4)).renamed(BY_JOINT).skin()
    assert skinned.share("Gown", "Knee")[-48:].min() > 0.6
    assert skinned.share("Gown", "Ankle").max() == 0


def test_trousers_with_feet_keep_them():
    points, faces = skin_of(1.15)
    rows, faces = submesh(faces[(points[faces, 2] < 1).all(1)])
    toes = (points[rows, 1] < -0.1) & (points[rows, 2] < 0.1)
    assert PERSON.wearing(Trousers=(points[rows], faces)).skin().share("Trousers", "foot")[toes].min() > 0.9


@pytest.mark.parametrize(("hem", "radius"), [(0.55, 0.25), (0.05, 0.3)])
def test_twist_bones_leave_the_two_legs_their_shares_of_a_skirt(hem, radius):
    person = PERSON.wearing(Gown=gown(hem, radius))
    for limb in ("thigh.L", "thigh.R", "shin.L", "shin.R"):
        _, head, tail = person.bones[limb]
        person = person.with_bone(f"{limb}_twist", limb, np.add(head, tail) / 2, tail)
    limited, free = (person.skin(max_influences=most) for most in (4, 8))
    for limb in ("thigh.L", "shin.L"):
        assert np.abs(limited.share("Gown", limb) - free.share("Gown", limb)).max() < 0.06


def test_a_gown_with_the_legs_deleted_beneath_it_loses_nothing_to_the_limit():
    faces = skin_of()[1]
    rows, faces = submesh(faces[((BODY[faces, 2] > 0.98) | (BODY[faces, 2] < 0.2)).all(1)])
    person = Person(meshes={"Body": (BODY[rows], faces), "Gown": gown(0.1, 0.3)})
    for limb in ("thigh.L", "thigh.R"):
        _, head, tail = person.bones[limb]
        person = person.with_bone(f"{limb}_twist", limb, np.add(head, tail) / 2, tail)
    limited, free = (person.skin(max_influences=most) for most in (4, 8))
    assert np.abs(limited.share("Gown", "thigh.L") - free.share("Gown", "thigh.L"))[48 * 8 :].max() < 0.06
    assert limited.share("Body", "foot").max() > 0.9


def test_a_skirts_own_chains_may_hang_from_the_thighs():
    person, (points, faces) = PERSON, gown(0.5, 0.26)
    rings = points.reshape(30, 48, 3)
    for column in range(3, 48, 6):
        thigh = "thigh.L" if rings[0, column, 0] > 0 else "thigh.R"
        person = person.with_chain(f"flap{column}_", thigh, rings[8::7, column])
    assert person.wearing(Gown=(points, faces)).skin().share("Gown", "flap")[48 * 20 :].mean() > 0.6


def loincloth(side, width, length):
    return sheet((-width / 2, side * 0.13, 1), (width, 0, 0), (0, 0, -length), 7, 15)


@pytest.mark.parametrize("side", [-1, 1], ids=["front", "back"])
@pytest.mark.parametrize(("width", "length"), [(0.1, 0.4), (0.12, 0.75), (0.2, 0.45)])
@pytest.mark.parametrize("thick", [False, True], ids=["one-sided", "solidified"])
@with_and_without_names
def test_a_loincloth_hangs_from_the_waist_and_lifts_with_the_thighs(side, width, length, thick, named):
    cloth = loincloth(side, width, length)
    if thick:
        cloth = merged(*box(cloth[0].min(0) - (0.02, 0, 0), cloth[0].max(0) + (0.02, 0.005, 0), 10))
    skinned, (x, _, z) = PERSON.wearing(Cloth=cloth).skin(named), cloth[0].T
    # Further out, the skin at the waist has some thigh.
    assert skinned.share("Cloth", "hips", "spine")[(z > 0.99) & (np.abs(x) < 0.07)].min() > 0.8
    assert skinned.share("Cloth", "thigh", "shin")[z < 0.63].min() > 0.9
    left = skinned.share("Cloth", "thigh.L", "shin.L")[z == z.min()]
    assert left[x[z == z.min()] > 0].min() > 0.5
    if width < 0.15:
        assert np.ptp(left) < 0.4  # or a stride would stretch it into a sail
        assert np.ptp(left) * (0.9 - z.min()) / np.ptp(x) < 1.5


@pytest.mark.parametrize(
    "thing",
    [
        merged(*box((-0.025, 0.13, 0.45), (0.025, 0.136, 1), 6)),
        merged(*box((-0.09, 0.125, 0.68), (0.09, 0.135, 0.98), 6)),
        tube(0.035, (0, 0.11, 0.95), (0, 0.2, 0.5), rings=8, capped=False),
    ],
    ids=["blade", "book", "open tube"],
)
def test_a_solid_that_hangs_where_a_loincloth_would_stays_rigid(thing):
    assert PERSON.wearing(Thing=thing).skin().weights["Thing"].min(0).max() == 1
