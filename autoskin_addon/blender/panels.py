"""The sidebar: one big button, and the rest in closed sub-panels."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

from .garments.properties import CLOTH_PROPERTIES
from .operators import status
from .preferences import preferred_settings, warm_worker

SKIN_PROPERTIES = ("method", "max_influences", "symmetry", "follow_body")
CHARACTER_WIDTH = 6.6  # of a label's text, in interface pixels


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Auto Skin"


class SubPanel(SidebarPanel):
    bl_parent_id = "VIEW3D_PT_auto_skin"
    bl_options = {"DEFAULT_CLOSED"}


def _button(layout: UILayout, operator: str, settings: Any, names: tuple[str, ...], **looks: str) -> None:
    """The scene's settings become the operator's."""
    layout.enabled = status.progress is None
    button = layout.operator(operator, **looks)
    for name in names:
        setattr(button, name, getattr(settings, name))
    button.body = settings.body.name if settings.body else ""


def _paragraph(layout: UILayout, context: Context, text: str) -> UILayout:
    column = layout.column(align=True)
    width = (context.region.width / context.preferences.system.ui_scale - 45) / CHARACTER_WIDTH
    for line in textwrap.wrap(text, max(int(width), 12)):
        column.label(text=line, translate=False)
    return column


class VIEW3D_PT_auto_skin(SidebarPanel):
    bl_label = "Auto Skin"

    def draw(self, context: Context) -> None:
        if not status.progress:
            warm_worker(preferred_settings(context))
        row = self.layout.row()
        row.scale_y = 2
        names = (*SKIN_PROPERTIES, "correctives", *CLOTH_PROPERTIES)
        _button(row, "object.auto_skin", context.scene.auto_skin, names, icon="MOD_ARMATURE")
        if status.progress:
            self.layout.progress(factor=status.progress[0], text=status.progress[1])
            self.layout.label(text="Esc cancels")
        else:
            message = status.message or "Select the meshes and their armature."
            _paragraph(self.layout, context, message).alert = status.failed


class VIEW3D_PT_auto_skin_options(SubPanel):
    bl_label = "Options"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.auto_skin
        layout.row().prop(settings, "method", expand=True)
        for name in ("max_influences", "symmetry", "correctives", "follow_body"):
            layout.prop(settings, name)
        layout.prop(settings, "body")


class VIEW3D_PT_auto_skin_tweak(SubPanel):
    bl_label = "Tweak"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.auto_skin
        names = ("only_selected_vertices", "only_selected_bones", "strength", "border")
        for name in names:
            layout.prop(settings, name)
        _button(
            layout.row(), "object.auto_skin", settings, SKIN_PROPERTIES + names, text="Re-skin", icon="MOD_ARMATURE"
        )
        row = layout.row(align=True)
        for action in ("PIN", "UNPIN", "CLEAR"):
            row.operator("object.auto_skin_pin", text=action.title()).action = action


class VIEW3D_PT_auto_skin_rules(SubPanel):
    bl_label = "Rules"

    def draw(self, context: Context) -> None:
        obj = context.object
        for index, rule in enumerate(obj.auto_skin.rules if obj and obj.type == "MESH" else ()):
            box = self.layout.box()
            row = box.row(align=True)
            row.prop(rule, "kind", text="")
            row.operator("object.auto_skin_rule_remove", text="", icon="X").index = index
            box.prop_search(rule, "group", obj, "vertex_groups")
            if rule.kind != "FOLLOW":
                box.operator("object.auto_skin_rule_bones", icon="BONE_DATA").index = index
                _paragraph(box, context, ", ".join(bone.name for bone in rule.bones))
        self.layout.operator_menu_enum("object.auto_skin_rule_add", "kind", icon="ADD")


class VIEW3D_PT_auto_skin_garments(SubPanel):
    bl_label = "Garments"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.auto_skin
        for name in CLOTH_PROPERTIES:
            if name == "pin_group" and context.object:
                layout.prop_search(settings, name, context.object, "vertex_groups")
            else:
                layout.prop(settings, name)
        row = layout.row(align=True)
        _button(row, "object.auto_skin_correctives", settings, CLOTH_PROPERTIES, icon="MOD_CLOTH")
        row.operator("object.auto_skin_correctives_remove", text="", icon="TRASH")


class VIEW3D_PT_auto_skin_inspect(SubPanel):
    bl_label = "Inspect"

    def draw(self, context: Context) -> None:
        check = self.layout.operator("object.auto_skin_check", icon="VIEWZOOM")
        check.max_influences = context.scene.auto_skin.max_influences
        self.layout.operator("object.auto_skin_motion", icon="PLAY")
