"""The add-on's preferences: the device and the model."""

import functools
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import AddonPreferences, Context

from ...core.errors import AutoSkinError
from ...core.job import Settings
from ...core.models import SKINNING_MODEL
from ...core.pipeline import warm_up
from ...worker import Worker, worker
from .status import redraw

PACKAGE = str(__package__).removesuffix(".blender.ui")

POLL_SECONDS = 0.1
# The preferences store the numbers, which must never change.
DEVICES = (
    ("AUTO", "Automatic", "The CPU, and the GPU once it has warmed up in the background and proved quicker", 0),
    ("GPU", "GPU", "The GPU, with a message if the CPU has to stand in", 1),
    ("CPU", "CPU", "Never use the GPU", 2),
)


class Preferences(AddonPreferences):
    bl_idname = PACKAGE

    device: EnumProperty(name="Device", description="Where the network runs", items=DEVICES)
    model: StringProperty(
        name="Model",
        description="A fine-tuned .onnx model. If empty, the one that comes with Auto Skin",
        subtype="FILE_PATH",
    )

    @classmethod
    def unregister(cls) -> None:
        probe.stop()
        warm_worker.cache_clear()
        if bpy.app.timers.is_registered(_warm):
            bpy.app.timers.unregister(_warm)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.row().prop(self, "device", expand=True)
        self.layout.prop(self, "model")
        self.layout.label(text=probe.describe(preferred_settings(context)), translate=False)


class DeviceProbe:
    """Finds out what the settings would run on. `draw` only asks; a timer does the work, in a process of its own."""

    def __init__(self) -> None:
        self._worker, self._timer = Worker(unobtrusive=True), self._poll  # Blender knows a timer by its identity
        self._wanted: Settings | None = None
        self._running: Settings | None = None
        self._text = ""

    def describe(self, settings: Settings) -> str:
        if settings != self._wanted:
            self._wanted, self._text = settings, "Checking the device and the model..."
            if not bpy.app.timers.is_registered(self._timer):
                bpy.app.timers.register(self._timer, persistent=True)
        return self._text

    def stop(self) -> None:
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)
        self._worker.stop()
        self._wanted = self._running = None

    def _poll(self) -> float | None:
        assert self._wanted
        try:
            if self._running != self._wanted:
                self._worker.stop()
                self._running = self._wanted
                device = "CPU" if self._wanted.device == "CPU" else "GPU"
                self._worker.submit(warm_up, replace(self._wanted, device=device))
            if not self._worker.done():
                return POLL_SECONDS
            name = self._worker.result()
            shared = self._wanted.device == "AUTO" and name != "CPU"
            self._text = f"In use: CPU, and {name} where it is quicker." if shared else f"In use: {name}."
        except AutoSkinError as error:
            self._text = str(error)
        self._worker.stop()
        self._running = None
        redraw(bpy.context, "WINDOW")
        return None


probe = DeviceProbe()


@functools.lru_cache(maxsize=1)
def warm_worker(_settings: Settings) -> None:
    """Once, just after the panel first shows. People who never open it do not pay for a second process."""
    if not bpy.app.timers.is_registered(_warm):
        bpy.app.timers.register(_warm, persistent=True)


def _warm() -> None:
    settings = preferred_settings(bpy.context)
    if not worker.busy:
        # A click would queue behind the GPU's start, which only those who chose the GPU should wait for.
        worker.prepare(warm_up, settings if settings.device == "GPU" else replace(settings, device="CPU"))


def preferred_settings(context: Context) -> Settings:
    preferences = context.preferences.addons[PACKAGE].preferences
    model = Path(bpy.path.abspath(preferences.model)) if preferences.model else SKINNING_MODEL
    return Settings(device=preferences.device, model=model)
