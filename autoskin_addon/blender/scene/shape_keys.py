"""Writes the correctives as shape keys with drivers, and tells them from the user's own."""

import bpy
from bpy.types import Object, ShapeKey

from ...core.correctives.job import Ramp
from ...core.geometry.arrays import Array
from .joints import turning_bone
from .key_records import RECORDS, Records, curve_of, forget_records, start_records, write_and_record
from .old_key_records import SIGNATURES, SIZES, OldRecords

VARIABLE = "auto_skin_turn"  # every corrective's driver has it
OWN_BASIS = "auto_skin_basis"  # on the shape key datablock: whether Auto Skin added the basis


def our_keys(obj: Object) -> list[ShapeKey]:
    """The correctives, edited or not. The user's own key is none, even with a driver pasted from one."""
    keys = obj.data.shape_keys
    if not keys or not keys.animation_data:
        return []
    paths = {curve.data_path for curve in keys.animation_data.drivers if VARIABLE in curve.driver.variables}
    records = _records_of(obj)
    return [key for key in keys.key_blocks if key.path_from_id("value") in paths and records.wrote(key)]


def add_key(obj: Object, armature: Object, ramp: Ramp, offsets: Array) -> None:
    """`offsets` are in the object's own space."""
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis", from_mix=False).id_data[OWN_BASIS] = True
    keys, bone = obj.data.shape_keys, armature.data.bones[ramp.bone].name
    if RECORDS not in keys:
        start_records(obj)
    key = obj.shape_key_add(name=_name(bone, ramp), from_mix=False)
    key.slider_min, key.value = ramp.floor, 0

    curve = key.driver_add("value")
    # The stock curve would round small values to zero and clip negative ones.
    curve.keyframe_points.clear()
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    variable = curve.driver.variables.new()
    variable.name, variable.type = VARIABLE, "TRANSFORMS"
    target = variable.targets[0]
    target.id, target.bone_target = armature, turning_bone(armature.pose.bones[bone]).name
    # Local space includes what IK and constraints do.
    target.transform_type, target.rotation_mode, target.transform_space = (
        f"ROT_{'XYZ'[ramp.axis]}",
        "QUATERNION",
        "LOCAL_SPACE",
    )
    curve.driver.expression = (
        f"clamp(({VARIABLE} {-ramp.start:+.3f}) / {ramp.end - ramp.start:.3f}, {ramp.floor:.0f}, 1)"
    )
    write_and_record(obj, key, offsets)


def remove_keys(obj: Object) -> tuple[int, list[str]]:
    """How many keys went, and the names of those kept, muted, because the user has edited them."""
    keys, ours = obj.data.shape_keys, our_keys(obj)
    kept: list[str] = []
    if not keys:
        return 0, kept
    active, records = obj.active_shape_key, _records_of(obj)
    bases = [key.relative_key for key in keys.key_blocks]
    unedited = [key for key in ours if records.is_unedited(key) and key not in bases]
    for key in ours:
        if key not in unedited:
            _retire(key)
            kept.append(key.name)
    active_name = active.name if active else ""
    for key in unedited:
        key.driver_remove("value")
        obj.shape_key_remove(key)
    forget_records(obj)
    for name in (SIGNATURES, SIZES):
        keys.pop(name, None)
    obj.active_shape_key_index = max(keys.key_blocks.find(active_name), 0)
    if len(keys.key_blocks) == 1 and keys.get(OWN_BASIS):
        obj.shape_key_clear()
    return len(unedited), kept


def _records_of(obj: Object) -> Records | OldRecords:
    return Records(obj) if RECORDS in obj.data.shape_keys else OldRecords(obj)


def _retire(key: ShapeKey) -> None:
    """Hands an edited key over to the user. It is muted, or it would add to the key that replaces it."""
    curve = curve_of(key)
    assert curve
    variable = curve.driver.variables[VARIABLE]
    variable.name = "turn"
    curve.driver.expression = curve.driver.expression.replace(VARIABLE, variable.name)
    key.name, key.mute = f"Sculpted {key.name}", True


def _name(bone: str, ramp: Ramp) -> str:
    """Such as "Cloth thigh -X far.L": the side goes last, where Blender looks for it."""
    sided = bpy.utils.flip_name(bone) != bone and bone[-2:-1] in "._"
    stem, side = (bone[:-2], bone[-2:]) if sided else (bone, "")
    sign = "" if ramp.floor else "+" if ramp.end > 0 else "-"
    return f"Cloth {stem[:36]} {sign}{'XYZ'[ramp.axis]}{' far' if ramp.start else ''}{side}"
