"""What the sidebar's panels share."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

from .status import status

CHARACTER_WIDTH = 6.6  # of a label's text, in interface pixels


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Auto Skin"


class SubPanel(SidebarPanel):
    bl_parent_id = "VIEW3D_PT_auto_skin"
    bl_options = {"DEFAULT_CLOSED"}


def operator_button(layout: UILayout, operator: str, settings: Any, names: tuple[str, ...], **looks: str) -> None:
    """The scene's settings become the operator's."""
    layout.enabled = status.progress is None
    button = layout.operator(operator, **looks)
    for name in names:
        setattr(button, name, getattr(settings, name))
    button.body = settings.body.name if settings.body else ""


def paragraph(layout: UILayout, context: Context, text: str) -> UILayout:
    column = layout.column(align=True)
    width = (context.region.width / context.preferences.system.ui_scale - 45) / CHARACTER_WIDTH
    for line in textwrap.wrap(text, max(int(width), 12)):
        column.label(text=line, translate=False)
    return column
