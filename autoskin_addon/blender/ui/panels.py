"""The sidebar: one big button, and the rest in closed sub-panels."""

from itertools import groupby

from bpy.types import Context

from ..jobs.check import KINDS, findings
from ..scene.rules import bones_of
from .corrective_properties import CLOTH_PROPERTIES
from .layout import SidebarPanel, SubPanel, operator_button, paragraph
from .menus import adjust_buttons, check_button
from .pins import pinned_vertices
from .preferences import preferred_settings, warm_worker
from .rules import meshes_in_view
from .status import status

SKIN_PROPERTIES = ("method", "max_influences", "symmetry", "follow_body")
MOST_ROWS = 24  # of findings, and of the rules of several meshes


class VIEW3D_PT_auto_skin(SidebarPanel):
    bl_label = "Auto Skin"

    def draw(self, context: Context) -> None:
        if not status.progress:
            warm_worker(preferred_settings(context))
        row = self.layout.row()
        row.scale_y = 2
        names = (*SKIN_PROPERTIES, "correctives", "body_correctives", *CLOTH_PROPERTIES)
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
        for name in ("max_influences", "symmetry", "correctives", "body_correctives", "follow_body"):
            layout.prop(settings, name)
        layout.prop(settings, "body")


class VIEW3D_PT_auto_skin_tweak(SubPanel):
    bl_label = "Tweak"

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, context.object
        layout.enabled = status.progress is None
        sliders = layout.column(align=True)
        adjust_buttons(sliders.row(align=True), context)
        sliders.row(align=True).prop(context.scene.auto_skin, "adjust_end", expand=True)
        toggles = sliders.row(align=True)
        if obj and obj.type == "MESH":
            toggles.prop(obj, "use_mesh_mirror_x", text="X Symmetry", toggle=True)
        toggles.prop(context.scene.auto_skin, "adjust_clothes", toggle=True)
        repairs = layout.column(align=True)
        row = repairs.row(align=True)
        for name in ("smooth", "fill", "mirror"):
            row.operator(f"object.auto_skin_{name}", text=name.title())
        repairs.operator("object.auto_skin_update_clothes")
        repairs.operator("object.auto_skin_assign")


class VIEW3D_PT_auto_skin_reskin(SubPanel):
    bl_label = "Re-skin"
    bl_parent_id = "VIEW3D_PT_auto_skin_tweak"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.auto_skin
        names = ("only_selected_vertices", "only_selected_bones", "strength", "border")
        for name in names:
            layout.prop(settings, name)
        operator_button(
            layout.row(), "object.auto_skin", settings, SKIN_PROPERTIES + names, text="Re-skin", icon="MOD_ARMATURE"
        )


class VIEW3D_PT_auto_skin_pins(SubPanel):
    bl_label = "Pins"
    bl_parent_id = "VIEW3D_PT_auto_skin_tweak"

    def draw_header_preset(self, context: Context) -> None:
        """Pins hold every repair back, so their number shows while the panel is closed too."""
        obj = context.object
        if obj and obj.type == "MESH" and (count := len(pinned_vertices(obj))):
            self.layout.label(text=f"{count:,} pinned ", translate=False)

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for actions in (("PIN", "UNPIN"), ("SELECT", "CLEAR")):
            row = column.row(align=True)
            for action in actions:
                row.operator("object.auto_skin_pin", text=action.title()).action = action
        self.layout.prop(context.scene.auto_skin, "show_pins")


class VIEW3D_PT_auto_skin_rules(SubPanel):
    bl_label = "Rules"

    def draw(self, context: Context) -> None:
        rules = [(obj, *entry) for obj in meshes_in_view(context) for entry in enumerate(obj.auto_skin.rules)]
        shown = [entry for place, entry in enumerate(rules) if place < MOST_ROWS or entry[0] == rules[0][0]]
        for obj, index, rule in shown:
            if not index:
                self.layout.label(text=obj.name, icon="OUTLINER_OB_MESH", translate=False)
            box = self.layout.box()
            row = box.row(align=True)
            row.prop(rule, "kind", text="")
            buttons = [row.operator("object.auto_skin_rule_remove", text="", icon="X")]
            box.prop_search(rule, "group", obj, "vertex_groups")
            if rule.kind != "FOLLOW":
                buttons.append(box.operator("object.auto_skin_rule_bones", icon="BONE_DATA"))
                paragraph(box, context, ", ".join(bones_of(rule, obj.find_armature())))
            for button in buttons:
                button.mesh, button.index = obj.name, index
        if len(rules) > len(shown):
            paragraph(self.layout, context, f"Select fewer meshes to see {len(rules) - len(shown):,} more.")
        self.layout.operator_menu_enum("object.auto_skin_rule_add", "kind", icon="ADD")


class VIEW3D_PT_auto_skin_inspect(SubPanel):
    bl_label = "Inspect"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.enabled = status.progress is None
        layout.operator("object.auto_skin_motion", icon="PLAY")
        check_button(layout, context)
        for mesh, listed in groupby(enumerate(findings[:MOST_ROWS]), lambda entry: entry[1].mesh):
            column = layout.column(align=True)
            column.label(text=mesh, icon="OUTLINER_OB_MESH", translate=False)
            for index, found in listed:
                row = column.split(factor=0.7, align=True)
                row.active, icon = not found.fixed, "CHECKMARK" if found.fixed else "NONE"
                row.operator(
                    "object.auto_skin_finding_show", text=found.label, icon=icon, translate=False
                ).index = index
                row.operator("object.auto_skin_finding_fix", text=KINDS[found.kind].fix).index = index
        if len(findings) > MOST_ROWS:
            paragraph(layout, context, f"Fix these and check again to see {len(findings) - MOST_ROWS:,} more.")
