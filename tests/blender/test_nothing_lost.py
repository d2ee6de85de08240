"""Whatever goes wrong, the scene is wholly old or wholly new, and the next click works."""

import resource
import subprocess
import sys
import time
from dataclasses import replace
from unittest.mock import Mock

import bpy
import numpy as np
import pytest
from scenes import add_mesh, click, installed, link, paint, rest_points, select, snapshot, weights
from shapes import tube

AutoSkinError = installed("core.errors").AutoSkinError
worker = installed("blender.jobs.tasks").worker
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with prlimit")
SLEEVE = tube(0.13, (0, 0, 0.2), (0, 0, 1), rings=17, sides=16, capped=False)


def fail_on_call(monkeypatch, module, name, number, error):
    real, calls = getattr(installed(module), name), iter(range(1, 1000))

    def failing(*arguments):
        real(*arguments)
        if next(calls) == number:
            raise error

    monkeypatch.setattr(installed(module), name, failing)


def test_a_failure_halfway_through_writing_weights(rig, limb, plain, monkeypatch):
    paint(limb, rig, plain[:, ::-1])
    limb.shape_key_add(name="Basis")
    limb.shape_key_add(name="Own").driver_add("value").driver.expression = "0.25"
    limb.data.use_fake_user = True
    limb.modifiers.new("Mirror", "MIRROR").use_axis = (False, True, False)
    twin = link("Twin", add_mesh(name="Second").data)
    twin.parent = link("Holder", None)
    follower = twin.parent.driver_add("location", 0).driver.variables.new().targets[0]
    follower.id_type, follower.id = "KEY", limb.data.shape_keys
    limb.data.asset_mark()
    before, mesh, key = snapshot(), limb.data, limb.data.shape_keys.key_blocks[1]
    with monkeypatch.context() as patch:
        fail_on_call(patch, "blender.jobs.tasks", "bind", 3, MemoryError())
        with pytest.raises(RuntimeError, match="not enough memory"):
            bpy.ops.object.auto_skin()
    assert snapshot() == before
    assert (limb.data, limb.data.shape_keys.key_blocks[1]) == (mesh, key)
    assert mesh.use_fake_user and mesh.asset_data
    assert follower.id == limb.data.shape_keys
    bpy.ops.object.auto_skin()
    assert np.abs(weights(limb) - plain).mean() < 0.05


def test_a_failure_among_the_keys_also_takes_back_the_weights_and_the_mirror(rig, limb, monkeypatch):
    used, faces = np.unique(SLEEVE[1][(SLEEVE[0][SLEEVE[1], 0] > -1e-6).all(1)], return_inverse=True)
    add_mesh((SLEEVE[0][used], faces.reshape(-1, 3)), "Half").modifiers.new("Halves", "MIRROR").use_clip = True
    before = snapshot()
    fail_on_call(monkeypatch, "blender.jobs.correctives", "add_key", 2, OSError("a fault"))
    with pytest.raises(RuntimeError, match="a fault"):
        bpy.ops.object.auto_skin(correctives=True, apply_mirror=True, refine=False)
    assert snapshot() == before
    assert bpy.data.objects["Half"].modifiers["Halves"].use_clip


def test_a_failed_rerun_puts_the_old_keys_back_among_the_users_own(rig, limb, monkeypatch):
    def keys():
        blocks = sleeve.data.shape_keys.key_blocks
        return [(key.name, key.mute, key.slider_min, [tuple(point.co) for point in key.data]) for key in blocks]

    sleeve = add_mesh(SLEEVE, "Sleeve")
    bpy.ops.object.auto_skin(correctives=True, refine=False)
    own = sleeve.shape_key_add(name="Own", from_mix=False)
    own.data[3].co.x += 0.01
    sleeve.data.shape_keys.key_blocks[2].data[5].co.y += 0.02
    select(sleeve)
    before, old_keys, points = snapshot()["Sleeve"], keys(), rest_points(sleeve)
    with monkeypatch.context() as patch:
        fail_on_call(patch, "blender.jobs.correctives", "add_key", 2, OSError("a fault"))
        with pytest.raises(RuntimeError, match="a fault"):
            bpy.ops.object.auto_skin_correctives(refine=False)
    assert (keys(), snapshot()["Sleeve"]) == (old_keys, before)
    assert (rest_points(sleeve) == points).all()
    assert sleeve.data.shape_keys.key_blocks[-1] == own
    bpy.ops.object.auto_skin_correctives_remove()  # which still knows its own from the edited one
    assert len(keys()) == 3


@pytest.mark.parametrize("factor", [np.nan, 0, 2, -1])
def test_an_invalid_result_is_not_written(limb, monkeypatch, factor):
    def spoiled():
        result = real()
        factors = np.where(np.arange(len(result.weights)) == 7, factor, 1)[:, None]
        return replace(result, weights=result.weights.scaled(factors))

    real, before = worker.result, snapshot()
    monkeypatch.setattr(worker, "result", spoiled)
    with pytest.raises(RuntimeError, match=r"The result .* nothing was changed"):
        bpy.ops.object.auto_skin()
    assert snapshot() == before


def test_a_click_of_several_steps_changes_nothing_until_the_last(rig, limb):
    add_mesh(SLEEVE, "Sleeve")
    before, run = snapshot(), click(correctives=True)
    for _ in range(2):
        assert run.advance(bpy.context) is None
        assert snapshot() == before
    assert "shape keys" in run.advance(bpy.context)
    assert limb.vertex_groups
    assert len(bpy.data.meshes) == 2


@pytest.mark.parametrize("stage", [0, 0.3, 0.7])
@pytest.mark.parametrize("end", ["cancel", "kill"])
def test_an_end_at_any_stage(rig, stage, end):
    dense = add_mesh(tube(rings=200, sides=200))
    before, run = snapshot(), click()
    while not (worker.progress()[0] >= stage or worker.done()):
        pass
    process, folder = worker.start(), worker._folder
    if end == "cancel":
        cancelling = installed("blender.ui.operators").TaskOperator.cancel
        cancelling(Mock(), Mock(window_manager=Mock(windows=[])))
        assert process.poll() is not None
        assert not (worker.busy or folder.exists())
    else:
        process.kill()
        try:
            run.advance(bpy.context)  # it may have finished
            assert weights(dense).sum(1) == pytest.approx(1)
        except AutoSkinError as error:
            assert "It was killed" in str(error)
            assert snapshot() == before
    assert bpy.ops.object.auto_skin() == {"FINISHED"}


@on_linux
def test_a_worker_that_runs_out_of_memory(rig, limb, plain):
    bpy.ops.object.auto_skin()
    select(rig, add_mesh(tube(rings=500, sides=500), "Dense"))
    before = snapshot()
    resource.prlimit(worker.start().pid, resource.RLIMIT_AS, (1, resource.RLIM_INFINITY))
    with pytest.raises(RuntimeError, match="memory"):
        bpy.ops.object.auto_skin(follow_body=False)
    assert snapshot() == before
    select(rig, limb)
    bpy.ops.object.auto_skin()
    assert (weights(limb) == plain).all()


@pytest.mark.parametrize("change", ["edit", "delete", "move a bone"])
def test_a_character_that_changes_meanwhile_is_left_alone(rig, limb, change):
    run = click()
    if change == "edit":
        limb.data.vertices[0].co.x += 0.1
    elif change == "delete":
        bpy.data.objects.remove(limb)
    else:
        select(rig, mode="EDIT")
        rig.data.edit_bones["lower"].head.z += 0.1
    before = snapshot()
    with pytest.raises(AutoSkinError, match="meanwhile"):
        run.advance(bpy.context)
    assert snapshot() == before


def test_two_blenders_at_once(rig, limb, plain, tmp_path):
    files = installed("blender.cli.formats")
    files.save_file(tmp_path / "in.blend")
    commands = [("-o", tmp_path / f"{most}.blend", "--max-influences", str(most)) for most in (1, 4)]
    others = [subprocess.Popen([bpy.app.binary_path, "-c", "autoskin", tmp_path / "in.blend", *c]) for c in commands]
    while any(other.poll() is None for other in others):
        bpy.ops.object.auto_skin()
        assert (weights(limb) == plain).all()
        time.sleep(0.1)
    for most, expected in ((1, plain == plain.max(1, keepdims=True)), (4, plain)):
        files.open_file(tmp_path / f"{most}.blend")
        assert (weights(bpy.data.objects["Limb"]) == expected).all()


@on_linux
@pytest.mark.parametrize(
    ("growth", "message"),
    [
        ("bpy.data.meshes['Limb'].vertices.add(5_000_000)", "the limit is 5,000,000"),
        ("add_armature([(str(n), (0, 0, n), (0, 0, n + 1), -1) for n in range(4097)], 'Many')", "more than 4096 bones"),
    ],
)
def test_input_past_a_limit_is_refused_in_little_time_and_memory(limb, tmp_path, growth, message):
    installed("blender.cli.formats").save_file(tmp_path / "in.blend")
    script = f"""
import bpy, resource, sys
sys.path += {sys.path!r}
from scenes import add_armature
{growth}
bpy.context.view_layer.update()
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 300_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2])) + 4,) * 2)
bpy.ops.object.auto_skin()
"""
    command = [bpy.app.binary_path, "-b", tmp_path / "in.blend", "--python-expr", script]
    assert message in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize("density", [20, 120])
def test_one_weight_painted_during_a_click_is_kept(rig, density):
    obj = add_mesh(tube(rings=density, sides=density))
    bpy.ops.object.auto_skin()
    assert "Skinned" in click().advance(bpy.context)
    run = click()
    obj.vertex_groups["lower"].add([0], 0.75, "REPLACE")
    with pytest.raises(AutoSkinError, match="meanwhile"):
        run.advance(bpy.context)
    assert weights(obj)[0, 1] == 0.75


def test_weights_painted_during_a_long_click_are_kept(rig, limb, plain):
    add_mesh(SLEEVE, "Sleeve")
    run = click(correctives=True)
    assert run.advance(bpy.context) is None
    paint(limb, rig, plain[:, ::-1])
    with pytest.raises(AutoSkinError, match="meanwhile"):
        run.advance(bpy.context)
    assert (weights(limb) == plain[:, ::-1]).all()


def test_a_refusal_leaves_a_scripts_references_alive(limb):
    mesh = limb.data
    with pytest.raises(RuntimeError, match="Nobody"):
        bpy.ops.object.auto_skin(body="Nobody")
    assert mesh.name == "Limb"
