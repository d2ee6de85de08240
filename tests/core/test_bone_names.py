"""The roles that are read from bones' names."""

from itertools import compress

import numpy as np
import pytest
from people import Person
from production import BY_JOINT, PERSON, RIGIFY_SPINE

from autoskin_addon.core.checks.range_of_motion import plan_exercises
from autoskin_addon.core.skeleton.rig import prepare_rig
from autoskin_addon.core.skeleton.roles import roles_of, telling_names
from autoskin_addon.core.skeleton.symmetry import find_mirror


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("mixamorig:LeftForeArm", {"forearm"}),
        ("DEF-lid.T.L.001", {"lid"}),
        ("CC_Base_R_Eye", {"eye"}),
        ("FACIAL_C_Jaw", {"jaw"}),
        ("FACIAL_L_EyelidUpperA", {"lid", "upper"}),
        ("左ダミー", {"socket"}),
        ("Earring2_L", {"cloth"}),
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
        ("c_arm_twist_offset.l", {"upperarm", "twist"}),
        ("mouth_C0_jaw_jnt", {"jaw"}),
        ("CATRigLArmCollarbone", {"clavicle"}),
        ("EyeSocket_L", {"face"}),
        ("Bip01_L_Latt", {"helper"}),
        ("j_ago", {"jaw"}),
        ("Sidelock_L", {"hair"}),
        ("Sash_1", {"cloth"}),
        ("bear_hearth", set()),
        ("Bone.017", set()),
    ],
)
def test_roles_are_read_from_many_conventions(name, roles):
    assert roles_of(name) == roles


@pytest.mark.parametrize(
    ("renames", "skull"),
    [({}, ["spine.006"]), ({"head": "Skull"}, ["Skull"]), ({"neck": "Bone", "head": "Bone.001"}, [])],
    ids=["rigify", "named", "spine-ends-at-the-chest"],
)
def test_a_spine_that_runs_on_past_the_shoulders_ends_in_the_head(renames, skull):
    rig = prepare_rig(PERSON.renamed(RIGIFY_SPINE | renames).skeleton(), 0, 1)
    assert list(compress(rig.names, rig.skulls)) == skull


def test_a_spine_that_starts_at_the_shoulders_has_no_head_at_its_end():
    fish = Person({"spine0": ("", (0, 0, 0), (0, 0.2, 0)), "shoulder": ("spine0", (0.1, 0, 0), (0.4, 0, 0))})
    fish = fish.with_chain("spine1", "spine0", [(0, 0.2 * joint, 0) for joint in range(1, 8)])
    assert not prepare_rig(fish.skeleton(), 0, 1).skulls.any()


@pytest.mark.parametrize(
    ("chain", "roles"),
    [
        ("lCollar lShldrBend lShldrTwist lForearmBend", "clavicle upperarm twist+upperarm forearm"),
        ("chest shoulder.L arm.L elbow.L", "chest shoulder upperarm forearm"),
        ("Root_M Hip_L Knee_L", "root thigh shin"),
        ("hip.L leg.L knee.L", "hips thigh shin"),
        ("shoulder.L bicep.L forearm.L", "shoulder helper forearm"),
        ("thigh.L leg.L shin.L", "thigh leg shin"),
    ],
)
def test_a_bone_that_leads_to_an_elbow_or_a_knee_is_the_limb(chain, roles):
    names = telling_names(chain.split(), np.arange(len(chain.split())) - 1)
    assert ["+".join(sorted(roles_of(name))) for name in names] == roles.split()


def test_hips_with_both_knees_under_them_are_no_thigh():
    assert roles_of(telling_names(["hips", "knee.L", "knee.R"], np.array([-1, 0, 0]))[0]) == {"hips"}


def test_a_shin_with_a_kneecap_beside_its_foot_is_no_thigh():
    assert roles_of(telling_names(["leg.L", "knee.L", "foot.L"], np.array([-1, 0, 0]))[0]) == {"leg"}


def test_range_of_motion_folds_a_mixamo_knee_one_way():
    rig = prepare_rig(PERSON.renamed({"shin.L": "LeftLeg", "thigh.L": "LeftUpLeg"}).skeleton(), 0, 1)
    frames, limits = np.tile(np.eye(3), (len(rig), 1, 1)), np.tile((-np.pi, np.pi), (len(rig), 3, 1))
    (knee,) = plan_exercises(rig, find_mirror(rig), frames, limits, np.array(rig.names) == "LeftLeg")
    assert np.degrees(knee.ranges) == pytest.approx(np.array([[0, 114]]), abs=2)


def test_range_of_motion_starts_by_raising_an_arm_that_is_named_shoulder():
    rig = prepare_rig(PERSON.renamed(BY_JOINT).skeleton(), 0, 1)
    frames, limits = np.tile(np.eye(3), (len(rig), 1, 1)), np.tile((-np.pi, np.pi), (len(rig), 3, 1))
    first = plan_exercises(rig, find_mirror(rig), frames, limits, np.zeros(len(rig), bool))[0]
    assert {rig.names[bone] for bone in first.bones} == {"Shoulder_L", "Shoulder_R"}
    assert np.degrees(first.ranges.max()) > 70
