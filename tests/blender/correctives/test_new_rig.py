"""The correctives go with their mesh to a rig that replaces theirs."""

from pathlib import Path
from unittest.mock import Mock

import bpy
import pytest
from scenes import add_armature, bend, installed, select, world_points
from shapes import LIMB
from sleeves import key_names

ops = bpy.ops.object


@pytest.fixture
def keyed(sleeve):
    ops.auto_skin_correctives(max_keys=4, refine=False)
    return sleeve


def targets(obj):
    drivers = obj.data.shape_keys.animation_data.drivers
    return [variable.targets[0] for curve in drivers for variable in curve.driver.variables]


def rigs_read_by(obj):
    return {target.id for target in targets(obj)}


@pytest.mark.parametrize("deleted", ["never", "before", "after"])
def test_the_drivers_follow_and_the_keys_stay_untouched(rig, keyed, deleted):
    if deleted == "before":
        bpy.data.objects.remove(rig)
        world_points(keyed)
    select(newer := add_armature(name="Newer"), keyed)
    ops.auto_skin()
    if deleted == "after":
        bpy.data.objects.remove(rig)
    assert rigs_read_by(keyed) == {newer}
    bend(newer, "lower", 1.5)
    world_points(keyed)
    assert max(key.value for key in keyed.data.shape_keys.key_blocks[1:]) > 0.1
    ops.auto_skin_correctives_remove()
    assert key_names(keyed) == []


@pytest.mark.parametrize("deleted", [False, True])
def test_keys_that_were_left_on_the_old_rig_are_untouched(rig, keyed, deleted):
    keyed.modifiers[0].object = add_armature(name="Newer")
    if deleted:
        bpy.data.objects.remove(rig)
    select(keyed)
    ops.auto_skin_correctives_remove()
    assert key_names(keyed) == []


def test_a_key_whose_bone_the_new_rig_lacks_is_untouched(rig, keyed):
    bpy.data.objects.remove(rig)
    select(add_armature([LIMB[0], ("forearm", *LIMB[1][1:])], "Newer"), keyed)
    ops.auto_skin()
    assert rigs_read_by(keyed) == {None}
    ops.auto_skin_correctives_remove()
    assert key_names(keyed) == []


def test_the_users_drivers_stay(rig, keyed):
    own = keyed.shape_key_add(name="Own").driver_add("value").driver.variables.new().targets[0]
    own.id, own.bone_target, edited = rig, "lower", key_names(keyed)[1]
    targets(keyed)[0].id = other = add_armature(name="Other")
    select(add_armature(name="Newer"), keyed)
    ops.auto_skin()
    assert (targets(keyed)[0].id, targets(keyed)[-1].id) == (other, rig)
    ops.auto_skin_correctives_remove()
    assert key_names(keyed) == ["Basis", f"Sculpted {edited}", "Own"]


def test_a_failure_puts_the_drivers_back(rig, keyed, monkeypatch):
    select(add_armature(name="Newer"), keyed)
    monkeypatch.setattr(installed("blender.jobs.tasks"), "record_weights_of", Mock(side_effect=MemoryError))
    with pytest.raises(RuntimeError, match="not enough memory"):
        ops.auto_skin()
    assert rigs_read_by(keyed) == {keyed.modifiers[0].object} == {rig}


def test_the_keys_of_version_0_2_0_follow():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[2] / "released/scene-0.2.0.blend"))
    garment = bpy.data.objects["Sleeve"]
    select(old := garment.find_armature())
    ops.duplicate()
    select(newer := bpy.context.object, garment)
    ops.auto_skin()
    bpy.data.objects.remove(old)
    assert rigs_read_by(garment) == {newer}
    ops.auto_skin_correctives_remove()
    assert key_names(garment)[1:] == ["Sculpted Cloth lower +X"]
