"""What the panel and the status bar say of the last click."""

from dataclasses import dataclass

from bpy.types import Context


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
    redraw(context, "UI")


def redraw(context: Context, *region_types: str) -> None:
    """UI is the sidebars. WINDOW is each editor's main region, where a dense mesh is slow to draw."""
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if region.type in region_types:
                    region.tag_redraw()
