"""A scene that version 0.2.0 wrote in Blender 4.3 opens whole. Never save the file again.

It is posed, and each mesh's attribute "posed" holds where its vertices were.
"""

from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import select, weights, world_points
from shapes import largest_difference

FILE = Path(__file__).parents[1] / "released/scene-0.2.0.blend"
BONES, PINNED = ("upper", "lower", "tip"), slice(20, 30)
RULES = {
    "Arm": [],
    "Sleeve": [("BONES", "Cuff", ["lower"])],
    "Stud": [("RIGID", "", ["lower"])],
    "Strap": [("FOLLOW", "", [])],
}
SETTINGS = {
    "method": "GEODESIC",
    "max_influences": 3,
    "symmetry": False,
    "follow_body": False,
    "correctives": True,
    "only_selected_vertices": True,
    "only_selected_bones": True,
    "strength": 0.5,
    "border": 4,
    "fabric": "DENIM",
    "tightness": 0.75,
    "refine": False,
    "max_keys": 6,
    "pin_group": "Cuff",
    "use_actions": False,
    "apply_mirror": True,
}
SCULPTED_KEY = "Cloth lower +X"


@pytest.fixture
def objects():
    bpy.ops.wm.open_mainfile(filepath=str(FILE), use_scripts=False)
    return bpy.data.objects


def shapes_of(obj):
    return [[tuple(point.co) for point in key.data] for key in obj.data.shape_keys.key_blocks[1:]]


def test_settings_rules_pins_and_locks_read_as_they_were_saved(objects):
    settings, arm = bpy.context.scene.auto_skin, objects["Arm"]
    assert {name: getattr(settings, name) for name in SETTINGS} == SETTINGS
    assert settings.body == arm
    for name, rules in RULES.items():
        assert [(r.kind, r.group, [bone.name for bone in r.bones]) for r in objects[name].auto_skin.rules] == rules
    assert np.flatnonzero(weights(arm, ["Auto Skin Pins"])).tolist() == list(range(20, 30))
    assert [group.name for group in arm.vertex_groups if group.lock_weight] == ["tip"]


def test_the_weights_keys_and_drivers_give_the_same_pose(objects):
    for obj in map(objects.get, RULES):
        saved = [entry.vector for entry in obj.data.attributes["posed"].data]
        assert largest_difference(world_points(obj), np.array(saved)) < 1e-5


def test_skinning_again_obeys_the_pins_locks_and_rules(objects):
    arm, sleeve = objects["Arm"], objects["Sleeve"]
    before, keys = weights(arm, BONES), shapes_of(sleeve)
    select(*objects)
    bpy.ops.object.auto_skin()
    after = weights(arm, BONES)
    assert largest_difference(after, before) > 0.01
    assert (after[PINNED] == (0.25, 0.75, 0)).all()
    assert (after[:, 2] == before[:, 2]).all()
    assert (weights(objects["Stud"], BONES) == (0, 1, 0)).all()
    assert (weights(sleeve, BONES)[100:110] == (0, 1, 0)).all()
    assert shapes_of(sleeve) == keys


def test_the_sculpted_corrective_is_told_from_the_others(objects):
    select(sleeve := objects["Sleeve"])
    sculpted = shapes_of(sleeve)[sleeve.data.shape_keys.key_blocks.find(SCULPTED_KEY) - 1]
    bpy.ops.object.auto_skin_correctives(max_keys=6, refine=False, body="Arm")
    assert sculpted in shapes_of(sleeve)
    assert 1 < len(shapes_of(sleeve)) <= 7
    bpy.ops.object.auto_skin_correctives_remove()
    assert shapes_of(sleeve) == [sculpted]
