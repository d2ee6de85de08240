"""The operators that compute. A click runs in the background; a script's call blocks."""

from dataclasses import dataclass

from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Operator

from ..core.errors import AutoSkinError
from ..core.job import Settings
from .properties import FRESH, SkinOptions, options_from
from .targets import find_targets
from .tasks import FAULTS, CheckTask, SkinTask, Task, worker


@dataclass
class Status:
    """What the panel shows."""

    progress: tuple[float, str] | None = None
    message: str = ""
    failed: bool = False


status = Status()


def show(context: Context, progress: tuple[float, str] | None, message: str = "", failed: bool = False) -> None:
    status.progress, status.message, status.failed = progress, message, failed
    if context.workspace and context.window:
        context.workspace.status_text_set(f"Auto Skin: {progress[1]}. Esc cancels." if progress else None)
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


class TaskOperator(Operator):
    bl_options = {"REGISTER", "UNDO"}

    def task(self, context: Context) -> Task:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            return self._succeed(context, self.task(context).run(context))
        except AutoSkinError as error:
            return self._fail(context, error)

    def invoke(self, context: Context, _event: Event) -> set[str]:
        if not context.window:
            return self.execute(context)
        try:
            self._task = self.task(context)
            self._task.start(context)
        except AutoSkinError as error:
            return self._fail(context, error)
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        context.window_manager.modal_handler_add(self)
        show(context, worker.progress())
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "ESC" or not worker.busy:
            self.cancel(context)
            return {"CANCELLED"}
        if not worker.done():
            if (progress := worker.progress()) != status.progress:
                show(context, progress)
            return {"PASS_THROUGH"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        try:
            return self._succeed(context, self._task.finish(context))
        except AutoSkinError as error:
            return self._fail(context, error)

    def cancel(self, context: Context) -> None:
        """Blender also calls this when it loads another file or quits."""
        context.window_manager.event_timer_remove(self._timer)
        worker.stop()
        show(context, None, "Cancelled. Nothing was changed.")

    def _succeed(self, context: Context, message: str) -> set[str]:
        show(context, None, message)
        self.report({"INFO"}, message)
        return {"FINISHED"}

    def _fail(self, context: Context, error: AutoSkinError) -> set[str]:
        show(context, None, str(error), failed=True)
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class OBJECT_OT_auto_skin(SkinOptions, TaskOperator):
    """Weight the selected meshes to the selected armature, or to the one they are bound to"""

    bl_idname = "object.auto_skin"
    bl_label = "Auto Skin"

    body: StringProperty(name="Body", description="The name of the skinned mesh that clothes follow", options=FRESH)

    def task(self, context: Context) -> Task:
        return SkinTask(find_targets(context), options_from(self, self.body, context))


class OBJECT_OT_auto_skin_check(TaskOperator):
    """Select the vertices that are unweighted, follow a far bone, have too many influences or open a seam"""

    bl_idname = "object.auto_skin_check"
    bl_label = "Check Weights"

    select: EnumProperty(
        name="Select",
        items=[(fault, fault.replace("_", " ").title(), f"Vertices {words}") for fault, words in FAULTS.items()],
        default=set(FAULTS),
        options={"ENUM_FLAG", *FRESH},
    )
    max_influences: IntProperty(name="Max Influences", default=Settings.max_influences, min=1, options=FRESH)

    def task(self, context: Context) -> Task:
        if context.mode == "EDIT_MESH":
            context.tool_settings.mesh_select_mode = (True, False, False)
        elif context.mode == "PAINT_WEIGHT":
            context.object.data.use_paint_mask_vertex = True  # or the selection would be invisible
        return CheckTask(find_targets(context), self.max_influences, set(self.select))
