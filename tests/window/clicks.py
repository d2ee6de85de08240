"""Run in Blender's window: a click, an undo, a cancel and a preview, one step for each turn of the event loop."""

import json
import sys
import traceback
from pathlib import Path

import bpy

sys.path.extend(map(str, Path(__file__).parents[1:3]))
from scenes import add_armature, add_mesh, installed, snapshot, world_points
from shapes import tube

seen = {}


def in_viewport(operator, *arguments):
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        return operator(*arguments)


def press_escape():
    for value in ("PRESS", "RELEASE"):
        bpy.context.window_manager.windows[0].event_simulate("ESC", value)


def steps():
    status, worker = installed("blender.ui.operators").status, installed("blender.jobs.tasks").worker
    press_escape()  # closes the splash screen
    yield
    bpy.data.batch_remove(bpy.data.objects)
    in_viewport(add_armature)
    add_mesh()
    in_viewport(lambda: bpy.ops.ed.undo_push(message="Built"))
    unbound = snapshot()

    in_viewport(bpy.ops.object.auto_skin, "INVOKE_DEFAULT", True)
    seen["shows progress"] = status.progress is not None
    press_escape()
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
    press_escape()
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
    press_escape()  # closes the error
    yield

    add_mesh(tube(0.13, (0, 0, 0.2), (0, 0, 1), capped=False), "Sleeve")
    in_viewport(lambda: bpy.ops.ed.undo_push(message="Dressed"))
    dressed = snapshot()
    in_viewport(lambda: bpy.ops.object.auto_skin("INVOKE_DEFAULT", True, correctives=True))
    while "cloth" not in status.progress[1]:
        yield
    press_escape()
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


def advance(script=steps()):  # noqa: B008
    try:
        next(script)
        return 0.05
    except StopIteration:
        pass
    except Exception:
        seen["error"] = traceback.format_exc()
    Path(sys.argv[-1]).write_text(json.dumps(seen))
    bpy.ops.wm.quit_blender()
    return None


bpy.app.timers.register(advance, first_interval=0.5, persistent=True)
