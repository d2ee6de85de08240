"""What the operators that hold the mouse and keyboard share."""

from bpy.types import Context, Event

VIEW_EVENTS = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NUMPAD", "NDOF", "MOUSEMOVE")


def moves_the_view(event: Event) -> bool:
    """Only these may pass: saving or undoing in the middle would keep what is only a preview."""
    return event.type.startswith(VIEW_EVENTS)


def set_hints(context: Context, header: str | None, status: str | None) -> None:
    """None gives the header or the status bar back."""
    if context.area:
        context.area.header_text_set(header)
    if context.workspace:
        context.workspace.status_text_set(status)
