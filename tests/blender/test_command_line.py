"""`blender -c autoskin`, run as users run it, with its output read back here."""

import json
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenes import add_mesh, bend, installed, link, paint, weights, world_points
from shapes import largest_difference, nearest, tube

from tools.export_records import export


def autoskin(*arguments):
    command = [bpy.app.binary_path, "-c", "autoskin", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def in_process(*arguments):
    return installed("blender.cli.batch").main(list(map(str, arguments)))


def save(path):
    path.parent.mkdir(exist_ok=True)
    installed("blender.cli.formats").save_file(path)
    return path


def load(path):
    installed("blender.cli.formats").open_file(path)
    return bpy.data.objects


@pytest.fixture
def animated(rig, limb):
    """Badly weighted, with a material, a shape key under a modifier, and an action that ends bent."""
    paint(limb, rig, np.tile((1, 0), (len(limb.data.vertices), 1)))
    limb.parent = rig
    limb.data.materials.append(bpy.data.materials.new("Skin"))
    limb.shape_key_add(name="Basis")
    key = limb.shape_key_add(name="Bulge")
    key.data[0].co.x, key.value = 0.2, 0
    limb.modifiers.new("Normals", "WEIGHTED_NORMAL")
    for frame, radians in ((1, 0), (10, np.pi / 2), (20, np.pi / 2)):
        bend(rig, "lower", radians)
        rig.pose.bones["lower"].keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(1)
    return limb


@pytest.mark.parametrize(("source", "output"), [("blend", "glb"), ("glb", "fbx"), ("fbx", "gltf"), ("gltf", "blend")])
def test_each_format_keeps_materials_keys_and_animation(animated, tmp_path, source, output):
    result = autoskin(save(tmp_path / f"in.{source}"), "-o", tmp_path / f"ü 出/out.{output}")
    assert result.returncode == 0, result.stdout + result.stderr
    (limb,) = (obj for obj in load(tmp_path / f"ü 出/out.{output}") if obj.vertex_groups)
    assert [material.name for material in limb.data.materials] == ["Skin"]
    assert "Bulge" in limb.data.shape_keys.key_blocks
    assert "neutral_bone" not in limb.vertex_groups
    bpy.context.scene.frame_set(15)
    assert np.linalg.norm(world_points(limb) - (0, -0.6, 0.6), axis=1).min() < 0.02
    assert not list(tmp_path.rglob(".autoskin*"))


def test_an_export_deforms_as_the_blend_does(animated, tmp_path):
    source, shapes = save(tmp_path / "in.blend"), []
    for name in ("out.blend", "out.glb"):
        assert in_process(source, "-o", tmp_path / name) == 0
        limb = load(tmp_path / name)["Limb"]
        bpy.context.scene.frame_set(15)
        shapes.append(world_points(limb))
    assert largest_difference(shapes[1], shapes[0][nearest(shapes[1], shapes[0])]) < 1e-4


def test_a_gltfs_frame_rate_and_extras_survive(animated, tmp_path):
    bpy.context.scene.render.fps, animated["health"] = 30, 7
    assert in_process(save(tmp_path / "in.glb"), "-o", tmp_path / "out.glb") == 0
    objects = load(tmp_path / "out.glb")
    assert bpy.context.scene.render.fps == 30
    assert bpy.data.actions[0].frame_range[1] == pytest.approx(20)
    assert objects["Limb"]["health"] == 7


def test_unassigned_actions_reach_a_gltf_beside_a_second_armature(rig, animated, tmp_path):
    spare = rig.animation_data.action.copy()
    spare.name, spare.use_fake_user = "Spare", True
    link("Plan", rig.data.copy())
    assert in_process(save(tmp_path / "in.blend"), "-o", tmp_path / "out.gltf") == 0
    assert "Spare" in [animation["name"] for animation in json.loads((tmp_path / "out.gltf").read_text())["animations"]]


def test_props_widgets_and_unbound_meshes_are_left_alone(rig, limb, plain, tmp_path):
    sword, widget = add_mesh(name="Sword"), add_mesh(name="Widget")
    sword.parent, sword.parent_type, sword.parent_bone = rig, "BONE", "lower"
    rig.pose.bones["upper"].custom_shape = widget
    assert in_process(save(tmp_path / "unbound.blend"), "-o", tmp_path / "bound.blend") == 0
    objects = load(tmp_path / "bound.blend")
    assert (weights(objects["Limb"]) == plain).all()
    add_mesh(tube(0.12, capped=False), "Coat")
    assert in_process(save(tmp_path / "bound.blend"), "-o", tmp_path / "again.blend") == 0
    assert in_process(tmp_path / "bound.blend", "-o", tmp_path / "coat.blend", "--mesh", "Coat") == 0
    for name, skinned in (("again.blend", {"Limb"}), ("coat.blend", {"Limb", "Coat"})):
        objects = load(tmp_path / name)
        assert {obj.name for obj in objects if obj.vertex_groups} == skinned
        assert objects["Sword"].parent_type == "BONE"


def test_a_batch_survives_bad_files_reports_and_resumes(animated, tmp_path):
    library, output, report = tmp_path / "library", tmp_path / "skinned", tmp_path / "report.json"
    good = save(library / "b.glb")
    (library / "a.fbx").write_bytes(b"not an FBX file")
    (library / "deep").mkdir()
    (library / "deep/c.VRM").write_bytes(good.read_bytes())
    bpy.data.objects.remove(bpy.data.objects["Rig"])
    save(library / "no rig.blend")
    arguments = (library, "-o", output, "--format", "glb", "--report", report, "--max-influences", 1)

    def statuses():
        return {Path(row["input"]).name: row["status"] for row in json.loads(report.read_text())["files"]}

    result = autoskin(*arguments)
    assert result.returncode == 1
    assert statuses() == {"a.fbx": "failed", "b.glb": "skinned", "c.VRM": "skinned", "no rig.blend": "failed"}
    assert "[4/4]" in result.stdout
    assert "It has no armature" in result.stdout
    assert set(weights(load(output / "deep/c.glb")["Limb"]).ravel()) == {0, 1}
    assert in_process(*arguments) == 1
    assert statuses()["b.glb"] == statuses()["c.VRM"] == "skipped"


def test_a_preview_shows_the_bones_colours(limb, tmp_path):
    assert in_process(save(tmp_path / "in.blend"), "-o", tmp_path / "out.blend", "--preview") == 0
    pixels = np.reshape(bpy.data.images.load(str(tmp_path / "out.blend.png")).pixels, (-1, 4))
    for channel in (0, 1):
        assert (pixels[:, channel] - pixels[:, 1 - channel] > 0.2).mean() > 0.01
    assert not load(tmp_path / "out.blend")["Limb"].data.materials


def test_inputs_are_overwritten_only_when_asked(limb, plain, tmp_path):
    source = save(tmp_path / "in.blend")
    original = source.read_bytes()
    assert in_process(source, "-o", source) == in_process(tmp_path, "-o", tmp_path) == 2
    assert source.read_bytes() == original
    assert in_process(source, "-o", source, "--overwrite") == 0
    assert (weights(load(source)["Limb"]) == plain).all()


def test_scripts_inside_a_blend_never_run(limb, tmp_path):
    marker = tmp_path / "ran"
    script = bpy.data.texts.new("hello.py")
    script.write(f"open({str(marker)!r}, 'w').close()")
    script.use_module = True
    source = save(tmp_path / "in.blend")
    command = [bpy.app.binary_path, "--enable-autoexec", "-c", "autoskin", source, "-o", tmp_path / "out.blend"]
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert not marker.exists()


def test_help_and_wrong_arguments(tmp_path):
    result = autoskin("--help")
    assert (result.returncode, "--max-influences" in result.stdout) == (0, True)
    assert autoskin(tmp_path / "a.glb").returncode == 2
    assert in_process(tmp_path / "a.glb", tmp_path / "a.fbx", "-o", tmp_path / "out", "--format", "glb") == 2
    assert in_process(tmp_path / "missing.glb", "-o", tmp_path / "out.glb") == 1


@pytest.mark.parametrize("suffix", [".blend", ".glb", ".fbx"])
def test_a_studios_files_become_training_records(rig, limb, plain, tmp_path, suffix):
    bpy.ops.object.auto_skin()
    export(save(tmp_path / f"hero{suffix}"), tmp_path / "hero")
    record = np.load(tmp_path / "hero/hero.npz")
    assert largest_difference(record["weights"], plain[nearest(record["vertices"], tube()[0])]) < 1e-3
    assert record["bone_parents"].tolist() == [-1, 0]


def test_disabled_and_excluded_objects_are_read_where_they_stand(rig, plain, tmp_path):
    rig.data.transform(Matrix.Scale(100, 4))
    rig.scale, rig.hide_viewport = (0.01,) * 3, True
    rig.data.bones["lower"].bbone_segments = 3
    limb, shelf = add_mesh((tube()[0] - (0, 0, 0.6), tube()[1])), bpy.data.collections.new("Shelf")
    limb.location.z = 0.6
    bpy.context.scene.collection.children.link(shelf)
    shelf.objects.link(limb)
    bpy.context.scene.collection.objects.unlink(limb)
    bpy.context.view_layer.layer_collection.children["Shelf"].exclude = True
    assert in_process(save(tmp_path / "in.blend"), "-o", tmp_path / "out.blend") == 0
    objects = load(tmp_path / "out.blend")
    assert sorted(objects.keys()) == ["Limb", "Rig"]
    bpy.context.view_layer.layer_collection.children["Shelf"].exclude = False
    assert largest_difference(weights(objects["Limb"]), plain) < 0.1
    assert largest_difference(world_points(objects["Limb"]), tube()[0]) < 1e-4


def test_no_other_name_or_side_file_overwrites_an_input(limb, tmp_path):
    source = save(tmp_path / "hero.gltf").rename(tmp_path / "old.gltf")
    (tmp_path / "alias.gltf").hardlink_to(source)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert in_process(source, "-o", tmp_path / "out.glb", "--report", source) == 2
    assert in_process(source, "-o", tmp_path / "alias.gltf", "--force") == 2
    assert in_process(source, "-o", tmp_path / "hero.gltf") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
