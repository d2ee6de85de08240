"""Recognises the correctives of version 0.2.0, which recorded a signature of each key in place of its shape."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object, ShapeKey

from ...core.geometry.arrays import Array, norm
from .joints import turning_bone
from .key_drivers import curve_of, reads_own_rig
from .key_records import offsets_of

# On the shape key datablock: three numbers for each key, and the sum of its offsets' lengths.
SIGNATURES, SIZES = "auto_skin_signatures", "auto_skin_sizes"
NAME = re.compile(r"Cloth (?P<stem>.+) (?P<sign>[+-]?)(?P<axis>[XYZ])( far)?(?P<side>[._][A-Za-z])?(\.\d{3})?")


@dataclass
class OldRecords:
    obj: Object

    def wrote(self, key: ShapeKey) -> bool:
        return bool(NAME.fullmatch(key.name)) or key.name in self._growths

    def is_unedited(self, key: ShapeKey) -> bool:
        if key.name not in self._growths or not self._has_stock_settings(key):
            return False
        # Scaling the mesh scales all the keys alike.
        growths = sorted(self._growths.values())
        return bool(np.isclose(self._growths[key.name], growths[len(growths) // 2], rtol=1e-3, atol=0))

    @cached_property
    def _growths(self) -> dict[str, float]:
        """Of the keys that match a signature, by name: their size over that written."""
        keys, growths = self.obj.data.shape_keys, {}
        signatures = np.reshape(keys.get(SIGNATURES, ()), (-1, 3))
        for key in keys.key_blocks:
            if curve := curve_of(key):
                sizes = norm(offsets_of(key))
                signature = _signature(f"{curve.driver.expression} {key.vertex_group}", sizes)
                matches = np.isclose(signatures, signature, rtol=(0, 1e-5, 1e-5), atol=0).all(1)
                if matches.any():
                    growths[key.name] = sizes.sum() / keys[SIZES][matches.argmax()]
        return growths

    def _has_stock_settings(self, key: ShapeKey) -> bool:
        curve, name = curve_of(key), NAME.fullmatch(key.name)
        if not (curve and name) or len(curve.driver.variables) != 1:
            return False
        (variable,) = curve.driver.variables
        target = variable.targets[0]
        if variable.type != "TRANSFORMS" or not reads_own_rig(self.obj, target):
            return False
        pose = getattr(target.id, "pose", None)  # none once the rig is deleted
        turning = (
            {b.name: turning_bone(b).name for b in pose.bones} if pose else {target.bone_target: target.bone_target}
        )
        named = [bone for bone in turning if bone.startswith(name["stem"]) and bone.endswith(name["side"] or "")]
        return (
            (key.slider_min, key.slider_max) == (0 if name["sign"] else -1, 1)
            and key.relative_key == key.id_data.reference_key
            and not (key.mute or key.lock_shape or curve.mute or curve.keyframe_points or curve.modifiers)
            and (curve.driver.type, curve.driver.use_self) == ("SCRIPTED", False)
            and (target.rotation_mode, target.transform_space) == ("QUATERNION", "LOCAL_SPACE")
            and target.transform_type == f"ROT_{name['axis']}"
            and any(turning[bone] == target.bone_target for bone in named)
        )


def _signature(settings: str, sizes: Array) -> list[float]:
    shares = sizes / (sizes.sum() + 1e-30)
    return [zlib.crc32(settings.encode()), shares @ shares, shares @ (np.arange(len(shares)) * 0.618 % 1)]
