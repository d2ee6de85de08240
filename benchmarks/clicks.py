"""Times one density of one character, for benchmarks.speed. With a window, it times the panel's button.

    blender [-b] --python benchmarks/clicks.py -- TASK FOLDER [LEVEL [RECORD.npz]]

`clicks` writes FOLDER/scene.blend, `memory` reads it, and `panel` expects it open. The figures go to FOLDER/TASK.json.
"""

import json
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from benchmarks import scene
from benchmarks.timing import automatic_weights, best_of, installed, megabytes, script_arguments, seconds, shell, unbind
from sample.character import build_character

HEAT_SCRIPT = "import bpy; bpy.ops.object.parent_set(type='ARMATURE_AUTO'); bpy.ops.wm.save_mainfile(filepath={!r})"
PATIENCE = 100_000  # vertices, above which Automatic Weights is run once


def build(level: int, record: str | None) -> int:
    bpy.data.batch_remove(bpy.data.objects)
    if record:
        rig, meshes = scene.build(scene.subdivided(dict(np.load(record)), level))
    else:
        rig, *meshes = build_character(0.0135)
        meshes[0].modifiers.new("Denser", "SUBSURF").levels = level
        meshes[0].data = bpy.data.meshes.new_from_object(meshes[0].evaluated_get(bpy.context.evaluated_depsgraph_get()))
    for obj in (rig, *meshes):  # Automatic Weights gives up on dense meshes at life size
        obj.scale = (100, 100, 100)
    bpy.ops.object.transform_apply()
    unbind()
    return sum(len(obj.data.vertices) for obj in meshes)


def stages() -> dict[str, float]:
    """One click, with the worker's part run here so that its stages can be clocked."""
    unbind()
    marks = [("Reading the scene", time.perf_counter())]
    targets, gathering = (
        installed("blender.scene.targets").find_targets(bpy.context),
        installed("blender.scene.character"),
    )
    task = installed("blender.jobs.tasks").SkinTask(targets, gathering.Options())
    gathered = gathering.gather_character(bpy.context, targets)
    (job,) = task.arguments(bpy.context, gathered)
    result = task.function(job, lambda _, stage: marks.append((stage, time.perf_counter())))
    marks.append(("Writing the groups", time.perf_counter()))
    task.apply(bpy.context, gathered, result)
    marks.append(("", time.perf_counter()))
    return {stage: end - start for (stage, start), (_, end) in pairwise(marks)}


def clicks(folder: Path, level: str, record: str | None = None) -> dict[str, Any]:
    count, source, output = build(int(level), record), folder / "scene.blend", folder / "out.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(source), copy=True)
    times = {
        "Script, first call": seconds(bpy.ops.object.auto_skin),
        "Script": best_of(3, bpy.ops.object.auto_skin),
        "Re-skin at half strength": seconds(partial(bpy.ops.object.auto_skin, strength=0.5)),
        "Check Weights": seconds(bpy.ops.object.auto_skin_check),
        "Automatic Weights": best_of(3 if count < PATIENCE else 1, automatic_weights),
        "Command line": shell("-c", "autoskin", source, "-o", output, "--force"),
    }
    if count < PATIENCE:
        times["Command line, Automatic Weights"] = shell("-b", source, "--python-expr", HEAT_SCRIPT.format(str(output)))
    by_stage = min((stages() for _ in range(3)), key=lambda run: sum(run.values()))
    return {"vertices": count, "seconds": times, "stages": by_stage}


def memory(folder: Path) -> dict[str, Any]:
    bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))
    bpy.ops.object.auto_skin()
    return {"megabytes": sum(megabytes("VmHWM"))}


def panel(folder: Path) -> Iterator[float]:
    """From the click to the result, with the worker as warm as opening the panel makes it, and the viewport on."""
    preferences, status = installed("blender.ui.preferences"), installed("blender.ui.status").status
    preferences.warm_worker(preferences.preferred_settings(bpy.context))
    for area in bpy.context.window.screen.areas:
        if area.type == "VIEW_3D":
            area.spaces.active.show_region_ui = True
    yield 4
    start = time.perf_counter()
    bpy.ops.object.auto_skin("INVOKE_DEFAULT")
    while status.progress:
        yield 0.005
    times = {"Panel, first click": time.perf_counter() - start}
    yield 2
    if sum(len(mesh.vertices) for mesh in bpy.data.meshes) < PATIENCE:
        times["Window, Automatic Weights"] = best_of(1, automatic_weights)
    (folder / "panel.json").write_text(json.dumps(times))
    bpy.ops.wm.quit_blender()


def advance(steps: Iterator[float]) -> float | None:
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        return next(steps, None)


if __name__ == "__main__":
    task, place, *rest = script_arguments()
    if task == "panel":
        bpy.app.timers.register(partial(advance, panel(Path(place))), first_interval=1)
    else:
        figures = clicks(Path(place), *rest) if task == "clicks" else memory(Path(place))
        Path(place, f"{task}.json").write_text(json.dumps(figures))
