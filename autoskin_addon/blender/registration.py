"""Everything that the add-on puts into Blender, and takes out again."""

import atexit
from typing import Any

import bpy
from bpy.props import PointerProperty, StringProperty

from .cli import batch
from .jobs.tasks import worker
from .ui import (
    adjust_operator,
    corrective_operators,
    corrective_panels,
    findings,
    menus,
    operators,
    panels,
    pins,
    preferences,
    properties,
    range_of_motion,
    repair_operators,
    rules,
)

CLASSES = (
    preferences.Preferences,
    properties.SceneSettings,
    properties.RuleBone,
    properties.PartRule,
    properties.ObjectSettings,
    operators.OBJECT_OT_auto_skin,
    *corrective_operators.CLASSES,
    adjust_operator.OBJECT_OT_auto_skin_adjust,
    *repair_operators.CLASSES,
    pins.OBJECT_OT_auto_skin_pin,
    *rules.CLASSES,
    *findings.CLASSES,
    range_of_motion.OBJECT_OT_auto_skin_motion,
    menus.VIEW3D_MT_auto_skin,
    panels.VIEW3D_PT_auto_skin,
    panels.VIEW3D_PT_auto_skin_options,
    panels.VIEW3D_PT_auto_skin_tweak,
    panels.VIEW3D_PT_auto_skin_reskin,
    panels.VIEW3D_PT_auto_skin_pins,
    panels.VIEW3D_PT_auto_skin_rules,
    *corrective_panels.CLASSES,
    panels.VIEW3D_PT_auto_skin_inspect,
)
_register_classes, _unregister_classes = bpy.utils.register_classes_factory(CLASSES)
_commands: list[Any] = []


def register() -> None:
    _register_classes()
    bpy.types.Scene.auto_skin = PointerProperty(type=properties.SceneSettings)
    bpy.types.Object.auto_skin = PointerProperty(type=properties.ObjectSettings)
    bpy.types.Mesh.auto_skin_checksums = StringProperty(subtype="BYTE_STRING", options={"HIDDEN"})
    bpy.types.Bone.auto_skin_name = StringProperty(options={"HIDDEN"})
    menus.register()
    pins.register()
    bpy.app.handlers.load_pre.append(findings.forget_findings)
    _commands.append(bpy.utils.register_cli_command("autoskin", batch.main))
    atexit.register(worker.stop)


def unregister() -> None:
    worker.stop()
    atexit.unregister(worker.stop)
    bpy.utils.unregister_cli_command(_commands.pop())
    bpy.app.handlers.load_pre.remove(findings.forget_findings)
    pins.unregister()
    menus.unregister()
    del bpy.types.Scene.auto_skin, bpy.types.Object.auto_skin, bpy.types.Mesh.auto_skin_checksums
    del bpy.types.Bone.auto_skin_name
    _unregister_classes()
