"""What a production character has besides a bare body: hair, a face, armour, props, helpers and company."""

from dataclasses import replace

import numpy as np
import pytest
from characters import weights_of
from people import Person, ball, blob, grid, hair_cards, painted_weights, robot, skin_of, skirt_rings
from shapes import box, join, largest_difference, merged, sheet, tube

from autoskin_addon.core.character import Character
from autoskin_addon.core.geometry import kernels
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.geometry.welding import weld
from autoskin_addon.core.prior.distances import compute_distances
from autoskin_addon.core.prior.heat import compute_heat
from autoskin_addon.core.skeleton.roles import roles_of
from autoskin_addon.core.weights.estimate import body_proxy
from autoskin_addon.core.weights.touch_ups import touch_up
from sample.figure import BONES, EYES, GEAR

PERSON = Person()
BODY = PERSON.meshes["Body"][0]
CHIN = ((0, -0.02, 1.64), (0, -0.13, 1.585), 0.04, 0.028)
with_and_without_names = pytest.mark.parametrize("named", [True, False], ids=["named", "nameless"])


@pytest.fixture(scope="module")
def bare():
    return PERSON.skin().weights["Body"]


def with_face(person):
    person = person.with_bone("jaw", "head", *CHIN[:2]).wearing(Body=skin_of(extra=(CHIN,)))
    for side, eye in zip("RL", EYES, strict=True):
        person = person.with_bone(f"eye.{side}", "head", eye, np.add(eye, (0, -0.02, 0)))
        brow = np.array([eye[0], -0.105, 1.755])
        person = person.with_bone(f"brow.{side}", "head", brow + (0, 0.015, 0), brow)
    return person.wearing(RightEye=ball(EYES[0], 0.022), LeftEye=ball(EYES[1], 0.022))


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("mixamorig:LeftForeArm", {"forearm"}),
        ("DEF-lid.T.L.001", {"lid"}),
        ("CC_Base_R_Eye", {"eye"}),
        ("lThighTwist", {"thigh", "twist"}),
        ("J_Sec_Hair1_04", {"hair"}),
        ("ik_hand_gun", {"control", "hand", "socket"}),
        ("LeftHandIndex2", {"finger"}),
        ("左手首", {"hand"}),
        ("c_jawbone.x", {"jaw"}),
        ("c_teeth_top.x", {"teeth", "upper"}),
        ("l_eyelidupper", {"lid", "upper"}),
        ("rightforearm", {"forearm"}),
        ("LipUpperMiddle", {"lip", "upper"}),
        ("leg_rear.L", {"leg"}),
        ("BackFoot", {"foot"}),
        ("LowerBack", {"spine", "lower"}),
        ("Cabeça", {"head"}),
        ("舌头", {"tongue"}),
        ("Челюсть", {"jaw"}),
        ("IKthumb1.L", {"control", "thumb"}),
        ("neck_07_scaleCompensation", {"control", "neck"}),
        ("bear_hearth", set()),
        ("Bone.017", set()),
    ],
)
def test_roles_are_read_from_many_conventions(name, roles):
    assert roles_of(name) == roles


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


def touched_up(person, bones, share):
    """The first bone is given a share of the second's weight. Gives the nodes from the second, and both weights."""
    (figure,) = find_figures(*weld_character(Character(*person.meshes["Body"], person.skeleton())))
    proxy, names = body_proxy(figure), list(person.bones)
    heat = compute_heat(proxy.surface, proxy.rig, compute_distances(proxy.surface, proxy.rig))
    table, (taker, giver) = heat.weights, (names.index(name) for name in bones)
    table[:, taker], table[:, giver] = table[:, taker] + share * table[:, giver], (1 - share) * table[:, giver]
    return proxy.surface.points - proxy.rig.heads[giver], touch_up(heat, table)[:, taker], table[:, giver]


def test_a_faint_shin_leaves_the_sole_and_a_faint_jaw_the_upper_face():
    offsets, shin, foot = touched_up(PERSON, ("shin.L", "foot.L"), 0.2)
    assert shin[(foot > 0.7) & (offsets[:, 2] < offsets[foot > 0.7, 2].min() + 0.005)].max() < 0.03
    offsets, jaw, head = touched_up(with_face(PERSON), ("jaw", "head"), 0.2)
    assert jaw[(head > 0.3) & (offsets[:, 2] > 0.16) & (offsets[:, 1] < -0.05)].max() < 0.01


def test_a_faint_neck_leaves_the_skull_and_keeps_its_own_skin():
    _, neck, head = touched_up(PERSON, ("neck", "head"), 0.08)
    assert neck[head > 0.91].max() < 0.015
    assert neck.max() > 0.5


def test_a_faint_breast_bone_leaves_the_belly_and_keeps_its_own_skin():
    person = PERSON.with_bone("breast.L", "chest", (0.06, -0.03, 1.36), (0.07, -0.12, 1.36))
    offsets, breast, spine = touched_up(person, ("breast.L", "spine"), 0.06)
    assert breast[(spine > 0.5) & (offsets[:, 2] < 0.05)].max() < 0.015
    assert breast.max() > 0.5


def test_a_tongue_bends_with_its_bones():
    joints = [(0, -0.045 - 0.02 * step, 1.62) for step in range(3)]
    tongue = blob((joints[0], joints[2], 0.011, 0.009), spacing=0.004)
    skinned = with_face(PERSON).with_chain("tongue", "jaw", joints).wearing(Tongue=tongue).skin()
    assert skinned.share("Tongue", "tongue1")[tongue[0][:, 1] < -0.08].min() > 0.7
    assert skinned.share("Body", "tongue").max() == 0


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


def teeth_row(height):
    angles = np.linspace(-1.2, 1.2, 7)
    return join(*(ball((0.022 * np.sin(a), -0.06 - 0.025 * np.cos(a), height), 0.004) for a in angles))


@pytest.mark.parametrize("teeth_bones", [False, True])
def test_upper_teeth_ride_on_the_skull_and_lower_teeth_on_the_jaw(teeth_bones):
    person = with_face(PERSON).wearing(Upper=teeth_row(1.637), Lower=teeth_row(1.627))
    for name, parent, height in (("teeth_upper", "head", 1.64), ("teeth_lower", "jaw", 1.624)) if teeth_bones else ():
        person = person.with_bone(name, parent, (0, -0.085, height), (0, -0.05, height))
    skinned = person.skin()
    assert skinned.share("Upper", "teeth_upper" if teeth_bones else "head").min() == 1
    assert skinned.share("Lower", "teeth_lower" if teeth_bones else "jaw").min() == 1


def test_the_jaw_takes_the_chin_and_expressions_move_no_hair():
    skinned = with_face(PERSON).wearing(Hair=hair_cards(40, 0.3)).skin()
    jaw, points = skinned.share("Body", "jaw"), skin_of(extra=(CHIN,))[0]
    assert jaw[np.linalg.norm(points - CHIN[1], axis=1) < 0.035].mean() > 0.6
    assert jaw[points[:, 2] > 1.74].max() < 0.02
    assert skinned.share("Hair", "jaw", "brow", "eye").max() == 0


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


def test_a_hair_chain_takes_no_skin_from_a_body_that_is_skinned_first():
    joints = [(0, 0.14, z) for z in np.linspace(1.68, 1.15, 4)]
    assert PERSON.with_chain("ponytail", "head", joints).skin().share("Body", "ponytail").max() == 0


@with_and_without_names
def test_a_skirt_follows_its_chains_and_not_the_legs(named):
    rings, person = skirt_rings(), PERSON
    for column in range(0, 32, 4):
        person = person.with_chain(f"skirt{column}_", "hips", rings[3::4, column])
    skinned = person.wearing(Skirt=grid(rings, wrap=True)).skin(named)
    assert skinned.share("Skirt", "skirt").reshape(16, 32)[8:].min() > 0.9
    assert skinned.share("Body", "skirt").max() == 0


def test_sockets_and_controls_take_no_skin_though_marked_deform(bare):
    person = PERSON.with_bone("weapon_socket", "hand.R", (-0.74, -0.015, 1.21), (-0.74, -0.1, 1.21))
    person = person.with_bone("hand_ik.L", "", *BONES["hand.L"][1:3])
    skinned = person.with_bone("holster", "hips", (0.19, 0, 0.9), (0.2, 0, 0.8)).skin()
    assert skinned.share("Body", "weapon", "hand_ik", "holster").max() == 0


def test_a_foot_that_is_its_own_target_keeps_its_skin():
    bones = {name.replace("foot", "foot_ik"): bone for name, bone in PERSON.bones.items()}
    toes = (BODY[:, 1] < -0.1) & (BODY[:, 2] < 0.1)
    assert replace(PERSON, bones=bones).skin().share("Body", "foot_ik")[toes].min() > 0.8


def test_a_head_that_is_named_as_a_control_keeps_its_skin():
    def renamed(name):
        return "CTRL_head" if name == "head" else name

    bones = {renamed(name): (renamed(parent), *ends) for name, (parent, *ends) in PERSON.bones.items()}
    assert replace(PERSON, bones=bones).skin().share("Body", "CTRL_head")[BODY[:, 2] > 1.7].min() > 0.9


@pytest.mark.parametrize("spacing", [0.009, 0.012])
def test_the_samples_dagger_stays_rigid_though_its_hilt_sinks_into_the_hip(spacing):
    gear = {name: blob(*limbs, spacing=spacing) for name, limbs in GEAR.items()}
    assert PERSON.wearing(Body=skin_of(spacing=0.018), **gear).skin().weights["Dagger"].min(0).max() == 1


def test_a_short_skirt_bends_though_it_is_a_closed_solid():
    rings = skirt_rings()[:8]
    skirt = grid(np.concatenate([rings, rings[::-1] * (1.04, 1.04, 1), rings[:1]]), wrap=True)
    skinned = PERSON.wearing(Skirt=skirt).skin()
    assert min(skinned.share("Skirt", f"thigh.{side}").max() for side in "LR") > 0.3


def test_a_dagger_beside_the_hip_and_a_pack_on_the_back_stay_rigid():
    dagger, pack = tube(0.015, (0.21, 0, 1.0), (0.22, 0.03, 0.65)), tube(0.08, (0, 0.2, 1.1), (0, 0.2, 1.4))
    skinned = PERSON.wearing(Dagger=dagger, Pack=pack).skin()
    for part in ("Dagger", "Pack"):
        assert max(skinned.share(part, bone).min() for bone in BONES) > 0.999


def test_a_socket_carries_every_piece_of_its_prop():
    x, y, z = -0.75, -0.02, 1.205
    person = PERSON.with_bone("weapon", "hand.R", (x, y, z), (x, y, z + 0.15)).wearing(
        Grip=tube(0.012, (x, y, z - 0.09), (x, y, z + 0.09), 5, 8),
        Guard=tube(0.01, (x - 0.07, y, z + 0.095), (x + 0.07, y, z + 0.095), 5, 8),
        Blade=tube(0.018, (x, y, z + 0.1), (x, y, z + 0.8), 9, 4),
    )
    skinned = person.skin()
    assert [skinned.share(piece, "weapon").min() for piece in ("Grip", "Guard", "Blade")] == [1, 1, 1]


@with_and_without_names
def test_a_twist_bone_ramps_towards_the_wrist(named):
    elbow, wrist = map(np.array, BONES["forearm.L"][1:3])
    skinned = PERSON.with_bone("forearm_twist.L", "forearm.L", (elbow + wrist) / 2, wrist).skin(named)
    along = (BODY - elbow) @ (wrist - elbow) / np.sum((wrist - elbow) ** 2)
    rolled = skinned.share("Body", "forearm_twist.L", "hand.L")
    steps = np.array([rolled[(np.floor(6 * along) == step) & (BODY[:, 0] > 0.4)].mean() for step in range(6)])
    assert steps[0] < 0.15
    assert steps[-1] > 0.85
    assert 0.05 < np.diff(steps).min() < np.diff(steps).max() < 0.3


def test_armour_plates_stay_rigid():
    plates = {}
    for name, radius in (("thigh.L", 0.1), ("shin.R", 0.075), ("forearm.L", 0.058)):
        head, tail = map(np.array, BONES[name][1:3])
        plates[name] = tube(radius, head + 0.3 * (tail - head), head + 0.85 * (tail - head), 6, 14, capped=False)
    skinned = PERSON.wearing(**plates).skin()
    assert [skinned.share(name, name).min() for name in plates] == [1, 1, 1]


@with_and_without_names
def test_each_segment_of_a_robot_rides_on_its_own_bone(named):
    skinned = robot().skin(named)
    assert [name for name in BONES if skinned.share(name, name).min() < 1] == []


BLOCKS = [
    (("body", (0, 0, 12), (0, 0, 24), -1), (-4, -2, 12), (4, 2, 24)),
    (("head", (0, 0, 24), (0, 0, 32), 0), (-4, -4, 24), (4, 4, 32)),
    *((("arm", (6 * x, 0, 22), (6 * x, 0, 12), 0), (6 * x - 2, -2, 12), (6 * x + 2, 2, 24)) for x in (1, -1)),
    *((("leg", (2 * x, 0, 12), (2 * x, 0, 0), 0), (2 * x - 2, -2, 0), (2 * x + 2, 2, 12)) for x in (1, -1)),
]


@pytest.mark.parametrize("cuts", [1, 4])
@pytest.mark.parametrize("saved", ["whole", "split", "half inside out"])
def test_boxes_that_share_corners_each_ride_on_their_own_bone(cuts, saved):
    boxes = [box(low, high, cuts) for _, low, high in BLOCKS]
    if saved != "split":
        boxes = [merged(*each) for each in boxes]
    if saved == "half inside out":
        boxes[::2] = [(points, faces[:, ::-1]) for points, faces in boxes[::2]]
    weights = weights_of(join(*boxes), [bone for bone, _, _ in BLOCKS])
    assert largest_difference(weights, np.repeat(np.eye(len(boxes)), len(boxes[0][0]), axis=0)) < 1e-6


@pytest.mark.parametrize("flipped", [False, True])
def test_a_closed_mesh_and_its_double_are_welded_into_one(flipped):
    points, faces = tube()
    mesh = weld(*join((points, faces), (points, faces[:, ::-1] if flipped else faces)))
    assert (len(mesh.points), mesh.part_count) == (len(points), 1)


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


def test_a_twist_bone_that_the_hand_hangs_from_ramps_too():
    (_, elbow, wrist), bones = PERSON.bones["forearm.L"], dict(PERSON.bones)
    middle = np.add(elbow, wrist) / 2
    bones |= {"forearm.L": ("upper_arm.L", elbow, middle), "hand.L": ("forearm_twist.L", *bones["hand.L"][1:])}
    skinned = replace(PERSON, bones=bones).with_bone("forearm_twist.L", "forearm.L", middle, wrist).skin()
    quarter = np.linalg.norm(BODY - (elbow + middle) / 2, axis=1) < 0.05
    assert skinned.share("Body", "forearm_twist.L")[quarter].mean() == pytest.approx(0.19, abs=0.05)
