"""Remembers each corrective as it was written, so that the user's edits can be told from Auto Skin's own work.

Editing the mesh is no edit of its keys: vertices may be moved, deleted or added, and transforms applied.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object, ShapeKey

from ...core.correctives.job import Ramp
from ...core.geometry.arrays import Array, norm
from .key_drivers import curve_of, reads_own_rig, targets_of
from .read import read_attribute

# On the shape key datablock: a record for each key, by its name, and the basis that they were written on.
RECORDS, BASIS = "auto_skin_keys", "auto_skin_rest"
# A hidden attribute with each vertex's number then. It is scrambled, so that an interpolated one is no number at all.
NUMBERS = ".auto_skin_vertex"
SCRAMBLE, PRIME = 1_327_217_885, 2**31 - 1
OFFSET_STEPS = 32767  # offsets are written in whole steps of the largest, so a record of 16 bits is exact
ROUNDING = 4e-6  # of the largest coordinate: what 32-bit positions lose in a few transforms


def positions_of(key: ShapeKey) -> Array:
    return read_attribute(key.data, "co", np.float32, 3)


def offsets_of(key: ShapeKey) -> Array:
    return positions_of(key).astype(float) - positions_of(key.id_data.reference_key)


def start_records(obj: Object) -> None:
    forget_records(obj)
    keys = obj.data.shape_keys
    keys[RECORDS], keys[BASIS] = {}, zlib.compress(positions_of(keys.reference_key).tobytes(), 1)
    attribute = obj.data.attributes.new(NUMBERS, "INT", "POINT")
    attribute.data.foreach_set("value", _scrambled_numbers(len(obj.data.vertices)))


def forget_records(obj: Object) -> None:
    for name in (RECORDS, BASIS) if obj.data.shape_keys else ():
        obj.data.shape_keys.pop(name, None)
    if NUMBERS in obj.data.attributes:
        obj.data.attributes.remove(obj.data.attributes[NUMBERS])


def write_and_record(obj: Object, key: ShapeKey, kind: str, ramp: Ramp, offsets: Array) -> None:
    """Gives a key its shape. Its settings and its driver must be final."""
    step = float(np.abs(offsets).max()) / OFFSET_STEPS
    steps = np.rint(offsets / step).astype("<i2")
    key.data.foreach_set("co", (positions_of(key.relative_key) + steps * step).astype(np.float32).ravel())
    target = targets_of(curve_of(key))[0]
    key.id_data[RECORDS][key.name] = {
        "kind": kind,
        "ramp": [*ramp.direction, *map(float, (ramp.start, ramp.end, ramp.power, ramp.two_sided))],
        "settings": _settings_of(obj, key),
        "bone": target.bone_target,
        "head": target.id.data.bones[target.bone_target].head_local[:],
        "step": step,
        "offsets": zlib.compress(steps.tobytes(), 1),
    }


def recorded_ramp(key: ShapeKey, bones: dict[str, int]) -> Ramp | None:
    """What drives a corrective, if it has a record. `bones` numbers the bones that drivers may read."""
    record, targets = key.id_data.get(RECORDS, {}).get(key.name), targets_of(curve_of(key))
    if not (record and targets and targets[0].bone_target in bones):
        return None
    *direction, start, end, power, two_sided = record["ramp"]
    return Ramp(bones[targets[0].bone_target], tuple(direction), start, end, int(power), bool(two_sided))


@dataclass
class Records:
    obj: Object

    def wrote(self, key: ShapeKey) -> bool:
        """Whether the key began as a corrective. A renamed one is known by most of its shape."""
        if key.name in self._records:
            return True
        blocks = key.id_data.key_blocks
        return any(self._agreement(key, record) > 0.5 for name, record in self._records.items() if name not in blocks)

    def is_unedited(self, key: ShapeKey) -> bool:
        record = self._records.get(key.name)
        if not record or record["settings"] != _settings_of(self.obj, key):
            return False
        if not all(_reads_bone(target, record) for target in targets_of(curve_of(key))):
            return False
        return self._agreement(key, record) == 1 and not self._peaks_at_new_vertices(key)

    @property
    def _records(self) -> Any:
        return self.obj.data.shape_keys[RECORDS]

    @cached_property
    def _old_basis(self) -> Array:
        return np.frombuffer(zlib.decompress(self.obj.data.shape_keys[BASIS]), "<f4").reshape(-1, 3)

    @cached_property
    def _basis(self) -> Array:
        return positions_of(self.obj.data.shape_keys.reference_key)

    @cached_property
    def _tolerance(self) -> float:
        return ROUNDING * float(max(np.abs(self._basis).max(initial=0), np.abs(self._old_basis).max()))

    @cached_property
    def _old_numbers(self) -> Array:
        """-1 for a vertex that was added since."""
        attribute, count = self.obj.data.attributes.get(NUMBERS), len(self._basis)
        if not attribute:
            return np.arange(count) if count == len(self._old_basis) else np.full(count, -1)
        written, now = _scrambled_numbers(len(self._old_basis)), read_attribute(attribute.data, "value", np.int32)
        order = np.argsort(written)
        numbers = order.take(np.searchsorted(written[order], now), mode="clip")
        return np.where(written[numbers] == now, numbers, -1)

    @cached_property
    def _placements(self) -> list[tuple[Array, Array]]:
        """Linear maps that the offsets may have been through, each with how far the old vertices moved besides."""
        old = self._old_numbers >= 0
        before, now = self._old_basis[self._old_numbers[old]].astype(float), self._basis[old]
        centred, fitting = np.column_stack([before - before.mean(0), np.ones(len(before))]), np.ones(len(before), bool)
        for _ in range(5):  # an applied transform moved most vertices
            affine = np.linalg.lstsq(centred[fitting], now[fitting], rcond=None)[0]
            moves = now - centred @ affine
            fitting = norm(moves) <= 2 * np.median(norm(moves))
        return [(np.eye(3), now - before), (affine[:3], moves)]

    def _agreement(self, key: ShapeKey, record: Any) -> float:
        """Of the old vertices that the key moves or moved, the share that it still moves as it did."""
        old = self._old_numbers >= 0
        if not old.any():
            return 0
        steps = np.frombuffer(zlib.decompress(record["offsets"]), "<i2").reshape(-1, 3)
        written, now = steps[self._old_numbers[old]] * record["step"], offsets_of(key)[old]
        moving = (np.maximum(norm(written), norm(now)) > self._tolerance).sum()
        # A key follows a moved vertex, unless vertices were added in the same visit to Edit Mode.
        wrong = min(
            (np.minimum(norm(now - written @ linear), norm(now + moves - written @ linear)) > self._tolerance).sum()
            for linear, moves in self._placements
        )
        return 1 - wrong / max(moving, 1)

    def _peaks_at_new_vertices(self, key: ShapeKey) -> bool:
        """Blender interpolates a key at new vertices, so one that moves further than all around it was sculpted."""
        new = self._old_numbers < 0
        if not new.any():
            return False
        edges, sizes = read_attribute(self.obj.data.edges, "vertices", np.int32, 2), norm(offsets_of(key))
        sizes *= positions_of(key).any(1)  # a vertex made from nothing lies at the origin in every key
        around = np.zeros(len(sizes))
        np.maximum.at(around, edges.ravel(), sizes[edges[:, ::-1].ravel()])
        return bool((sizes > 2 * around + self._tolerance)[new].any())


def _scrambled_numbers(count: int) -> Array:
    return (np.arange(1, count + 1, dtype=np.int64) ** 2 % PRIME * SCRAMBLE % PRIME).astype(np.int32)


def _reads_bone(target: Any, record: Any) -> bool:
    """Blender points a driver at a bone's new name by itself."""
    if getattr(target.id, "type", None) != "ARMATURE":  # the rig is deleted
        return bool(target.bone_target == record["bone"])
    bones = target.id.data.bones
    if target.bone_target == record["bone"] or record["bone"] in bones or target.bone_target not in bones:
        return bool(target.bone_target == record["bone"])
    return bool(np.allclose(bones[target.bone_target].head_local, list(record["head"])))


def _settings_of(obj: Object, key: ShapeKey) -> str:
    curve = curve_of(key)
    assert curve
    driver = curve.driver
    settings = [
        (key.slider_min, key.slider_max, key.mute, key.lock_shape, key.vertex_group, key.interpolation),
        key.relative_key == key.id_data.reference_key,
        (curve.mute, curve.lock, curve.extrapolation, len(curve.keyframe_points), len(curve.modifiers)),
        (driver.type, driver.expression, driver.use_self, [(v.name, v.type) for v in driver.variables]),
        [(reads_own_rig(obj, t), t.transform_type, t.rotation_mode, t.transform_space) for t in targets_of(curve)],
    ]
    return f"{zlib.crc32(repr(settings).encode()):08x}"
