"""What a production character has besides a bare body: hair, clothes, helpers and company."""

from dataclasses import replace

import numpy as np
import pytest
from people import Person, ball, blob, grid, hair_cards, painted_weights, skin_of, skirt_rings
from production import BODY, PERSON, teeth_row, with_and_without_names, with_face
from shapes import join, largest_difference, sheet, tube

from autoskin_addon.core.character import Character
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from sample.figure import BONES, GEAR


@pytest.fixture(scope="module")
def bare():
    return PERSON.skin().weights["Body"]


def error_where_known(person, method, known):
    """`known` gives, for each mesh, the one bone of each vertex, or "" where artists would differ."""
    skinned = person.skin(named=False, method=method)
    right = np.vstack([np.array(bones)[:, None] == skinned.names for bones in known.values()])
    return np.abs(np.vstack([skinned.weights[mesh] for mesh in known]) - right)[right.any(1)].sum(1).mean()


@pytest.mark.parametrize("bulk", [0.8, 1.25])
def test_the_network_is_nearer_to_known_weights_than_the_prior(bulk):
    gear = {"Hair": hair_cards(30, 0.4), "Hat": blob(*GEAR["Hat"], spacing=0.02)}
    person = Person(meshes={"Body": skin_of(bulk)} | gear).with_bone("root", "", (0, 0, 0), (0, 0, 0.9))
    for name in ("hand.L", "hand.R", "foot.L", "foot.R"):  # as exporters end each chain
        _, head, tail, _, radius = BONES[name]
        way = np.subtract(tail, head) / np.linalg.norm(np.subtract(tail, head))
        person = person.with_bone(f"{name} end", name, tail + bulk * radius * way, tail + (radius + 0.1) * way)
    painted = painted_weights(skin_of(bulk)[0], bulk)
    known = {"Body": np.where(painted.max(1) > 0.999, np.array(list(BONES))[painted.argmax(1)], "")}
    known |= {name: ["head"] * len(points) for name, (points, _) in gear.items()}
    assert error_where_known(person, "NEURAL", known) < 0.5 * error_where_known(person, "GEODESIC", known)


@pytest.mark.parametrize(
    "extra",
    [
        sheet((-100, -100, -0.005), (200, 0, 0), (0, 200, 0), 2, 2),
        ball((30, 0, 0), 0.1),
        hair_cards(800, 0.25),
        grid(skirt_rings(), wrap=True),
    ],
    ids=["floor", "far prop", "hair cards", "skirt"],
)
def test_nothing_else_in_the_selection_changes_the_body(bare, extra):
    assert largest_difference(PERSON.wearing(Extra=extra).skin().weights["Body"], bare) < 1e-4


@with_and_without_names
def test_bones_that_an_exporter_left_at_the_origin_take_no_skin_and_mislead_no_tail(named):
    origin, up = np.array([0.1, 0, 0.05]), np.array([0, 0, 0.1])  # within a foot
    clean = Person({"root": ("", origin, origin + up)} | {n: (p or "root", *e) for n, (p, *e) in PERSON.bones.items()})
    lost = clean
    for name in ("head", "hand.L", "hand.R"):
        lost = lost.with_bone(f"{name} 2", name, origin, origin + up)
    lost = lost.with_bone("hand.L", *PERSON.bones["hand.L"][:2], origin)
    skinned = lost.skin(named)
    assert skinned.share("Body", "head 2", "hand.L 2", "hand.R 2").max() == 0
    assert skinned.share("Body", "hand.L")[np.abs(BODY[:, 0]) < 0.3].max() == 0
    assert np.abs(skinned.share("Body", "hand.L") - clean.skin(named).share("Body", "hand.L")).max() < 0.25


@with_and_without_names
def test_a_root_that_an_exporter_left_far_away_changes_nothing(named):
    person = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    root = {"_rootJoint": ("", (20, -70, 0), (20, -70, 1)), "Root": ("_rootJoint", (20, -70, 0), (0, 0, 0.92))}
    far = replace(person, bones=root | {name: (up or "Root", *ends) for name, (up, *ends) in person.bones.items()})
    clean, skinned = person.skin(named), far.skin(named)
    assert max(np.abs(skinned.weights[m][:, 2:] - clean.weights[m]).sum(1).mean() for m in person.meshes) < 0.05


def test_a_very_long_root_does_not_make_the_skirt_a_part_of_the_body():
    person = PERSON.wearing(Skirt=grid(skirt_rings(), wrap=True))
    bones = {name: (parent or "base", *ends) for name, (parent, *ends) in person.bones.items()}
    long = replace(person, bones={"base": ("", (0, 0, 0), (0, 20, 0))} | bones).skin().weights["Skirt"]
    assert np.abs(long[:, 1:] - person.skin().weights["Skirt"]).sum(1).mean() < 0.03


@with_and_without_names
def test_end_bones_in_a_heap_that_is_not_on_the_root_take_no_skin(named):
    person, origin = PERSON, np.array([0.13, -0.05, 0.05])
    for name in ("head", "hand.L", "hand.R"):
        person = person.with_bone(f"lost {name}", name, origin, origin + (0, 0, 0.1))
    assert person.skin(named).share("Body", "lost").max() == 0


def test_a_level_of_detail_on_the_bodys_own_vertices_changes_nothing(bare):
    _, seeds, faces = kernels.cluster(BODY, np.full(len(BODY), 0.05), PERSON.meshes["Body"][1])
    weights = PERSON.wearing(Coarse=(BODY[seeds], faces)).skin().weights
    assert largest_difference(weights["Body"], bare) < 1e-4
    assert largest_difference(weights["Coarse"], bare[seeds]) < 1e-4


def test_a_curtain_of_hair_round_a_nameless_chain_is_no_limb():
    heights, angles = np.linspace(1.66, 1.05, 20)[:, None], np.linspace(-2.4, 2.4, 15)
    curtain = grid(np.dstack(np.broadcast_arrays(0.1 * np.sin(angles), 0.14 + 0.05 * np.cos(angles), heights)))
    person = PERSON.with_chain("Bone", "head", [(0, 0.155, height) for height in np.linspace(1.6, 1.05, 5)])
    (figure,) = find_figures(*weld_character(Character(*join(PERSON.meshes["Body"], curtain), person.skeleton(False))))
    assert figure.body.sum() == 1
    assert not figure.body_bones[-2:].any()


def test_the_controls_of_an_exported_rigify_rig_take_nothing():
    person, bones = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627)), {}
    for name, (parent, head, tail) in person.bones.items():
        above = parent and f"ORG-{parent}"
        bones |= {f"ORG-{name}": (above, head, tail), f"DEF-{name}": (f"ORG-{name}", head, tail)}
        bones[name] = (parent and f"DEF-{parent}", tail, np.add(tail, (0, 0, 0.1)))  # as its tweaks stick out
    skinned = replace(person, bones=bones).skin()
    assert min(skinned.share(mesh, "DEF-").min() for mesh in ("Body", "Upper", "Lower")) > 0.999
    assert skinned.share("Upper", "DEF-head").min() == 1


def test_a_floor_goes_to_the_root_and_does_not_bend():
    floor = sheet((-20, -20, -0.005), (40, 0, 0), (0, 40, 0), 9, 9)
    assert PERSON.wearing(Floor=floor).skin().share("Floor", "hips").min() == 1


def test_each_of_a_crowd_on_one_root_gets_the_weights_that_it_gets_alone(bare):
    crowd = Person({"root": ("", (0, 0, -0.2), (0, 0.2, -0.2))}, {})
    for number, place in enumerate([(0, 0, 0), (2.5, 0, 0), (-7, 9, 0)]):
        for name, (parent, head, tail) in PERSON.bones.items():
            above = f"{number} {parent}" if parent else "root"
            crowd = crowd.with_bone(f"{number} {name}", above, np.add(head, place), np.add(tail, place))
        crowd = crowd.wearing(**{str(number): (BODY + place, PERSON.meshes["Body"][1])})
    skinned = crowd.skin()
    for number in range(3):
        own = skinned.weights[str(number)][:, [name.startswith(str(number)) for name in skinned.names]]
        assert np.abs(own - bare).sum(1).mean() < 0.05


@with_and_without_names
def test_a_skirt_follows_its_chains_and_not_the_legs(named):
    rings, person = skirt_rings(), PERSON
    for column in range(0, 32, 4):
        person = person.with_chain(f"skirt{column}_", "hips", rings[3::4, column])
    skinned = person.wearing(Skirt=grid(rings, wrap=True)).skin(named)
    assert skinned.share("Skirt", "skirt").reshape(16, 32)[8:].min() > 0.9
    assert skinned.share("Body", "skirt").max() == 0


@with_and_without_names
def test_sockets_and_controls_take_no_skin_though_marked_deform(bare, named):
    person = PERSON.with_bone("weapon_socket", "hand.R", (-0.74, -0.015, 1.21), (-0.74, -0.1, 1.21))
    person = person.with_bone("hand_ik.L", "", *BONES["hand.L"][1:3])
    skinned = person.with_bone("holster", "hips", (0.19, 0, 0.9), (0.2, 0, 0.8)).skin(named)
    assert skinned.share("Body", "weapon", "hand_ik", "holster").max() == 0


def test_a_foot_that_is_its_own_target_keeps_its_skin():
    bones = {name.replace("foot", "foot_ik"): bone for name, bone in PERSON.bones.items()}
    toes = (BODY[:, 1] < -0.1) & (BODY[:, 2] < 0.1)
    assert replace(PERSON, bones=bones).skin().share("Body", "foot_ik")[toes].min() > 0.8


@pytest.mark.parametrize(("name", "parent"), [("heel.L", "shin.L"), ("IKLeg.L", "")])
def test_a_foot_that_is_named_as_a_control_and_leads_to_the_toes_keeps_its_skin(name, parent):
    _, ankle, tip = PERSON.bones["foot.L"]
    ball_of_foot = 0.4 * np.array(ankle) + 0.6 * np.array(tip)
    person = replace(PERSON, bones={name: bone for name, bone in PERSON.bones.items() if name != "foot.L"})
    person = person.with_bone(name, parent, ankle, ball_of_foot).with_bone("toe.L", name, ball_of_foot, tip)
    instep = (BODY[:, 0] > 0) & (np.abs(BODY[:, 1] + 0.03) < 0.015) & (BODY[:, 2] < 0.09)
    assert person.skin().share("Body", name)[instep].mean() > 0.6


def test_a_head_that_is_named_as_a_control_keeps_its_skin():
    def renamed(name):
        return "CTRL_head" if name == "head" else name

    bones = {renamed(name): (renamed(parent), *ends) for name, (parent, *ends) in PERSON.bones.items()}
    assert replace(PERSON, bones=bones).skin().share("Body", "CTRL_head")[BODY[:, 2] > 1.7].min() > 0.9


def test_an_end_bone_with_an_end_bone_of_its_own_takes_no_skin():
    person = PERSON.with_bone("Toe_End", "foot.L", (0.139, -0.11, 0.05), (0.14, -0.16, 0.04))
    person = person.with_bone("Toe_End_end", "Toe_End", (0.14, -0.16, 0.04), (0.14, -0.21, 0.03))
    assert person.skin().share("Body", "Toe").max() == 0


def test_a_shirt_bends_with_the_body_and_its_buttons_stay_on(bare):
    points, faces = skin_of(1.08)
    faces = faces[((np.abs(points[:, 0]) < 0.55) & (np.abs(points[:, 2] - 1.23) < 0.22))[faces].all(1)]
    used, faces = np.unique(faces, return_inverse=True)
    button = (0, -0.135, 1.07)
    skinned = PERSON.wearing(Shirt=(points[used], faces.reshape(-1, 3)), Button=ball(button, 0.006)).skin()
    beneath = np.linalg.norm(points[used, None] - BODY, axis=2).argmin(1)
    assert np.abs(skinned.weights["Shirt"] - bare[beneath]).sum(1).mean() < 0.12
    under_button = skinned.weights["Shirt"][np.linalg.norm(points[used] - button, axis=1).argmin()]
    assert largest_difference(skinned.weights["Button"], under_button) < 0.2


def test_a_word_in_every_name_is_no_role(bare):
    bones = {
        f"Bow_{name}": (parent and f"Bow_{parent}", head, tail) for name, (parent, head, tail) in PERSON.bones.items()
    }
    assert largest_difference(replace(PERSON, bones=bones).skin().weights["Body"], bare) < 1e-4


def test_a_small_floor_does_not_follow_the_feet():
    floor = sheet((-1, -1, -0.005), (2, 0, 0), (0, 2, 0), 21, 21)
    assert PERSON.wearing(Floor=floor).skin().share("Floor", "hips").min() == 1


def test_a_gown_over_the_root_is_not_taken_for_the_body():
    bones = {"root": ("", (0, 0, 0), (0, 0, 0.9))} | PERSON.bones | {"hips": ("root", *PERSON.bones["hips"][1:])}
    rooted, gown = replace(PERSON, bones=bones), tube(0.3, (0, 0, 0.01), (0, 0, 1), capped=False)
    assert largest_difference(rooted.wearing(Gown=gown).skin().weights["Body"], rooted.skin().weights["Body"]) < 1e-4
