"""Times unusual scenes beside Automatic Weights: blender -b --python benchmarks/extremes.py -- [CASE:COUNT...]"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from autoskin_addon.core.character import join_meshes
from benchmarks.timing import automatic_weights, best_of, installed, megabytes, script_arguments, shell
from sample.character import build_character, link

USUAL = (
    "bones:50",
    "bones:500",
    "objects:20",
    "objects:200",
    "parts:500",
    "parts:5000",
    "files:100",
    "glb:3",
    "start:1",
)
PATIENCE = {"bones": 500, "objects": 2000, "parts": 5000}  # above these, Automatic Weights is not run
CORNERS = np.vstack([np.eye(3), -np.eye(3)])
FACES = np.array([(a, b, c) for a in (0, 3) for b in (1, 4) for c in (2, 5)])


def spots(count: int) -> np.ndarray:
    """On the skin of a new sample character."""
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])
    skin = np.array([vertex.co for vertex in build_character(0.0135)[1].data.vertices])
    rng = np.random.default_rng(0)
    return skin[rng.integers(len(skin), size=count)] + rng.normal(0, 0.004, (count, 3))


def add_studs(places: np.ndarray) -> None:
    points, faces = join_meshes([(place + 0.02 * CORNERS, FACES) for place in places])
    link("Studs", bpy.data.meshes.new("Studs")).data.from_pydata(points.tolist(), [], faces.tolist())


def add_bones(places: np.ndarray) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    bones = bpy.context.object.data.edit_bones
    limbs = list(bones)
    for place in places[len(limbs) :]:
        bone = bones.new(f"Helper {len(bones)}")  # Blender takes cubic time to number them itself
        bone.parent = min(limbs, key=lambda limb: np.linalg.norm(place - limb.center))
        bone.head, bone.tail = (place + bone.parent.center) / 2, place
    bpy.ops.object.mode_set(mode="OBJECT")


def time_garment(count: int) -> str:
    """A skirt of about so many vertices, over a body that is skinned already."""
    spots(0)
    bpy.ops.object.auto_skin()
    bpy.ops.object.select_all(action="DESELECT")
    side = round(count**0.5)
    drops, turns = (values.ravel() for values in np.mgrid[0 : 1 : side * 1j, 0 : 2 * np.pi : side * 1j])
    radii = 0.18 + 0.12 * drops
    points = np.column_stack([radii * np.cos(turns), 0.8 * radii * np.sin(turns), 1 - 0.6 * drops])
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    skirt = link("Skirt", bpy.data.meshes.new("Skirt"))
    skirt.data.from_pydata(points.tolist(), [], (corners[:, None] + (0, 1, side + 1, side)).tolist())
    bpy.context.object.select_set(True)
    return f"{best_of(2, bpy.ops.object.auto_skin):.2f} s; Automatic Weights {best_of(1, automatic_weights):.2f} s"


def time_scene(case: str, count: int) -> str:
    places = spots(count)
    if case == "bones":
        add_bones(places)
    else:
        for group in np.array_split(places, count if case == "objects" else 1):
            add_studs(group)
    installed("blender.jobs.tasks").worker.stop()
    ours, memory = best_of(2, bpy.ops.object.auto_skin), megabytes("VmHWM")[1]
    theirs = f"{best_of(1, automatic_weights):.2f} s" if count <= PATIENCE[case] else "not run"
    return f"{ours:.2f} s and {memory:.0f} MB in the worker; Automatic Weights {theirs}"


def time_batch(count: int) -> str:
    spots(0)
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/0.blend", copy=True)
        for number in range(1, count):
            shutil.copy(f"{folder}/0.blend", f"{folder}/{number}.blend")
        heat = f"""import bpy
for number in range({count}):
    bpy.ops.wm.open_mainfile(filepath={folder!r} + f"/{{number}}.blend")
    bpy.ops.object.parent_set(type="ARMATURE_AUTO")
    bpy.ops.wm.save_as_mainfile(filepath={folder!r} + f"/out/heat{{number}}.blend")"""
        ours, theirs = shell("-c", "autoskin", folder, "-o", f"{folder}/out"), shell("-b", "--python-expr", heat)
    return f"{ours:.1f} s; Automatic Weights {theirs:.1f} s"


def time_glb(runs: int) -> str:
    spots(0)
    automatic_weights()
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.export_scene.gltf(filepath=f"{folder}/in.glb")
        heat = f"""import bpy
bpy.data.batch_remove(bpy.data.objects)
bpy.ops.import_scene.gltf(filepath={folder!r} + "/in.glb", disable_bone_shape=True)
bpy.context.view_layer.objects.active = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
bpy.ops.object.select_all(action="SELECT")
bpy.ops.object.parent_set(type="ARMATURE_AUTO")
bpy.ops.export_scene.gltf(filepath={folder!r} + "/heat.glb")"""
        commands = (
            ("-c", "autoskin", f"{folder}/in.glb", "-o", f"{folder}/out.glb", "--force"),
            ("-b", "--python-expr", heat),
        )
        ours, theirs = np.min([[shell(*command) for command in commands] for _ in range(runs)], axis=0)
    return f"{ours:.2f} s; Automatic Weights {theirs:.2f} s"


def time_start(_: int) -> str:
    enable = "import addon_utils, time; start = time.perf_counter(); addon_utils.enable({!r}, default_set=True)"
    script = enable.format(installed("worker").__package__) + "; print('took', time.perf_counter() - start)"
    command = [bpy.app.binary_path, "-b", "--factory-startup", "--python-expr", script]
    return f"{float(subprocess.check_output(command, text=True).partition('took')[2].split()[0]):.3f} s to enable"


if __name__ == "__main__":
    for name, _, size in (case.partition(":") for case in script_arguments() or USUAL):
        timers = {"start": time_start, "files": time_batch, "glb": time_glb, "garment": time_garment}
        figures = timers.get(name, partial(time_scene, name))(int(size))
        print(f"RESULT {name} {size}: {figures}", flush=True)
