"""`blender -c autoskin`, run as users run it, with its output read back here."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy
import numpy as np
import pytest
from commands import autoskin, convert, in_process, load, save
from gltf_files import Gltf
from mathutils import Matrix
from scenes import add_armature, add_mesh, bend, installed, link, paint, weights, world_points
from shapes import largest_difference, nearest, sheet, tube

from tools.export_records import export

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc, signals or resource limits")
STUDIO_OCIO = """
ocio_profile_version: 2
roles: {default: work, scene_linear: work, data: raw, color_picking: work, texture_paint: work}
displays:
  Monitor: [!<View> {name: Show LUT, colorspace: graded}]
colorspaces:
  - !<ColorSpace> {name: work}
  - !<ColorSpace> {name: raw, isdata: true}
  - !<ColorSpace> {name: graded, from_scene_reference: !<ExponentTransform> {value: [9, 9, 9, 1]}}
"""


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
        convert(source, tmp_path / name)
        limb = load(tmp_path / name)["Limb"]
        bpy.context.scene.frame_set(15)
        shapes.append(world_points(limb))
    assert largest_difference(shapes[1], shapes[0][nearest(shapes[1], shapes[0])]) < 1e-4


def test_a_gltfs_frame_rate_and_extras_survive(animated, tmp_path):
    bpy.context.scene.render.fps, animated["health"] = 30, 7
    convert(save(tmp_path / "in.glb"), tmp_path / "out.fbx")
    objects = load(tmp_path / "out.fbx")
    assert bpy.context.scene.render.fps == 30
    assert np.ptp(bpy.data.actions[0].frame_range) == pytest.approx(19)
    assert objects["Limb"]["health"] == 7


def test_a_gltf_gets_none_of_our_own_records(animated, tmp_path):
    bpy.context.scene.auto_skin.max_influences = 3
    convert(save(tmp_path / "in.blend"), tmp_path / "out.gltf")
    assert "auto_skin" not in (tmp_path / "out.gltf").read_text()


def test_unassigned_actions_reach_a_gltf_beside_a_second_armature(rig, animated, tmp_path):
    spare = rig.animation_data.action.copy()
    spare.name, spare.use_fake_user = "Spare", True
    link("Plan", rig.data.copy())
    convert(save(tmp_path / "in.blend"), tmp_path / "out.gltf")
    assert "Spare" in [animation["name"] for animation in json.loads((tmp_path / "out.gltf").read_text())["animations"]]


def test_props_widgets_and_unbound_meshes_are_left_alone(rig, limb, plain, tmp_path):
    sword, widget = add_mesh(name="Sword"), add_mesh(name="Widget")
    sword.parent, sword.parent_type, sword.parent_bone = rig, "BONE", "lower"
    rig.pose.bones["upper"].custom_shape = widget
    convert(save(tmp_path / "unbound.blend"), tmp_path / "bound.blend")
    objects = load(tmp_path / "bound.blend")
    assert (weights(objects["Limb"]) == plain).all()
    add_mesh(tube(0.12, capped=False), "Coat")
    convert(save(tmp_path / "bound.blend"), tmp_path / "again.blend")
    convert(tmp_path / "bound.blend", tmp_path / "coat.blend", "--mesh", "Coat")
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


def check_colours(path):
    pixels = np.reshape(bpy.data.images.load(str(path)).pixels, (-1, 4))
    for channel in (0, 1):
        assert (pixels[:, channel] - pixels[:, 1 - channel] > 0.2).mean() > 0.01


def test_a_preview_shows_the_bones_colours(limb, tmp_path):
    convert(save(tmp_path / "in.blend"), tmp_path / "out.blend", "--preview")
    check_colours(tmp_path / "out.blend.png")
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
    convert(save(tmp_path / "in.blend"), tmp_path / "out.blend")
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


def test_a_blend_keeps_its_workspaces_and_every_scene_is_skinned(rig, limb, plain, tmp_path):
    second, first = bpy.data.scenes.new("Second"), bpy.context.scene
    for obj in (add_armature(name="Rival"), add_mesh(name="Other")):
        second.collection.objects.link(obj)
        first.collection.objects.unlink(obj)
    bpy.data.workspaces["Layout"].name = "Rigging Desk"
    convert(save(tmp_path / "in.blend"), tmp_path / "out.blend")
    objects = load(tmp_path / "out.blend")
    assert (weights(objects["Limb"]) == plain).all() and (weights(objects["Other"]) == plain).all()
    assert [scene.name for scene in (bpy.context.scene, *objects["Other"].users_scene)] == ["Scene", "Second"]
    assert "Rigging Desk" in bpy.data.workspaces


def test_scenery_is_left_alone_and_what_the_character_wears_is_not(rig, limb, tmp_path):
    worn = {
        "Skirt": tube(0.3, end=(0, 0, 0.5), capped=False),
        "Cape": sheet((-0.15, 0.14, 0), (0.3, 0, 0), (0, 0, 1.1)),
        "Hat": tube(0.1, (0, 0, 1.22), (0, 0, 1.5)),
        "Feather": tube(0.01, (0, 0, 1.5), (0, 0, 1.7)),
    }
    scenery = {
        "Floor": sheet((-5, -5, 0), (10, 0, 0), (0, 10, 0)),
        "Pedestal": tube(0.4, (0, 0, -0.1), (0, 0, 0)),
        "Room": tube(2, (0, 0, -0.01), (0, 0, 3)),
        "Barrel": tube(0.3, (0.62, 0, 0), (0.62, 0, 0.8)),
        "Lamp": tube(0.1, (2, 0, 1), (2, 0, 1.2)),
    }
    for name, mesh in (worn | scenery).items():
        add_mesh(mesh, name)
    assert 'Left "Barrel", "Floor", "Lamp" and 2 more unbound' in convert(
        save(tmp_path / "in.blend"), tmp_path / "out.blend"
    )
    assert {obj.name for obj in load(tmp_path / "out.blend") if obj.modifiers or obj.parent} == {"Limb", *worn}


def stamp(path):
    return path.read_bytes(), path.stat().st_mtime_ns


def test_only_what_this_input_and_these_options_made_is_skipped(tmp_path):
    hero = Gltf.limb().save(tmp_path / "hero.gltf", "hero.bin")
    rival, output = Gltf.limb(tube(0.2)).save(tmp_path / "rival.glb"), tmp_path / "out.glb"

    def redone(*arguments):
        before = output.exists() and stamp(output)
        assert in_process(*arguments, "-o", output, "--method", "GEODESIC") == 0
        return stamp(output) != before

    assert redone(hero) and not redone(hero)
    hero.touch()
    assert not redone(hero) and redone(hero, "--force")
    Gltf.limb(tube(0.15)).save(tmp_path / "unused.gltf", "hero.bin")
    assert redone(hero) and redone(rival) and redone(rival, "--max-influences", 1)
    output.write_bytes(b"")
    assert redone(rival, "--max-influences", 1)


@pytest.mark.parametrize("name", ["out.gltf", "out.bin", "out.gltf.png"])
def test_a_file_that_auto_skin_did_not_write_needs_overwrite(tmp_path, name):
    arguments = Gltf.limb().save(tmp_path / "in.glb"), "-o", tmp_path / "out.gltf", "--force"
    arguments += ("--preview",) * name.endswith("png")
    for _ in ("someone else's file", "our file, since edited"):
        (tmp_path / name).write_text("a day's work")
        before = {path: stamp(path) for path in tmp_path.iterdir()}
        assert in_process(*arguments) == 1
        assert {path: stamp(path) for path in tmp_path.iterdir()} == before
        assert in_process(*arguments[:4], "--overwrite") == 0
    assert Gltf.load(tmp_path / "out.gltf").weights()[:, 1].max() > 0.9


@on_linux
@pytest.mark.parametrize("compress", [False, True])
def test_a_write_that_runs_out_of_room_leaves_the_input_whole(limb, tmp_path, compress):
    import resource

    def little_room():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) * 3 // 4,) * 2)

    limb.data["ballast"], source = np.random.default_rng(0).bytes(600_000), tmp_path / "in.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(source), copy=True, compress=compress)
    whole = source.read_bytes()
    result = autoskin(source, "-o", source, "--overwrite", preexec_fn=little_room)
    assert result.returncode == 1 and "cannot be written" in result.stdout
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == {source: whole}


def processes_with(variable):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [int(path.parent.name)] * (variable.encode() in path.read_bytes())
    return found


@contextmanager
def running_batch(tmp_path, count):
    """Gives the process once it has finished a file, and what marks the environment of all its children."""
    for number in range(count):
        Gltf.limb().save(tmp_path / f"in/{number}.glb")
    (temporary := tmp_path / "temporary").mkdir()
    command = [bpy.app.binary_path, "-c", "autoskin", tmp_path / "in", "-o", tmp_path / "out"]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, start_new_session=True) as batch:
        while not (tmp_path / "out/0.glb").exists() and batch.poll() is None:
            time.sleep(0.005)
        yield batch, f"TMPDIR={temporary}"


@on_linux
@pytest.mark.parametrize(("send", "number"), [("killpg", signal.SIGINT), ("kill", signal.SIGTERM)])
def test_a_signal_ends_a_batch_and_leaves_nothing_behind(tmp_path, send, number):
    with running_batch(tmp_path, 40) as (batch, mark):
        getattr(os, send)(batch.pid, number)
        assert batch.wait(60) == 128 + number
    deadline = time.time() + 10
    while processes_with(mark) and time.time() < deadline:
        time.sleep(0.05)
    assert not processes_with(mark) and not list((tmp_path / "temporary").iterdir())
    outputs = list((tmp_path / "out").glob("*.glb"))
    assert 0 < len(outputs) < 40 and len(list((tmp_path / "out").iterdir())) == 2 * len(outputs)


def test_a_signal_just_after_a_calls_folder_is_made_leaves_nothing_behind(monkeypatch, tmp_path):
    make, interrupted = tempfile.mkdtemp, installed("blender.cli.interrupts").Interrupted

    def make_then_signal(**options):
        make(**options)
        raise interrupted(signal.SIGTERM)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(interrupted), installed("blender.cli.temporary").private_temporary_folder():
        monkeypatch.setattr(tempfile, "mkdtemp", make_then_signal)
        installed("worker").Worker().submit(print)
    assert not list(tmp_path.iterdir()) and tempfile.gettempdir() == str(tmp_path)


def test_a_file_written_while_the_temporary_folder_is_emptied_goes_too(monkeypatch):
    remove_empty, late = os.rmdir, ["progress", "reply"]

    def write_first(path, **options):
        if late:
            (folder / late.pop()).touch()
        remove_empty(path, **options)

    monkeypatch.setattr(os, "rmdir", write_first)
    with installed("blender.cli.temporary").private_temporary_folder() as folder:
        assert os.environ["TMPDIR"] == str(folder)
    assert not late and not folder.exists()


@on_linux
def test_a_crash_of_blender_does_not_end_a_batch(tmp_path):
    with running_batch(tmp_path, 8) as (batch, _):
        (second_blender,) = [
            int(pid)
            for pid in Path(f"/proc/{batch.pid}/task/{batch.pid}/children").read_text().split()
            if b"--background" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]
        os.kill(second_blender, signal.SIGKILL)
        assert batch.wait(120) == 0
    assert len(list((tmp_path / "out").glob("*.glb"))) == 8


def test_a_preview_needs_no_view_transform_of_blenders_own(tmp_path):
    (tmp_path / "studio.ocio").write_text(STUDIO_OCIO)
    arguments = Gltf.limb().save(tmp_path / "in.glb"), "-o", tmp_path / "out.glb", "--preview"
    result = autoskin(*arguments, env=os.environ | {"OCIO": str(tmp_path / "studio.ocio")})
    assert result.returncode == 0, result.stdout + result.stderr
    check_colours(tmp_path / "out.glb.png")


def test_each_bare_rig_takes_the_meshes_that_lie_on_it(rig, limb, plain, tmp_path):
    paint(limb, rig, plain)
    add_mesh(tube(0.12), "Sculpt"), add_armature(name="Controls")
    add_mesh(sheet((-9, -9, 0), (18, 0, 0), (0, 18, 0)), "Floor")
    add_armature(name="Rival").location = add_mesh(name="Other").location = (3, 0, 0)
    add_armature(name="Spare").location = (6, 0, 0)
    convert(save(tmp_path / "in.blend"), tmp_path / "out.blend")
    found = {obj.name: obj.find_armature().name for obj in load(tmp_path / "out.blend") if obj.find_armature()}
    assert found == {"Limb": "Rig", "Other": "Rival"}
