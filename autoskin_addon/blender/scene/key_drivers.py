"""The correctives' drivers, and the rig that they read."""

from collections import Counter
from typing import Any

from bpy.types import FCurve, Object, ShapeKey

from .targets import armatures_of

VARIABLE = "auto_skin_turn"  # every corrective's driver has it


def curve_of(key: ShapeKey) -> FCurve | None:
    animation = key.id_data.animation_data
    return animation and animation.drivers.find(key.path_from_id("value"))


def marked_curves(obj: Object) -> list[FCurve]:
    """The correctives' drivers, and any that were pasted from one."""
    animation = obj.data.shape_keys and obj.data.shape_keys.animation_data
    return [curve for curve in animation.drivers if VARIABLE in curve.driver.variables] if animation else []


def targets_of(curve: FCurve | None) -> list[Any]:
    return [target for variable in curve.driver.variables for target in variable.targets] if curve else []


def reads_own_rig(obj: Object, target: Any) -> bool:
    """The mesh's rig, or one that it had: a swap strands all the drivers, or those whose bone the new rig lacks."""
    armatures = armatures_of(obj)
    if target.id in armatures or not any(target.bone_target in armature.data.bones for armature in armatures):
        return True
    rigs = Counter(other.id for curve in marked_curves(obj) for other in targets_of(curve))
    return rigs[target.id] > rigs.total() / 2
