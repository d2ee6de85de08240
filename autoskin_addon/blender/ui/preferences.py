"""The add-on's preferences: the device and the model."""

import functools
from pathlib import Path

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import AddonPreferences, Context

from ...core.errors import AutoSkinError
from ...core.job import Settings
from ...core.models import SKINNING_MODEL
from ...core.pipeline import warm_up
from ..jobs.tasks import NetworkTask, worker

PACKAGE = str(__package__).removesuffix(".blender.ui")

# The preferences store the numbers, which must never change.
DEVICES = (
    ("AUTO", "Automatic", "The GPU if there is one, unless the job is so small that the CPU is quicker", 0),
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

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        self.layout.row().prop(self, "device", expand=True)
        self.layout.prop(self, "model")
        self.layout.label(text=describe_device(preferred_settings(context)), translate=False)


def describe_device(settings: Settings) -> str:
    if NetworkTask.gpu_crashed:
        return "In use: CPU, since the GPU crashed."
    return "Working." if worker.busy else _probe_device(settings)


@functools.lru_cache(maxsize=1)
def _probe_device(settings: Settings) -> str:
    try:
        return f"In use: {worker.call(warm_up, settings)}."
    except AutoSkinError as error:
        return str(error)


@functools.lru_cache(maxsize=1)
def warm_worker(settings: Settings) -> None:
    """Once, when the panel first shows. People who never open it do not pay for a second process."""
    worker.prepare(warm_up, settings)


def preferred_settings(context: Context) -> Settings:
    preferences = context.preferences.addons[PACKAGE].preferences
    model = Path(bpy.path.abspath(preferences.model)) if preferences.model else SKINNING_MODEL
    return Settings(device=preferences.device, model=model)
