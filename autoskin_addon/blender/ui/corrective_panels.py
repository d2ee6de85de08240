"""The correctives' part of the sidebar."""

from bpy.types import Context

from .corrective_properties import CLOTH_PROPERTIES
from .layout import SubPanel, operator_button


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
        operator_button(row, "object.auto_skin_correctives", settings, CLOTH_PROPERTIES, icon="MOD_CLOTH")
        row.operator("object.auto_skin_correctives_remove", text="", icon="TRASH")


CLASSES = (VIEW3D_PT_auto_skin_garments,)
