"""The sidebar: one big button, and the rest in closed sub-panels."""

from bpy.types import Context

from .corrective_properties import CLOTH_PROPERTIES
from .layout import SidebarPanel, SubPanel, operator_button, paragraph
from .operators import status
from .preferences import preferred_settings, warm_worker

SKIN_PROPERTIES = ("method", "max_influences", "symmetry", "follow_body")


class VIEW3D_PT_auto_skin(SidebarPanel):
    bl_label = "Auto Skin"

    def draw(self, context: Context) -> None:
        if not status.progress:
            warm_worker(preferred_settings(context))
        row = self.layout.row()
        row.scale_y = 2
        names = (*SKIN_PROPERTIES, "correctives", *CLOTH_PROPERTIES)
        operator_button(row, "object.auto_skin", context.scene.auto_skin, names, icon="MOD_ARMATURE")
        if status.progress:
            self.layout.progress(factor=status.progress[0], text=status.progress[1])
            self.layout.label(text="Esc cancels")
        else:
            message = status.message or "Select the meshes and their armature."
            paragraph(self.layout, context, message).alert = status.failed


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
        operator_button(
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
                paragraph(box, context, ", ".join(bone.name for bone in rule.bones))
        self.layout.operator_menu_enum("object.auto_skin_rule_add", "kind", icon="ADD")


class VIEW3D_PT_auto_skin_inspect(SubPanel):
    bl_label = "Inspect"

    def draw(self, context: Context) -> None:
        check = self.layout.operator("object.auto_skin_check", icon="VIEWZOOM")
        check.max_influences = context.scene.auto_skin.max_influences
        self.layout.operator("object.auto_skin_motion", icon="PLAY")
