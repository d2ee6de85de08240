"""Times a whole click beside Automatic Weights, on the sample character at growing density.

    blender [-b] --python benchmarks/speed.py -- LEVEL...

Each LEVEL has four times the faces of the one before. With a window, the panel's button is timed too.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from sample.character import build_character

HEAT_SCRIPT = "import bpy; bpy.ops.object.parent_set(type='ARMATURE_AUTO'); bpy.ops.wm.save_mainfile(filepath={!r})"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def unbind() -> None:
    for obj in bpy.context.selected_objects:
        if obj.type == "MESH":
            obj.vertex_groups.clear()
            obj.modifiers.clear()


def best_of_three(action: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        unbind()
        times.append(seconds(action))
    return min(times)


def shell_times() -> dict[str, float]:
    """From starting Blender to a saved file."""
    unbind()
    with tempfile.TemporaryDirectory() as folder:
        source, output = f"{folder}/in.blend", f"{folder}/out.blend"
        bpy.ops.wm.save_as_mainfile(filepath=source, copy=True)
        commands = {
            "shell, Automatic Weights": ["-b", source, "--python-expr", HEAT_SCRIPT.format(output)],
            "shell": ["-c", "autoskin", source, "-o", output, "--force"],
        }
        run = partial(subprocess.run, check=True, capture_output=True)
        return {name: seconds(partial(run, [bpy.app.binary_path, *words])) for name, words in commands.items()}


def measure() -> Iterator[None]:
    status = import_module("bl_ext.user_default.autoskin.blender.operators").status
    for level in map(int, sys.argv[sys.argv.index("--") + 1 :]):
        bpy.data.batch_remove(bpy.data.objects)
        rig, *meshes = build_character(0.0135)
        meshes[0].modifiers.new("Denser", "SUBSURF").levels = level
        meshes[0].data = bpy.data.meshes.new_from_object(meshes[0].evaluated_get(bpy.context.evaluated_depsgraph_get()))
        for obj in (rig, *meshes):  # Automatic Weights gives up on dense meshes at life size
            obj.scale = (100, 100, 100)
        bpy.ops.object.transform_apply()
        times = {
            "Automatic Weights": best_of_three(partial(bpy.ops.object.parent_set, type="ARMATURE_AUTO")),
            "first": seconds(bpy.ops.object.auto_skin),
            "script": best_of_three(bpy.ops.object.auto_skin),
            "Check Weights": seconds(bpy.ops.object.auto_skin_check),
            "half strength": seconds(partial(bpy.ops.object.auto_skin, strength=0.5)),
        }
        if not bpy.app.background:
            unbind()
            yield
            start = time.perf_counter()
            bpy.ops.object.auto_skin("INVOKE_DEFAULT")
            while status.progress:
                yield
            times["panel"] = time.perf_counter() - start
        figures = ", ".join(f"{name} {value:.2f}" for name, value in (times | shell_times()).items())
        print(f"{sum(len(obj.data.vertices) for obj in meshes)} vertices, in seconds: {figures}", flush=True)


def advance(steps: Iterator[None]) -> float | None:
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        for _ in steps:
            return 0.005
        bpy.ops.wm.quit_blender()
    return None


if __name__ == "__main__":
    if bpy.app.background:
        list(measure())
    else:
        bpy.app.timers.register(partial(advance, measure()), first_interval=1)
