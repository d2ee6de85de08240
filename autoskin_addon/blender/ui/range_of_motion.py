"""The range-of-motion preview."""

import math
import time

from bpy.types import Context, Event, Operator
from mathutils import Matrix

from ...core.errors import AutoSkinError
from ...core.limits import check_skeleton
from ..scene.preview_armature import PreviewArmature
from ..scene.read import selected_bone_names
from ..scene.skeleton import read_skeleton
from ..scene.targets import find_targets

SECONDS_PER_JOINT = 2.0
SWING = math.radians(50)
VIEW_EVENTS = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NUMPAD", "NDOF", "MOUSEMOVE")


def bend(phase: float) -> Matrix:
    """As `phase` goes from 0 to 1: to and fro about one axis, then the other, then a twist."""
    axis, within = divmod(3 * phase, 1)
    return Matrix.Rotation(SWING * math.sin(2 * math.pi * within), 3, "XZY"[int(axis)])


class OBJECT_OT_auto_skin_motion(Operator):
    """Bend each deform joint in turn, or the selected ones in Pose and Weight Paint mode. Your pose is not touched"""

    bl_idname = "object.auto_skin_motion"
    bl_label = "Range of Motion"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a window, and a mode other than Edit Mode")
        return bool(context.window) and not context.mode.startswith("EDIT")

    def invoke(self, context: Context, _event: Event) -> set[str]:
        try:
            armature = find_targets(context).armature
            check_skeleton(armature.name, read_skeleton(armature))
        except AutoSkinError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        selected = selected_bone_names(armature) if armature.mode == "POSE" else set()
        self._preview = PreviewArmature(context, armature)
        self._joints = [joint for joint in self._preview.joints if joint in selected] or self._preview.joints
        self._start = time.monotonic()
        self._timer = context.window_manager.event_timer_add(1 / 30, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        joint, phase = divmod((time.monotonic() - self._start) / SECONDS_PER_JOINT, 1)
        pressed = event.type if event.value == "PRESS" else ""
        if pressed in {"ESC", "RIGHTMOUSE", "RET"} or joint >= len(self._joints):
            self.cancel(context)
            return {"CANCELLED"}  # nothing changed, so there is nothing to undo
        if step := {"RIGHT_ARROW": 1, "LEFT_ARROW": -1}.get(pressed):
            self._start = time.monotonic() - max(joint + step, 0) * SECONDS_PER_JOINT
        elif event.type == "TIMER":
            name = self._joints[int(joint)]
            self._preview.pose({name: bend(phase)})
            place = f"{int(joint) + 1} of {len(self._joints)}"
            context.workspace.status_text_set(f"{name} ({place}). Arrow keys change the joint, Esc ends.")
        # Only the view may move: saving or undoing now would keep the stand-in.
        return {"PASS_THROUGH"} if event.type.startswith(VIEW_EVENTS) else {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        self._preview.remove()
        if context.workspace:
            context.workspace.status_text_set(None)
