"""Bones that engines, exporters and control rigs add to a skeleton, and which must take no skin."""

from dataclasses import replace

import numpy as np
import pytest
from people import Skinned
from production import BODY, PERSON
from shapes import sheet

from autoskin_addon.core.api import skin_arrays

UP = np.array([0, 0, 0.08])


def joint(name, along=0.0):
    _, head, tail = PERSON.bones[name]
    return np.add(head, along * np.subtract(tail, head))


def with_stub(person, name, parent, head):
    return person.with_bone(name, parent, head, head + UP)


def skin_with_deform_off(person, *cleared):
    rig = person.skeleton()
    deform = np.array([name not in cleared for name in rig.names])
    result = skin_arrays(*person.meshes["Body"], rig.heads, rig.tails, rig.parents, deform, names=rig.names)
    return Skinned(list(rig.names), {"Body": result.dense(len(deform))})


@pytest.mark.parametrize(
    "name", ["fx_chest", "Hitbox_Chest", "BodyFront_Att", "Grip_R", "chest_loc", "center_of_mass", "左肩P"]
)
def test_a_marker_in_the_flesh_takes_nothing(name):
    person = with_stub(PERSON, name, "chest", joint("chest", 0.4) + (0, -0.05, 0))
    assert person.skin().share("Body", name).max() == 0


def test_the_neutral_bone_of_a_gltf_export_takes_nothing():
    person = with_stub(PERSON, "neutral_bone", None, joint("thigh.L", 0.5) + (0.03, 0, 0))
    assert person.skin().share("Body", "neutral").max() == 0


@pytest.mark.parametrize("cleared", ["root", "_shadow_腕捩1.L"])
def test_controls_take_nothing_where_only_a_root_or_a_relay_has_deform_off(cleared):
    person = with_stub(PERSON, cleared, None, np.zeros(3))
    person = with_stub(person, "elbow_ctrl.L", "upper_arm.L", joint("forearm.L"))
    assert skin_with_deform_off(person, cleared).share("Body", "elbow_ctrl").max() == 0


def test_a_trunk_with_plain_names_keeps_its_skin_beside_def_limbs():
    limbs = {name: f"DEF_{name}" for name in PERSON.bones if name.endswith((".L", ".R"))}
    skinned = with_stub(PERSON.renamed(limbs), "tears", "head", joint("head", 0.6) + (0.05, 0, 0)).skin()
    plain = with_stub(PERSON, "tears", "head", joint("head", 0.6) + (0.05, 0, 0)).skin()
    assert np.abs(skinned.weights["Body"] - plain.weights["Body"]).max() < 0.01


def test_a_doubled_limb_is_skinned_to_its_copy():
    leg = ("thigh.L", "shin.L", "foot.L")
    copies = {
        f"D_{name}": (f"D_{up}" if up in leg else up, *ends)
        for name, (up, *ends) in PERSON.bones.items()
        if name in leg
    }
    skinned = replace(PERSON, bones=PERSON.bones | copies).skin()
    assert skinned.share("Body", *leg).max() == 0
    assert skinned.share("Body", "D_")[(BODY[:, 0] > 0) & (BODY[:, 2] < 0.6)].min() > 0.99


def test_the_twist_bone_that_the_elbow_hangs_from_ends_the_ramp():
    person = PERSON.with_bone("twist.L", "upper_arm.L", joint("upper_arm.L", 0.6), joint("forearm.L"))
    for step in (1, 2, 3):
        person = with_stub(person, f"twist{step}.L", "upper_arm.L", joint("upper_arm.L", step / 4))
    arm = {name: person.bones[name] for name in ("forearm.L", "hand.L")}
    bones = {name: bone for name, bone in person.bones.items() if name not in arm}
    skinned = replace(person, bones=bones | arm | {"forearm.L": ("twist.L", *arm["forearm.L"][1:])}).skin()
    middles = [np.average(BODY[:, 0], weights=skinned.share("Body", f"twist{step}.L")) for step in (1, 2, 3, "")]
    assert (np.diff(middles) > 0).all()


@pytest.mark.parametrize(("parent", "carries_skin"), [("head", True), ("hand.L", False)])
def test_a_muzzle_is_an_animals_on_a_head_and_a_guns_in_a_hand(parent, carries_skin):
    start = joint(parent, 0.5)
    skinned = PERSON.with_bone("Muzzle", parent, start, start + (0, -0.1, 0)).skin()
    assert (skinned.share("Body", "Muzzle").max() > 0.3) == carries_skin


@pytest.mark.parametrize(("limb", "end"), [("forearm.L", "hand.L"), ("shin.L", "foot.L")])
def test_a_twist_bone_at_the_end_of_a_limb_leaves_the_hand_or_the_foot_alone(limb, end):
    skinned = PERSON.with_bone("twist.L", limb, joint(end), joint(limb, 1.25)).skin()
    assert np.abs(skinned.share("Body", end) - PERSON.skin().share("Body", end)).max() < 0.05
    assert skinned.share("Body", "twist").max() > 0.6


@pytest.mark.parametrize("names", [{"hips": "COM"}, {"spine": "spine_fk"}, {"chest": "chest_ctrl"}])
def test_the_only_bone_in_a_stretch_of_the_trunk_keeps_its_skin(names):
    assert PERSON.renamed(names).skin().share("Body", *names.values()).max() > 0.7


def test_a_characters_name_says_nothing_though_the_hair_lacks_it():
    person = PERSON.with_chain("Hair", "head", [(0, 0.16, height) for height in np.linspace(1.7, 1.3, 7)])
    renamed = person.renamed({name: f"Torch_{name}" for name in PERSON.bones})
    assert (renamed.skin().weights["Body"] == person.skin().weights["Body"]).all()


def test_a_pauldrons_bone_under_the_skin_moves_only_the_plate():
    person = PERSON.with_bone("Pauldron.L", "shoulder.L", (0.15, 0, 1.445), (0.26, 0, 1.415))
    skinned = person.wearing(
        Pauldron=sheet((0.13, -0.06, 1.485), (0, 0.12, 0), (0.15, 0, -0.04))
    ).skin_with_mesh_names()
    assert (skinned.share("Body", "Pauldron").max(), skinned.share("Pauldron", "Pauldron").min()) == (0, 1)
