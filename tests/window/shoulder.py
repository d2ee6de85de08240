"""Run in Blender's window: fixes a dressed character's shoulders with the mouse, then pins and checks."""

import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler

sys.path.extend(map(str, Path(__file__).parents[:3]))
from inputs import in_viewport, mouse, move_to, on_screen, press, run, seen, send, viewport, wait
from scenes import bend, installed, rest_points, select, weights, world_points

from sample.character import build_character, build_mesh
from sample.figure import BONES

ARMS = ("upper_arm.L", "upper_arm.R")
WEIGHTS_MENU = 305  # pixels from the header's left end
FIRST_ENTRY = 25  # pixels below the header's middle


def build():
    bpy.data.batch_remove(bpy.data.objects)
    rig, body, _ = build_character(0.03)
    worn = [bone[1:] for name, bone in BONES.items() if name.startswith(("spine", "chest", "shoulder", "upper_arm"))]
    build_mesh("Shirt", [(head, tail, first + 0.01, last + 0.01) for head, tail, first, last in worn], 0.03)
    bpy.ops.object.auto_skin()
    for arm in ARMS:
        bend(rig, arm)
    body.use_mesh_mirror_x = True
    select(rig, body, mode="WEIGHT_PAINT")


def loads(meshes, bones):
    """How much each bone carries of each mesh."""
    return np.array([weights(bpy.data.objects[name], bones).sum(0) for name in meshes])


def fix_shoulder(rig, bone, pixels, look=lambda step: None):
    """Four inputs: pick the bone, open the Weights menu, click Reach, and drag."""
    move_to(*on_screen(rig.pose.bones[bone].center))
    yield
    press("LEFTMOUSE", alt=True)
    yield from wait(2)
    header = next(region for region in viewport().regions if region.type == "HEADER")
    move_to(header.x + WEIGHTS_MENU, header.y + header.height / 2)
    yield
    press("LEFTMOUSE")
    yield from wait(2)
    move_to(mouse[0] + 20, mouse[1] - FIRST_ENTRY)
    yield from wait(2)
    look("menu")
    press("LEFTMOUSE")
    yield from wait(2)
    start = world_points(bpy.context.object)
    send("LEFTMOUSE", "PRESS")
    for _ in range(2):
        move_to(mouse[0] + pixels / 2, mouse[1])
        yield from wait(2)
    seen["follows the drag"] = bool(np.abs(world_points(bpy.context.object) - start).max() > 0.005)
    look("drag")
    send("LEFTMOUSE", "RELEASE")
    yield from wait(2)


def steps():
    press("ESC")  # closes the splash screen
    yield
    in_viewport(build)
    view = viewport().spaces[0].region_3d
    view.view_rotation, view.view_location, view.view_distance = Euler((1.57, 0, 0)).to_quaternion(), (0, 0, 1.3), 1.5
    in_viewport(bpy.ops.ed.undo_push, message="Built")
    yield
    meshes = ("Body", "Shirt")
    before = loads(meshes, ARMS)
    yield from fix_shoulder(bpy.data.objects["Rig"], ARMS[0], 160)
    grown, adjust = loads(meshes, ARMS), bpy.context.window_manager.operators[-1]
    seen["four inputs"] = adjust.bl_idname == "OBJECT_OT_auto_skin_adjust" and abs(adjust.reach - 0.4) < 0.02
    seen["both sides and the shirt"] = bool((grown > 1.1 * before).all())

    in_viewport(bpy.ops.ed.undo)
    seen["one undo"] = bool((loads(meshes, ARMS) == before).all())
    in_viewport(bpy.ops.object.auto_skin_adjust, "EXEC_DEFAULT", True, reach=0.4, clothes=True)
    bpy.context.window_manager.operators[-1].reach = -0.4  # as its redo panel does
    in_viewport(bpy.ops.ed.undo_redo)
    seen["redo"] = bool((loads(meshes, ARMS) < 0.9 * before).all())

    before = loads(meshes, ARMS)
    in_viewport(bpy.ops.object.auto_skin_adjust, "INVOKE_DEFAULT", slider="SOFTNESS", bone=ARMS[0])
    for x in (200, 400):
        move_to(x, 200)
        yield
    moved = (loads(meshes, ARMS) != before).any()
    press("ESC")
    yield from wait(2)
    seen["escape restores"] = bool(moved and (loads(meshes, ARMS) == before).all())

    in_viewport(bpy.ops.object.mode_set, "EXEC_DEFAULT", True, mode="EDIT")
    in_viewport(bpy.ops.mesh.select_all, "EXEC_DEFAULT", True, action="SELECT")
    in_viewport(bpy.ops.object.auto_skin_adjust, "INVOKE_DEFAULT", True, bone=ARMS[0], clothes=True)
    move_to(mouse[0] + 100, 200)
    yield
    press("RET")
    yield from wait(2)
    moved = bpy.context.mode == "EDIT_MESH" and (loads(meshes, ARMS) != before).any()
    in_viewport(bpy.ops.ed.undo)
    seen["undo in Edit Mode"] = bool(moved and (loads(meshes, ARMS) == before).all())
    in_viewport(bpy.ops.object.mode_set, mode="WEIGHT_PAINT")

    body = bpy.data.objects["Body"]
    hand = rest_points(body)[:, 0] > 0.7
    body.vertex_groups.new(name="Auto Skin Pins").add(np.flatnonzero(hand).tolist(), 1, "REPLACE")
    viewport().tag_redraw()
    yield from wait(6)
    seen["counts pins"] = len(installed("blender.ui.pins").pinned_vertices(body)) == int(hand.sum())

    body.vertex_groups["foot.R"].add(np.flatnonzero(hand).tolist(), 1, "REPLACE")
    in_viewport(bpy.ops.object.auto_skin_check, select=set())
    kinds = [found.kind for found in installed("blender.jobs.check").findings]
    in_viewport(bpy.ops.object.auto_skin_finding_show, index=kinds.index("STRAY"))
    seen["frames a finding"] = bool(np.linalg.norm(world_points(body)[hand].mean(0) - view.view_location) < 0.1)
    yield from draw_every_panel()


def draw_every_panel():
    """Registers the sub-panels anew, open, so that an error in their drawing shows."""
    in_viewport(bpy.ops.object.auto_skin_rule_add, kind="EXCLUDE")
    classes = installed("blender.registration").CLASSES
    panels = [panel for panel in classes if hasattr(panel, "bl_parent_id")]
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:
        panel.bl_options = set()
        bpy.utils.register_class(panel)
    viewport().spaces[0].show_region_ui = True
    yield from wait(3)
    next(region for region in viewport().regions if region.type == "UI").active_panel_category = "Auto Skin"
    in_viewport(bpy.ops.wm.call_menu, name="VIEW3D_MT_auto_skin")
    viewport().tag_redraw()
    yield from wait(3)


if __name__ == "__main__":
    run(steps())
