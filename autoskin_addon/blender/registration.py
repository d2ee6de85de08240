"""Everything that the add-on puts into Blender, and takes out again."""

import atexit
from typing import Any

import bpy
from bpy.props import PointerProperty

from .cli import batch
from .jobs.tasks import worker
from .ui import (
    corrective_operators,
    corrective_panels,
    operators,
    panels,
    pins_and_rules,
    preferences,
    properties,
    range_of_motion,
)

CLASSES = (
    preferences.Preferences,
    properties.SceneSettings,
    properties.RuleBone,
    properties.PartRule,
    properties.ObjectSettings,
    operators.OBJECT_OT_auto_skin,
    operators.OBJECT_OT_auto_skin_check,
    *corrective_operators.CLASSES,
    pins_and_rules.OBJECT_OT_auto_skin_pin,
    pins_and_rules.OBJECT_OT_auto_skin_rule_add,
    pins_and_rules.OBJECT_OT_auto_skin_rule_remove,
    pins_and_rules.OBJECT_OT_auto_skin_rule_bones,
    range_of_motion.OBJECT_OT_auto_skin_motion,
    panels.VIEW3D_PT_auto_skin,
    panels.VIEW3D_PT_auto_skin_options,
    panels.VIEW3D_PT_auto_skin_tweak,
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
    _commands.append(bpy.utils.register_cli_command("autoskin", batch.main))
    atexit.register(worker.stop)


def unregister() -> None:
    worker.stop()
    preferences.warm_worker.cache_clear()
    atexit.unregister(worker.stop)
    bpy.utils.unregister_cli_command(_commands.pop())
    del bpy.types.Scene.auto_skin, bpy.types.Object.auto_skin
    _unregister_classes()
