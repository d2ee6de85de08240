"""Lips that part, and teeth that keep to their rows, however the jaw was placed or imported."""

from dataclasses import replace

import numpy as np
import pytest
from people import Person, ball, blob, grid, skin_of
from production import CHIN, PERSON, teeth_row, with_and_without_names, with_face
from shapes import box, join, merged, sweep

from autoskin_addon.core.character import Character, PaintedMesh
from autoskin_addon.core.geometry.meshes import submesh
from autoskin_addon.core.job import Job, Settings
from autoskin_addon.core.pipeline import skin
from autoskin_addon.core.weights.influences import Influences
from sample.figure import BONES, EYES

SLIT, HINGE = 1.65, (0, -0.02, 1.65)
MUZZLE = ((0, -0.06, 1.7), (0, -0.27, 1.684), 0.035, 0.02), ((0, -0.04, 1.6), (0, -0.26, 1.616), 0.03, 0.02)


def beast(tail):
    return PERSON.wearing(Body=skin_of(spacing=0.012, extra=MUZZLE)).with_bone("jaw", "head", HINGE, tail)


def as_imported(person):
    """Every tail points up."""
    return replace(
        person, bones={name: (up, at, np.add(at, (0, 0, 0.08))) for name, (up, at, _) in person.bones.items()}
    )


def arch(height, width=0.024, depth=0.004, tall=0.008):
    """A whole row as one closed horseshoe."""
    angles = np.linspace(-1.4, 1.4, 11)[:, None]
    section = np.array([[0, 0, -depth, -depth], np.multiply(tall / 2, (-1, 1, 1, -1))])
    radii = width + section[0]
    places = np.broadcast_arrays(radii * np.sin(angles), -0.06 - radii * np.cos(angles), height + section[1])
    return grid(np.dstack(places), wrap=True)


def fang(place, root, tip):
    points, faces = sweep(np.linspace((0, 0, root), (0, 0, tip), 4), np.linspace(0.004, 0.0005, 4), sides=6)
    return points + (*place, 0), faces


@pytest.mark.parametrize("tail", [(0, -0.24, 1.62), (0, -0.24, 1.675), (0, -0.05, 1.65)], ids=["chin", "nose", "stub"])
@with_and_without_names
def test_the_jaws_skin_ends_at_the_slit_wherever_its_bone_points(tail, named):
    person = beast(tail)
    jaw, (_, ys, zs) = person.skin(named).share("Body", "jaw"), person.meshes["Body"][0].T
    in_front = (ys < -0.2) & (zs > 1.5)
    assert jaw[in_front & (zs < SLIT)].min() > 0.9
    assert jaw[in_front & (zs > SLIT)].max() < 0.1


@pytest.mark.parametrize(
    ("tail", "named"), [((0, -0.05, 1.65), True), ((0, -0.24, 1.64), False)], ids=["stub", "nameless"]
)
def test_teeth_that_interlock_go_with_the_jaw_that_they_are_set_in(tail, named):
    upper = join(*(fang((x, y), 1.672, 1.634) for x in (-0.008, 0.008) for y in (-0.25, -0.22, -0.19)))
    lower = join(*(fang((x, y), 1.628, 1.666) for x in (-0.008, 0.008) for y in (-0.235, -0.205, -0.175)))
    skinned = beast(tail).wearing(Upper=upper, Lower=lower).skin(named)
    assert (skinned.share("Upper", "head").min(), skinned.share("Lower", "jaw").min()) == (1, 1)


@pytest.mark.parametrize("imported", [False, True])
def test_two_whole_rows_stay_rigid_beside_a_tongue(imported):
    tongue = blob(((0, -0.05, 1.622), (0, -0.072, 1.631), 0.012, 0.009), spacing=0.004)
    person = with_face(PERSON).wearing(Upper=arch(1.636), Lower=arch(1.629, 0.022), Tongue=tongue)
    skinned = (as_imported(person) if imported else person).skin()
    assert skinned.share("Upper", "head").min() == 1
    assert min(skinned.share(mesh, "jaw").min() for mesh in ("Lower", "Tongue")) == 1


def test_tongue_bones_with_no_tongue_take_no_teeth():
    person = with_face(PERSON).with_chain("tongue", "jaw", [(0, -0.06 - 0.01 * step, 1.63) for step in range(3)])
    skinned = person.wearing(
        Upper=arch(1.64, depth=0.008, tall=0.012), Lower=arch(1.626, depth=0.008, tall=0.012)
    ).skin()
    assert (skinned.share("Upper", "head").min(), skinned.share("Lower", "jaw").min()) == (1, 1)


def test_the_rows_do_not_swap_where_an_imported_heads_only_child_is_the_jaw():
    person = PERSON.with_bone("jaw", "head", (0, -0.02, 1.55), CHIN[1])
    person = person.wearing(Body=skin_of(extra=(CHIN,)), Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    skinned = as_imported(person).skin()
    assert (skinned.share("Upper", "head").min(), skinned.share("Lower", "jaw").min()) == (1, 1)


def test_an_exporters_end_bones_take_no_teeth():
    person = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    for name, parent, height in (("upperTeeth", "head", 1.648), ("lowerTeeth", "jaw", 1.635)):
        person = person.with_bone(name, parent, (0, -0.05, height), (0, -0.08, height))
        person = person.with_bone(f"{name}_tip", name, (0, -0.08, height), (0, -0.11, height))
    skinned = person.skin()
    assert max(skinned.share(mesh, "upperTeeth_tip", "lowerTeeth_tip").max() for mesh in ("Upper", "Lower")) == 0
    assert (skinned.share("Upper", "upperTeeth").min(), skinned.share("Lower", "lowerTeeth").min()) == (1, 1)


def test_an_imported_jaw_under_a_root_of_the_face_takes_the_chin():
    person = PERSON.with_bone("FACIAL_C_FacialRoot", "head", *PERSON.bones["head"][1:]).wearing(
        **with_face(PERSON).meshes
    )
    person = person.with_bone("FACIAL_C_Jaw", "FACIAL_C_FacialRoot", *CHIN[:2])
    for side, eye in zip("RL", EYES, strict=True):
        person = person.with_bone(f"FACIAL_{side}_Eye", "FACIAL_C_FacialRoot", eye, eye)
    chin = np.linalg.norm(person.meshes["Body"][0] - CHIN[1], axis=1) < 0.035
    assert as_imported(person).skin().share("Body", "FACIAL_C_Jaw")[chin].min() > 0.8


def test_an_upper_jaw_that_only_holds_the_teeth_takes_no_skin():
    person = PERSON.with_bone("FacialBone", "head", (0, 0, 1.57), (0, -0.05, 1.57)).wearing(**with_face(PERSON).meshes)
    person = person.with_bone("JawRoot", "FacialBone", *CHIN[:2]).with_bone("Eye", "FacialBone", EYES[0], EYES[0])
    person = person.with_bone("UpperJaw", "FacialBone", (0, -0.04, 1.65), (0, -0.08, 1.65))
    person = person.with_bone("Teeth01", "UpperJaw", (0, -0.06, 1.64), (0, -0.08, 1.64))
    assert as_imported(person).skin().share("Body", "UpperJaw").max() == 0


def test_teeth_that_are_added_to_a_painted_head_part_at_the_bite():
    person, rows = with_face(PERSON), [teeth_row(1.637), teeth_row(1.627)]
    body = PaintedMesh("Body", *person.meshes["Body"], Influences.from_dense(person.skin().weights["Body"]))
    result = skin(Job(Character(*join(*rows), person.skeleton()), Settings(device="CPU"), painted=[body]))
    upper, lower = np.split(result.weights.dense(len(person.bones)), [len(rows[0][0])])
    assert (upper[:, list(person.bones).index("head")].min(), lower[:, list(person.bones).index("jaw")].min()) == (1, 1)


def test_the_rows_part_in_a_mouth_that_is_modelled_open():
    points, faces = teeth_row(1.627)
    opened = points + np.outer(points[:, 1] - CHIN[0][1], (0, 0, 0.3))
    skinned = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=(opened, faces)).skin()
    assert (skinned.share("Upper", "head").min(), skinned.share("Lower", "jaw").min()) == (1, 1)


def test_the_fold_under_a_brim_is_no_mouth():
    brim = ((0, -0.05, 1.79), (0, -0.26, 1.75), 0.015, 0.015), ((0, -0.08, 1.7), (0, -0.24, 1.705), 0.02, 0.015)
    person = with_face(PERSON).wearing(Body=skin_of(spacing=0.012, extra=(CHIN, *brim)))
    assert person.skin().share("Body", "jaw")[person.meshes["Body"][0][:, 2] > 1.69].max() < 0.05


def test_a_bone_for_both_eyes_over_the_head_leaves_the_teeth_alone():
    person = with_face(PERSON).with_bone("両目", "head", (0, 0, 1.95), (0, -0.05, 1.95))
    skinned = person.wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627)).skin()
    assert (skinned.share("Upper", "head").min(), skinned.share("Lower", "jaw").min()) == (1, 1)


def test_both_halves_of_a_beak_do_not_go_to_its_one_bone():
    halves = {
        name: blob(((0, -0.11, height), (0, -0.25, height), 0.016, 0.005), spacing=0.005)
        for name, height in (("Upper", 1.685), ("Lower", 1.655))
    }
    skinned = PERSON.with_bone("jaw", "head", (0, -0.09, 1.655), (0, -0.25, 1.66)).wearing(**halves).skin()
    assert (skinned.share("Upper", "head").min(), skinned.share("Lower", "jaw").min()) == (1, 1)


def test_a_loose_jaw_takes_the_teeth_that_stand_on_it():
    def row(low, high):
        places = [(0.045 * np.sin(angle), -0.06 - 0.06 * np.cos(angle)) for angle in np.linspace(-1.5, 1.5, 10)]
        return join(*(merged(*box((x - 0.004, y - 0.004, low), (x + 0.004, y + 0.004, high))) for x, y in places))

    plates = {"Skull": ((-0.08, -0.13, 1.55), (0.08, 0.07, 1.72)), "Jaw": ((-0.075, -0.13, 1.495), (0.075, 0.03, 1.53))}
    meshes = {"Body": blob(*((*bone[1:3], *bone[3:]) for name, bone in BONES.items() if name != "head"), spacing=0.022)}
    meshes |= {name: merged(*box(*corners)) for name, corners in plates.items()}
    person = Person(meshes=meshes).with_bone("jaw", "head", (0, -0.02, 1.56), (0, -0.13, 1.5))
    skinned = person.wearing(Upper=row(1.54, 1.552), Lower=row(1.526, 1.538)).skin()
    assert (skinned.share("Upper", "head").min(), skinned.share("Lower", "jaw").min()) == (1, 1)


@pytest.mark.parametrize("seed", range(3))
def test_vertex_order_and_face_direction_do_not_move_the_slit(seed):
    person, rng = beast((0, -0.24, 1.675)), np.random.default_rng(seed)
    points, faces = person.meshes["Body"]
    order = rng.permutation(len(points))
    shuffled = person.wearing(Body=(points[order], np.argsort(order)[rng.permuted(rng.permutation(faces), axis=1)]))
    assert np.abs(shuffled.skin().share("Body", "jaw") - person.skin().share("Body", "jaw")[order]).max() < 0.05


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_any_jumble_of_face_bones_and_small_parts_gets_valid_weights(seed):
    rng, person = np.random.default_rng(seed), PERSON.wearing(Body=skin_of(spacing=0.04, extra=(CHIN,)))
    places = (0, -0.06, 1.66) + rng.normal(0, 0.04, (4, 3))
    places = np.vstack([places, places * (-1, 1, 1)])
    names = ("jaw", "upper jaw", "eye", "eye", "lid upper", "lid lower", "teeth", "tongue", "mouth", "face", "Bone")
    for number, head in enumerate(rng.choice(places, rng.integers(1, 9))):
        parent, tail = (
            rng.choice(["head", "head", list(person.bones)[-1], ""]),
            head + rng.normal(0, 0.04, 3) * rng.integers(2),
        )
        person = person.with_bone(f"{rng.choice(names)} {number}", parent, head, tail)
    for number, place in enumerate(rng.choice(places, rng.integers(14))):
        size = rng.uniform(0.003, 0.04)
        shapes = ball(place, size), fang(place[:2], place[2], place[2] + size), merged(*box(place, place + size))
        person = person.wearing(**{str(number): shapes[rng.integers(3)]})
    weights = np.vstack(list(person.skin().weights.values()))
    assert weights.min() >= 0
    assert weights.sum(1) == pytest.approx(1, abs=1e-5)


def test_beads_that_are_sunk_in_the_chest_are_no_teeth():
    beads = [ball((x, -0.07, z), 0.004) for x in (-0.02, -0.007, 0.007, 0.02) for z in (1.455, 1.465)]
    skin_and_neck = skin_of(extra=(((0, -0.02, 1.62), (0, -0.11, 1.53), 0.04, 0.028),))
    person = PERSON.with_bone("jaw", "head", (0, -0.02, 1.62), (0, -0.11, 1.53))
    assert person.wearing(Body=skin_and_neck, Beads=join(*beads)).skin().share("Beads", "jaw", "head").max() < 0.2


def with_teeth_bones():
    person = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    for name, parent, height in (("teeth_upper", "head", 1.64), ("teeth_lower", "jaw", 1.624)):
        person = person.with_bone(name, parent, (0, -0.085, height), (0, -0.05, height))
    return person


def test_a_beard_that_curves_round_the_chin_is_no_row_of_teeth():
    points, faces = skin_of(spacing=0.01, extra=((*CHIN[:2], CHIN[2] + 0.004, CHIN[3] + 0.004),))
    used, faces = submesh(faces[((points[:, 1] < -0.085) & (np.abs(points[:, 2] - 1.585) < 0.025))[faces].all(1)])
    skinned = with_teeth_bones().wearing(Beard=(points[used], faces)).skin()
    assert skinned.share("Beard", "teeth").max() < 0.05
    assert skinned.share("Beard", "jaw").mean() > 0.8


def test_a_moustache_keeps_off_the_teeth_behind_it():
    moustache = blob(((-0.02, -0.096, 1.643), (0.02, -0.096, 1.643), 0.005, 0.005), spacing=0.003)
    skinned = with_teeth_bones().wearing(Moustache=moustache).skin_with_mesh_names()
    assert skinned.share("Moustache", "teeth").max() == 0
