"""Puts meshes back as they were. Blender's own undo does not exist in the background, nor inside an operator."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Key, Mesh, Modifier, Object
from mathutils import Matrix

CHANGED_MODIFIERS = {"ARMATURE", "MIRROR"}
CHANGED_SETTINGS = ("parent", "parent_type", "parent_bone", "matrix_parent_inverse", "active_shape_key_index")


class _ObjectState:
    """All that a task changes on the object itself. Weights and shape keys are in its mesh."""

    def __init__(self, obj: Object) -> None:
        self.obj, self.mesh = obj, obj.data
        self.settings = {name: _copied(getattr(obj, name)) for name in CHANGED_SETTINGS}
        self.modifiers = {modifier.name: (modifier.type, _settings_of(modifier)) for modifier in obj.modifiers}

    def restore(self) -> None:
        obj, stack = self.obj, self.obj.modifiers
        if (copy := obj.data) != self.mesh:
            obj.data = self.mesh
            bpy.data.meshes.remove(copy)
        for modifier in [modifier for modifier in stack if modifier.name not in self.modifiers]:
            stack.remove(modifier)
        for place, (name, (kind, settings)) in enumerate(self.modifiers.items()):
            _assign(stack.get(name) or stack.new(name, kind), settings)
            if stack.find(name) != place:
                stack.move(stack.find(name), place)
        _assign(obj, self.settings)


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
            state.restore()


@contextmanager
def all_or_nothing(objects: list[Object]) -> Iterator[None]:
    """Whatever is done to the objects is dropped if it ends in an exception."""
    states, backups = list(map(_ObjectState, objects)), {}
    try:
        for mesh in {obj.data for obj in objects}:
            backups[mesh] = mesh.copy()  # Blender shares the arrays until one side changes
        yield
    except BaseException:
        for state in states:
            state.restore()
        for mesh, backup in backups.items():
            _replace(mesh, backup)
        raise
    bpy.data.batch_remove(backups.values())


def _replace(mesh: Mesh, backup: Mesh) -> None:
    keys, name, backup.use_fake_user = mesh.shape_keys, mesh.name, mesh.use_fake_user
    keys_name = keys.name if keys and backup.shape_keys else ""
    if keys_name:
        _redirect_drivers(keys, backup.shape_keys)
    mesh.user_remap(backup)
    bpy.data.meshes.remove(mesh)
    backup.name = name
    if keys_name:
        backup.shape_keys.name = keys_name


def _redirect_drivers(old: Key, new: Key) -> None:
    """`user_remap` would also hand the new keys to the old mesh, which would take them along when it goes."""
    for user in bpy.data.user_map(subset=[old])[old]:
        for owner in (user, getattr(user, "node_tree", None)):
            for curve in animation.drivers if (animation := getattr(owner, "animation_data", None)) else ():
                for target in (target for variable in curve.driver.variables for target in variable.targets):
                    if target.id == old:
                        target.id = new


def _settings_of(modifier: Modifier) -> dict[str, Any]:
    properties = modifier.bl_rna.properties if modifier.type in CHANGED_MODIFIERS else ()
    return {p.identifier: _copied(getattr(modifier, p.identifier)) for p in properties if not p.is_readonly}


def _copied(value: Any) -> Any:
    if isinstance(value, Matrix):
        return value.copy()
    return tuple(value) if isinstance(value, bpy.types.bpy_prop_array) else value


def _assign(owner: Any, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if _copied(getattr(owner, name)) != value:
            setattr(owner, name, value)
