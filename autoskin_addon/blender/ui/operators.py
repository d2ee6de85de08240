"""The operators that compute. A click runs in the background; a script's call blocks."""

import time

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Operator

from ...core.errors import AutoSkinError
from ..jobs.plan import plan_tasks
from ..jobs.runner import BackgroundRun, run_tasks
from ..jobs.tasks import Task, worker
from ..scene.targets import find_targets
from .corrective_properties import ClothProperties, cloth_options_from, flesh_options_from
from .properties import FRESH, SkinOptions, options_from
from .status import show, status

PROGRESS_SECONDS = 0.3  # between redraws, which take time from the worker


class TaskOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    def tasks(self, context: Context) -> list[Task]:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            return self._end(context, run_tasks(context, self.tasks(context)))
        except AutoSkinError as error:
            return self._end(context, str(error), failed=True)

    def invoke(self, context: Context, _event: Event) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        try:
            self._run = BackgroundRun(context, self.tasks(context))
        except AutoSkinError as error:
            return self._end(context, str(error), failed=True)
        self._timer = context.window_manager.event_timer_add(0.005, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show_progress(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if (event.type == "ESC" and event.value == "PRESS") or not worker.busy:
            self.cancel(context)
            self._end(context, "Cancelled. Nothing was changed.")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if not worker.done():
            if time.monotonic() > self._next_redraw and worker.progress() != status.progress:
                self._show_progress(context)
            return {"PASS_THROUGH"}
        try:
            message, failed = self._run.advance(context), False
        except AutoSkinError as error:
            message, failed = str(error), True
        except Exception:
            self.cancel(context)  # or the panel would wait for ever
            raise
        if message is None:
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        return self._end(context, message, failed)

    def cancel(self, context: Context) -> None:
        """Blender also calls this when it loads another file or quits."""
        context.window_manager.event_timer_remove(self._timer)
        worker.stop()
        show(context, None)

    def _show_progress(self, context: Context) -> None:
        show(context, worker.progress())
        self._next_redraw = time.monotonic() + PROGRESS_SECONDS

    def _end(self, context: Context, message: str, failed: bool = False) -> set[str]:
        show(context, None, message, failed)
        self.report({"ERROR" if failed else "INFO"}, message)
        return {"CANCELLED" if failed else "FINISHED"}


class OBJECT_OT_auto_skin(SkinOptions, ClothProperties, TaskOperator):
    """Weight the selected meshes to the selected armature, or to the one they are bound to"""

    bl_idname = "object.auto_skin"
    bl_label = "Auto Skin"

    body: StringProperty(name="Body", description="The name of the skinned mesh that clothes follow", options=FRESH)

    def draw(self, _context: Context) -> None:
        """The redo panel. Each change in it solves again at once, which is too slow for refined correctives."""
        self.layout.enabled = not ((self.correctives and self.refine) or self.body_correctives)
        self.layout.use_property_split = True
        for name in ("method", "max_influences", "symmetry", "follow_body", "strength", "border"):
            self.layout.prop(self, name)

    def tasks(self, context: Context) -> list[Task]:
        options = options_from(self, self.body, context)
        cloth = cloth_options_from(self, self.body, options.settings.device) if self.correctives else None
        flesh = flesh_options_from(self) if self.body_correctives else None
        return plan_tasks(context, find_targets(context), options, cloth, flesh)
