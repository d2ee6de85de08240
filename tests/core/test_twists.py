"""Twist bones, and the helpers beside them."""

from dataclasses import replace

import numpy as np
import pytest
from production import BODY, PERSON, with_and_without_names

from sample.figure import BONES

SHOULDER, ELBOW = map(np.array, BONES["upper_arm.L"][1:3])


def with_unreal_twists():
    person = PERSON
    for limb in ("upper_arm", "forearm"):
        head, tail = map(np.array, BONES[f"{limb}.L"][1:3])
        for number in (1, 2):
            start = head + number / 3 * (tail - head)
            person = person.with_bone(f"{limb}_twist_0{number}.L", f"{limb}.L", start, start + 0.1 * (tail - head))
    return person


def rolled_by_quarters(skinned):
    """The share of the upper arm's roll, where its first twist bone undoes all of that and the second half."""
    along = (BODY - SHOULDER) @ (ELBOW - SHOULDER) / np.sum((ELBOW - SHOULDER) ** 2)
    rolled = skinned.share("Body", "upper_arm", "forearm") - skinned.share("Body", "upper_arm_twist_01")
    rolled -= skinned.share("Body", "upper_arm_twist_02") / 2
    return np.array([rolled[(np.floor(4 * along) == step) & (BODY[:, 2] > 1.25)].mean() for step in range(4)])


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


def test_a_twist_bone_ramps_towards_the_wrist_of_an_import_with_no_fingers():
    elbow, wrist = map(np.array, BONES["forearm.L"][1:3])
    person = PERSON.with_bone("forearm_twist.L", "forearm.L", (elbow + wrist) / 2, wrist)
    skinned = person.with_bone("hand.L", "forearm.L", wrist, 2 * wrist - elbow).skin()
    assert skinned.share("Body", "forearm_twist.L")[np.linalg.norm(BODY - elbow, axis=1) < 0.06].max() < 0.15


def test_twist_bones_that_hang_beside_the_forearm_ramp_too():
    elbow, wrist = map(np.array, BONES["forearm.L"][1:3])
    person = PERSON.with_chain("ForeTwist", "upper_arm.L", np.linspace(elbow, wrist, 3))
    skinned, along = person.skin(), (BODY - elbow) @ (wrist - elbow) / np.sum((wrist - elbow) ** 2)
    assert skinned.share("Body", "forearm.L")[along > 0.55].max() < 0.05
    assert skinned.share("Body", "ForeTwist1", "hand.L")[(along > 0.9) & (BODY[:, 0] > 0.4)].min() > 0.95


def test_a_twist_bone_that_the_hand_hangs_from_ramps_too():
    (_, elbow, wrist), bones = PERSON.bones["forearm.L"], dict(PERSON.bones)
    middle = np.add(elbow, wrist) / 2
    bones |= {"forearm.L": ("upper_arm.L", elbow, middle), "hand.L": ("forearm_twist.L", *bones["hand.L"][1:])}
    skinned = replace(PERSON, bones=bones).with_bone("forearm_twist.L", "forearm.L", middle, wrist).skin()
    quarter = np.linalg.norm(BODY - (elbow + middle) / 2, axis=1) < 0.05
    assert skinned.share("Body", "forearm_twist.L")[quarter].mean() == pytest.approx(0.19, abs=0.05)


@pytest.mark.parametrize("length", [1, 1 / 3], ids=["authored", "imported"])
def test_an_upper_arms_twists_take_the_shoulder_though_an_importer_ends_the_forearm_at_its_own(length):
    person, wrist = with_unreal_twists(), np.array(BONES["forearm.L"][2])
    rolled = rolled_by_quarters(
        person.with_bone("forearm.L", "upper_arm.L", ELBOW, ELBOW + length * (wrist - ELBOW)).skin()
    )
    assert rolled[0] < 0.1
    assert np.diff(rolled).min() > 0.15


def test_corrective_bones_bulge_the_shoulder_and_leave_its_twist():
    step = 0.1 * (ELBOW - SHOULDER)
    person = with_unreal_twists().with_bone("upper_arm_correctiveRoot.L", "upper_arm.L", SHOULDER, SHOULDER + step)
    for name, offset in {"fwd": (0.02, -0.04, 0), "bck": (0.02, 0.04, 0), "out": (0.03, 0, 0.04)}.items():
        start = SHOULDER + offset
        person = person.with_bone(f"upper_arm_{name}.L", "upper_arm_correctiveRoot.L", start, start + step)
    skinned = person.skin()
    assert rolled_by_quarters(skinned)[0] < 0.3
    assert np.diff(rolled_by_quarters(skinned)).min() > 0.05
    assert skinned.share("Body", "upper_arm_out").max() > 0.1
    assert skinned.share("Body", "upper_arm_correctiveRoot").max() == 0


def test_a_bone_that_shares_the_elbows_turn_keeps_its_skin():
    def peak(person):
        tail = ELBOW + 0.2 * (ELBOW - SHOULDER)
        return person.with_bone("ElbowShareBone", "forearm.L", ELBOW, tail).skin().share("Body", "ElbowShare").max()

    assert peak(with_unreal_twists()) > 0.7 * peak(PERSON) > 0.1
