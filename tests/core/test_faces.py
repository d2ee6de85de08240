"""Eyes, jaws, tongues and teeth."""

import numpy as np
import pytest
from people import SKULL_CENTRE, blob, grid, hair_cards, skin_of
from production import BODY, CHIN, PERSON, lashes, teeth_row, with_and_without_names, with_face, with_irises
from shapes import join

from sample.figure import EYES


@with_and_without_names
def test_eyeballs_turn_with_their_bones_and_take_no_skin(named):
    skinned = with_face(PERSON).skin(named)
    assert skinned.share("LeftEye", "eye.L").min() == 1
    assert skinned.share("RightEye", "eye.R").min() == 1
    assert skinned.share("Body", "eye").max() == 0


@pytest.mark.parametrize("length", [0.06, 0.09])
def test_an_imported_eye_bone_that_runs_far_out_of_its_ball_takes_no_skin(length):
    person = with_face(PERSON)
    for side, eye in zip("RL", EYES, strict=True):
        person = person.with_bone(f"eye.{side}", "head", eye, np.add(eye, (0, 0, length)))
    skinned = person.skin()
    assert skinned.share("LeftEye", "eye.L").min() == 1
    assert skinned.share("Body", "eye").max() == 0


def disc(centre, width, height):
    angles, radii = np.mgrid[0 : 2 * np.pi : 13j, 0.1:1:3j][:, :-1].transpose(0, 2, 1)
    return grid(centre + np.dstack([width * radii * np.cos(angles), 0 * radii, height * radii * np.sin(angles)]), True)


def test_flat_irises_turn_with_eye_bones_that_lie_deep_in_the_head():
    person = PERSON
    for side, sign in (("L", 1), ("R", -1)):
        place = np.array([0.04 * sign, -0.1, 1.72])
        person = person.with_bone(f"eye.{side}", "head", (0.015 * sign, -0.04, 1.72), (0.015 * sign, -0.04, 1.75))
        pieces = {"Iris": disc(place, 0.02, 0.024), "Glint": disc(place + (0.005, -0.002, 0.008), 0.005, 0.004)}
        pieces["Lash"] = disc(place + (0, -0.003, 0.03), 0.035, 0.004)
        person = person.wearing(**{name + side: mesh for name, mesh in pieces.items()})
    skinned = person.skin()
    for side in "LR":
        assert skinned.share("Iris" + side, f"eye.{side}").min() == 1
        assert skinned.share("Glint" + side, f"eye.{side}").min() == 1
        assert skinned.share("Lash" + side, "head").min() > 0.99


def test_a_jaw_whose_tail_points_anywhere_still_takes_the_whole_chin():
    person = with_face(PERSON).with_bone("jaw", "head", CHIN[0], np.add(CHIN[0], (0, -0.008, 0.008)))
    for side, sign in (("L", 1), ("R", -1)):
        person = person.with_bone(f"mouth.{side}", "head", (0.02 * sign, -0.1, 1.63), (0.02 * sign, -0.12, 1.63))
    skinned, points = person.skin(), person.meshes["Body"][0]
    assert skinned.share("Body", "jaw")[np.linalg.norm(points - CHIN[1], axis=1) < 0.035].min() > 0.8
    assert skinned.share("Body", "jaw")[points[:, 2] > 1.7].max() < 0.05


@with_and_without_names
def test_a_tongue_bends_with_its_bones(named):
    joints = [(0, -0.045 - 0.02 * step, 1.62) for step in range(3)]
    tongue = blob((joints[0], joints[2], 0.011, 0.009), spacing=0.004)
    skinned = with_face(PERSON).with_chain("tongue", "jaw", joints).wearing(Tongue=tongue).skin(named)
    assert skinned.share("Tongue", "tongue1")[tongue[0][:, 1] < -0.08].min() > 0.7
    assert skinned.share("Tongue", "tongue", "jaw").min() > 0.999
    assert skinned.share("Body", "tongue").max() == 0


def test_a_tongue_within_another_bends_too():
    joints = [(0, -0.045 - 0.02 * step, 1.62) for step in range(3)]
    tongues = {f"Tongue{r}": blob((joints[0], joints[2], r, r), spacing=0.004) for r in (0.009, 0.0095)}
    person = with_face(PERSON).with_chain("tongue", "jaw", joints)
    skinned = person.wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627), **tongues).skin()
    for name, (points, _) in tongues.items():
        assert skinned.share(name, "tongue")[points[:, 1] < -0.08].min() > 0.7


@pytest.mark.parametrize(("height", "takes_skin"), [(0.002, True), (0.015, False)])
def test_a_tongue_bone_in_the_mouth_takes_skin_only_where_it_lies_on_it(height, takes_skin):
    cavity, faces = blob(((0, -0.01, 1.67), (0, -0.05, 1.67), 0.025, 0.025), spacing=0.006)
    points, triangles = join(PERSON.meshes["Body"], (cavity, faces[:, ::-1]))
    lip = np.linalg.norm(BODY - (0, -0.1, 1.67), axis=1).argmin()
    throat = [lip, *len(BODY) + faces[cavity[faces, 1].sum(1).argmin(), :2]]  # makes them one part
    person = PERSON.wearing(Body=(points, np.vstack([triangles, throat])))
    skinned = person.with_bone("tongue", "head", (0, -0.01, 1.645 + height), (0, -0.05, 1.645 + height)).skin()
    most = skinned.share("Body", "tongue").max()
    assert most > 0.5 if takes_skin else most == 0


@pytest.mark.parametrize("teeth_bones", [False, True])
def test_upper_teeth_ride_on_the_skull_and_lower_teeth_on_the_jaw(teeth_bones):
    person = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    for name, parent, height in (("teeth_upper", "head", 1.64), ("teeth_lower", "jaw", 1.624)) if teeth_bones else ():
        person = person.with_bone(name, parent, (0, -0.085, height), (0, -0.05, height))
    skinned = person.skin()
    assert skinned.share("Upper", "teeth_upper" if teeth_bones else "head").min() == 1
    assert skinned.share("Lower", "teeth_lower" if teeth_bones else "jaw").min() == 1


@pytest.mark.parametrize(
    ("root", "jaw", "upper_jaw"),
    [("CC_Base_FacialBone", "CC_Base_JawRoot", "CC_Base_UpperJaw"), ("FACIAL_C_FacialRoot", "FACIAL_C_Jaw", "")],
)
def test_teeth_part_at_the_bite_under_a_root_of_the_face(root, jaw, upper_jaw):
    person = PERSON.with_bone(root, "head", (0, 0, 1.56), (0, 0, 1.6)).with_bone(jaw, root, *CHIN[:2])
    for side, eye in zip("RL", EYES, strict=True):
        person = person.with_bone(f"eye.{side}", root, eye, np.add(eye, (0, -0.02, 0)))
    person = person.with_bone(upper_jaw, root, (0, -0.04, 1.65), (0, -0.08, 1.65)) if upper_jaw else person
    skinned = person.wearing(**with_face(PERSON).meshes, Upper=teeth_row(1.637), Lower=teeth_row(1.627)).skin()
    assert skinned.share("Lower", jaw).min() == 1
    assert skinned.share("Upper", jaw).max() == 0
    assert skinned.share("Body", root).max() == 0


def test_a_tongue_with_no_bones_goes_with_the_jaw_though_it_lies_across_the_bite():
    tongue = blob(((0, -0.066, 1.632), (0, -0.076, 1.632), 0.009, 0.007), spacing=0.004)
    person = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627), Tongue=tongue)
    assert person.skin().share("Tongue", "jaw").min() == 1


def test_a_glance_leaves_lashes_that_touch_the_eyeball():
    skinned = with_irises(with_face(PERSON)).wearing(Lashes=lashes()).skin()
    assert skinned.share("Lashes", "eye", "iris").max() == 0
    assert skinned.share("LeftEye", "eye.L", "iris.L").min() == 1


def test_eye_bones_with_no_balls_take_no_lashes():
    skinned = with_irises(with_face(PERSON)).without("LeftEye", "RightEye").wearing(Lashes=lashes(curl=0.33)).skin()
    assert skinned.share("Lashes", "eye", "iris").max() == 0


def test_a_cap_of_hair_is_no_flat_iris():
    slopes, turns = np.mgrid[0.05:1.2:8j, 0 : 2 * np.pi : 17j][:, :, :-1]
    dome = np.dstack([np.sin(slopes) * np.cos(turns), np.sin(slopes) * np.sin(turns), np.cos(slopes)])
    person = with_face(PERSON).without("LeftEye", "RightEye")
    skinned = person.wearing(Cap=grid(SKULL_CENTRE + (0.02, -0.02, 0) + 0.145 * dome, wrap=True)).skin()
    assert skinned.share("Cap", "head").min() == 1


def test_the_jaw_takes_the_chin_and_expressions_move_no_hair():
    skinned = with_face(PERSON).wearing(Hair=hair_cards(40, 0.3)).skin()
    jaw, points = skinned.share("Body", "jaw"), skin_of(extra=(CHIN,))[0]
    assert jaw[np.linalg.norm(points - CHIN[1], axis=1) < 0.035].mean() > 0.6
    assert jaw[points[:, 2] > 1.74].max() < 0.02
    assert skinned.share("Hair", "jaw", "brow", "eye").max() == 0


@pytest.mark.parametrize("tail", [(0, 0, 0.3), (0, -0.3, 0.05)])
def test_a_flat_eyebrow_rides_on_the_bone_at_its_middle_and_a_fringe_does_not(tail):
    fringe = blob(((-0.07, -0.1, 1.8), (0.07, -0.1, 1.8), 0.012, 0.012), spacing=0.006)
    person, (xs, zs) = with_face(PERSON).wearing(Fringe=fringe), np.mgrid[0.015:0.085:8j, 1.762:1.778:3j]
    for side, sign in (("L", 1), ("R", -1)):
        middle = (sign * 0.05, -0.09, 1.77)
        person = person.with_bone(f"brow.{side}", "head", middle, np.add(middle, tail))
        person = person.wearing(**{f"Brow{side}": grid(np.dstack([sign * xs, 0 * xs + middle[1], zs]))})
    skinned = person.skin()
    assert skinned.share("BrowL", "brow.L").min() == 1
    assert skinned.share("BrowR", "brow.R").min() == 1
    assert skinned.share("Fringe", "brow").max() == 0


@pytest.mark.parametrize(("head", "tail"), [((0, -0.09, 1.77), (0, -0.3, 1.77)), ((0, -0.02, 1.77), (0, -0.11, 1.772))])
def test_one_bone_between_the_eyebrows_carries_both_and_nothing_else(head, tail):
    xs, zs = np.mgrid[0.02:0.075:8j, 1.762:1.778:3j]

    def both(lift):
        return join(*(grid(np.dstack([sign * xs, 0 * xs - 0.09, zs + lift])) for sign in (1, -1)))

    skinned = PERSON.with_bone("brows", "head", head, tail).wearing(A=both(0), B=both(-0.035), C=both(0.03)).skin()
    assert skinned.share("A", "brows").min() == 1
    assert max(skinned.share(other, "brows").mean() for other in "BC") < 0.3


def test_a_card_of_a_fringe_that_hangs_over_a_brow_bone_is_no_eyebrow():
    xs, zs = np.mgrid[-0.003:0.003:2j, 1.73:1.81:6j]
    cards = [grid(np.dstack([xs + x, 0 * xs - 0.112, zs])) for x in np.arange(-0.07, 0.071, 0.01)]
    person = PERSON.wearing(Fringe=join(*cards))
    for side, sign in (("L", 1), ("R", -1)):
        person = person.with_bone(f"brow.{side}", "head", (sign * 0.05, -0.1, 1.77), (sign * 0.05, -0.1, 2))
    assert person.skin().share("Fringe", "brow").max() == 0


def test_a_flat_eyes_white_stays_while_its_iris_turns():
    person = PERSON
    for side, sign in (("L", 1), ("R", -1)):
        place = np.array([0.045 * sign, -0.118, 1.72])
        person = person.with_bone(f"eye.{side}", "head", place + (0, 0.045, 0), place + (0, 0.015, 0))
        pieces = {"White": disc(place, 0.032, 0.026), "Iris": disc(place - (0, 0.001, 0), 0.016, 0.022)}
        person = person.wearing(**{name + side: mesh for name, mesh in pieces.items()})
    skinned = person.skin()
    assert (skinned.share("IrisL", "eye.L").min(), skinned.share("WhiteL", "eye").max()) == (1, 0)


def test_an_iris_of_one_quad_turns_with_its_eye():
    person, (xs, zs) = with_face(PERSON).without("LeftEye", "RightEye"), np.mgrid[-0.012:0.012:2j, -0.012:0.012:2j]
    irises = [grid(eye + np.dstack([xs, 0 * xs - 0.022, zs])) for eye in EYES]
    assert person.wearing(Right=irises[0], Left=irises[1]).skin().share("Left", "eye.L").min() == 1


def test_eye_bones_that_start_behind_their_balls_take_no_lashes():
    person = with_face(PERSON)
    for name in ("eye.L", "eye.R"):
        head = np.add(person.bones[name][1], (0, 0.045, 0))
        person = person.with_bone(name, "head", head, head + (0, 0, 0.03))
    skinned = person.wearing(Lashes=lashes()).skin()
    assert (skinned.share("LeftEye", "eye").min(), skinned.share("Lashes", "eye").max()) == (1, 0)


def test_a_jaw_that_is_named_mouth_takes_the_lower_teeth():
    person = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    skinned = person.renamed({"jaw": "Mouth"}).skin()
    assert (skinned.share("Lower", "Mouth").min(), skinned.share("Upper", "head").min()) == (1, 1)
