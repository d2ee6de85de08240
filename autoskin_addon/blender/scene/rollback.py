"""Puts meshes back as they were. Blender's own undo does not exist in the background, nor inside an operator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import FCurve, Key, Mesh, Modifier, Object
from mathutils import Matrix

from .read import read_attribute
from .vertex_numbers import forget_numbers

ARMATURE_SETTINGS = (
    "object",
    "use_vertex_groups",
    "use_bone_envelopes",
    "show_viewport",
    "show_render",
    "use_pin_to_last",
)
CHANGED_SETTINGS = ("parent", "parent_type", "parent_bone", "matrix_parent_inverse", "active_shape_key_index")


class _ObjectState:
    """All that a task changes on the object itself. Weights and shape keys are in its mesh."""

    def __init__(self, obj: Object) -> None:
        self.obj, self.mesh = obj, obj.data
        self.settings = {name: _copied(getattr(obj, name)) for name in CHANGED_SETTINGS}
        self.modifiers = {modifier.name: (modifier.type, _changed_settings(modifier)) for modifier in obj.modifiers}

    def restore_mesh(self) -> None:
        if (copy := self.obj.data) != self.mesh:
            self.obj.data = self.mesh
            bpy.data.meshes.remove(copy)

    def restore_settings(self) -> None:
        stack = self.obj.modifiers
        for modifier in [modifier for modifier in stack if modifier.name not in self.modifiers]:
            stack.remove(modifier)
        for name, (kind, settings) in self.modifiers.items():
            _assign(stack.get(name) or stack.new(name, kind), settings)
        for place, name in enumerate(self.modifiers):
            if stack.find(name) != place:
                stack.move(stack.find(name), place)
        _assign(self.obj, self.settings)


class _MeshState:
    """Restores a mesh in place, so that its asset mark, its other users and scripts' references to it all survive."""

    def __init__(self, obj: Object) -> None:
        self.obj, self.checksums = obj, obj.data.auto_skin_checksums
        self.groups = [(group.name, group.lock_weight) for group in obj.vertex_groups]
        self.active_group = obj.vertex_groups.active_index
        keys = obj.data.shape_keys
        self.key_addresses = [key.as_pointer() for key in keys.key_blocks] if keys else []
        # Otherwise a task can only add to the mesh. Blender shares the arrays until one side changes.
        at_risk = self.groups or keys or obj.data.users > 1 or any(m.type == "MIRROR" for m in obj.modifiers)
        self.backup = obj.data.copy() if at_risk else None

    def restore(self) -> None:
        self._restore_groups()
        _assign(self.obj.data, {"auto_skin_checksums": self.checksums})
        if not self.checksums:
            forget_numbers(self.obj.data)
        if not self.key_addresses:
            self.obj.shape_key_clear()
        if not self.backup:
            return
        shape = bmesh.new()
        shape.from_mesh(self.backup)
        for layer in shape.verts.layers.shape.values():
            shape.verts.layers.shape.remove(layer)
        shape.to_mesh(self.obj.data)
        shape.free()
        if self.key_addresses:
            self._restore_keys(self.backup.shape_keys)
            _restore_drivers(self.obj.data.shape_keys, self.backup.shape_keys)
        self.obj.data.update()

    def _restore_groups(self) -> None:
        """Their names. The weights come with the geometry."""
        groups = self.obj.vertex_groups
        while groups.keys() != [name for name, _ in self.groups[: len(groups)]]:
            groups.remove(groups[-1])
        for name, locked in self.groups:
            (groups.get(name) or groups.new(name=name)).lock_weight = locked
        if self.groups:
            groups.active_index = self.active_group

    def _restore_keys(self, saved: Key) -> None:
        obj = self.obj
        present = {key.as_pointer(): key for key in obj.data.shape_keys.key_blocks} if obj.data.shape_keys else {}
        blocks = [present.pop(address, None) for address in self.key_addresses]
        for added in present.values():
            obj.shape_key_remove(added)
        blocks = [block or obj.shape_key_add(from_mix=False) for block in blocks]
        keys = obj.data.shape_keys
        if list(keys.key_blocks) != blocks:
            for block in blocks:
                obj.active_shape_key_index = keys.key_blocks.find(block.name)
                with bpy.context.temp_override(object=obj):
                    bpy.ops.object.shape_key_move(type="BOTTOM")
        for _ in range(2):  # a name or a range may be free only once the others are set
            for block, old in zip(blocks, saved.key_blocks, strict=True):
                relative = blocks[saved.key_blocks.find(old.relative_key.name)]
                _assign(block, _settings_of(old) | {"relative_key": relative})
        for block, old in zip(blocks, saved.key_blocks, strict=True):
            block.data.foreach_set("co", read_attribute(old.data, "co", np.float32, 3).ravel())
        for name in list(keys.keys()):
            if name not in saved:
                del keys[name]
        for name, value in saved.items():
            keys[name] = value


@contextmanager
def temporary_edit(objects: list[Object]) -> Iterator[None]:
    """Whatever is done to the objects is dropped afterwards."""
    states = list(map(_ObjectState, objects))
    try:
        for obj in objects:
            obj.data = obj.data.copy()
        yield
    finally:
        for state in states:
            state.restore_mesh()
            state.restore_settings()


@contextmanager
def all_or_nothing(objects: list[Object]) -> Iterator[None]:
    """Whatever is done to the objects is dropped if it ends in an exception."""
    states = list(map(_ObjectState, objects))
    meshes: dict[Mesh, _MeshState] = {}
    try:
        for obj in objects:
            if obj.data not in meshes:
                meshes[obj.data] = _MeshState(obj)
        yield
    except BaseException:
        for state in states:
            state.restore_mesh()
        for mesh in meshes.values():
            mesh.restore()
        for state in states:
            state.restore_settings()
        raise
    finally:
        bpy.data.batch_remove([mesh.backup for mesh in meshes.values() if mesh.backup])


def _restore_drivers(keys: Key, saved: Key) -> None:
    """Those that still read the same are left alone."""
    old = list(saved.animation_data.drivers) if saved.animation_data else []
    # A copy's drivers point at the copy wherever the original's pointed at itself.
    originals = {saved: keys, saved.user: keys.user}
    for target in (target for curve in old for variable in curve.driver.variables for target in variable.targets):
        if target.id in originals:
            target.id = originals[target.id]
    if not (old or keys.animation_data):
        return
    drivers = keys.animation_data_create().drivers
    wanted, present = list(map(_describe, old)), list(map(_describe, drivers))
    for curve, description in zip(list(drivers), present, strict=True):
        if description not in wanted:
            drivers.remove(curve)
    for curve, description in zip(old, wanted, strict=True):
        if description not in present:
            drivers.from_existing(src_driver=curve)


def _describe(curve: FCurve) -> list[Any]:
    variables = [(variable.name, list(map(_settings_of, variable.targets))) for variable in curve.driver.variables]
    return [curve.data_path, curve.mute, curve.driver.expression, len(curve.keyframe_points), variables]


def _changed_settings(modifier: Modifier) -> dict[str, Any]:
    if modifier.type == "ARMATURE":
        return {name: getattr(modifier, name) for name in ARMATURE_SETTINGS}
    return _settings_of(modifier) if modifier.type == "MIRROR" else {}  # which may be applied, and so removed


def _settings_of(owner: Any) -> dict[str, Any]:
    return {p.identifier: _copied(getattr(owner, p.identifier)) for p in owner.bl_rna.properties if not p.is_readonly}


def _copied(value: Any) -> Any:
    if isinstance(value, Matrix):
        return value.copy()
    return tuple(value) if isinstance(value, bpy.types.bpy_prop_array) else value


def _assign(owner: Any, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if _copied(getattr(owner, name)) != value:
            setattr(owner, name, value)
