"""Lids that turn about the eye, and what else lies on a ball."""

import numpy as np
import pytest
from people import grid, skin_of
from production import PERSON, with_face

from autoskin_addon.core.character import Character
from autoskin_addon.core.geometry.figures import weld_character
from autoskin_addon.core.prior.distances import COARSE_GRID, compute_distances
from autoskin_addon.core.prior.heat import compute_heat
from autoskin_addon.core.skeleton.rig import prepare_rig
from autoskin_addon.core.weights.touch_ups import touch_up
from sample.figure import EYES

UP, AHEAD = np.array([0, 0, 1]), np.array([0, -1, 0])


def cap(centre, radius, axis, spread):
    axis = axis / np.linalg.norm(axis)
    slopes, turns = (a[..., None] for a in np.meshgrid(np.linspace(0.02, spread, 7), np.arange(16) * np.pi / 8))
    around = np.cos(turns) * (1, 0, 0) + np.sin(turns) * np.cross(axis, (1, 0, 0))
    return grid((centre + radius * (np.cos(slopes) * axis + np.sin(slopes) * around)).transpose(1, 0, 2), wrap=True)


def with_lids(person, tail=None):
    for side, eye in zip("RL", EYES, strict=True):
        for name, way in (("upper", UP), ("lower", -UP)):
            person = person.with_bone(
                f"lid_{name}.{side}", "head", eye, eye + (0.02 * AHEAD + 0.01 * way if tail is None else tail)
            )
    return person


@pytest.mark.parametrize("tail", [None, 0.05 * UP], ids=["authored", "imported"])
@pytest.mark.parametrize(("lean", "spread"), [(0, 1.5), (0.8, 0.9)])
def test_a_shell_over_the_ball_is_its_lid_and_takes_its_lash_along(tail, lean, spread):
    slope = np.arctan(lean) + spread - 0.3
    rim = np.cos(slope) * UP + np.sin(slope) * AHEAD
    person = with_lids(with_face(PERSON), tail)
    for side, eye in zip(("Right", ""), EYES, strict=True):
        lash = grid(eye + np.linspace(0.024, 0.032, 3)[:, None, None] * rim + np.outer([-0.003, 0, 0.003], (1, 0, 0)))
        shells = {name: cap(eye, 0.024, way + lean * AHEAD, spread) for name, way in (("Upper", UP), ("Lower", -UP))}
        person = person.wearing(**{side + name: mesh for name, mesh in (shells | {"Lash": lash}).items()})
    skinned = person.skin()
    assert (skinned.share("Upper", "lid_upper.L").min(), skinned.share("Lower", "lid_lower.L").min()) == (1, 1)
    assert skinned.share("Lash", "lid_upper.L").min() == 1
    assert (skinned.share("LeftEye", "eye.L").min(), skinned.share("Body", "lid_upper.L", "lid_lower.L").max()) == (
        1,
        0,
    )


@pytest.mark.parametrize("spread", [0.4, 1.2])
def test_a_pupil_or_a_cornea_turns_with_its_ball_and_a_lid_with_no_bone_does_not(spread):
    meshes = {"Cornea": cap(EYES[1], 0.0225, AHEAD, spread), "Lid": cap(EYES[1], 0.0245, AHEAD + 1.5 * UP, 0.8)}
    skinned = with_face(PERSON).wearing(**meshes).skin()
    assert (skinned.share("Cornea", "eye.L").min(), skinned.share("Lid", "eye").max()) == (1, 0)


def test_an_oval_pupil_turns_with_an_oval_ball():
    def oval(mesh):
        return EYES[1] + (mesh[0] - EYES[1]) * (1, 1, 1.5), mesh[1]

    person = with_face(PERSON)
    person = person.wearing(LeftEye=oval(person.meshes["LeftEye"]), Pupil=oval(cap(EYES[1], 0.0225, AHEAD, 0.4)))
    assert person.skin().share("Pupil", "eye.L").min() == 1


def test_imported_lids_are_aimed_above_and_below_the_gaze():
    rig = prepare_rig(with_lids(with_face(PERSON), 0.05 * UP).skeleton(), np.zeros(3), 1)
    upper, lower = ((rig.tails - rig.heads)[rig.names.index(f"lid_{name}.L")] for name in ("upper", "lower"))
    assert upper @ AHEAD > upper @ UP > 0
    assert lower @ AHEAD > lower @ -UP > 0


def test_a_blink_leaves_the_brow_that_an_estimate_gave_it():
    person = with_lids(with_face(PERSON)).wearing(
        Body=skin_of(spacing=0.012, extra=tuple((e, e, 0.024, 0.024) for e in EYES))
    )
    mesh, rig = weld_character(Character(*person.meshes["Body"], person.skeleton()))
    surface, lid = mesh.full_surface, list(person.bones).index("lid_upper.L")
    distances = np.linalg.norm(surface.points - rig.heads[lid], axis=1)
    distances /= distances.min()
    table = np.zeros((len(distances), len(rig)))
    table[:, lid] = np.interp(distances, (1.2, 1.3, 3), (1, 0.35, 0.35)) * (distances < 3)
    table[:, rig.names.index("head")] = 1 - table[:, lid]
    shares = touch_up(compute_heat(surface, rig, compute_distances(surface, rig, COARSE_GRID)), table)[:, lid]
    assert shares[distances < 1.15].min() > 0.95
    assert shares[distances > 2.3].max() < 0.02


def test_an_exporters_leaf_bones_change_nothing_on_a_face():
    person = with_lids(with_face(PERSON), 0.05 * UP).wearing(Upper=cap(EYES[1], 0.024, UP, 1.5))
    plain, exported = person.skin(), person.with_leaf_bones().skin()
    for name, weights in plain.weights.items():
        theirs, leaves = np.split(exported.weights[name], [len(person.bones)], axis=1)
        assert leaves.max() == 0
        assert np.abs(theirs - weights).sum(1).mean() < 0.05, name


def test_of_three_nameless_bones_in_an_eye_the_middle_one_has_the_ball():
    skinned = with_lids(with_face(PERSON)).skin(named=False)
    assert (skinned.share("LeftEye", "eye.L").min(), skinned.share("RightEye", "eye.R").min()) == (1, 1)


def test_each_of_a_crowd_gets_the_face_that_it_gets_alone():
    person = with_lids(with_face(PERSON), 0.05 * UP).wearing(Upper=cap(EYES[1], 0.024, UP, 1.5))
    crowd = person
    for name, (parent, head, tail) in person.bones.items():
        crowd = crowd.with_bone(f"{name}.001", parent and f"{parent}.001", *(0.6 * np.array([head, tail]) + (6, 0, 0)))
    crowd = crowd.wearing(**{f"{name}.001": (0.6 * p + (6, 0, 0), f) for name, (p, f) in person.meshes.items()})
    alone, together = person.skin().weights, crowd.skin().weights
    for name, weights in alone.items():
        assert np.abs(together[name][:, : len(person.bones)] - weights).max() < 0.05
        assert np.abs(together[f"{name}.001"][:, len(person.bones) :] - weights).max() < 0.05
