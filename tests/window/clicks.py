"""Run in Blender's window: a click, an undo, a cancel and a preview, one step for each turn of the event loop."""

import sys
from pathlib import Path

import bpy

sys.path.extend(map(str, Path(__file__).parents[:3]))
from inputs import in_viewport, press, run, seen, wait
from scenes import add_armature, add_mesh, installed, snapshot, world_points
from shapes import tube


def steps():
    status, worker = installed("blender.ui.status").status, installed("blender.jobs.tasks").worker
    press("ESC")  # closes the splash screen
    yield
    bpy.data.batch_remove(bpy.data.objects)
    in_viewport(add_armature)
    add_mesh()
    in_viewport(lambda: bpy.ops.ed.undo_push(message="Built"))
    unbound = snapshot()

    in_viewport(bpy.ops.object.auto_skin, "INVOKE_DEFAULT", True)
    seen["shows progress"] = status.progress is not None
    press("ESC")
    while status.progress:
        yield
    seen["escape cancels"] = snapshot() == unbound and not worker.busy and "Cancelled" in status.message

    seen["returns at once"] = in_viewport(bpy.ops.object.auto_skin, "INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    while status.progress:
        yield
    bound, rest = snapshot(), world_points(bpy.data.objects["Limb"])
    seen["skins"] = bound["Limb"][1] == "Rig" and "on the" in status.message

    in_viewport(bpy.ops.object.auto_skin_motion, "INVOKE_DEFAULT")
    while abs(world_points(bpy.data.objects["Limb"]) - rest).max() < 0.1:
        yield
    press("SPACE")
    yield
    paused = world_points(bpy.data.objects["Limb"])
    yield from wait(3)
    seen["pauses"] = bool((world_points(bpy.data.objects["Limb"]) == paused).all())
    press("ESC")
    while len(bpy.data.objects) > 2:
        yield
    seen["previews"] = snapshot() == bound and bool((world_points(bpy.data.objects["Limb"]) == rest).all())

    in_viewport(bpy.ops.ed.undo)
    seen["one undo"] = snapshot() == unbound

    bpy.data.objects["Limb"].location.x = 0.01
    in_viewport(lambda: bpy.ops.ed.undo_push(message="Moved"))
    in_viewport(bpy.ops.object.auto_skin, "INVOKE_DEFAULT", True)
    in_viewport(bpy.ops.ed.undo)
    while status.progress:
        yield
    seen["undo meanwhile"] = snapshot() == unbound and "meanwhile" in status.message
    press("ESC")  # closes the error
    yield

    add_mesh(tube(0.13, (0, 0, 0.2), (0, 0, 1), capped=False), "Sleeve")
    in_viewport(lambda: bpy.ops.ed.undo_push(message="Dressed"))
    dressed = snapshot()
    in_viewport(lambda: bpy.ops.object.auto_skin("INVOKE_DEFAULT", True, correctives=True))
    while "cloth" not in worker.progress()[1]:
        yield
    press("ESC")
    while status.progress:
        yield
    seen["a late cancel"] = snapshot() == dressed

    in_viewport(bpy.ops.object.auto_skin, "INVOKE_DEFAULT", True)
    in_viewport(lambda: bpy.ops.wm.read_homefile(use_empty=True))
    yield
    seen["another file meanwhile"] = not (status.progress or worker.busy or bpy.data.objects)
    in_viewport(add_armature)
    add_mesh()
    in_viewport(bpy.ops.object.auto_skin, "INVOKE_DEFAULT", True)
    while status.progress:
        yield
    seen["the next click"] = bool(bpy.data.objects["Limb"].vertex_groups)


run(steps())
