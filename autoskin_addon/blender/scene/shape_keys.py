"""Writes the correctives as shape keys with drivers, and tells them from the user's own."""

import zlib

import bpy
import numpy as np
from bpy.types import FCurve, Object, ShapeKey

from ...core.correctives.job import Ramp
from ...core.geometry.arrays import Array, norm
from .joints import turning_bone
from .read import read_attribute

# A key is ours while its driver has this variable, whatever it has been renamed to.
VARIABLE = "auto_skin_turn"
# On the shape key datablock: the signatures of our keys as written, their sizes, and whether we added the basis.
SIGNATURES, SIZES, OWN_BASIS = "auto_skin_signatures", "auto_skin_sizes", "auto_skin_basis"


def our_keys(obj: Object) -> list[ShapeKey]:
    keys = obj.data.shape_keys
    if not keys or not keys.animation_data:
        return []
    paths = {curve.data_path for curve in keys.animation_data.drivers if VARIABLE in curve.driver.variables}
    return [key for key in keys.key_blocks if key.path_from_id("value") in paths]


def add_key(obj: Object, armature: Object, ramp: Ramp, offsets: Array) -> None:
    """`offsets` are in the object's own space."""
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis", from_mix=False).id_data[OWN_BASIS] = True
    keys, bone = obj.data.shape_keys, armature.data.bones[ramp.bone].name
    key = obj.shape_key_add(name=_name(bone, ramp), from_mix=False)
    key.data.foreach_set("co", (_positions(keys.reference_key) + offsets).astype(np.float32).ravel())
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
    keys[SIGNATURES] = [*keys.get(SIGNATURES, ()), *_signature(key)]
    keys[SIZES] = [*keys.get(SIZES, ()), float(_offset_lengths(key).sum())]


def remove_keys(obj: Object) -> tuple[int, list[str]]:
    """How many keys went, and the names of those kept, muted, because the user has sculpted or edited them."""
    keys, ours = obj.data.shape_keys, our_keys(obj)
    kept: list[str] = []
    if not ours:
        return 0, kept
    active = obj.active_shape_key and obj.active_shape_key.name
    for key, untouched in zip(ours, _as_written(ours), strict=True):
        if untouched and not any(other.relative_key == key for other in keys.key_blocks):
            key.driver_remove("value")
            obj.shape_key_remove(key)
        else:
            driver = _curve_of(key).driver
            driver.variables[VARIABLE].name, driver.expression = "turn", driver.expression.replace(VARIABLE, "turn")
            key.name, key.mute = f"Sculpted {key.name}", True
            kept.append(key.name)
    for record in (SIGNATURES, SIZES):
        keys.pop(record, None)
    obj.active_shape_key_index = max(keys.key_blocks.find(active or ""), 0)
    if len(keys.key_blocks) == 1 and keys.get(OWN_BASIS):
        obj.shape_key_clear()
    return len(ours) - len(kept), kept


def _name(bone: str, ramp: Ramp) -> str:
    """Such as "Cloth thigh -X far.L": the side goes last, where Blender looks for it."""
    sided = bpy.utils.flip_name(bone) != bone and bone[-2:-1] in "._"
    stem, side = (bone[:-2], bone[-2:]) if sided else (bone, "")
    sign = "" if ramp.floor else "+" if ramp.end > 0 else "-"
    return f"Cloth {stem[:36]} {sign}{'XYZ'[ramp.axis]}{' far' if ramp.start else ''}{side}"


def _positions(key: ShapeKey) -> Array:
    return read_attribute(key.data, "co", np.float32, 3)


def _offset_lengths(key: ShapeKey) -> Array:
    return norm((_positions(key) - _positions(key.relative_key)).astype(float))


def _curve_of(key: ShapeKey) -> FCurve:
    return key.id_data.animation_data.drivers.find(key.path_from_id("value"))


def _signature(key: ShapeKey) -> list[float]:
    """Changes when the key is sculpted or its settings are edited, but not when the whole mesh is moved or scaled."""
    sizes = _offset_lengths(key)
    shares = sizes / (sizes.sum() + 1e-30)
    settings = zlib.crc32(f"{_curve_of(key).driver.expression} {key.vertex_group}".encode())
    return [float(settings), float(shares @ shares), float(shares @ (np.arange(len(shares)) * 0.618 % 1))]


def _as_written(ours: list[ShapeKey]) -> list[bool]:
    store, growths = ours[0].id_data, np.full(len(ours), np.nan)
    signatures = np.reshape(store.get(SIGNATURES, ()), (-1, 3))
    for number, key in enumerate(ours):
        matches = np.isclose(signatures, _signature(key), rtol=(0, 1e-5, 1e-5), atol=0).all(1)
        if matches.any() and not (_curve_of(key).keyframe_points or _curve_of(key).modifiers):
            # Keys from version 0.1 have no recorded size.
            growths[number] = _offset_lengths(key).sum() / store[SIZES][matches.argmax()] if SIZES in store else 1
    # Scaling the mesh scales all the keys alike.
    known = np.sort(growths[np.isfinite(growths)])
    return np.isclose(growths, known[len(known) // 2] if len(known) else 1, rtol=1e-3, atol=0).tolist()
