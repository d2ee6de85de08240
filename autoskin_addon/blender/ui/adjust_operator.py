"""Adjust: Reach and Softness, dragged with the posed mesh following."""

from contextlib import ExitStack

from bpy.props import BoolProperty, EnumProperty, FloatProperty
from bpy.types import Context, Event

from ...core.errors import AutoSkinError
from ..jobs.adjust import AdjustSession
from ..jobs.scope import Scope
from ..scene.targets import outside_edit_mode
from .modal import moves_the_view, set_hints
from .properties import ENDS, FRESH
from .repair_operators import BoneOption, RepairOperator, RepairOptions

DRAG_PIXELS = 400  # from 0 to 1, in interface pixels
PRECISION = 0.2  # with Shift held
HINTS = "Move the mouse sideways.   R: Reach   S: Softness   E: End   Shift: Precision   Click: Confirm   Esc: Cancel"


class OBJECT_OT_auto_skin_adjust(RepairOptions, BoneOption, RepairOperator):
    """Drag sideways to change how far the active or selected bones reach, or how softly they blend"""

    bl_idname = "object.auto_skin_adjust"
    bl_label = "Adjust Weights"
    bl_options = {"REGISTER", "UNDO", "BLOCKING", "GRAB_CURSOR_X"}

    reach: FloatProperty(name="Reach", description="Shrink or grow the bones' territory", min=-1, max=1, options=FRESH)
    softness: FloatProperty(name="Softness", description="Narrow or widen their blends", min=-1, max=1, options=FRESH)
    clothes: BoolProperty(
        name="Clothes", description="Also adjust the visible meshes that are worn over these", options=FRESH
    )
    end: EnumProperty(name="End", description="Which of the bones' borders to change", items=ENDS, options=FRESH)
    slider: EnumProperty(
        name="Slider",
        description="The value that the mouse drags",
        items=(("REACH", "Reach", ""), ("SOFTNESS", "Softness", "")),
        options={"HIDDEN", *FRESH},
    )

    def draw(self, _context: Context) -> None:
        self.layout.use_property_split = True
        for name in ("reach", "softness", "end", "bone", "clothes", "max_influences"):
            self.layout.prop(self, name, slider=name in ("reach", "softness"))

    def repair(self, context: Context, scope: Scope) -> str:
        session = self._open(context, scope)
        session.show(self.reach, self.softness, self.end)
        return session.finish()

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not context.area:
            return self.execute(context)
        try:
            scope = self.scope(context)
            with ExitStack() as mode:
                mode.enter_context(outside_edit_mode(context))
                self._session = self._open(context, scope)
                self._mode = mode.pop_all()
        except (AutoSkinError, MemoryError) as error:
            return self.fail(context, error)
        self._mouse, self._pressed = event.mouse_x, False
        context.window_manager.modal_handler_add(self)
        context.window.cursor_modal_set("MOVE_X")
        self._update(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        key = event.type if event.value == "PRESS" else ""
        # The button that started the drag may still be down, so only a whole click confirms.
        self._pressed |= key == "LEFTMOUSE"
        if key in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if key in ("RET", "NUMPAD_ENTER", "SPACE") or (self._pressed and event.type == "LEFTMOUSE" and not key):
            message = self._session.finish()
            self._close(context)
            return self.succeed(context, message)
        if event.type == "MOUSEMOVE":
            pixels, self._mouse = event.mouse_x - self._mouse, event.mouse_x
            step = pixels / (DRAG_PIXELS * context.preferences.system.ui_scale) * (PRECISION if event.shift else 1)
            setattr(self, self.slider.lower(), getattr(self, self.slider.lower()) + step)
            self._update(context)
        elif key in ("R", "S"):
            self.slider = "REACH" if key == "R" else "SOFTNESS"
            self._update(context)
        elif key == "E":
            ends = [end for end, *_ in ENDS]
            self.end = ends[(ends.index(self.end) + 1) % len(ends)]
            self._update(context)
        elif moves_the_view(event):
            return {"PASS_THROUGH"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._session.cancel()
        self._close(context)

    def _open(self, context: Context, scope: Scope) -> AdjustSession:
        names = scope.bones(self.bone)
        return AdjustSession(context, scope, names, self.clothes)

    def _update(self, context: Context) -> None:
        self._session.show(self.reach, self.softness, self.end)
        values = [f"Reach {self.reach:+.2f}", f"Softness {self.softness:+.2f}"]
        dragged = int(self.slider == "SOFTNESS")
        values[dragged] = f"[{values[dragged]}]"
        values.append(next(label for end, label, *_ in ENDS if end == self.end))
        names = self._session.names
        bones = ", ".join(names) if len(names) <= 2 else f"{len(names)} bones"
        set_hints(context, f"{bones}:   {'   '.join(values)}", HINTS)

    def _close(self, context: Context) -> None:
        self._mode.close()
        del self._session  # the redo panel keeps the operator, and would keep its arrays
        set_hints(context, None, None)
        if context.window:
            context.window.cursor_modal_restore()
