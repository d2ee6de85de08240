"""Reruns and removal keep whatever the user did to the keys and their drivers."""

from pathlib import Path

import bmesh
import bpy
from scenes import installed, select
from sleeves import animate, key_names


def test_reruns_and_removal_spare_the_users_keys_and_sculpting(rig, sleeve):
    sleeve.shape_key_add(name="Basis")
    own = sleeve.shape_key_add(name="Cloth of my own")
    own.driver_add("value").driver.expression = "0.25"
    bpy.ops.object.auto_skin_correctives(max_keys=3)
    first = key_names(sleeve)
    bpy.ops.object.auto_skin_correctives(max_keys=3)
    assert key_names(sleeve) == first
    sleeve.data.shape_keys.key_blocks[2].data[5].co.x += 0.01
    bpy.ops.object.auto_skin_correctives(max_keys=3)
    assert "Kept 1 that you have edited" in installed("blender.ui.status").status.message
    bpy.ops.object.auto_skin_correctives_remove()
    assert key_names(sleeve) == ["Basis", "Cloth of my own", f"Sculpted {first[2]}"]
    assert sleeve.data.shape_keys.key_blocks[2].mute
    assert sleeve.data.shape_keys.animation_data.drivers[0].driver.expression == "0.25"


def test_an_edited_driver_is_kept(sleeve):
    bpy.ops.object.auto_skin_correctives(max_keys=3)
    sleeve.data.shape_keys.animation_data.drivers[0].driver.expression += " / 2"
    bpy.ops.object.auto_skin_correctives_remove()
    (curve,) = sleeve.data.shape_keys.animation_data.drivers
    assert curve.driver.expression.endswith(" / 2")


def test_applying_a_transform_or_a_visit_to_edit_mode_is_not_sculpting(sleeve):
    bpy.ops.object.auto_skin_correctives(max_keys=3)
    select(sleeve)
    sleeve.scale, sleeve.location = (1.7,) * 3, (0.3, 0.2, 0.1)
    bpy.ops.object.transform_apply()
    select(sleeve, mode="EDIT")
    bpy.ops.object.auto_skin_correctives_remove()
    assert key_names(sleeve) == []


def test_a_weakened_key_and_a_reshaped_curve_are_kept(sleeve):
    bpy.ops.object.auto_skin_correctives(max_keys=5, refine=False)
    keys = sleeve.data.shape_keys
    for point, rest in zip(keys.key_blocks[1].data, keys.reference_key.data, strict=True):
        point.co = (point.co + rest.co) / 2
    keys.animation_data.drivers[1].keyframe_points.insert(1, 0.3)
    edited = key_names(sleeve)[1:3]
    bpy.ops.object.auto_skin_correctives_remove()
    assert key_names(sleeve)[1:] == [f"Sculpted {name}" for name in edited]


def driver_of(key):
    return key.id_data.animation_data.drivers.find(key.path_from_id("value")).driver


def target_of(key):
    return driver_of(key).variables[0].targets[0]


def quick_keys(obj, count):
    bpy.ops.object.auto_skin_correctives(max_keys=count, refine=False)
    return obj.data.shape_keys.key_blocks[1:]


def test_every_kind_of_edit_is_kept(sleeve):
    sleeve.vertex_groups.new(name="Hem")
    edits = [
        lambda key: setattr(key, "name", "Fold"),
        lambda key: setattr(key, "slider_max", 0.5),
        lambda key: setattr(key, "mute", True),
        lambda key: setattr(key, "lock_shape", True),
        lambda key: setattr(key, "vertex_group", "Hem"),
        lambda key: setattr(key, "relative_key", key.id_data.key_blocks[1]),
        lambda key: setattr(driver_of(key), "type", "SUM"),
        lambda key: driver_of(key).variables.new(),
        lambda key: setattr(target_of(key), "bone_target", "upper"),
        lambda key: setattr(target_of(key), "transform_space", "WORLD_SPACE"),
        lambda key: setattr(target_of(key), "id", None),
        lambda key: setattr(key.data[0], "co", key.data[0].co * 1.001),
    ]
    for some in (edits[:4], edits[4:8], edits[8:]):
        keys = quick_keys(sleeve, 5)
        assert len(keys) == 5
        for edit, key in zip(some, keys, strict=False):
            edit(key)
        edited = [f"Sculpted {key.name}" for key in keys[:4]]
        bpy.ops.object.auto_skin_correctives_remove()
        assert key_names(sleeve)[1:] == edited
        sleeve.shape_key_clear()


def test_edits_of_the_keys_of_version_0_2_0_are_kept():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[2] / "released/scene-0.2.0.blend"))
    select(garment := bpy.data.objects["Sleeve"])
    renamed, muted, pointed, *others = (k for k in garment.data.shape_keys.key_blocks[1:] if k.name != "Cloth lower +X")
    renamed.name, muted.mute, target_of(pointed).bone_target = "Fold", True, "upper"
    own, drivers = garment.shape_key_add(name="Wrinkle", from_mix=False), garment.data.shape_keys.animation_data.drivers
    drivers.from_existing(src_driver=drivers[0]).data_path = own.path_from_id("value")
    kept = {f"Sculpted {name}" for name in ("Cloth lower +X", "Fold", muted.name, pointed.name)}
    assert others
    bpy.ops.object.auto_skin_correctives_remove()
    assert set(key_names(garment)[1:]) == kept | {"Wrinkle"}


def test_the_users_key_with_a_pasted_driver_is_left_alone(sleeve):
    quick_keys(sleeve, 2)
    own, drivers = sleeve.shape_key_add(name="Wrinkle", from_mix=False), sleeve.data.shape_keys.animation_data.drivers
    drivers.from_existing(src_driver=drivers[0]).data_path = own.path_from_id("value")
    expression = driver_of(own).expression
    quick_keys(sleeve, 2)
    bpy.ops.object.auto_skin_correctives_remove()
    assert key_names(sleeve) == ["Basis", "Wrinkle"]
    assert (own.mute, driver_of(own).expression) == (False, expression)


def test_editing_the_mesh_or_renaming_the_rig_is_no_edit_of_the_keys(rig, sleeve):
    sculpted = quick_keys(sleeve, 3)[1]
    sculpted.data[200].co.x += 0.001
    expected = ["Basis", f"Sculpted {sculpted.name}"]
    select(sleeve, mode="EDIT")
    mesh = bmesh.from_edit_mesh(sleeve.data)
    mesh.verts.remove(list(mesh.verts)[150])
    bmesh.ops.subdivide_edges(mesh, edges=list(mesh.edges)[400:600], cuts=2)
    mesh.verts.new((0.07, 0, 0.5))
    next(iter(mesh.verts)).co.z -= 0.02
    bpy.ops.object.mode_set(mode="OBJECT")
    sleeve.scale, sleeve.rotation_euler = (1, 2, 3), (1, 0, 0)
    bpy.ops.object.transform_apply()
    rig.name, rig.data.bones["lower"].name = "Hero", "forearm"
    bpy.ops.object.auto_skin_correctives_remove()
    assert key_names(sleeve) == expected


def test_a_strip_that_is_being_tweaked_stays_so(rig, sleeve):
    animate(rig)
    animation, action = rig.animation_data, rig.animation_data.action
    animation.nla_tracks.active = track = animation.nla_tracks.new()
    track.strips.new("Bend", 1, action).select = True
    animation.action, animation.use_tweak_mode = None, True
    assert quick_keys(sleeve, 2)
    assert (animation.use_tweak_mode, animation.action) == (True, action)
