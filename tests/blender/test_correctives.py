"""Correctives as Blender data: keys, drivers, reruns, export, and a file that needs no add-on."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from scenes import add_armature, add_mesh, bend, installed, link, select, snapshot, world_points
from shapes import LIMB, largest_difference, nearest, tube

ARM, SLEEVE = tube(0.06, rings=37), tube(0.07, (0, 0, 0.2), (0, 0, 1), rings=25, capped=False)


@pytest.fixture(autouse=True)
def short_solves(monkeypatch):
    def shorten(task, steps):
        begin = task.__init__

        def briefly(self, targets, options, *others):
            begin(self, targets, replace(options, settings=replace(options.settings, steps=steps)), *others)

        monkeypatch.setattr(task, "__init__", briefly)

    shorten(installed("blender.jobs.correctives").CorrectivesTask, 50)
    shorten(installed("blender.jobs.correctives").BodyCorrectivesTask, 150)


def dressed(rig):
    bpy.ops.object.auto_skin()
    garment = add_mesh(SLEEVE, "Sleeve")
    select(rig, garment)
    bpy.ops.object.auto_skin()
    return garment


@pytest.fixture
def limb(rig):
    return add_mesh(ARM)


@pytest.fixture
def sleeve(rig, limb):
    return dressed(rig)


def strain(obj):
    first, second = SLEEVE[1].ravel(), np.roll(SLEEVE[1], 1, axis=1).ravel()
    now, rest = (np.linalg.norm(p[first] - p[second], axis=1) for p in (world_points(obj), SLEEVE[0]))
    return np.sqrt(((now / rest - 1) ** 2).mean())


def key_names(obj):
    return obj.data.shape_keys.key_blocks.keys() if obj.data.shape_keys else []


def animate(rig, radians=1.2):
    for frame, angle in ((1, 0), (10, radians)):
        bend(rig, "lower", angle)
        rig.pose.bones["lower"].keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_end = 10
    bpy.context.scene.frame_set(10)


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


def test_with_everything_selected_only_the_garment_gets_keys(rig, limb, sleeve):
    select(limb, sleeve, rig)
    bpy.ops.object.auto_skin_correctives(max_keys=3)
    assert (len(key_names(sleeve)), key_names(limb)) == (4, [])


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
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "released/scene-0.2.0.blend"))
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
