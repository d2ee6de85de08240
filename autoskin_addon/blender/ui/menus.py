"""The repairs, in Blender's own menus for Weight Paint and Edit Mode."""

import bpy
from bpy.types import Context, Menu, UILayout

# The right-click panel of Weight Paint mode is left out: it would stay open over the mesh during a drag.
HOSTS = ("VIEW3D_MT_paint_weight", "VIEW3D_MT_vertex_group")


def adjust_buttons(layout: UILayout, context: Context) -> None:
    layout.operator_context, settings = "INVOKE_DEFAULT", context.scene.auto_skin
    for slider, icon in (("REACH", "FULLSCREEN_ENTER"), ("SOFTNESS", "SMOOTHCURVE")):
        button = layout.operator("object.auto_skin_adjust", text=slider.title(), icon=icon)
        button.slider, button.end, button.clothes = slider, settings.adjust_end, settings.adjust_clothes


def check_button(layout: UILayout, context: Context) -> None:
    layout.operator("object.auto_skin_check", icon="VIEWZOOM").max_influences = context.scene.auto_skin.max_influences


class VIEW3D_MT_auto_skin(Menu):
    bl_label = "Auto Skin"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for name in ("smooth", "fill", "mirror", "limit", "update_clothes", "assign"):
            layout.operator(f"object.auto_skin_{name}")
        layout.separator()
        layout.operator("object.auto_skin_pin", text="Pin", icon="PINNED").action = "PIN"
        layout.operator("object.auto_skin_pin", text="Unpin").action = "UNPIN"
        layout.separator()
        check_button(layout, context)
        layout.operator("object.auto_skin_motion", icon="PLAY")


def _draw_entries(host: Menu, context: Context) -> None:
    column = host.layout.column()
    adjust_buttons(column, context)
    column.menu(VIEW3D_MT_auto_skin.__name__, icon="MOD_ARMATURE")
    host.layout.separator()


def register() -> None:
    for name in HOSTS:
        getattr(bpy.types, name).prepend(_draw_entries)


def unregister() -> None:
    for name in HOSTS:
        getattr(bpy.types, name).remove(_draw_entries)
