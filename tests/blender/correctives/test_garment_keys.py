"""Garment correctives as Blender data: keys, drivers, export, and a file that needs no add-on."""

import json
import subprocess

import bpy
import numpy as np
import pytest
from scenes import add_armature, add_mesh, bend, installed, link, select, snapshot, world_points
from shapes import LIMB, largest_difference, nearest, tube
from sleeves import ARM, SLEEVE, animate, dressed, key_names, strain


def test_keys_relieve_a_bend_smoothly_and_leave_the_rest_pose(rig, sleeve):
    bend(rig, "lower", 1.5)
    before = strain(sleeve)
    bpy.ops.object.auto_skin_correctives()
    assert strain(sleeve) < 0.9 * before
    assert "Cloth lower +X" in key_names(sleeve)
    assert [m.type for m in sleeve.modifiers] == ["ARMATURE"]
    assert all(curve.driver.is_simple_expression for curve in sleeve.data.shape_keys.animation_data.drivers)
    assert "Skin showing" in installed("blender.ui.status").status.message
    shapes = [bend(rig, "lower", angle) or world_points(sleeve) for angle in np.linspace(-3, 3, 121)]
    assert largest_difference(shapes[60], SLEEVE[0]) < 1e-6
    assert np.linalg.norm(np.diff(shapes, axis=0), axis=2).max() < 0.035  # the turn alone moves the cuff 0.021


def test_quick_keys_can_be_rerun_with_another_fabric(rig, sleeve):
    bend(rig, "lower", 1.5)
    before = strain(sleeve)
    bpy.ops.object.auto_skin_correctives(refine=False, fabric="LEATHER")
    leather, names = world_points(sleeve), key_names(sleeve)
    bpy.ops.object.auto_skin_correctives(refine=False)
    assert strain(sleeve) < 0.95 * before
    assert key_names(sleeve) == names
    assert largest_difference(world_points(sleeve), leather) > 1e-3


def test_keys_follow_ik_and_subdivision_after_the_armature(rig, sleeve):
    sleeve.modifiers.new("Subdivision", "SUBSURF")
    bpy.ops.object.auto_skin_correctives()
    bend(rig, "lower")
    by_hand, target = world_points(sleeve), link("Target", None)
    target.location = rig.pose.bones["lower"].tail
    bend(rig, "lower", 0)
    ik = rig.pose.bones["lower"].constraints.new("IK")
    ik.target, ik.chain_count = target, 1
    assert largest_difference(world_points(sleeve), by_hand) < 2e-3


def test_a_deform_bone_that_rides_on_a_control():
    rig = add_armature([LIMB[0], ("control", *LIMB[1][1:]), (*LIMB[1][:3], 1)])
    rig.data.bones["control"].use_deform = False
    add_mesh(ARM)
    garment = dressed(rig)
    bend(rig, "control", 1.5)
    before = strain(garment)
    bpy.ops.object.auto_skin_correctives()
    assert strain(garment) < 0.9 * before


def test_actions_set_the_range_and_are_left_alone(rig, sleeve):
    animate(rig, 2.4)
    before, action = snapshot(), rig.animation_data.action
    bpy.ops.object.auto_skin_correctives(max_keys=2)
    assert key_names(sleeve) == ["Basis", "Cloth lower +X", "Cloth lower +X far"]
    assert "0.93" in sleeve.data.shape_keys.animation_data.drivers[0].driver.expression  # sin(2.4 / 2)
    assert (rig.animation_data.action, bpy.context.scene.frame_current) == (action, 10)
    bpy.ops.object.auto_skin_correctives_remove()
    assert snapshot() == before
    assert len(bpy.data.scenes) == len(bpy.data.armatures) == 1


def test_with_everything_selected_only_the_garment_gets_keys(rig, limb, sleeve):
    select(limb, sleeve, rig)
    bpy.ops.object.auto_skin_correctives(max_keys=3)
    assert (len(key_names(sleeve)), key_names(limb)) == (4, [])


def test_one_click_does_both_steps_on_a_dressed_character(rig, limb):
    garment = add_mesh(SLEEVE, "Sleeve")
    add_mesh(tube(0.02, (0.08, 0, 0.05), (0.08, 0, 0.15), rings=3), "Teeth")
    bpy.ops.object.auto_skin(correctives=True, max_keys=4)
    assert (len(key_names(garment)), key_names(limb)) == (5, [])
    assert limb.find_armature() == garment.find_armature() == rig


def test_a_mirror_is_refused_or_applied(rig, limb):
    bpy.ops.object.auto_skin()
    points, faces = tube(0.07, (0, 0, 0.2), (0, 0, 1), rings=17, sides=16, capped=False)
    used, faces = np.unique(faces[(points[faces, 0] > -1e-6).all(1)], return_inverse=True)
    garment = add_mesh((points[used], faces.reshape(-1, 3)), "Half")
    garment.modifiers.new("Mirror", "MIRROR")
    select(rig, garment)
    with pytest.raises(RuntimeError, match="Turn on Apply Mirror"):
        bpy.ops.object.auto_skin(correctives=True)
    assert not garment.vertex_groups
    bpy.ops.object.auto_skin(correctives=True, apply_mirror=True)
    assert (len(garment.data.vertices), [m.type for m in garment.modifiers]) == (len(points), ["ARMATURE"])
    assert len(key_names(garment)) > 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda obj: obj.vertex_groups.clear(), "no weights .* Click Auto Skin first"),
        (lambda obj: bpy.data.objects["Limb"].hide_set(True), "No body lies beneath"),
        (lambda obj: setattr(obj.modifiers[0], "use_deform_preserve_volume", True), "Preserve Volume"),
    ],
)
def test_errors_say_what_to_do(sleeve, spoil, message):
    spoil(sleeve)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.object.auto_skin_correctives()
    assert key_names(sleeve) == []


def test_the_file_deforms_the_same_with_no_addon_and_no_scripts(rig, sleeve, tmp_path):
    rig.data.bones["lower"].name = 'lo"wer) + 1 # 肘'
    bpy.ops.object.auto_skin_correctives()
    bend(rig, rig.data.bones[1].name, 0)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    script = f"""
import bpy, json
bpy.data.objects["Rig"].pose.bones[1].rotation_euler.x = 1
posed = bpy.data.objects["Sleeve"].evaluated_get(bpy.context.evaluated_depsgraph_get())
json.dump([list(vertex.co) for vertex in posed.data.vertices], open({str(tmp_path / "points.json")!r}, "w"))
"""
    options = ["-b", "--factory-startup", "--disable-autoexec", tmp_path / "a.blend", "--python-expr", script]
    subprocess.run([bpy.app.binary_path, *options], check=True, capture_output=True)
    bend(rig, rig.data.bones[1].name)
    assert largest_difference(json.loads((tmp_path / "points.json").read_text()), world_points(sleeve)) < 1e-6


EXPORTERS = {
    "a.glb": lambda path: bpy.ops.export_scene.gltf(filepath=path),
    "a.fbx": lambda path: bpy.ops.export_scene.fbx(
        filepath=path, bake_anim_use_nla_strips=False, bake_anim_use_all_actions=False
    ),
}


@pytest.mark.parametrize("name", EXPORTERS)
def test_blenders_exporters_carry_the_motion(rig, limb, sleeve, tmp_path, name):
    animate(rig)
    plain = world_points(limb), world_points(sleeve)
    select(limb)
    bpy.ops.object.auto_skin_body_correctives(max_body_keys=6)
    select(sleeve)
    bpy.ops.object.auto_skin_correctives()
    corrected, last = (world_points(limb), world_points(sleeve)), bpy.context.scene.frame_end
    EXPORTERS[name](str(tmp_path / name))
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.armatures, *bpy.data.actions])
    (bpy.ops.import_scene.gltf if name == "a.glb" else bpy.ops.import_scene.fbx)(filepath=str(tmp_path / name))
    bpy.context.scene.frame_set(last + 5)
    meshes = sorted(
        (obj for obj in bpy.data.objects if obj.type == "MESH" and key_names(obj)), key=lambda o: o.data.name
    )
    for mesh, before, after, least in zip(meshes, plain, corrected, (0.005, 0.01), strict=True):
        points = world_points(mesh)
        assert largest_difference(points, after[nearest(points, after)]) < 1e-4
        assert largest_difference(before, after) > least


def test_the_command_line_adds_correctives(rig, limb, tmp_path):
    add_mesh(SLEEVE, "Sleeve")
    installed("blender.cli.formats").save_file(tmp_path / "in.blend")
    arguments = [str(tmp_path / "in.blend"), "-o", str(tmp_path / "out.blend"), "--correctives", "--max-keys", "5"]
    assert installed("blender.cli.batch").main(arguments) == 0
    installed("blender.cli.formats").open_file(tmp_path / "out.blend")
    assert len(key_names(bpy.data.objects["Sleeve"])) == 6


def test_a_mirrored_rig(rig, limb):
    rig.scale.x = -1
    garment = dressed(rig)
    bend(rig, "lower", 1.5)
    before = strain(garment)
    bpy.ops.object.auto_skin_correctives()
    assert strain(garment) < 0.9 * before


def test_only_fit_weights_changes_the_weights_and_not_the_pinned_ones(rig, sleeve):
    def weights():
        return installed("blender.scene.read").read_weights(sleeve, {"upper": 0, "lower": 1}).dense(2)

    pinned = np.flatnonzero(SLEEVE[0][:, 0] > 0)
    sleeve.vertex_groups.new(name="Auto Skin Pins").add(pinned.tolist(), 1, "REPLACE")
    before = weights()
    bpy.ops.object.auto_skin_correctives()
    assert np.array_equal(weights(), before)
    bpy.ops.object.auto_skin_correctives(fit_weights=True)
    assert largest_difference(weights(), before) > 0.02
    assert np.array_equal(weights()[pinned], before[pinned])


def test_a_picked_body_keeps_its_weights_only_if_it_has_some(rig, limb, sleeve):
    limb.vertex_groups["upper"].add(range(len(ARM[0])), 1, "REPLACE")
    select(rig, limb, sleeve)
    bpy.ops.object.auto_skin(body=limb.name)
    assert limb.vertex_groups["upper"].weight(len(ARM[0]) - 1) == 1
    limb.vertex_groups.clear()
    limb.vertex_groups.new(name="Mask")
    bpy.ops.object.auto_skin(body=limb.name)
    assert limb.vertex_groups["lower"].weight(len(ARM[0]) - 1) == 1


def test_an_action_is_known_by_its_bones_whatever_else_it_holds(rig):
    bone = rig.pose.bones["lower"]
    bone.name, bone["grip"] = 'hand"].L', 1.0
    prop = link("Prop", None)
    prop.keyframe_insert("location")
    action = rig.animation_data_create().action = prop.animation_data.action
    for frame in (1, 9):
        bend(rig, bone.name, frame / 9)
        for path in ("rotation_euler", '["grip"]'):
            bone.keyframe_insert(path, frame=frame)
    rig.animation_data_clear()
    assert installed("blender.scene.actions").actions_of(rig) == [action]
    assert len(installed("blender.scene.joints").read_actions(rig).turns) == 9
