"""Body correctives, alone and under garments."""

import bpy
import numpy as np
import pytest
from scenes import add_mesh, bend, installed, select, snapshot, world_points
from shapes import tube
from sleeves import ARM, SLEEVE, key_names


def twist(rig, radians):
    bend(rig, "lower", 0)
    rig.pose.bones["lower"].rotation_euler.y = radians


def thinnest(obj, mesh):
    """The least distance from a twisted limb's axis, over the modelled one."""
    sides = np.linalg.norm(mesh[0][:, :2], axis=1) > 0
    return (np.linalg.norm(world_points(obj)[sides, :2], axis=1) / np.linalg.norm(mesh[0][sides, :2], axis=1)).min()


def test_body_keys_keep_a_twisted_limb_thick_and_are_rerun_and_removed(rig, limb):
    bpy.ops.object.auto_skin()
    twist(rig, 1)
    before, plain = snapshot(), thinnest(limb, ARM)
    bpy.ops.object.auto_skin_body_correctives()
    names, curves = key_names(limb), limb.data.shape_keys.animation_data.drivers
    assert 1 - thinnest(limb, ARM) < 0.5 * (1 - plain)
    assert all(name.startswith("Volume lower") for name in names[1:])
    assert all(curve.driver.is_simple_expression for curve in curves)
    bpy.ops.object.auto_skin_body_correctives()
    assert key_names(limb) == names
    bpy.ops.object.auto_skin_correctives_remove()
    assert snapshot() == before


def test_a_mirrored_part_that_needs_no_keys_does_not_stop_the_bodys(limb):
    lashes = add_mesh(tube(0.01, (0.07, 0, 1.1), (0.07, 0, 1.15), rings=3), "Lashes")
    lashes.modifiers.new("Mirror", "MIRROR")
    lashes.shape_key_add(name="Basis")
    bpy.ops.object.auto_skin(body_correctives=True, max_body_keys=2)
    assert (len(key_names(limb)), key_names(lashes), len(lashes.modifiers)) == (3, ["Basis"], 2)


def test_each_driver_gives_its_ramps_value(rig, limb):
    bpy.ops.object.auto_skin()
    bpy.ops.object.auto_skin_body_correctives()
    keys, bone = installed("blender.scene.shape_keys").read_keys(limb, rig), rig.pose.bones["lower"]
    assert len(keys) == len(key_names(limb)) - 1
    for quaternion in np.random.default_rng(0).normal(size=(8, 4)):
        bone.rotation_quaternion = quaternion = quaternion / np.linalg.norm(quaternion)
        bpy.context.view_layer.update()
        turns = np.array([(0, 0, 0), quaternion[1:] * np.sign(quaternion[0])])
        values = [key.value for key in limb.data.shape_keys.key_blocks[1:]]
        assert values == pytest.approx([key.ramp.value(turns) for key in keys], abs=1e-4)


def test_a_selected_garment_follows_the_body_and_another_is_named(rig, limb, sleeve):
    select(limb)
    bpy.ops.object.auto_skin_body_correctives()
    assert key_names(sleeve) == []
    assert 'Add Correctives for "Sleeve"' in installed("blender.ui.status").status.message
    twist(rig, 1)
    plain = thinnest(sleeve, SLEEVE)
    select(limb, sleeve)
    bpy.ops.object.auto_skin_body_correctives()
    assert 1 - thinnest(sleeve, SLEEVE) < 0.7 * (1 - plain)


def test_one_click_corrects_the_body_and_fits_the_garment_over_it(rig, limb):
    garment = add_mesh(SLEEVE, "Sleeve")
    bpy.ops.object.auto_skin(correctives=True, body_correctives=True, max_keys=4, max_body_keys=3)
    fitted = key_names(garment)
    assert [name.split()[0] for name in key_names(limb)[1:] + fitted[1:]] == ["Volume"] * 3 + ["Cloth"] * 4
    bpy.ops.object.auto_skin_body_correctives()
    assert key_names(garment) == fitted
