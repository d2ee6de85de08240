"""The role network names the bones of a rig whose own names say nothing."""

from dataclasses import replace

import numpy as np
import pytest
from people import hair_cards, painted_weights, robot
from production import BODY, PERSON, with_face
from scipy.spatial.transform import Rotation
from shapes import join

from autoskin_addon.core.character import Character
from autoskin_addon.core.checks.faults import CheckJob, find_faults
from autoskin_addon.core.geometry.figures import find_figures, weld_character
from autoskin_addon.core.network.role_features import MOST_BONES
from autoskin_addon.core.network.role_guesses import GUESSES, ask_role_network, with_roles_guessed
from autoskin_addon.core.weights.influences import Influences

RIGHT = {
    "head": "head",
    "neck": "neck",
    "upper_arm.L": "upperarm",
    "hand.R": "hand",
    "shin.L": "shin",
    "foot.R": "foot",
}


def guessed(person, kept=(), ask=ask_role_network, matrix=None):
    """Each bone's name as the pipeline sees it, when only those of `kept` are given."""
    (points, faces), skeleton = join(*person.meshes.values()), person.skeleton()
    names = tuple(name if name in kept else f"Bone.{number:03}" for number, name in enumerate(skeleton.names))
    matrix = np.eye(3) if matrix is None else matrix
    skeleton = replace(skeleton, heads=skeleton.heads @ matrix, tails=skeleton.tails @ matrix, names=names)
    (figure,) = find_figures(*weld_character(Character(points @ matrix, faces, skeleton)))
    figure = with_roles_guessed(figure, ask)
    return dict(zip(person.bones, figure.rig.names, strict=True))


def answering(chances):
    """A network that takes each bone for a twist bone, with these chances."""
    return lambda _: np.log(np.outer(chances, np.array([*GUESSES, ""]) == "twist") + 1e-6)


@pytest.mark.parametrize("person", [PERSON, robot()], ids=["person", "robot"])
def test_the_main_bones_get_their_roles(person):
    assert guessed(person).items() >= RIGHT.items()


@pytest.mark.parametrize("seed", range(4))
def test_size_orientation_and_handedness_change_no_guess(seed):
    matrix = Rotation.random(random_state=seed).as_matrix() * (-1) ** seed * 10.0 ** (seed - 2)
    assert guessed(PERSON, matrix=matrix) == guessed(PERSON)


def test_what_is_worn_changes_no_guess():
    person = with_face(PERSON)
    assert guessed(person.wearing(Hair=hair_cards(60, 0.5))) == guessed(person)
    assert guessed(person)["jaw"] == "jaw"


def test_a_name_that_has_a_role_stays():
    names = guessed(PERSON, kept=["chest"], ask=answering([1] * len(PERSON.bones)))
    assert (names["chest"], names["spine"]) == ("chest", "twist")


def test_a_rig_that_is_mostly_named_is_not_asked_about():
    assert guessed(PERSON, kept=list(PERSON.bones)[1:], ask=pytest.fail)["hips"] not in GUESSES


def test_no_guess_counts_in_a_rig_that_the_network_is_mostly_unsure_of():
    chances = [0.99 if name in ("head", "neck") else 0.5 for name in PERSON.bones]
    assert "twist" not in guessed(PERSON, ask=answering(chances)).values()


def test_both_sides_get_the_same_guess():
    chances = [{"hand.L": 0.76, "hand.R": 0.7, "foot.L": 0.9, "foot.R": 0.7}.get(name, 1) for name in PERSON.bones]
    names = guessed(PERSON, ask=answering(chances))
    assert [names[name] == "twist" for name in ("hand.L", "hand.R", "foot.L", "foot.R")] == [False, False, True, True]


def test_only_the_main_bones_of_a_huge_rig_are_asked_about():
    person, asked = PERSON, []
    for number, angle in enumerate(np.linspace(0, 3, MOST_BONES)):
        root = np.array([0.1 * np.cos(angle), 0.1 * np.sin(angle), 1.72])
        person = person.with_bone(f"lock{number}", "head", root, root - (0, 0, 0.02))

    def ask(inputs):
        asked.append(len(inputs["heads"]))
        return answering([1] * asked[-1])(inputs)

    names = guessed(person, ask=ask)
    assert asked == [MOST_BONES]
    assert {names[name] for name in PERSON.bones} == {"twist"}


def idle_bones(points, faces, weights):
    count, bones = weights.shape
    character, poses = Character(points, faces, PERSON.skeleton(named=False)), np.empty((0, bones, 3, 4))
    masks = np.zeros(count, bool), np.ones(count, bool)
    job = CheckJob(character, Influences.from_dense(weights), bones, poses, np.zeros(count, int), 1, *masks)
    return [list(PERSON.bones)[found.bones[0]] for found in find_faults(job) if found.kind == "IDLE"]


def test_check_weights_takes_no_nameless_hand_for_the_marker_of_an_arms_end():
    weights, (forearm, hand) = painted_weights(BODY), map(list(PERSON.bones).index, ("forearm.L", "hand.L"))
    assert idle_bones(*PERSON.meshes["Body"], weights) == []
    weights[:, forearm] += weights[:, hand]
    weights[:, hand] = 0
    assert idle_bones(*PERSON.meshes["Body"], weights) == ["hand.L"]


@pytest.mark.parametrize("faces", [[], [(0, 1, 2)], [(0, 0, 1)]], ids=["none", "one", "collapsed"])
def test_check_weights_takes_a_scrap_of_a_mesh_on_a_nameless_rig(faces):
    points = BODY[:3]
    assert idle_bones(points, np.array(faces, int).reshape(-1, 3), painted_weights(points)) == []
