"""The correctives' part of the sidebar."""

from bpy.types import Context

from .corrective_properties import BODY_PROPERTIES, GARMENT_PROPERTIES
from .layout import SubPanel, operator_button
from .status import status


class VIEW3D_PT_auto_skin_body(SubPanel):
    bl_label = "Body Volume"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.auto_skin
        for name in BODY_PROPERTIES:
            layout.prop(settings, name)
        row = layout.row(align=True)
        row.enabled = status.progress is None
        button = row.operator("object.auto_skin_body_correctives", icon="SHAPEKEY_DATA")
        for name in BODY_PROPERTIES:
            setattr(button, name, getattr(settings, name))
        row.operator("object.auto_skin_correctives_remove", text="", icon="TRASH")


class VIEW3D_PT_auto_skin_garments(SubPanel):
    bl_label = "Garments"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.auto_skin
        for name in GARMENT_PROPERTIES:
            if name == "pin_group" and context.object:
                layout.prop_search(settings, name, context.object, "vertex_groups")
            else:
                layout.prop(settings, name)
        row = layout.row(align=True)
        operator_button(row, "object.auto_skin_correctives", settings, GARMENT_PROPERTIES, icon="MOD_CLOTH")
        row.operator("object.auto_skin_correctives_remove", text="", icon="TRASH")


CLASSES = (VIEW3D_PT_auto_skin_body, VIEW3D_PT_auto_skin_garments)
