"""The roles that are read from bones' names."""

from itertools import compress

import pytest
from production import PERSON, RIGIFY_SPINE

from autoskin_addon.core.skeleton.rig import prepare_rig
from autoskin_addon.core.skeleton.roles import roles_of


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
