"""The range-of-motion preview."""

import math
import time

import numpy as np
from bpy.types import Context, Event, Operator
from mathutils import Matrix

from ...core.checks.range_of_motion import Exercise, plan_exercises
from ...core.errors import AutoSkinError
from ...core.network.role_guesses import guess_names, is_nameless
from ...worker import worker
from ..scene.character import gather_character
from ..scene.joints import read_joints
from ..scene.preview_armature import PreviewArmature
from ..scene.read import selected_bone_names
from ..scene.regions import Placed
from ..scene.targets import find_targets
from .modal import moves_the_view, set_hints

SECONDS_PER_MOTION = 1.6
GAIN_STEP, GAIN_RANGE = 0.125, (0.125, 2.0)  # the factor on every angle
HINTS = "Left, Right: Joint   Up, Down: Angle   Space: Pause   Esc: End"


def exercises_for(placed: Placed) -> list[Exercise]:
    armature, rig = placed.gathered.targets.armature, placed.rig
    selected = placed.bone_mask(list(selected_bone_names(armature)) if armature.mode == "POSE" else [])
    if is_nameless(rig):
        names = worker.call(guess_names, placed.vertices, placed.gathered.character.triangles, rig)
        rig = rig.renamed(dict(enumerate(names)))
    joints = read_joints(armature)
    return plan_exercises(rig, placed.mirror, joints.axes[rig.bones], joints.limits[rig.bones], selected)


def swing(exercise: Exercise, seconds: float) -> tuple[int, float]:
    """The motion that is under way, and its angle: out and back, and then the same the other way."""
    motion, phase = divmod(seconds / SECONDS_PER_MOTION, 1)
    low, high = exercise.ranges[int(motion)]
    wave = math.sin(2 * math.pi * phase) if low else math.sin(math.pi * phase) ** 2
    return int(motion), wave * (high if wave > 0 else -low)


class OBJECT_OT_auto_skin_motion(Operator):
    """Bend the main joints in turn, or the selected ones in Pose and Weight Paint mode. Your pose is not touched"""

    bl_idname = "object.auto_skin_motion"
    bl_label = "Range of Motion"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a window, and a mode other than Edit Mode")
        return bool(context.window) and not context.mode.startswith("EDIT")

    def invoke(self, context: Context, _event: Event) -> set[str]:
        try:
            placed = Placed(gather_character(context, find_targets(context)))
            self._exercises = exercises_for(placed)
        except AutoSkinError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._names, self._preview = placed.rig.names, PreviewArmature(context, placed.gathered.targets.armature)
        self._index, self._seconds, self._gain, self._paused, self._clock = 0, 0.0, 1.0, False, time.monotonic()
        self._timer = context.window_manager.event_timer_add(1 / 30, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        key = event.type if event.value == "PRESS" else ""
        if step := {"RIGHT_ARROW": 1, "LEFT_ARROW": -1}.get(key):
            self._index, self._seconds, self._paused = (self._index + step) % len(self._exercises), 0.0, False
        self._gain = float(np.clip(self._gain + GAIN_STEP * {"UP_ARROW": 1, "DOWN_ARROW": -1}.get(key, 0), *GAIN_RANGE))
        self._paused ^= key == "SPACE"
        if event.type == "TIMER":
            self._advance()
        if key in {"ESC", "RIGHTMOUSE", "RET"} or self._index == len(self._exercises):
            self.cancel(context)
            return {"CANCELLED"}  # nothing changed, so there is nothing to undo
        if key or (event.type == "TIMER" and not self._paused):
            self._show(context)
        return {"PASS_THROUGH"} if moves_the_view(event) else {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        self._preview.remove()
        set_hints(context, None, None)

    def _advance(self) -> None:
        before, self._clock = self._clock, time.monotonic()
        self._seconds += 0 if self._paused else min(self._clock - before, SECONDS_PER_MOTION / 8)
        if self._seconds >= SECONDS_PER_MOTION * len(self._exercises[self._index].ranges):
            self._index, self._seconds = self._index + 1, 0.0

    def _show(self, context: Context) -> None:
        exercise = self._exercises[self._index]
        motion, angle = swing(exercise, self._seconds)
        angle, names = angle * self._gain, [self._names[bone] for bone in exercise.bones]
        rotations = [Matrix.Rotation(angle, 3, axis.tolist()) for axis in exercise.axes[motion]]
        self._preview.pose(dict(zip(names, rotations, strict=True)))
        place = f"{self._index + 1} of {len(self._exercises)}{', paused' if self._paused else ''}"
        set_hints(context, f"{', '.join(names)}:   {math.degrees(angle):+.0f}°   ({place})", HINTS)
