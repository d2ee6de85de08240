"""Writes the correctives as shape keys with drivers, and tells them from the user's own."""

import bpy
import numpy as np
from bpy.types import Object, PoseBone, ShapeKey

from ...core.correctives.job import Corrective, Ramp
from ...core.geometry.arrays import Array
from .joints import turning_bone
from .key_drivers import VARIABLE, curve_of, marked_curves, reads_own_rig, targets_of
from .key_records import (
    RECORDS,
    Records,
    forget_records,
    offsets_of,
    recorded_ramp,
    start_records,
    write_and_record,
)
from .old_key_records import SIGNATURES, SIZES, OldRecords
from .targets import armatures_of

CLOTH, VOLUME = "Cloth", "Volume"  # the kinds of corrective, which begin their names
NAMED_AXIS = 0.45  # a key's name lists the axes with this much of its main one
OWN_BASIS = "auto_skin_basis"  # on the shape key datablock: whether Auto Skin added the basis


def our_keys(obj: Object) -> list[ShapeKey]:
    """The correctives, edited or not. The user's own key is none, even with a driver pasted from one."""
    if not (paths := {curve.data_path for curve in marked_curves(obj)}):
        return []
    keys, records = obj.data.shape_keys, _records_of(obj)
    return [key for key in keys.key_blocks if key.path_from_id("value") in paths and records.wrote(key)]


def has_cloth_keys(obj: Object) -> bool:
    keys = obj.data.shape_keys
    return bool(our_keys(obj)) and all(record["kind"] == CLOTH for record in keys.get(RECORDS, {}).values())


def read_keys(obj: Object, armature: Object) -> list[Corrective]:
    """The correctives that are in effect, with their offsets in world space."""
    deforming = [(number, bone) for number, bone in enumerate(armature.data.bones) if bone.use_deform]
    bones = {turning_bone(armature.pose.bones[bone.name]).name: number for number, bone in deforming}
    to_world = np.array(obj.matrix_world.to_3x3())
    ramps = [(key, recorded_ramp(key, bones)) for key in our_keys(obj) if not key.mute]
    return [Corrective(ramp, (offsets_of(key) @ to_world.T).astype(np.float32)) for key, ramp in ramps if ramp]


def add_key(obj: Object, armature: Object, kind: str, ramp: Ramp, offsets: Array) -> None:
    """`offsets` are in the object's own space."""
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis", from_mix=False).id_data[OWN_BASIS] = True
    if RECORDS not in obj.data.shape_keys:
        start_records(obj)
    bone = armature.pose.bones[armature.data.bones[ramp.bone].name]
    key = obj.shape_key_add(name=_name(kind, bone.name, ramp), from_mix=False)
    key.value = 0
    _drive(key, turning_bone(bone), ramp)
    write_and_record(obj, key, kind, ramp, offsets)


def follow_rig(obj: Object, armature: Object) -> None:
    """Points the correctives that read a rig which the mesh has left at the same bones of this one."""
    armatures, targets = armatures_of(obj), [target for key in our_keys(obj) for target in targets_of(curve_of(key))]
    for target in [target for target in targets if target.id not in armatures and reads_own_rig(obj, target)]:
        if target.bone_target in armature.data.bones:
            target.id = armature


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
    for variable in curve.driver.variables:
        variable.name = variable.name.replace(VARIABLE, "turn")
    curve.driver.expression = curve.driver.expression.replace(VARIABLE, "turn")
    key.name, key.mute = f"Sculpted {key.name}", True


def _drive(key: ShapeKey, bone: PoseBone, ramp: Ramp) -> None:
    """With a simple expression, which needs no add-on and no permission to run scripts."""
    curve = key.driver_add("value")
    # The stock curve would round small values to zero.
    curve.keyframe_points.clear()
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    terms: list[str] = []
    for axis, share in zip("XYZ", ramp.direction, strict=True):
        if share:
            variable = curve.driver.variables.new()
            variable.name, variable.type = f"{VARIABLE}_{axis.lower()}" if terms else VARIABLE, "TRANSFORMS"
            target = variable.targets[0]
            target.id, target.bone_target, target.transform_type = bone.id_data, bone.name, f"ROT_{axis}"
            # Local space includes what IK and constraints do.
            target.rotation_mode, target.transform_space = "QUATERNION", "LOCAL_SPACE"
            terms.append(f"{share:+g} * {variable.name}")
    along = " ".join(terms).removeprefix("+")
    along = f"abs({along})" if ramp.two_sided else along
    value = f"clamp(({along} - {ramp.start:g}) / {ramp.end - ramp.start:.3f}, 0, 1)"
    curve.driver.expression = value if ramp.power == 1 else f"pow({value}, {ramp.power})"


def _name(kind: str, bone: str, ramp: Ramp) -> str:
    """Such as "Cloth thigh -X far.L": the side goes last, where Blender looks for it."""
    sided = bpy.utils.flip_name(bone) != bone and bone[-2:-1] in "._"
    stem, side = (bone[:-2], bone[-2:]) if sided else (bone, "")
    least = NAMED_AXIS * max(map(abs, ramp.direction))
    axes = "".join(
        f"{'+' if share > 0 else '-'}{axis}"
        for axis, share in zip("XYZ", ramp.direction, strict=True)
        if abs(share) > least
    )
    both, far = " both" * ramp.two_sided, " far" * bool(ramp.start)
    return f"{kind} {stem.encode()[:32].decode(errors='ignore')} {axes}{both}{far}{side}"
